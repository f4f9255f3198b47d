#include "src/tree/recorded.h"

uint32_t recorded_version(const struct node *node)
{
    /* Until its contents are published, the reader may still be writing it. */
    return contents_of(node) ? node->branch.recorded_version : 0;
}

bool figure_is_recorded(const struct node *kernel, enum figure figure)
{
    /* The gpudig that wrote version 1 could seldom tell that a kernel has none. */
    if (figure == FIGURE_DYNAMIC_SHARED && recorded_version(kernel->parent) == 1)
        return figure_known(node_figures(kernel), figure);
    return !(kernel->parent->branch.unrecorded_figures >> figure & 1);
}

/* Whether dynamic shared memory can be ruled out depends on the kernel's neighbours. */
static uint32_t compared_figure(const struct node *kernel, enum figure figure)
{
    const uint32_t value = node_figures(kernel)->of[figure];
    return figure == FIGURE_DYNAMIC_SHARED ? value == 1 : value;
}

static bool is_comparable(const struct node *a, const struct node *b, enum figure figure)
{
    /* Version 1 has a number for a stack even where that is only the compiler's guess. */
    if (figure == FIGURE_STACK && recorded_version(a->parent) == 1 &&
        recorded_version(b->parent) != 1)
        return figure_known(node_figures(b), figure);
    /* It leaves saved registers out of a cubin's spills, which follow from the code anyway. */
    if ((figure == FIGURE_SPILLS || figure == FIGURE_LEAST_SPILLS) &&
        node_kind(a->parent) == KIND_CUBIN && recorded_version(a->parent) == 1)
        return recorded_version(b->parent) == 1;
    return figure_is_recorded(a, figure);
}

int compare_recorded_figures(const struct node *a, const struct node *b)
{
    if (memcmp(node_figures(a), node_figures(b), sizeof(struct figures)) == 0)
        return 0;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const int order = compare_u64(compared_figure(a, figure), compared_figure(b, figure));
        if (order && is_comparable(a, b, figure) && is_comparable(b, a, figure))
            return order;
    }
    return 0;
}
