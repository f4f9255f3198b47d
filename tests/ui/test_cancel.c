/*
 * Each kind of job is cancelled at each of its looks at the flag in turn. It must not crash, and
 * must leave nothing behind: run again, it gives what it gives when it is never cancelled.
 */
#include <unistd.h>

#include "src/code/listing_write.h"
#include "src/engine/node_id.h"
#include "tests/harness/explore.h"
#include "tests/harness/screen.h"
#include "ui/jobs/byte_search.h"
#include "ui/jobs/detail_job.h"
#include "ui/jobs/listing_job.h"
#include "ui/jobs/node_search.h"
#include "ui/jobs/saving.h"
#include "ui/jobs/window.h"

/* ---- The cancel ---- */

static atomic_bool *_Atomic watched;
static _Atomic int64_t looks_left;

static void look_at(const atomic_bool *cancel)
{
    if (cancel && cancel == watched && looks_left-- == 0)
        *watched = true;
}

/* The linker sends the program's calls here: see ui.mk. */
bool real_is_cancelled(const atomic_bool *cancel) __asm__("__real_is_cancelled");
bool wrapped_is_cancelled(const atomic_bool *cancel) __asm__("__wrap_is_cancelled");
bool real_spend(struct parse *parse, uint64_t steps) __asm__("__real_parse_spend");
bool wrapped_spend(struct parse *parse, uint64_t steps) __asm__("__wrap_parse_spend");

bool wrapped_is_cancelled(const atomic_bool *cancel)
{
    look_at(cancel);
    return real_is_cancelled(cancel);
}

bool wrapped_spend(struct parse *parse, uint64_t steps)
{
    look_at(parse->cancel);
    return real_spend(parse, steps);
}

/* A kind of job, on one input or two. */
struct trial {
    const char *path, *old_path;
    bool starts_unread;
    struct job *(*make)(struct node *root, struct node *old_root);
    const char *(*describe)(const struct job *job);
};

/* What the job gave, or NULL if it was cancelled. */
static const char *run_job(const struct trial *trial, const struct document *new,
                           const struct document *old, int64_t looks)
{
    struct job *job = job_hold(trial->make(new->root, old ? old->root : NULL));
    looks_left = looks;
    watched = &job->cancel;
    struct task task = task_begin(&job->cancel);
    job->type->run(job, &task);
    task_end(&task);
    watched = NULL;
    const char *result = job->cancel ? NULL : trial->describe(job);
    job_release(job);
    return result;
}

static struct document *open_for(const char *path, bool is_left_unread)
{
    struct settings settings = settings_default();
    settings.threads = 1;
    if (*path != '/')
        path = FIXTURE(path);
    return is_left_unread ? open_path(path, &settings) : explore_path(path, &settings);
}

/* On documents of its own, and then again if it was cancelled. */
static const char *outcome_of(const struct trial *trial, int64_t looks)
{
    struct document *new = open_for(trial->path, trial->starts_unread),
                    *old = trial->old_path ? open_for(trial->old_path, false) : NULL;
    const char *result = run_job(trial, new, old, looks);
    if (!result)
        result = run_job(trial, new, old, INT64_MAX);
    document_close(new);
    if (old)
        document_close(old);
    return result;
}

/* Every look near the start and the end, and a sample of those between, which loops repeat. */
static void cancel_everywhere(struct trial trial)
{
    enum { EVERY_LOOK = SANITISED ? 4 : 48 };
    const char *whole = outcome_of(&trial, INT64_MAX);
    const int64_t total = INT64_MAX - looks_left;
    assert_true(total > 0);
    for (int64_t looks = 0; looks < total;
         looks += 1 + (int64_t)min_u64((uint64_t)looks, (uint64_t)(total - looks)) / EVERY_LOOK) {
        const char *outcome = outcome_of(&trial, looks);
        if (strcmp(outcome, whole) != 0)
            fail_msg("%s, cancelled at look %" PRId64 ", then gives\n%s\ninstead of\n%s",
                     trial.path, looks, outcome, whole);
    }
}

#define JOB_OF(request) memcpy(job_create((request).job.type), &(request), sizeof(request))

static struct node *first_kernel(struct node *root)
{
    return find_node(root, KIND_KERNEL, NULL, NULL);
}

/* ---- Listings ---- */

/* With no tool, the looks are the same each time. */
static const struct disassembler_choice no_tool = {.program = "no-such-disassembler"};

static struct job *make_listing(struct node *root, struct node *old_root)
{
    (void)old_root;
    const struct listing_job request = listing_job_request(first_kernel(root), no_tool);
    return JOB_OF(request);
}

static const char *describe_listing(const struct job *job)
{
    const struct listing *listing = &((const struct listing_job *)job)->result;
    return print("%s; %s; %zu source lines; %zu marks", instruction_mix(test_arena(), listing),
                 decoded_kernel_headline(test_arena(), &listing->decoded),
                 listing->regions[REGION_LINE].count,
                 ((const struct listing_job *)job)->marked.by_line.count);
}

static struct job *make_comparison(struct node *root, struct node *old_root)
{
    const struct comparison_job request = comparison_job_request(
        first_kernel(old_root), first_kernel(root), no_tool, (struct lineup){0});
    return JOB_OF(request);
}

static const char *describe_comparison(const struct job *job)
{
    const struct listing_diff *comparison = &((const struct comparison_job *)job)->result;
    assert_true(comparison->rows.count);
    return print("%zu rows, -%zu +%zu", comparison->rows.count, comparison->alone[OLD],
                 comparison->alone[NEW]);
}

TEST(listings_and_comparisons)
{
    static const char *const pairs[][2] = {
        {"nvidia/spill-after.cubin", "nvidia/spill-before.cubin"},
        {"code/blur-fixed.cubin", "code/blur.cubin"},
        {"code/blur.co", "nvidia/demo.ptx"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        cancel_everywhere(
            (struct trial){pairs[i][0], .make = make_listing, .describe = describe_listing});
        cancel_everywhere((struct trial){pairs[i][0], pairs[i][1], .make = make_comparison,
                                         .describe = describe_comparison});
    }
}

/* ---- Tables, with the opening and deriving that the workers would do ---- */

static struct query asked;

static void load_here(struct task *task, struct node *node, const struct needs *needs)
{
    if (kind_is_code(node->kind) || node_open(task, node) != OUTCOME_DONE)
        return;
    for (size_t i = 0; needs->of[i]; i++)
        node_derive(task, node, needs->of[i]);
    for (size_t i = 0; i < node_child_count(node); i++)
        load_here(task, node_child(node, i), needs);
}

static const struct job_type *table_job_type;

static void load_and_fill(struct job *job, struct task *task)
{
    const struct query *query = &((struct table_job *)job)->request.query;
    const struct needs needs = query_needs(query);
    load_here(task, query->selection.root, &needs);
    if (query->old_root)
        load_here(task, query->old_root, &needs);
    table_job_type->run(job, task);
}

static struct job *make_answer(struct node *root, struct node *old_root)
{
    static struct job_type type;
    struct table_request wanted = {.query = asked};
    wanted.query.selection.root = root;
    wanted.query.old_root = old_root;
    struct table_job request = table_job_request(&wanted, 0, true);
    table_job_type = request.job.type;
    type = *table_job_type;
    type.run = load_and_fill;
    request.job.type = &type;
    return JOB_OF(request);
}

static const char *describe_table(const struct table *table)
{
    struct text text = {.arena = test_arena()};
    struct arena scratch = {0};
    for (size_t row = 0; row < table->rows.count; row++) {
        for (size_t i = 0; i < table->shown.count; i++) {
            value_add_to(&text,
                         row_value(&scratch, &table->rows.items[row], table->shown.items[i]));
            text_put(&text, " ");
        }
        text_put(&text, "\n");
    }
    for (size_t i = 0; i < table->notes.count; i++)
        text_print(&text, "%s\n", table->notes.items[i]);
    arena_free(&scratch);
    return span_chars(text_span(&text));
}

static const char *describe_answer(const struct job *job)
{
    return describe_table(((const struct table_job *)job)->table);
}

TEST(every_table)
{
    for (const struct view *const *view = views; view < views + view_count; view++) {
        const struct grouping *grouping = (*view)->groupings;
        do {
            asked = query_of(*view);
            asked.grouping = grouping;
            asked.gpu = gpu_from_target(SPAN("sm_90"));
            cancel_everywhere((struct trial){"nvidia/demo-lz4.fatbin",
                                             *view == &diff_view ? "nvidia/demo.so" : NULL,
                                             .make = make_answer, .describe = describe_answer});
        } while (grouping->name && (++grouping)->name);
    }
}

TEST(opening_every_kind_of_container)
{
    static const char *const paths[] = {
        "nvidia/demo.so", "amd/demo.o",       "spirv/shaders.o",         "intel/sycl.o",
        "apple/fat.o",    "packages/oci.tar", "snapshots/version-1.snap"};
    asked = query_of(&tree_view);
    for (size_t i = 0; i < COUNT(paths); i++)
        cancel_everywhere((struct trial){paths[i], .starts_unread = true, .make = make_answer,
                                         .describe = describe_answer});
}

TEST(opening_an_image_in_a_directory)
{
    const char *folder = temporary_path("image");
    out_of(0, run_shell("mkdir '%s' && tar -C '%s' -xf tests/fixtures/packages/oci.tar", folder,
                        folder));
    asked = query_of(&tree_view);
    cancel_everywhere((struct trial){folder, .starts_unread = true, .make = make_answer,
                                     .describe = describe_answer});
}

/* ---- Details, bytes and searches ---- */

static struct job *make_detail_job(struct node *root, struct node *old_root)
{
    (void)old_root;
    const struct detail_job request = detail_job_request(first_kernel(root));
    return JOB_OF(request);
}

static const char *describe_detail_job(const struct job *job)
{
    const struct detail_job *found = (const struct detail_job *)job;
    return print("%zu and %zu fields, stub %d, %" PRIu32 " findings, %s", found->fields.count,
                 found->twin_fields.count, found->is_stub, found->findings.count,
                 decoded_kernel_headline(test_arena(), &found->decoded));
}

static struct job *make_overview(struct node *root, struct node *old_root)
{
    (void)old_root;
    const struct overview_job request = overview_job_request(root, gpu_from_target(SPAN("sm_90")));
    return JOB_OF(request);
}

static const char *describe_overview(const struct job *job)
{
    const struct overview_job *found = (const struct overview_job *)job;
    return print("%s%s%s", describe_table(found->verdicts), describe_table(found->support),
                 describe_table(found->size));
}

static struct job *make_window(struct node *root, struct node *old_root)
{
    (void)old_root;
    struct node *kernel = first_kernel(root);
    const struct window request =
        window_request(kernel, kernel->parent, node_space(kernel), kernel->at.offset);
    return JOB_OF(request);
}

static const char *describe_window(const struct job *job)
{
    const struct window *window = (const struct window *)job;
    return print("%zu bytes, %zu marks", window->bytes.size, window->marks.count);
}

static struct job *make_byte_search(struct node *root, struct node *old_root)
{
    (void)old_root;
    return &search_bytes(node_contents(first_kernel(root)->parent), SPAN(".text"), 0, true)->job;
}

static const char *describe_byte_search(const struct job *job)
{
    return print("%" PRIu64, ((const struct byte_search *)job)->found);
}

TEST(details_and_bytes)
{
    const char *path = "nvidia/demo-lz4.fatbin";
    cancel_everywhere(
        (struct trial){path, .make = make_detail_job, .describe = describe_detail_job});
    cancel_everywhere((struct trial){path, .make = make_overview, .describe = describe_overview});
    cancel_everywhere((struct trial){path, .make = make_window, .describe = describe_window});
    cancel_everywhere(
        (struct trial){path, .make = make_byte_search, .describe = describe_byte_search});
}

static enum {
    BY_NAME,
    BY_MISSPELT_NAME,
    BY_ID,
    AGAIN,
    FOR_COPY,
    FOR_TEXT,
    FOR_CODE,
    FOR_LOCATION,
    SEARCHES
} search;

/* So that the job has to work out the default GPU too. */
static struct job *with_gpu_pending(struct job *job, struct wanted_gpu *wanted, struct node *node)
{
    *wanted = (struct wanted_gpu){.root = node->document->root, .is_pending = true};
    return job;
}

static struct job *make_name_search(struct node *root, const char *name, bool backwards)
{
    struct node_search *made = search_by_text(root, name, backwards);
    made->is_new = !backwards;
    return with_gpu_pending(&made->job, &made->wanted, made->start);
}

static struct job *make_copy_search(struct node *kernel)
{
    struct copy_search *made;
    if (search == FOR_COPY)
        made = search_for_next_copy(kernel, FORM_ANY, true);
    else if (search == FOR_LOCATION)
        made = search_for_location(kernel, SPAN("at axpy+0x20 in demo.cu:3"));
    else
        made = search_for_gpu_copy(kernel, search == FOR_TEXT ? FORM_TEXT : FORM_INSTRUCTIONS);
    made->landmark = (struct landmark){kernel, 0x20, false};
    return with_gpu_pending(&made->job, &made->wanted, made->start);
}

static struct job *make_search(struct node *root, struct node *old_root)
{
    struct node *kernel = first_kernel(old_root);
    switch (search) {
    case BY_NAME:
        return make_name_search(root, "gemm", true);
    case BY_MISSPELT_NAME:
        return make_name_search(root, "gemn", false);
    case BY_ID:
        return &search_by_id(root, node_id(test_arena(), kernel))->job;
    case AGAIN:
        return &search_again(kernel, root)->job;
    default:
        return make_copy_search(kernel);
    }
}

static const char *describe_search(const struct job *job)
{
    if (search >= FOR_COPY) {
        const struct copy_search *copy = (const struct copy_search *)job;
        assert_non_null(copy->found.copy);
        return print("%s+%" PRIx64, span_chars(node_id(test_arena(), copy->found.copy)),
                     copy->offset);
    }
    const struct node_search *done = (const struct node_search *)job;
    assert_true(done->found || *done->near);
    return done->found ? span_chars(node_id(test_arena(), done->found)) : print("%s", done->near);
}

TEST(searches_for_nodes)
{
    for (search = 0; search < SEARCHES; search++)
        cancel_everywhere((struct trial){"nvidia/demo-lz4.fatbin", "nvidia/demo-lz4.fatbin",
                                         .starts_unread = true, make_search, describe_search});
}

/* ---- Files ---- */

static enum content_type saved;

/* An earlier job has either made no file, or a whole one, which has been taken away. */
static struct job *make_saving(struct node *root, struct node *old_root)
{
    (void)old_root;
    const char *path = temporary_path("saved.csv");
    assert_int_equal(access(path, F_OK), -1);
    struct content content = {saved, first_kernel(root), .choice = no_tool};
    content.request.query = query_about(root, &kernels_view, NULL);
    return &saving_create(&content, path)->job;
}

static const char *describe_saving(const struct job *job)
{
    const struct save_job *saving = (const struct save_job *)job;
    assert_null(saving->error);
    const char *text = print("%08" PRIx64, checksum_of(CHECKSUM_CRC32, read_file(saving->path)));
    assert_int_equal(unlink(saving->path), 0);
    return text;
}

TEST(saving)
{
    for (saved = CONTENT_JSON; saved <= CONTENT_LISTING; saved++)
        cancel_everywhere(
            (struct trial){"code/blur.cubin", .make = make_saving, .describe = describe_saving});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listings_and_comparisons),
        cmocka_unit_test(every_table),
        cmocka_unit_test(opening_every_kind_of_container),
        cmocka_unit_test(opening_an_image_in_a_directory),
        cmocka_unit_test(details_and_bytes),
        cmocka_unit_test(searches_for_nodes),
        cmocka_unit_test(saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
