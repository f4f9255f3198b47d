/* What all views have in common. */
#include "src/analysis/views.h"

#include <stdlib.h>

#include "src/analysis/label.h"
#include "src/engine/document.h"

struct table *view_begin(struct node *root, const struct column *columns, size_t count,
                         const char *shown)
{
    const struct settings *settings = &root->document->settings;
    struct table *table = table_create(settings->jobs);
    table_add_columns(table, columns, count);
    table_show(table, shown);
    if (!settings->browsing)
        return table;

    /* Code that lies elsewhere has no row. The commands say so on standard error. */
    const struct nodes moved = select_moved(root);
    for (size_t i = 0; i < moved.count; i++)
        table_note(table, "%s: %s", path_label(&table->arena, moved.items[i]),
                   limitations_label(&table->arena, moved.items[i]));
    free(moved.items);
    return table;
}

void note_opaque_code(struct table *table, const struct selection *selection)
{
    const struct nodes objects = select_objects(selection);
    size_t opaque = 0;
    for (size_t i = 0; i < objects.count; i++)
        opaque += node_findings(objects.items[i])->inspection == UNSUPPORTED;
    if (opaque)
        table_note(table, "not counted: the kernels of %s, such as LTO IR or bitcode",
                   counted(&table->arena, opaque, "opaque object"));
    free(objects.items);
}

struct column_list kernel_columns(struct arena *arena)
{
    struct column_list columns = {0};
    for (size_t i = 0; i < KEY_COUNT; i++)
        PUSH_IN(arena, &columns, &kernel_keys[i]);
    return columns;
}
