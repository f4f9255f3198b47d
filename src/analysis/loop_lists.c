#include "src/analysis/loop_lists.h"

#include "src/analysis/decoding.h"
#include "src/analysis/profiles.h"
#include "src/engine/document.h"

static void add_list(void *lists, const struct decoded *decoded)
{
    const struct loops loops = find_loops(decoded->scratch, decoded->code);
    struct loop *kept =
        store_allocate(decoded->kernel->document->store, loops.count * sizeof *kept);
    for (size_t i = 0; i < loops.count; i++)
        kept[i] = loops.items[i];
    ((struct loop_list *)lists)[decoded->kernel->ordinal] =
        (struct loop_list){kept, loops.count, decoded->knows_spills};
}

static const void *derive(struct task *task, struct node *object)
{
    struct loop_list *lists = room_for_children(object, sizeof *lists);
    return decode_object(task, object, SPILLS_SETTLED, add_list, lists) ? lists : NULL;
}

const struct derivation loop_lists = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive};

const struct loop_list *loop_list_of(const struct node *kernel)
{
    const struct loop_list *lists = node_derived(kernel->parent, &loop_lists);
    return lists && lists[kernel->ordinal].items ? &lists[kernel->ordinal] : NULL;
}
