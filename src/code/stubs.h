/*
 * A stub stands in for a kernel that was not written for its target, as when `#if __CUDA_ARCH__`
 * leaves only a printf and a trap. Neither it nor its callees touch global memory, and it either
 * always traps, or does touch that memory when it is built for another target.
 */
#ifndef SRC_CODE_STUBS_H
#define SRC_CODE_STUBS_H

#include "src/base/truth.h"
#include "src/engine/task.h"
#include "src/tree/recorded.h"

/* It rests on the work_of_kernels of the kernel's object, and of the objects beside that. */
enum truth kernel_is_stub(const struct node *kernel);
/* The same, with the counts that it takes worked out first. Blocks. */
enum truth derive_is_stub(struct task *task, struct node *kernel);

/* Why a kernel whose code has all been read may be a stub or not; or NULL. */
const char *why_stub_is_open(const struct node *kernel);

#endif
