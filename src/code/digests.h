/* Short hashes of each kernel's code, by which copies and builds are compared. */
#ifndef SRC_CODE_DIGESTS_H
#define SRC_CODE_DIGESTS_H

#include "src/engine/derive.h"
#include "src/isa/code_hashes.h"

/* Of the bytes as they are. This one is quick. */
extern const struct derivation exact_digests;
/* These leave out what differs from build to build, such as the numbers in labels, and more. */
extern const struct derivation loose_digests;

/* Of some of an object's text, such as PTX, as its format normalises that. */
uint64_t hash_of_tokens(const struct node *object, struct span text);

/* An opaque object has no kernels, and so has an exact digest of its own. */
bool is_compared_whole(const struct node *node);

/* Whether such an object, or a kernel's, has been given one of the two. */
bool has_digest(const struct node *node, const struct derivation *digests);
/*
 * Why an object that was loaded with its exact digests cannot be shown to equal another, with what
 * to do about it. NULL if it can.
 */
const char *why_digest_unknown(const struct node *object);
/* Whether its target may name only a product, where the binary's names a chip: see intel_product.
 */
bool chip_is_unrecorded(const struct node *object);
uint64_t exact_digest(const struct node *node);
/* Of all the bytes of an object that has exact digests. 0 if its snapshot is too old to have it. */
uint64_t object_digest(const struct node *object);
/* Of the names and stable digests of an object's functions, in any order; or 0. Blocks. */
uint64_t derive_functions_digest(struct task *task, struct node *object);
/* These two need the exact and the loose digests. */
uint64_t stable_digest(const struct node *kernel);
const struct code_hashes *kernel_hashes(const struct node *kernel);

#endif
