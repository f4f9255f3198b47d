/* Decoding the kernels of a code object with the built-in decoders. */
#ifndef SRC_ANALYSIS_DECODING_H
#define SRC_ANALYSIS_DECODING_H

#include "src/engine/node.h"
#include "src/engine/task.h"
#include "src/instructions/decoder.h"

/* It is lent for one call. */
struct decoded {
    struct node *kernel;
    struct span bytes;
    const struct instructions *code;
    bool knows_spills; /* otherwise their marks are only suspicions */
    struct arena *scratch;
};

typedef void decoded_fn(void *context, const struct decoded *decoded);

enum spill_care { SPILLS_IGNORED, SPILLS_SETTLED };

struct decoder decoder_of(const struct node *object);
/* Of any node: whether it is an open object whose code can be decoded. */
bool object_is_decodable(const struct node *node);
bool kernel_has_usable_size(const struct node *kernel);
/* Why a kernel's instructions cannot be had, as the end of a sentence; or NULL. */
const char *why_undecodable(struct arena *arena, const struct node *kernel);

/* Calls `visit` for each kernel and function that can be decoded. False if the bytes cannot be had.
 */
bool decode_object(struct task *task, struct node *object, enum spill_care care, decoded_fn *visit,
                   void *context);

#endif
