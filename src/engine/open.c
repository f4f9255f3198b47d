#include "src/engine/open.h"

#include "parsers/registry.h"
#include "src/base/threads.h"
#include "src/engine/extension.h"
#include "src/engine/lookahead.h"
#include "src/engine/parse_call.h"

enum { MIN_CHARGE = 4096, CHARGE_PER_NODE = 4096 };

static bool is_container(const struct node *node)
{
    return node->kind != KIND_INPUTS && node->kind != KIND_DIRECTORY && node->kind != KIND_SECTION;
}

static unsigned nesting_of(const struct node *node)
{
    unsigned nesting = 0;
    for (node = node->parent; node; node = node->parent)
        nesting += is_container(node);
    return nesting;
}

static void publish_refusal(struct builder *builder, enum inspection inspection, const char *reason)
{
    const struct node *node = builder->node;
    struct parse parse = {.identity = claimed_identity(node), .diagnostics = *node->diagnostics};
    diagnose(&parse.diagnostics, inspection, reason);
    builder_publish(builder, NULL, &parse, true);
}

/* What opening counts against the budget. Bytes that are read just once are paid for already. */
static uint64_t charge_of(const struct node *node)
{
    uint64_t charge = node->flags & NODE_OVERLAPS ? max_u64(node->at.size, MIN_CHARGE) : 0;
    /* A claim over the limit for one object is refused for that reason, and costs nothing. */
    if (node->branch.codec != CODEC_NONE &&
        node->branch.decoded_size <= node->document->settings.max_object)
        charge = add_capped(charge, node->branch.decoded_size);
    return charge;
}

static const char *limit_in_the_way(struct task *task, const struct node *node)
{
    if (nesting_of(node) >= MAX_NESTING && !(node->flags & CHILD_AUXILIARY))
        return arena_print(&task->scratch, "at 0x%" PRIx64 ": over the limit of %d nested levels",
                           node->at.offset, MAX_NESTING);
    if (!budget_charge(node, charge_of(node)))
        return arena_print(&task->scratch,
                           "at 0x%" PRIx64 ": over the limit of %" PRIu64
                           " bytes decoded in one pass over this file",
                           node->at.offset, budget_limit(node));
    return NULL;
}

static void on_checked(const void *lease, uint64_t size)
{
    lease_passed(lease, size);
}

/* Work beyond what a node's size accounts for, and nodes made of bytes that others have made. */
static uint64_t surcharge_of(const struct builder *builder, const struct parse *parse)
{
    const uint64_t floor = parse_allowance(0); /* which small inputs get for nothing */
    const bool is_read_again = node_inherits(builder->node, NODE_OVERLAPS);
    const uint64_t copies = is_read_again ? builder->children.count : 0;
    return floor - min_u64(floor, parse->effort) + copies * CHARGE_PER_NODE;
}

static bool expand_by_extension(struct task *task, struct builder *builder,
                                const struct format *format, struct parse *parse)
{
    const struct extension *const *extensions = builder->document->settings.extensions;
    for (size_t i = 0; extensions[i]; i++)
        if (extensions[i]->expand(task, builder, format, parse))
            return true;
    return false;
}

static enum outcome expand(struct task *task, struct builder *builder, const struct lease *lease)
{
    struct node *node = builder->node;
    struct parse_call call;
    struct parse *parse = &call.parse;
    parse_call_begin(&call, task, node, lease);
    call.builder = builder;
    if (lease->space != node || !lease->matches_crc)
        checksum_verify(parse, node->branch.checksum, node->branch.checksum_value, on_checked,
                        lease);
    call.format = format_choose(parse, node->branch.format);
    if (!node_inherits(node, NODE_OVERLAPS)) /* else its children cost more than a scout's did */
        adopt_from_scout(builder, call.format, nesting_of(node));
    if (!expand_by_extension(task, builder, call.format, parse))
        call.format->expand(parse);
    if (node_is_open(node)) { /* the extension has published it */
        parse_call_end(&call);
        return OUTCOME_DONE;
    }

    node_file(node)->decoded += surcharge_of(builder, parse);
    if (kind_is_object(parse->identity.kind) && !(node->flags & CHILD_AUXILIARY))
        lease_passed(lease, lease->bytes.size);

    const bool finished = !task_is_cancelled(task);
    if (!finished && builder->is_all_or_nothing)
        builder->children.count = builder->known;
    builder_publish(builder, call.format, finished ? parse : NULL, finished);
    parse_call_end(&call);
    return finished ? OUTCOME_DONE : OUTCOME_CANCELLED;
}

static enum outcome open_directory(struct task *task, struct builder *builder)
{
    const bool finished = directory_list(builder, task);
    const struct node *node = builder->node;
    struct parse parse = {.identity = claimed_identity(node),
                          .scratch = &task->scratch,
                          .diagnostics = *node->diagnostics};
    if (finished)
        expand_by_extension(task, builder, NULL, &parse);
    builder_publish(builder, NULL, finished ? &parse : NULL, finished);
    return finished ? OUTCOME_DONE : OUTCOME_CANCELLED;
}

static enum outcome open_claimed(struct task *task, struct node *node, struct lease *lease,
                                 bool *held)
{
    struct builder builder = builder_begin(node);
    if (node->kind == KIND_DIRECTORY)
        return open_directory(task, &builder);
    const char *limit = limit_in_the_way(task, node);
    if (limit) {
        publish_refusal(&builder, CAPACITY, limit);
        return OUTCOME_DONE;
    }

    enum outcome outcome = OUTCOME_DONE;
    uint64_t refund = 0;
    *held = lease_begin(task, node_contents(node), lease);
    if (*held) {
        outcome = expand(task, &builder, lease);
    } else if (lease->refusal) {
        publish_refusal(&builder, lease->inspection, lease->refusal);
        /* A false claim must not use up what its siblings need. */
        refund = lease->space == node ? lease->shortfall : 0;
    } else {
        builder_publish(&builder, NULL, NULL, false);
        outcome = OUTCOME_CANCELLED;
    }
    node_file(node)->decoded -= outcome == OUTCOME_CANCELLED ? charge_of(node) : refund;
    return outcome;
}

/* Waits for any other thread that is opening the node. True if the work falls to this one. */
static bool claim(const struct task *task, struct node *node)
{
    struct document *document = node->document;
    pthread_mutex_lock(&document->lock);
    while (node->branch.opening && !task_is_cancelled(task))
        wait_briefly(&document->opened, &document->lock);
    const bool claimed = !task_is_cancelled(task) && !node->branch.opening && !node_is_open(node);
    node->branch.opening |= claimed;
    pthread_mutex_unlock(&document->lock);
    return claimed;
}

void node_release(struct node *node)
{
    struct document *document = node->document;
    pthread_mutex_lock(&document->lock);
    node->branch.opening = false;
    pthread_cond_broadcast(&document->opened);
    pthread_mutex_unlock(&document->lock);
}

/* A parser may ask for the file beside a member, and a cancel can leave an archive half listed. */
static bool finish_archive_around(struct task *task, const struct node *node)
{
    const struct format *format = node->parent ? node_format(node->parent) : NULL;
    return !format || format->kind != KIND_ARCHIVE || node_open(task, node->parent) == OUTCOME_DONE;
}

enum outcome node_open_and_hold(struct task *task, struct node *node, struct lease *lease,
                                bool *held)
{
    *held = false;
    if (!node_is_open(node) && !finish_archive_around(task, node))
        return OUTCOME_CANCELLED;
    if (node_is_open(node) || !claim(task, node))
        return node_is_open(node) ? OUTCOME_DONE : OUTCOME_CANCELLED;
    const enum outcome outcome = open_claimed(task, node, lease, held);
    arena_reset(&task->scratch);

    node_release(node);
    if (node->document->settings.on_change)
        node->document->settings.on_change();
    return outcome;
}

enum outcome node_open(struct task *task, struct node *node)
{
    struct lease lease;
    bool held;
    const enum outcome outcome = node_open_and_hold(task, node, &lease, &held);
    if (held)
        lease_end(&lease);
    return outcome;
}
