/* One thread's means of working on a document. */
#ifndef SRC_ENGINE_TASK_H
#define SRC_ENGINE_TASK_H

#include "parsers/base/cancel.h"
#include "src/codec/codec.h"
#include "src/codec/hashes.h"

struct task {
    const atomic_bool *cancel;
    bool passing; /* it will not come back to the code objects that it decodes */
    const struct idle_workers *idle_workers; /* for a stream to look ahead with; may be NULL */
    struct codecs codecs;
    struct arena scratch;
};

/* `cancel` may be NULL. */
struct task task_begin(const atomic_bool *cancel);
void task_end(struct task *task);

static inline bool task_is_cancelled(const struct task *task)
{
    return is_cancelled(task->cancel);
}

#endif
