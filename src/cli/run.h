/* What every command does before and after its own work. */
#ifndef SRC_CLI_RUN_H
#define SRC_CLI_RUN_H

#include "src/cli/options.h"

struct input {
    struct document *document;
    struct node *root; /* the node that the command is about */
};

/* Opens the paths and finds --node. On false the reason is said; close the input in any case. */
bool input_open(struct input *input, const struct options *options, const char *const *paths,
                size_t count);
/* Loads the root's subtree, with a result that does not depend on the number of threads. */
bool input_load(struct input *input, const struct options *options,
                const struct load_options *load);
/* Says what is wrong with the input, or that it has no GPU code. */
enum exit_status input_verdict(const struct input *input);
/* False, with a message, if a file was written to while we read it. */
bool input_is_intact(const struct input *input);

/* Opens --output or standard output. On false the reason is said. */
bool output_open(struct destination *out, const struct options *options, const struct input *inputs,
                 size_t count);
/* Keeps the output unless `status` is EXIT_UNUSABLE. Returns the status to exit with. */
enum exit_status output_close(struct destination *out, const struct options *options,
                              enum exit_status status);

/* Sets up the handling of signals and of running out of memory, for the whole process. */
void process_prepare(void);
/* `restore` is called from signal handlers, before the process dies. */
void process_on_death(void (*restore)(void));

/* ---- The commands ---- */

enum exit_status run_help(const struct options *options);
/* summary, tree, kernels, size, compat, check and diff */
enum exit_status run_table(const struct options *options);
enum exit_status run_export(const struct options *options);
enum exit_status run_extract(const struct options *options);
enum exit_status run_disasm(const struct options *options);

#endif
