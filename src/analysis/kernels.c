/* All kernels, and the same folded by family. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/views.h"
#include "src/names/names.h"

#define FIGURES_SHOWN "target,object_kind,registers,spills,stack_bytes,shared_bytes,code_bytes,"

static void add_members(struct table *table, const struct nodes *code)
{
    struct arena *arena = &table->arena;
    const struct groups names = group_nodes(arena, code, by_name);
    struct spans demangled = {0};
    for (size_t i = 0; i < names.count; i++)
        PUSH_IN(arena, &demangled, node_demangled(code->items[names.items[i].members[0]])->text);
    const struct spans differences = name_differences(arena, &demangled);

    struct value *variants = arena_allocate(arena, code->count, sizeof *variants);
    for (size_t i = 0; i < names.count; i++)
        for (size_t k = 0; k < names.items[i].count; k++)
            variants[names.items[i].members[k]] =
                text_value(differences.items[i].size ? differences.items[i] : demangled.items[i]);
    for (size_t i = 0; i < code->count; i++)
        table_add_row(table, code->items[i], &variants[i], 1);
}

struct table *kernels_table(const struct selection *selection)
{
    static const struct column variant = CELL(0, "variant", "differs in", COLUMN_NAME);
    const bool is_family = selection->family.size;
    struct table *table = view_begin(selection->root, kernel_keys, KEY_COUNT,
                                     is_family ? FIGURES_SHOWN : FIGURES_SHOWN "demangled");
    const struct nodes code = select_code(selection);
    if (is_family) {
        table_add_columns(table, &variant, 1);
        table_show(table, "variant");
        add_members(table, &code);
    }
    for (size_t i = 0; !is_family && i < code.count; i++)
        table_add_row(table, code.items[i], NULL, 0);
    free(code.items);
    return table;
}

static const enum figure ranged[] = {FIGURE_REGISTERS, FIGURE_SPILLS, FIGURE_STACK, FIGURE_SHARED};

enum { KERNELS, NAMES, CODE_BYTES, TARGETS, RANGES, FAMILY_CELLS = RANGES + 2 * COUNT(ranged) };

#define RANGE(index, key, heading)                                                                 \
    CELL(RANGES + 2 * (index), key "_low", NULL, COLUMN_NUMBER),                                   \
        CELL(RANGES + 2 * (index) + 1, key, heading, COLUMN_RANGE)

static const struct column family_columns[] = {
    OF_NODE(KEY_FAMILY, "family", NULL, COLUMN_NAME),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(NAMES, "names", NULL, COLUMN_NUMBER),
    RANGE(0, "registers", "regs"),
    RANGE(1, "spills", NULL),
    RANGE(2, "stack_bytes", "stack"),
    RANGE(3, "shared_bytes", "shared"),
    CELL(CODE_BYTES, "code_bytes", "code", COLUMN_BYTES),
    CELL(TARGETS, "targets", NULL, COLUMN_TEXT),
};

static void widen(struct value range[2], uint32_t figure)
{
    if (figure == FIGURE_UNKNOWN)
        return;
    if (range[0].type == VALUE_UNKNOWN || figure < range[0].number)
        range[0] = number_value(figure);
    if (range[1].type == VALUE_UNKNOWN || figure > range[1].number)
        range[1] = number_value(figure);
}

static void add_family(struct table *table, const struct nodes *code, struct group group)
{
    struct value cells[FAMILY_CELLS] = {[KERNELS] = number_value(group.count)};
    struct arena scratch = {0};
    struct nodes members = {0};
    uint64_t code_bytes = 0;
    for (size_t i = 0; i < group.count; i++) {
        struct node *kernel = code->items[group.members[i]];
        PUSH_IN(&scratch, &members, kernel);
        code_bytes += kernel->at.size;
        for (size_t k = 0; k < COUNT(ranged); k++)
            widen(&cells[RANGES + 2 * k], kernel->code.figures.of[ranged[k]]);
    }
    cells[NAMES] =
        number_value(group.count > 1 ? group_nodes(&scratch, &members, by_name).count : 1);
    cells[CODE_BYTES] = number_value(code_bytes);
    cells[TARGETS] = string_value(image_names(&table->arena, code, group));
    table_add_row(table, code->items[group.members[0]], cells, FAMILY_CELLS);
    arena_free(&scratch);
}

struct table *families_table(const struct selection *selection)
{
    struct table *table =
        view_begin(selection->root, family_columns, COUNT(family_columns),
                   "kernels,registers,spills,stack_bytes,shared_bytes,code_bytes,family");
    const struct nodes code = select_code(selection);
    spell_names(&code);
    const struct groups families = group_nodes(&table->arena, &code, by_family);
    for (size_t i = 0; i < families.count; i++)
        add_family(table, &code, families.items[i]);
    free(code.items);
    return table;
}
