#include "src/app/input.h"

#include "parsers/snapshot/snapshot.h"
#include "src/app/messages.h"
#include "src/engine/lease.h"
#include "src/engine/node_id.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"

static bool is_moved_code(const void *context, const struct node *node)
{
    (void)context;
    return node->kind == KIND_KPACK;
}

static void print_missing_node(struct node *top, const struct input_request *request)
{
    const char *path = request->paths[0], *id = request->node_id;
    load_subtree(top, &(struct load_options){.depth = 1, .wants = is_moved_code}, NULL, NULL);
    print_unread(top);
    if (print_damage(top))
        print_diagnostic("%s: there is no node %s, perhaps because of the damage above", path, id);
    else
        print_diagnostic("%s: there is no node %s; `gpudig tree` lists the ids%s", path, id,
                         request->settings.scan ? "" : ", and --no-scan hides some nodes");
}

static bool starts_with(struct task *task, struct node *file, struct span start)
{
    struct lease lease;
    if (!node_is_file(file) || !lease_begin(task, node_stored(file), &lease))
        return false;
    const bool starts = span_starts(lease.bytes, start);
    lease_end(&lease);
    return starts;
}

/* A snapshot of one path stands for that path. NULL, with a message, if the input will not do. */
static struct node *true_root(struct task *task, struct node *root,
                              const struct input_request *request)
{
    if (request->is_a_build && starts_with(task, root, SPAN("{\"schema\":"))) {
        print_diagnostic("%s: a JSON export has too little detail to compare builds; make a "
                         "baseline with `gpudig snapshot`",
                         request->paths[0]);
        return NULL;
    }
    if (!starts_with(task, root, SPAN(SNAPSHOT_MAGIC)))
        return root;
    node_open(task, root);
    if (node_is_damaged(root)) {
        print_damage(root);
        return NULL;
    }
    return node_child_count(root) == 1 ? node_child(root, 0) : root;
}

static bool find_root(struct input *input)
{
    const struct input_request *request = &input->request;
    struct task task = task_begin(NULL);
    struct node *top = input->root = true_root(&task, input->document->root, request);
    if (top && request->node_id)
        input->root = node_resolve(&task, top, span_of(request->node_id));
    task_end(&task);
    if (top && !input->root)
        print_missing_node(top, request);
    return input->root != NULL;
}

static bool take_profile(struct input *input, struct document *document,
                         const struct document *before)
{
    struct arena arena = {0};
    struct open_error error;
    const bool is_joined = join_profile(&arena, document, before, &input->request.profile, &error);
    if (!is_joined)
        print_diagnostic("%s: %s", error.path, error.cause);
    arena_free(&arena);
    return is_joined;
}

bool input_open(struct input *input, const struct input_request *request)
{
    input->request = *request;
    struct open_error error;
    input->document = document_open(request->paths, request->count, &request->settings, &error);
    if (!input->document) {
        const bool may_be_typo = request->may_be_command && request->count > 1 &&
                                 error.path == request->paths[0] && !strpbrk(error.path, "./");
        print_diagnostic(
            "%s: %s%s", error.path, error.cause,
            may_be_typo ? ", and it is not a command either; `gpudig --help` lists the commands"
                        : "");
        return false;
    }
    const struct node *root = input->document->root;
    if (node_is_file(root) && !root->at.size) {
        print_diagnostic("%s: the file is empty", request->paths[0]);
        return false;
    }
    return take_profile(input, input->document, NULL) && find_root(input);
}

bool input_load(struct input *input, const struct load_options *load)
{
    struct load_options options = *load;
    options.looks_ahead = load->depth == ANY_DEPTH && !input->document->profile;
    load_with_progress(input->root, &options);
    struct settings settings = input->document->settings;
    if (!input->document->overdrawn || settings.threads == 1)
        return input_is_intact(input);

    /* Which nodes met a shared limit depended on timing. On one thread it does not. */
    settings.threads = 1;
    struct open_error error;
    struct document *again = document_reopen(input->document, &settings, &error);
    if (!again)
        print_diagnostic("%s: %s", error.path, error.cause);
    const bool is_open = again && take_profile(input, again, input->document);
    document_close(input->document);
    input->document = again;
    return is_open && find_root(input) && input_load(input, load);
}

bool opens_on_profile(const struct input *input)
{
    return input->request.profile.path || node_kind(input->root) == KIND_PROFILE;
}

bool input_is_intact(const struct input *input)
{
    const char *torn = document_torn_file(input->document);
    if (torn)
        print_diagnostic("%s: the file changed, or could not be read, while it was open", torn);
    return !torn;
}

/* Whether all of its GPU code is compiled at run time, which is then said. */
static bool print_only_run_time(struct node *root)
{
    struct arena arena = {0};
    const struct nodes compilers = run_time_compilers(&arena, root);
    const bool is_all = compilers.count && compilers.count == node_tally(root, TALLY_GPU);
    for (size_t i = 0; is_all && i < compilers.count; i++)
        print_diagnostic(
            "%s: its kernels cannot be read, because it compiles them at run time with %.*s",
            path_label(&arena, compilers.items[i]->parent),
            SPAN_PRINT(node_name(compilers.items[i])));
    arena_free(&arena);
    return is_all;
}

enum exit_status input_verdict(const struct input *input)
{
    const bool has_unread = print_unread(input->root),
               has_changed = print_changed_files(input->document);
    if (print_damage(input->root) || has_changed)
        return EXIT_DAMAGED;
    if (has_unread && !node_tally(input->root, TALLY_GPU)) /* so neither yes nor no */
        return EXIT_DAMAGED;
    if (print_only_run_time(input->root))
        return EXIT_DAMAGED;
    const struct node *top = input->root;
    if (!node_is_top(top) || node_tally(top, TALLY_GPU) || node_tally(top, TALLY_UNOPENED))
        return EXIT_DONE;
    print_diagnostic("%s: no GPU code%s",
                     top->kind == KIND_INPUTS ? "these paths" : span_chars(node_name(top)),
                     top->document->settings.scan ? "" : " in named sections");
    return EXIT_NO;
}
