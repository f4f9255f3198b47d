#include "src/cli/run.h"

#include <errno.h>

#include "src/cli/messages.h"
#include "src/engine/node_id.h"

static bool is_moved_code(const void *context, const struct node *node)
{
    (void)context;
    return node->kind == KIND_KPACK;
}

static void say_missing_node(struct node *top, const struct options *options)
{
    const char *path = options->paths.items[0], *id = options->given[FLAG_NODE];
    load_subtree(top, &(struct load_options){.depth = 1, .wants = is_moved_code}, NULL, NULL);
    say_moved_code(top);
    if (say_damage(top))
        say("%s: there is no node %s, perhaps for that reason", path, id);
    else
        say("%s: there is no node %s; `gpudig tree` lists the ids%s", path, id,
            options->settings.scan ? "" : ", and --no-scan hides some");
}

static bool find_root(struct input *input, const struct options *options)
{
    const char *id = options->given[FLAG_NODE];
    input->root = input->document->root;
    if (!id)
        return true;
    struct task task = task_begin(NULL);
    input->root = node_resolve(&task, input->document->root, span_of(id));
    task_end(&task);
    if (!input->root)
        say_missing_node(input->document->root, options);
    return input->root != NULL;
}

bool input_open(struct input *input, const struct options *options, const char *const *paths,
                size_t count)
{
    struct open_error error;
    input->document = document_open(paths, count, &options->settings, &error);
    if (!input->document) {
        const bool may_be_typo = options->command == COMMAND_EXPLORE && count > 1 &&
                                 error.path == paths[0] && !strpbrk(error.path, "./");
        say("%s: %s%s", error.path, error.cause,
            may_be_typo ? ", and no command either; `gpudig --help` lists them" : "");
        return false;
    }
    const struct node *root = input->document->root;
    if (node_is_file(root) && !root->at.size) {
        say("%s: the file is empty", paths[0]);
        return false;
    }
    return find_root(input, options);
}

bool input_load(struct input *input, const struct options *options, const struct load_options *load)
{
    load_with_progress(input->root, load);
    struct settings settings = input->document->settings;
    if (!input->document->overdrawn || settings.jobs == 1)
        return input_is_intact(input);

    /* Which nodes met a shared limit depended on timing. On one thread it does not. */
    settings.jobs = 1;
    struct open_error error;
    struct document *again = document_reopen(input->document, &settings, &error);
    if (!again)
        say("%s: %s", error.path, error.cause);
    document_close(input->document);
    input->document = again;
    return again && find_root(input, options) && input_load(input, options, load);
}

bool input_is_intact(const struct input *input)
{
    const char *torn = document_torn_file(input->document);
    if (torn)
        say("%s: the file changed, or could not be read, while it was open", torn);
    return !torn;
}

enum exit_status input_verdict(const struct input *input)
{
    say_moved_code(input->root);
    if (say_damage(input->root))
        return EXIT_DAMAGED;
    const struct node *top = input->document->root;
    if (input->root != top || node_tally(top, TALLY_GPU) || node_tally(top, TALLY_UNOPENED))
        return EXIT_DONE;
    say("%s: no GPU code%s", top->kind == KIND_INPUTS ? "these paths" : span_chars(node_name(top)),
        top->document->settings.scan ? "" : " in named sections");
    return EXIT_NO;
}

static const char *output_name(const struct options *options)
{
    const char *path = options->given[FLAG_OUTPUT];
    return path && strcmp(path, "-") != 0 ? path : "standard output";
}

bool output_open(struct destination *out, const struct options *options, const struct input *inputs,
                 size_t count)
{
    const char *path = options->given[FLAG_OUTPUT], *error = NULL;
    for (size_t i = 1; i < count && !error; i++)
        error = destination_refusal(path, inputs[i].document);
    error = error ? error : destination_open(out, path, inputs->document);
    if (error)
        say("cannot write to %s: %s", output_name(options), error);
    return !error;
}

enum exit_status output_close(struct destination *out, const struct options *options,
                              enum exit_status status)
{
    const int error = destination_close(out, status != EXIT_UNUSABLE);
    if (status == EXIT_UNUSABLE)
        return status; /* the first cause has been said */
    /* `| head` is how people read a listing. Half of an export is of no use to anyone. */
    const bool is_listing =
        options->command != COMMAND_EXPORT && options->command != COMMAND_EXTRACT;
    if (error == EPIPE && is_listing)
        return status;
    if (error)
        say("cannot write to %s: %s", output_name(options), strerror(error));
    return error ? EXIT_UNUSABLE : status;
}

enum exit_status run_help(const struct options *options)
{
    struct text text = {0};
    if (options->given[FLAG_HELP])
        help_text(&text, options->command);
    else
        text_put(&text, "gpudig " GPUDIG_VERSION "\n");
    struct destination out;
    destination_open(&out, NULL, NULL);
    destination_drain(&out, &text, false);
    text_free(&text);
    return output_close(&out, options, EXIT_DONE);
}
