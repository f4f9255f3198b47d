/* The constants, globals, shared variables and strings of all code objects. */
#include <stdlib.h>

#include "src/code/users.h"
#include "src/keys/keys.h"
#include "src/keys/variable_keys.h"
#include "src/tree/label.h"
#include "src/tree/variables.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/registry.h"

/* "blur, sharpen +3": the families of the first and the last user, and how many more there are. */
static struct value families(struct arena *arena, void *variable, const struct column *column)
{
    (void)column;
    const struct users users = kernels_using(arena, variable);
    if (!users.kernels.count)
        return users.doubt ? unknown_value(users.doubt) : (struct value){0};
    const struct name *first = node_family(users.kernels.items[0]),
                      *last = node_family(users.kernels.items[users.kernels.count - 1]);
    const size_t others = users.kernels.count - (last == first ? 1 : 2);
    struct text text = {.arena = arena};
    text_add(&text, first->text);
    if (last != first)
        text_print(&text, ", %s", span_chars(last->text));
    if (others)
        text_print(&text, " +%s", format_number(arena, others));
    return text_value(text_span(&text));
}

static void add_data_columns(struct table *table)
{
    static const struct column more[] = {
        {"families", "used by", COLUMN_PROSE, .is_searched = true, .compute = families},
        {"object_kind", "in", COLUMN_TEXT, .compute = key_of_object, .words = kind_words},
        ORIGIN_COLUMNS,
    };
    for (const struct column *column = variable_columns; column->key; column++)
        table_add_column(table, *column);
    add_columns(table, more, COUNT(more));
    const struct column_list numbers = number_columns(&table->arena);
    for (size_t i = 0; i < numbers.count; i++)
        table_add_column(table, *numbers.items[i]);
    table_show(table, "target,object_kind,space,size,demangled");
    PUSH_IN(&table->arena, &table->shown, &value_for_people);
    table_show(table, "families");
}

/* ---- Rows ---- */

static void add_variables(const struct task *task, const struct selection *selection,
                          const struct node *data, struct table *table)
{
    for (size_t i = 0; i < node_child_count(data) && !task_is_cancelled(task); i++) {
        struct node *variable = node_child(data, i);
        if ((selection->root->kind != KIND_VARIABLE || variable == selection->root) &&
            selection_has_variable(selection, variable))
            table_add_row(table, variable, NULL, 0);
    }
}

static void add_objects(const struct task *task, const struct selection *selection,
                        const struct nodes *objects, struct table *table)
{
    struct arena *arena = &table->arena;
    struct omitted restored = {0}, other = {0}, cut_short = {0};
    const char *doubt = NULL;
    size_t straying = 0;
    for (size_t i = 0; i < objects->count; i++) {
        struct node *object = objects->items[i], *data = node_data(object);
        if (node_is_restored(object))
            omit(&restored, object);
        else if (node_is_open(object) && !object_has_references(object))
            omit(&other, object);
        if (!data || node_awaits(object, &kernel_users))
            continue;
        if (node_is_damaged(data) && !node_is_damaged(object))
            omit(&cut_short, data);
        add_variables(task, selection, data, table);
        straying += straying_kernels(object);
        if (!doubt)
            doubt = why_more_variables(selection, object);
    }
    if (doubt)
        table_warn(table,
                   arena_print(arena, "the selected code may use more variables: %s", doubt));
    else if (straying && table->rows.count)
        table_note(table,
                   "the range of an array index is unknown in %s. Such a kernel is listed under "
                   "the array at its base address, but is not counted as a user, because it may be "
                   "reading another array",
                   format_count(arena, straying, "kernel"));
    if (restored.count)
        table_doubt(table, "a snapshot contains no data; use the binary instead");
    if (cut_short.count)
        table_doubt(table, arena_print(arena, "some variables of %s are not listed: %s",
                                       format_count(arena, cut_short.count, "object"),
                                       unread_label(arena, cut_short.first)));
    if (other.count)
        table_warn(table, arena_print(arena, "variables cannot be listed for %s, such as %s",
                                      format_count(arena, other.count, "object"),
                                      kind_label(other.first)));
}

static void fill(struct task *task, const struct query *query, struct table *table)
{
    add_data_columns(table);
    struct selection of_objects = query->selection;
    if (of_objects.root->kind == KIND_DATA || of_objects.root->kind == KIND_VARIABLE) {
        of_objects.root = object_around(of_objects.root);
        node_derive(task, of_objects.root, &kernel_users); /* a load goes only downwards */
    }
    const struct nodes objects = select_objects(&of_objects);
    add_objects(task, &query->selection, &objects, table);
    free(objects.items);
}

static const struct grouping groupings[] = {{.fill = fill, .needs.of = {&kernel_users}}, {0}};

static const char *title(struct arena *arena, const struct query *query)
{
    (void)arena, (void)query;
    return "Constants, globals, shared variables and strings";
}

static const char *why_empty(const struct query *query)
{
    if (query->where || query->kernel || !selection_is_whole(&query->selection))
        return "no variable matches";
    return "the GPU code has no variables that can be listed";
}

const struct view data_view = {
    .command = "data",
    .operands = "PATH...",
    .purpose = "list constants, variables and strings",
    .description =
        "Lists the constants, globals, shared variables and strings in GPU code, with\ntheir "
        "values and the kernels that use them.\n\nExample: gpudig data libfoo.so --kernel gemm\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS,
    .groupings = groupings,
    .tab = "Data",
    .gpu_use = GPU_PICKS_CODE,
    .title = title,
    .why_empty = why_empty,
};
