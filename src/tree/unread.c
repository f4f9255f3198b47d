#include "src/tree/unread.h"

#include <stdlib.h>

#include "parsers/amd/kpack.h"

static void gather(struct node *node, enum tally tally, size_t most, struct nodes *found)
{
    if (!node_tally(node, tally) || found->count == most)
        return;
    if (tally == TALLY_DAMAGED ? node_is_damaged(node) : node_is_unread(node))
        PUSH(found, node);
    for (size_t i = 0; i < node_child_count(node); i++)
        if (!(node_child(node, i)->flags & CHILD_AUXILIARY))
            gather(node_child(node, i), tally, most, found);
}

struct nodes damaged_nodes(struct node *root, size_t most)
{
    struct nodes found = {0};
    gather(root, TALLY_DAMAGED, most, &found);
    return found;
}

struct moves {
    struct nodes references;
    VECTOR(struct span) programs; /* whose code is in an archive at hand */
};

static void gather_moves(struct node *node, struct moves *moves)
{
    const enum kind kind = node_kind(node);
    if (!node_tally(node, TALLY_GPU) || (kind_is_gpu(kind) && kind != KIND_KPACK))
        return;
    if (node_identity(node)->refers_to.size && !node_tally(node, TALLY_OBJECTS))
        PUSH(&moves->references, node);
    for (size_t i = 0; i < node_child_count(node); i++) {
        if (node_format(node) && node_format(node)->names_units)
            PUSH(&moves->programs, kpack_program(node_child(node, i)->name->text));
        else
            gather_moves(node_child(node, i), moves);
    }
}

struct nodes unread_nodes(struct node *root)
{
    struct moves moves = {0};
    gather_moves(root, &moves);
    sort_array(moves.programs.items, moves.programs.count, sizeof(struct span), compare_spans);
    struct nodes found = {0};
    for (size_t i = 0; i < moves.references.count; i++) {
        const struct span program =
            kpack_program(node_identity(moves.references.items[i])->refers_to);
        if (!find_sorted(&program, moves.programs.items, moves.programs.count, sizeof program,
                         compare_spans))
            PUSH(&found, moves.references.items[i]);
    }
    free(moves.references.items);
    free(moves.programs.items);
    gather(root, TALLY_UNREAD, SIZE_MAX, &found);
    return found;
}

bool has_unread_parts(struct node *root)
{
    const struct nodes unread = unread_nodes(root);
    free(unread.items);
    return unread.count || node_tally(root, TALLY_DAMAGED);
}
