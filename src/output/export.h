/* A subtree as JSON, and a node's bytes: what `export`, `extract`, `e` and `w` write. */
#ifndef SRC_OUTPUT_EXPORT_H
#define SRC_OUTPUT_EXPORT_H

#include "src/analysis/select.h"
#include "src/output/destination.h"

enum { EXPORT_SCHEMA = 1 };

/* The load that must have finished before export_json. */
struct load_options export_load_options(const struct outline *outline);
void export_json(struct destination *out, const struct outline *outline);

/* Returns NULL, or why the bytes cannot be had. Failures to write are the destination's. */
const char *export_bytes(struct task *task, struct destination *out, struct place place);

/* A file name for the node that is safe to offer: it has no slash, and starts with no dot or dash.
 */
const char *suggested_file_name(struct arena *arena, const struct node *node,
                                const char *extension);
/* The usual extension for the node's decoded bytes. */
const char *extension_for(const struct node *node);

#endif
