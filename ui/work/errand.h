/*
 * Work that would keep the screen waiting: each errand runs on a thread of its own, with a copy of
 * what it needs. A lane runs one at a time; a newer one cancels it, and only the newest waits.
 */
#ifndef UI_WORK_ERRAND_H
#define UI_WORK_ERRAND_H

#include "src/engine/document.h"

struct explorer;

/* The first member of a larger struct, which has its inputs and results. */
struct errand {
    const struct errand_type *type;
    struct arena arena;
    atomic_bool cancel, done;
    pthread_t thread;
    int64_t began;
};

struct errand_type {
    size_t size;
    void (*run)(struct errand *errand, struct task *task);
    /* These two may be NULL. `finish` runs on the main thread, unless the errand was cancelled. */
    void (*finish)(struct errand *errand, struct explorer *explorer);
    void (*release)(struct errand *errand);
};

struct lane {
    struct errand *running, *waiting;
    struct errand *result; /* the last that finished */
};

/* On a clock that is never set. */
int64_t now_ms(void);

/* Zeroed but for its type. */
void *errand_create(const struct errand_type *type);

void lane_start(struct lane *lane, struct errand *errand);
/* Takes in what has finished. */
void lane_collect(struct lane *lane, struct explorer *explorer);
/* The errand that is under way or about to be, unless it is cancelled. */
struct errand *lane_pending(const struct lane *lane);
void lane_cancel(struct lane *lane);
void lane_forget_result(struct lane *lane);
/* Cancels, waits, and forgets the result. */
void lane_clear(struct lane *lane);

#endif
