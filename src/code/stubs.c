#include "src/code/stubs.h"

#include "src/code/calls.h"
#include "src/code/kernel_counts.h"
#include "src/engine/open.h"
#include "src/tree/kernel_id.h"

/* So that the work for a kernel is bounded. No fatbin comes near it. */
enum { MAX_SIBLINGS = 256 };

static size_t sibling_count(const struct node *object)
{
    return object->parent ? node_child_count(object->parent) : 0;
}

static bool may_hold_namesakes(const struct node *node)
{
    return kind_is_machine_code(node_kind(node)) || node_kind(node) == KIND_PTX;
}

/* Whether the same kernel touches global memory when it is built for another target. */
static enum truth works_for_other_target(const struct node *kernel)
{
    struct node *object = kernel->parent;
    if (sibling_count(object) > MAX_SIBLINGS)
        return TRUTH_UNKNOWN;
    struct node *with_name[MAX_SIBLINGS + 1];
    struct nodes objects = {with_name, 1, COUNT(with_name)};
    with_name[0] = object;
    bool works = false, may_work = false, may_be_namesake = false;
    for (size_t i = 0; i < sibling_count(object); i++) {
        struct node *other = node_child(object->parent, i);
        if (!may_hold_namesakes(other))
            continue;
        const bool is_other_target = node_target(other).data != node_target(object).data;
        if (!node_derived(other, &work_of_kernels)) {
            const bool is_pending = !node_was_read(other) || object_is_countable(other);
            may_work |= is_pending && is_other_target;
            may_be_namesake |= is_pending;
        } else if (object_works_in(other, kernel->name)) {
            if (is_other_target && have_same_id(other, object, ID_MODULE))
                return TRUTH_TRUE;
            works |= is_other_target;
            with_name[objects.count++] = other;
        }
    }
    if (may_work || (works && may_be_namesake))
        return TRUTH_UNKNOWN;
    /* What works is in another module, and so counts unless the modules have namesakes. */
    return works && !are_namesakes(&(struct task){0}, &objects) ? TRUTH_TRUE : TRUTH_FALSE;
}

enum truth kernel_is_stub(const struct node *kernel)
{
    const enum work work = kernel_work(kernel);
    if (work == WORK_DONE || kernel->kind != KIND_KERNEL)
        return TRUTH_FALSE;
    if (work == WORK_UNKNOWN)
        return TRUTH_UNKNOWN;
    if (work == WORK_TRAPS)
        return TRUTH_TRUE;
    const enum truth works_elsewhere = works_for_other_target(kernel);
    return work == WORK_UNSURE && works_elsewhere == TRUTH_TRUE ? TRUTH_UNKNOWN : works_elsewhere;
}

enum truth derive_is_stub(struct task *task, struct node *kernel)
{
    struct node *object = kernel->parent;
    node_derive(task, object, &instruction_counts);
    const size_t count = sibling_count(object) <= MAX_SIBLINGS ? sibling_count(object) : 0;
    for (size_t i = 0; i < count && kernel_is_stub(kernel) == TRUTH_UNKNOWN; i++) {
        struct node *other = node_child(object->parent, i);
        if (may_hold_namesakes(other) && node_open(task, other) == OUTCOME_DONE)
            node_derive(task, other, &work_of_kernels);
    }
    return kernel_is_stub(kernel);
}

const char *why_stub_is_open(const struct node *kernel)
{
    if (kernel_work(kernel) == WORK_UNSURE)
        return "it may be a stub: gpudig cannot trace its generic addresses, which is usual in a "
               "debug build";
    const struct kernel_counts *counted = kernel_counts_of(kernel);
    bool is_unrecorded =
        recorded_version(kernel->parent) == 1 && node_kind(kernel->parent) == KIND_PTX;
    if (counted)
        is_unrecorded =
            counted->work == WORK_UNKNOWN && counted->counts.doubt == DOUBT_OLD_SNAPSHOT;
    if (!is_unrecorded)
        return NULL;
    return "a version 1 snapshot does not record whether it is a stub; " MAKE_SNAPSHOT_ANEW;
}
