/* Writing a snapshot: a tree and its derived facts, without its bytes. restore.h reads it. */
#ifndef SRC_ENGINE_RECORD_H
#define SRC_ENGINE_RECORD_H

#include "src/base/output.h"
#include "src/engine/derive.h"

/* The tree must be loaded, with the facts. False if there is no memory to compress it. */
bool record_snapshot(struct output *out, const struct document *document,
                     const struct needs *facts);

#endif
