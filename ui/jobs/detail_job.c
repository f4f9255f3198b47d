#include "ui/jobs/detail_job.h"

#include <malloc.h>
#include <stdlib.h>

#include "src/code/kernel_counts.h"
#include "src/code/shared_use.h"
#include "src/code/stubs.h"
#include "src/engine/open.h"
#include "src/keys/region_table.h"
#include "src/tree/lookup.h"
#include "src/tree/programs.h"
#include "src/tree/unread.h"
#include "src/tree/variables.h"
#include "src/views/registry.h"
#include "ui/jobs/finding_marks.h"
#include "ui/jobs/loading.h"
#include "ui/jobs/table_job.h"

enum { MAX_DAMAGE_LISTED = 20, MAX_LOOPS_LISTED = 200 };

static void read_kernel(struct detail_job *found, struct task *task)
{
    struct node *kernel = found->node;
    decode_kernel(task, kernel, &found->decoded);
    take_in_callees(task, &found->decoded);
    found->findings = find_findings(task, &found->job.arena, kernel);
    struct regions loops = regions_by_loop(&found->job.arena, &found->decoded);
    loops.count = min_u64(loops.count, MAX_LOOPS_LISTED);
    found->loops = region_table(&loops, REGION_LOOP);
    node_derive(task, kernel->parent, &shared_memory_use);
    const bool may_be_stub =
        !found->decoded.refusal && !(found->decoded.counts.marks & MARK_GLOBAL);
    found->is_stub = may_be_stub && derive_is_stub(task, kernel) == TRUTH_TRUE;
    found->ptx_twin = ptx_twin(task, kernel);
    if (found->ptx_twin)
        node_declaration(task, found->ptx_twin, &found->job.arena, &found->twin_fields);
}

static void mark_reached(struct detail_job *found, uint32_t from, unsigned kinds, enum route route)
{
    const struct referent_numbers reached =
        referents_reached(&found->job.arena, found->graph, from, kinds);
    for (size_t i = 0; i < reached.count; i++)
        found->routes[reached.items[i]] = (uint8_t)route;
}

static void read_reached(struct detail_job *found, uint32_t number)
{
    const struct referent *code = &found->graph->of[number];
    found->reached = referents_reached(&found->job.arena, found->graph, number, ANY_REFERENCE);
    found->routes = arena_allocate(&found->job.arena, found->graph->count, sizeof *found->routes);
    mark_reached(found, number, ANY_CALL, REACHED_BY_POINTER);
    mark_reached(found, number, 1 << REFERENCE_CALL, REACHED_BY_CALLEE);
    for (uint32_t i = 0; i < code->count; i++)
        if (code->references[i].kind == REFERENCE_CALL)
            found->routes[code->references[i].to] = REACHED_BY_CALL;
}

static void read_references(struct detail_job *found, struct task *task)
{
    struct node *node = found->node;
    const struct references *graph = derive_references(task, object_around(node), &reference_graph);
    const uint32_t number = referent_number(graph, node);
    if (number == NO_PART)
        return;
    node_derive(task, object_around(node), &kernel_users);
    found->graph = known_references(&found->job.arena, object_around(node), graph);
    found->uses = uses_of(&found->job.arena, found->graph, number);
    if (node->kind != KIND_KERNEL)
        found->users = kernels_using(&found->job.arena, node);
    if (kind_is_code(node->kind))
        read_reached(found, number);
}

static void run(struct job *job, struct task *task)
{
    struct detail_job *found = (struct detail_job *)job;
    struct node *node = found->node;
    node_open(task, node);
    job->is_provisional = node_tally(node, TALLY_UNOPENED) > 0;
    node_fields(task, node, &job->arena, &found->fields);
    if (kind_is_code(node->kind)) {
        read_kernel(found, task);
        read_references(found, task);
    } else if (node->kind == KIND_VARIABLE) {
        read_references(found, task);
    } else if (node->kind == KIND_DATA) { /* so that the tree can say where pointers lead */
        node_derive(task, node->parent, &kernel_users);
    } else if (!kind_is_object(node_kind(node))) {
        struct table_request request = {.query = query_of(&summary_view)};
        request.query.selection.root = node;
        found->summary = request_table(task, &request);
        const struct nodes unread = unread_nodes(node);
        found->unread_count = min_u64(unread.count, found->summary->notes.count);
        free(unread.items);
    }
    found->damaged = damaged_nodes(node, MAX_DAMAGE_LISTED);
}

static void release(struct job *job)
{
    struct detail_job *found = (struct detail_job *)job;
    decoded_kernel_free(&found->decoded);
    table_free(found->summary);
    table_free(found->loops);
    free(found->damaged.items);
}

static bool satisfies(const struct job *job, const struct job *request)
{
    return ((const struct detail_job *)job)->node == ((const struct detail_job *)request)->node;
}

struct detail_job detail_job_request(struct node *node)
{
    static const struct job_type type = {
        .size = sizeof(struct detail_job), .run = run, .release = release, .satisfies = satisfies};
    return (struct detail_job){.job.type = &type, .node = node};
}

/* ---- The overview ---- */

bool has_overview(const struct node *node)
{
    if (kind_is_mangled(node->kind) || (node->flags & CHILD_AUXILIARY) ||
        !(node_tally(node, TALLY_GPU) || node_tally(node, TALLY_UNOPENED)))
        return false;
    return !node->parent || node->kind == KIND_DIRECTORY || node_is_program(node);
}

static struct table *whole_table(struct task *task, struct node *root, const struct view *view,
                                 const char *grouping, struct gpu gpu)
{
    struct table_request request = {.query = query_of(view)};
    request.query.selection.root = root;
    request.query.grouping = grouping_named(view, grouping);
    request.query.gpu = gpu;
    load_for_query(task, &request.query, &request.code_gpu, &(struct shared_progress){0});
    return request_table(task, &request);
}

static void run_overview(struct job *job, struct task *task)
{
    struct overview_job *found = (struct overview_job *)job;
    struct node *node = found->node;
    const struct gpu any = {0};
    if (found->gpu.vendor != VENDOR_NONE)
        found->verdicts = whole_table(task, node, &support_view, "program", found->gpu);
    found->support = whole_table(task, node, &support_view, "range", any);
    const char *parts = kind_is_object(node_kind(node)) ? "family" : "target";
    found->size = whole_table(task, node, &size_view, parts, any);
    found->compilers = run_time_compilers(&job->arena, node);
    malloc_trim(0); /* the load is over, and judging every GPU has left much freed memory */
}

static void release_overview(struct job *job)
{
    const struct overview_job *found = (struct overview_job *)job;
    table_free(found->verdicts);
    table_free(found->support);
    table_free(found->size);
}

static bool overview_satisfies(const struct job *job, const struct job *request)
{
    const struct overview_job *a = (const struct overview_job *)job,
                              *b = (const struct overview_job *)request;
    return a->node == b->node && gpus_are_equal(&a->gpu, &b->gpu);
}

struct overview_job overview_job_request(struct node *node, struct gpu gpu)
{
    static const struct job_type type = {sizeof(struct overview_job), run_overview,
                                         release_overview, .satisfies = overview_satisfies};
    return (struct overview_job){.job.type = &type, .node = node, .gpu = gpu};
}
