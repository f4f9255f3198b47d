#include <stdlib.h>

#include "src/names/names.h"
#include "ui/panes/rows.h"

enum { NEIGHBOURS = 2 };

static char *shorten(struct arena *arena, const struct node *kernel, size_t width)
{
    struct spans neighbours = {0};
    const size_t own = kernel->ordinal;
    for (size_t i = own - min_u64(own, NEIGHBOURS);
         i <= own + NEIGHBOURS && i < node_child_count(kernel->parent); i++) {
        const struct node *other = node_child(kernel->parent, i);
        if (kind_is_code(other->kind) && other->name != kernel->name)
            PUSH_IN(arena, &neighbours, printable(arena, node_demangled(other)->text));
    }
    const struct span label = name_shorten(arena, printable(arena, node_demangled(kernel)->text),
                                           &neighbours, width, span_of(glyph("…", "..")));
    return must_have(strndup(span_chars(label), label.size));
}

const char *kernel_label(struct labels *labels, struct arena *arena, const struct node *kernel,
                         size_t width)
{
    struct label *label = &labels->items[(uintptr_t)kernel / sizeof *kernel % LABELS_KEPT];
    if (label->node != kernel || label->width != width) {
        free(label->text);
        label->text = shorten(arena, kernel, width);
        label->node = kernel;
        label->width = width;
    }
    return label->text;
}

void labels_free(struct labels *labels)
{
    for (size_t i = 0; i < LABELS_KEPT; i++)
        free(labels->items[i].text);
    memset(labels, 0, sizeof *labels);
}
