#include "src/cli/run.h"

#include <errno.h>

#include "src/app/messages.h"
#include "src/engine/load.h"
#include "src/names/names.h"
#include "src/profile/profile.h"

static void print_failure(const struct options *options, const char *cause)
{
    const char *path = options->given[FLAG_OUTPUT];
    const bool is_file = path && strcmp(path, "-") != 0;
    print_diagnostic("cannot write to %s: %s", is_file ? path : "standard output", cause);
}

/* A file under a directory may be replaced if it has no GPU code, which takes a look to know. */
static void look_at_file(const char *path, struct document *document)
{
    struct stat status;
    struct node *file =
        path && document && stat(path, &status) == 0 ? document_file(document, &status) : NULL;
    if (file && !node_is_top(file) && node_is_quiet(file))
        load_subtree(file, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
}

bool result_file_open(struct destination *destination, const struct options *options,
                      struct document *input, struct document *old_input)
{
    const char *path = options->given[FLAG_OUTPUT];
    look_at_file(path, input);
    look_at_file(path, old_input);
    const char *error = destination_refusal(path, old_input);
    if (!error && input && input->profile)
        error = destination_refusal(path, input->profile->file);
    if (!error)
        error = destination_open(destination, path, input);
    if (error)
        print_failure(options, error);
    return !error;
}

enum exit_status result_file_close(struct destination *destination, const struct options *options,
                                   enum exit_status status)
{
    const int error = destination_close(destination, status != EXIT_UNUSABLE);
    if (!error || status == EXIT_UNUSABLE) /* the first cause has been said */
        return status;
    /* `| head` is how people read lines. Half of an export is of no use to anyone. */
    const enum command_type type = options->command.type;
    if (error == EPIPE && type != COMMAND_EXPORT && type != COMMAND_EXTRACT)
        return status;
    print_failure(options, strerror(error));
    return EXIT_UNUSABLE;
}

static void version_text(struct text *text)
{
    text_put(text, "gpudig " GPUDIG_VERSION "\n");
    if (!can_demangle_constraints())
        text_put(text, "built without the demangler of LLVM 18 or later: names with C++20 "
                       "constraints stay mangled\n");
}

enum exit_status run_help(const struct options *options)
{
    struct text text = {0};
    if (options->given[FLAG_HELP])
        help_text(&text, &options->command);
    else
        version_text(&text);
    struct destination destination;
    destination_open(&destination, NULL, NULL);
    output_drain(&destination.output, &text, false);
    text_free(&text);
    return result_file_close(&destination, options, EXIT_DONE);
}
