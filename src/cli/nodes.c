/* The commands that are about one node: export, extract and disasm. */
#include <unistd.h>

#include "src/analysis/code.h"
#include "src/analysis/label.h"
#include "src/cli/messages.h"
#include "src/cli/run.h"
#include "src/engine/describe.h"
#include "src/output/export.h"
#include "src/output/listing.h"

typedef enum exit_status writer(struct destination *out, const struct options *options,
                                const struct input *input, struct task *task);

static enum exit_status run_on_node(const struct options *options, const struct load_options *load,
                                    writer *write_node)
{
    struct input input = {0};
    struct destination out;
    enum exit_status status = EXIT_UNUSABLE;
    if (input_open(&input, options, options->paths.items, 1) &&
        (!load || input_load(&input, options, load)) && output_open(&out, options, &input, 1)) {
        struct task task = task_begin(NULL);
        status = write_node(&out, options, &input, &task);
        task_end(&task);
        status = output_close(&out, options, input_is_intact(&input) ? status : EXIT_UNUSABLE);
    }
    document_close(input.document);
    return status;
}

static enum exit_status write_json(struct destination *out, const struct options *options,
                                   const struct input *input, struct task *task)
{
    (void)task;
    const struct outline outline = options_outline(options, input->root);
    export_json(out, &outline);
    return input_verdict(input);
}

enum exit_status run_export(const struct options *options)
{
    const struct outline outline = options_outline(options, NULL);
    const struct load_options load = export_load_options(&outline);
    return run_on_node(options, &load, write_json);
}

static enum exit_status write_bytes(struct destination *out, const struct options *options,
                                    const struct input *input, struct task *task)
{
    struct node *node = input->root;
    if (isatty(out->file)) {
        say("raw bytes are not written to a terminal: give -o FILE, or a pipe");
        return EXIT_UNUSABLE;
    }
    const bool stored = options->given[FLAG_STORED] != NULL;
    if (!stored && node_is_payload(node))
        node_open(task, node); /* which finds the padding at its end */
    const char *error = export_bytes(task, out, stored ? node_stored(node) : node_contents(node));
    if (error) {
        say("%s: %s cannot be decoded: %s%s", options->paths.items[0], options->given[FLAG_NODE],
            error, node_codec(node) != CODEC_NONE ? "; --stored gives it as it is" : "");
        return EXIT_UNUSABLE;
    }
    return say_damage(node) ? EXIT_DAMAGED : EXIT_DONE;
}

enum exit_status run_extract(const struct options *options)
{
    return run_on_node(options, NULL, write_bytes);
}

static enum exit_status write_code(struct destination *out, const struct options *options,
                                   const struct input *input, struct task *task)
{
    struct node *kernel = input->root;
    if (!kind_is_code(kernel->kind)) {
        say("%s is no kernel, but %s; `gpudig kernels PATH --columns id,demangled` lists them",
            options->given[FLAG_NODE], kind_label(kernel));
        return EXIT_UNUSABLE;
    }
    const char *error = NULL;
    struct disassembly disassembly = {0};
    if (node_kind(kernel->parent) == KIND_PTX) {
        error = listing_write_text(task, out, node_contents(kernel));
    } else {
        disassemble_kernel(task, kernel, options->given[FLAG_DISASSEMBLER], options->seconds,
                           &disassembly);
        error = disassembly.error;
        if (!error)
            listing_write(out, kernel, &disassembly);
    }
    if (error)
        say("%s", error);
    disassembly_free(&disassembly);
    return error ? EXIT_UNUSABLE : input_verdict(input);
}

enum exit_status run_disasm(const struct options *options)
{
    return run_on_node(options, NULL, write_code);
}
