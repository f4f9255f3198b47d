/* Which kernel is built for which target. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/views.h"

enum { MOST_TARGET_COLUMNS = 64 };

static const struct column name_columns[] = {NAME_COLUMNS};

static int compare_targets(const void *a, const void *b)
{
    return target_compare(*(const struct span *)a, *(const struct span *)b);
}

/* Keys are ours in every format, so a file's spelling of a target is reduced to a plain word. */
static const char *target_key(struct arena *arena, struct span target)
{
    struct text key = {.arena = arena};
    text_put(&key, is_letter(span_byte(target, 0)) ? "" : "any");
    for (size_t i = 0; i < min_u64(target.size, 48); i++) {
        const uint8_t c = target.data[i];
        const bool is_plain = is_letter(c) || is_digit(c) || (c && strchr(":+-.", c));
        text_add(&key, is_plain ? span_slice(target, i, 1) : SPAN("_"));
    }
    return span_chars(text_span(&key));
}

static size_t add_target_columns(struct table *table, const struct nodes *code,
                                 struct span *targets)
{
    struct arena *arena = &table->arena;
    const struct groups groups = group_nodes(arena, code, by_target);
    const size_t count = min_u64(groups.count, MOST_TARGET_COLUMNS);
    for (size_t i = 0; i < count; i++)
        targets[i] = node_target(code->items[groups.items[i].members[0]]);
    sort(targets, count, sizeof *targets, compare_targets);

    struct column *columns = arena_allocate(arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const char *key = target_key(arena, targets[i]);
        const bool has_prefix = !strncmp(key, "sm_", 3) || !strncmp(key, "gfx", 3);
        columns[i] = (struct column)CELL((uint16_t)i, key, key + (has_prefix ? 3 : 0), COLUMN_MARK);
        PUSH_IN(arena, &table->shown, &columns[i]);
    }
    table_add_columns(table, columns, count);
    if (count < groups.count)
        table_note(table, "only %zu of %zu targets have a column", count, groups.count);
    return count;
}

struct table *matrix_table(const struct selection *selection)
{
    enum { HAS_MACHINE_CODE = 1, HAS_JIT_CODE = 2 };
    static const char *const marks[] = {NULL, "x", "j", "xj"};
    struct table *table =
        view_begin(selection->root, name_columns, COUNT(name_columns), "demangled");
    const struct nodes code = select_code(selection);
    struct span targets[MOST_TARGET_COLUMNS];
    const size_t count = add_target_columns(table, &code, targets);

    const struct groups names = group_nodes(&table->arena, &code, by_name);
    for (size_t i = 0; i < names.count; i++) {
        uint8_t has[MOST_TARGET_COLUMNS] = {0};
        for (size_t k = 0; k < names.items[i].count; k++) {
            const struct node *copy = code.items[names.items[i].members[k]];
            const enum kind kind = node_kind(copy->parent);
            for (size_t t = 0; t < count; t++)
                if (targets[t].data == node_target(copy).data)
                    has[t] |=
                        kind == KIND_PTX || kind == KIND_SPIRV ? HAS_JIT_CODE : HAS_MACHINE_CODE;
        }
        struct value cells[MOST_TARGET_COLUMNS];
        for (size_t t = 0; t < count; t++)
            cells[t] = string_value(marks[has[t]]);
        table_add_row(table, code.items[names.items[i].members[0]], cells, count);
    }
    table_note(table, "%s by %s; x: machine code, j: PTX or SPIR-V, compiled when it loads",
               counted(&table->arena, names.count, "kernel"),
               counted(&table->arena, count, "target"));
    note_opaque_code(table, selection);
    free(code.items);
    return table;
}
