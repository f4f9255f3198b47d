/* The commands that write one node, or a subtree: export, extract, disasm and snapshot. */

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/app/export.h"
#include "src/app/messages.h"
#include "src/base/printable.h"
#include "src/cli/run.h"
#include "src/code/calls.h"
#include "src/code/listing_all.h"
#include "src/code/listing_write.h"
#include "src/code/wave_size.h"
#include "src/engine/node_id.h"
#include "src/lint/tallies.h"
#include "src/names/names.h"
#include "src/snapshot/snapshot_write.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/lookup.h"
#include "src/tree/unread.h"
#include "src/views/profiled.h"
#include "src/views/query.h"

/* ---- Finding a kernel by --kernel, --target and --gpu ---- */

enum { MAX_LISTED = 20, NAME_WIDTH = 100 };

static void print_why_none(struct selection selection)
{
    struct arena arena = {0};
    struct task task = task_begin(NULL);
    selection.functions = true; /* these commands take them unasked */
    print_diagnostic("%s", why_nothing_is_selected(&task, &arena, selection));
    task_end(&task);
    arena_free(&arena);
}

static void print_candidates(struct arena *arena, const struct nodes *code, bool offers_all)
{
    print_diagnostic("%s match; choose one with --kernel, --target, --gpu or --node%s:",
                     format_count(arena, code->count, "kernel"),
                     offers_all ? ", or give --all" : "");
    struct name_labels names = {0};
    for (size_t i = 0; i < min_u64(code->count, MAX_LISTED); i++) {
        const struct span name = printable(arena, node_demangled(code->items[i])->text);
        PUSH_IN(arena, &names, ((struct name_label){name, NAME_WIDTH, .number = i + 1}));
    }
    name_labels_fit(arena, names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        fprintf(stderr, "  %s  %s  %.*s\n", span_chars(node_id(arena, code->items[i])),
                span_chars(printable(arena, span_of(image_name(arena, code->items[i]->parent)))),
                SPAN_PRINT(names.items[i].text));
    }
    if (names.count < code->count)
        fprintf(stderr, "  and %s more\n", format_number(arena, code->count - names.count));
}

static struct load_options load_of_code(const struct input *input)
{
    return (struct load_options){.depth = ANY_DEPTH,
                                 .wants = input->document->profile ? may_have_run : NULL};
}

/* Makes the kernel the input's root. On false the reason is said, with the kernels to choose from.
 */
static bool choose_one_kernel(struct input *input, const struct options *options)
{
    const struct load_options load = load_of_code(input);
    if (!input_load(input, &load))
        return false;
    struct arena arena = {0};
    struct task task = task_begin(NULL);
    struct selection selection = query_selection(&arena, &options->query);
    selection.root = input->root;
    struct nodes code = code_for_gpu(&task, &selection, &options->query.gpu);
    keep_best_matches(&code, selection.name_filter);
    if (code.count == 1) {
        input->root = code.items[0];
    } else if (code.count) {
        sort_by_time(&code);
        print_candidates(&arena, &code, options->command.type == COMMAND_DISASM);
    } else {
        print_unread(input->root);
        print_damage(input->root);
        print_why_none(selection);
    }
    free(code.items);
    task_end(&task);
    arena_free(&arena);
    return code.count == 1;
}

/* ---- export ---- */

static enum exit_status write_json(struct output *out, const struct options *options,
                                   const struct input *input, struct task *task)
{
    (void)task;
    struct arena arena = {0};
    const struct query *query = &options->query;
    export_json(out, &(struct outline){input->root, query->depth, query->all,
                                       name_filter_of(&arena, query->kernel)});
    arena_free(&arena);
    return input_verdict(input);
}

/* Whether all was read, and no kernel has that name; which is said. */
static bool lacks_kernel(struct node *root, const char *typed)
{
    if (!typed || node_tally(root, TALLY_UNOPENED) || has_unread_parts(root))
        return false;
    struct arena arena = {0};
    const struct selection selection = {.root = root, .name_filter = name_filter_of(&arena, typed)};
    const bool is_lacking = !subtree_mentions(root, selection.name_filter);
    if (is_lacking)
        print_why_none(selection);
    arena_free(&arena);
    return is_lacking;
}

static bool load_for_export(struct input *input, const struct options *options)
{
    const struct load_options load =
        export_load_options(&(struct outline){.depth = options->query.depth,
                                              .all = options->query.all,
                                              .name_filter.text = options->query.kernel});
    return input_load(input, &load) && !lacks_kernel(input->root, options->query.kernel);
}

/* ---- extract ---- */

static enum exit_status write_bytes(struct output *out, const struct options *options,
                                    const struct input *input, struct task *task)
{
    struct node *node = input->root;
    if (isatty(out->file)) {
        print_diagnostic("raw bytes are not written to a terminal; use -o FILE or a pipe");
        return EXIT_UNUSABLE;
    }
    const char *refusal = why_private(task, node);
    if (refusal) {
        print_diagnostic("%s: %s; choose one with --kernel or --node", options->paths.items[0],
                         refusal);
        return EXIT_UNUSABLE;
    }
    const bool stored = options->given[FLAG_STORED] != NULL;
    if (!stored && node_is_payload(node))
        node_open(task, node); /* which finds the padding at its end */
    const char *error = export_bytes(task, out, stored ? node_stored(node) : node_contents(node));
    if (error) {
        print_diagnostic("%s: %s cannot be decoded: %s%s", options->paths.items[0],
                         span_chars(node_id(&task->scratch, node)), error,
                         node_codec(node) != CODEC_NONE ? "; --stored extracts it without decoding"
                                                        : "");
        return EXIT_UNUSABLE;
    }
    const bool has_no_bytes = print_unread(node) && node_is_unread(node) && !node->at.size;
    return print_damage(node) || has_no_bytes ? EXIT_DAMAGED : EXIT_DONE;
}

static bool choose_if_named(struct input *input, const struct options *options)
{
    const char *const *given = options->given;
    return !(given[FLAG_KERNEL] || given[FLAG_TARGET] || given[FLAG_KIND] || given[FLAG_GPU]) ||
           choose_one_kernel(input, options);
}

/* ---- disasm ---- */

static bool wants_rows(const struct options *options)
{
    const struct query *query = &options->query;
    return options->format != table_formats || query->where || query->order || query->columns ||
           options->given[FLAG_LIMIT];
}

static struct row_choice row_choice_of(const struct options *options)
{
    const struct query *query = &options->query;
    return (struct row_choice){query->where, query->order, query->columns, options->limit};
}

/* On false the mistake is said. */
static bool keys_are_sound(const struct query *query)
{
    struct table *table = listing_table(&(struct task){0}, NULL, (struct extent){0}, query->all);
    const struct column_list *keys = &table->columns;
    struct expr *where = expr_parse(span_of(query->where), keys);
    const bool has_mistake =
        (query->where && print_mistake("where", query->where, expr_mistake(where), keys)) ||
        (query->order &&
         print_mistake("sort", query->order, table_sort(table, query->order), keys)) ||
        (query->columns &&
         print_mistake("columns", query->columns, table_choose(table, query->columns), keys));
    expr_free(where);
    table_free(table);
    return !has_mistake;
}

static void print_undecided(struct arena *arena, size_t count, const char *reason)
{
    print_diagnostic("--where cannot be evaluated for %s: %s",
                     format_count(arena, count, "instruction"), reason);
}

static void write_rows(struct output *out, const struct options *options, struct task *task,
                       const struct listing *listing, struct extent lines)
{
    if (listing->live.refusal && !listing->error)
        print_diagnostic("live registers are unknown: %s", listing->live.refusal);
    if (wave_size_is_assumed(listing->kernel, &listing->decoded.code))
        print_diagnostic(WAVE_SIZE_UNKNOWN);
    if (listing->object->source_lines.table.fault)
        print_diagnostic("%s", listing->object->source_lines.table.fault);
    struct table *table = listing_table(task, listing, lines, false);
    const struct row_choice choice = row_choice_of(options);
    const struct undecided undecided = narrow_rows(table, &choice);
    for (size_t i = 0; i < undecided.count; i++)
        print_undecided(&table->arena, undecided.items[i].rows.count, undecided.items[i].reason);
    table_write(out, options->format, table, 0);
    table_free(table);
}

static void write_listing(struct output *out, const struct options *options, struct task *task,
                          const struct listing *listing)
{
    const bool is_one = options->given[FLAG_AT] != NULL;
    const struct extent lines = {is_one ? listing_line_at(listing, options->at) : 0,
                                 is_one ? 1 : SIZE_MAX};
    if (wants_rows(options))
        write_rows(out, options, task, listing, lines);
    else if (is_one)
        listing_write_around(out, listing, lines.offset);
    else
        listing_write(out, listing);
}

/* Machine code wins over its text and over code that has no listing. The rest is said. */
static void keep_listable(struct arena *arena, struct nodes *code, bool takes_text)
{
    size_t kept = 0;
    for (size_t i = 0; i < code->count; i++)
        if (isa_of(node_kind(code->items[i]->parent)))
            code->items[kept++] = code->items[i];
    if (!kept && takes_text)
        return;
    if (kept < code->count)
        print_diagnostic("skipped %s with no machine code; --kind ptx prints PTX as text",
                         format_count(arena, code->count - kept, "kernel"));
    code->count = kept;
}

static int compare_with_holder(const void *function, const void *holder)
{
    const struct extent inner = (*(struct node *const *)function)->at,
                        outer = (*(struct node *const *)holder)->at;
    return extent_holds(outer, inner.offset) ? 0 : compare_u64(inner.offset, outer.offset);
}

/* A function that lies within a listed kernel is listed there. */
static void drop_inner_functions(struct nodes *code)
{
    struct nodes holders = {0};
    size_t kept = 0;
    for (size_t i = 0, end = 0; i < code->count; i++) {
        struct node *next = code->items[i];
        if (i == end) {
            holders.count = 0;
            for (; end < code->count && code->items[end]->parent == next->parent; end++)
                if (!function_is_in_caller(code->items[end]))
                    PUSH(&holders, code->items[end]);
            sort_array(holders.items, holders.count, sizeof(struct node *), compare_code_offsets);
        }
        if (!function_is_in_caller(next) ||
            !find_sorted(&next, holders.items, holders.count, sizeof(struct node *),
                         compare_with_holder))
            code->items[kept++] = next;
    }
    code->count = kept;
    free(holders.items);
}

/* Each kernel needs the memory that the last has freed. Handing it back costs a fifth more. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static enum exit_status write_all_code(struct output *out, const struct options *options,
                                       const struct input *input, struct task *task)
{
    struct arena arena = {0};
    struct selection selection = query_selection(&arena, &options->query);
    selection.root = input->root;
    const bool is_profiled = selection_profile(&selection) && !options->query.gpu.vendor;
    struct listings_request request = {is_profiled
                                           ? select_code(task, &selection)
                                           : code_for_gpu(task, &selection, &options->query.gpu),
                                       options->format,
                                       options->disassembler,
                                       input->document->settings.threads,
                                       wants_rows(options),
                                       row_choice_of(options)};
    if (!request.code.count)
        print_why_none(selection);
    keep_listable(&arena, &request.code, !request.wants_rows);
    if (options->given[FLAG_GPU] || is_profiled) /* which choose among kernels only */
        add_callees(&request.code);
    drop_inner_functions(&request.code);
    sort_by_time(&request.code);
    keep_freed_memory();
    struct listings_outcome outcome = {0};
    if (request.code.count)
        outcome = write_all_listings(out, &arena, &request);
    if (outcome.failures)
        print_diagnostic("%s could not be disassembled in full; the first is %s: %s",
                         format_count(&arena, outcome.failures, "kernel"),
                         span_chars(node_id(&arena, outcome.first_failure)), outcome.first_error);
    if (outcome.undecided)
        print_undecided(&arena, outcome.undecided, outcome.why_undecided);
    if (outcome.has_too_many_rows)
        print_diagnostic("more than %s cannot be sorted or aligned; select fewer with --where or "
                         "--limit, or use --format csv without --sort and --limit",
                         format_count(&arena, MAX_GATHERED_ROWS, "row"));
    free(request.code.items);
    arena_free(&arena);
    const enum exit_status status = input_verdict(input);
    if (!outcome.has_listed || outcome.has_too_many_rows)
        return EXIT_UNUSABLE;
    return outcome.failures ? EXIT_DAMAGED : status;
}

static const char *write_code_text(struct output *out, const struct options *options,
                                   struct node *kernel, struct task *task)
{
    if (wants_rows(options) || options->given[FLAG_AT])
        return "this kernel is text, not machine code, so --at, --format, --where, --sort, "
               "--columns and --limit do not apply";
    struct text text = {0};
    const char *error = add_code_text(task, &text, node_contents(kernel));
    output_drain(out, &text, false);
    text_free(&text);
    return error;
}

static enum exit_status write_code(struct output *out, const struct options *options,
                                   const struct input *input, struct task *task)
{
    if (options->given[FLAG_ALL])
        return write_all_code(out, options, input, task);
    struct node *kernel = input->root;
    struct listing listing = {0};
    const char *error;
    if (kind_is_text(node_kind(kernel->parent))) {
        error = write_code_text(out, options, kernel, task);
    } else if (options->given[FLAG_AT] && options->at >= kernel->at.size) {
        error = arena_print(&listing.arena,
                            "--at is past the end of the kernel's code, which ends at 0x%" PRIx64,
                            kernel->at.size);
    } else {
        listing_make(task, kernel, &options->disassembler, &listing);
        error = listing.error;
        if (listing.lines.count)
            write_listing(out, options, task, &listing);
    }
    if (error)
        print_diagnostic("%s", error);
    const bool is_partial = listing.is_partial;
    listing_free(&listing);
    if (is_partial)
        return EXIT_DAMAGED;
    return error ? EXIT_UNUSABLE : input_verdict(input);
}

static bool choose_unless_kernel(struct input *input, const struct options *options)
{
    if (!keys_are_sound(&options->query))
        return false;
    if (options->given[FLAG_ALL]) {
        struct load_options load = load_of_code(input);
        if (options->given[FLAG_GPU] || input->document->profile)
            needs_add(&load.needs, &call_lists);
        return input_load(input, &load);
    }
    if (!options->given[FLAG_NODE])
        return choose_one_kernel(input, options);
    if (!choose_if_named(input, options))
        return false;
    if (!kind_is_code(input->root->kind))
        print_diagnostic("%s is not a kernel (its kind is %s); choose a kernel in it with --kernel",
                         options->given[FLAG_NODE], kind_label(input->root));
    return kind_is_code(input->root->kind);
}

/* ---- snapshot ---- */

static bool load_for_snapshot(struct input *input, const struct options *options)
{
    if (!options->given[FLAG_OUTPUT] && isatty(STDOUT_FILENO))
        print_diagnostic("a snapshot is not written to a terminal; use -o FILE or a pipe");
    else
        return input_load(input,
                          &(struct load_options){.depth = ANY_DEPTH, .needs = snapshot_facts()});
    return false;
}

static enum exit_status write_snapshot(struct output *out, const struct options *options,
                                       const struct input *input, struct task *task)
{
    (void)options;
    malloc_trim(0); /* the workers' heaps keep much, which the next step cannot use */
    const struct nodes code =
        select_code(task, &(struct selection){.root = input->root, .functions = true});
    tally_findings(task, &code);
    free(code.items);
    malloc_trim(0);
    snapshot_write(out, input->document);
    return input_verdict(input);
}

/* ---- All four ---- */

/* Says how much of the profile has matched. EXIT_DAMAGED if it has lost launches. */
static enum exit_status profile_verdict(const struct input *input)
{
    if (!input->document->profile)
        return EXIT_DONE;
    struct table *table = table_create(1, NULL);
    note_profile(table, input->document->profile, false);
    for (size_t i = 0; i < table->warnings.count; i++)
        print_diagnostic("%s", table->warnings.items[i]);
    if (run_of(input->root) && match_of(input->root) == MATCH_OTHER_BUILD)
        print_diagnostic("this kernel is from a different build than the one that was profiled");
    const enum exit_status status = status_of_table(table);
    table_free(table);
    return status;
}

static const struct {
    /* What comes between opening the input and writing. On false the reason is said. */
    bool (*prepare)(struct input *input, const struct options *options);
    enum exit_status (*write)(struct output *out, const struct options *options,
                              const struct input *input, struct task *task);
} steps[] = {
    [COMMAND_EXPORT] = {load_for_export, write_json},
    [COMMAND_EXTRACT] = {choose_if_named, write_bytes},
    [COMMAND_DISASM] = {choose_unless_kernel, write_code},
    [COMMAND_SNAPSHOT] = {load_for_snapshot, write_snapshot},
};

enum exit_status run_node_command(const struct options *options)
{
    const enum command_type type = options->command.type;
    const struct input_request request = options_input(options);
    struct input input = {0};
    struct destination destination;
    enum exit_status status = EXIT_UNUSABLE;
    if (input_open(&input, &request) && steps[type].prepare(&input, options) &&
        result_file_open(&destination, options, input.document, NULL)) {
        struct task task = task_begin(NULL);
        status = steps[type].write(&destination.output, options, &input, &task);
        task_end(&task);
        if (profile_verdict(&input) == EXIT_DAMAGED && status == EXIT_DONE)
            status = EXIT_DAMAGED;
        if (!input_is_intact(&input))
            status = EXIT_UNUSABLE;
        status = result_file_close(&destination, options, status);
    }
    document_close(input.document);
    return status;
}
