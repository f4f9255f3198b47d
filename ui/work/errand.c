#include "ui/work/errand.h"

#include <stdlib.h>
#include <time.h>

#include "src/engine/threads.h"
#include "ui/term/terminal.h"

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void *errand_create(const struct errand_type *type)
{
    struct errand *errand = allocate(1, type->size);
    errand->type = type;
    return errand;
}

static void discard(struct errand **place)
{
    struct errand *errand = *place;
    *place = NULL;
    if (!errand)
        return;
    if (errand->type->release)
        errand->type->release(errand);
    arena_free(&errand->arena);
    free(errand);
}

static void *run(void *context)
{
    struct errand *errand = context;
    struct task task = task_begin(&errand->cancel);
    thread_step_back(STEP_SMALL);
    errand->type->run(errand, &task);
    task_end(&task);
    errand->done = true;
    terminal_wake();
    return NULL;
}

static void start_waiting(struct lane *lane)
{
    if (lane->running || !lane->waiting)
        return;
    lane->running = lane->waiting;
    lane->waiting = NULL;
    lane->running->thread = thread_start(run, lane->running);
}

void lane_cancel(struct lane *lane)
{
    discard(&lane->waiting);
    if (lane->running)
        lane->running->cancel = true;
}

void lane_start(struct lane *lane, struct errand *errand)
{
    lane_cancel(lane);
    errand->began = now_ms();
    lane->waiting = errand;
    start_waiting(lane);
}

void lane_collect(struct lane *lane, struct explorer *explorer)
{
    struct errand *errand = lane->running;
    if (!errand || !errand->done)
        return;
    pthread_join(errand->thread, NULL);
    lane->running = NULL;
    if (errand->cancel) {
        discard(&errand);
    } else {
        discard(&lane->result);
        lane->result = errand;
        if (errand->type->finish)
            errand->type->finish(errand, explorer);
    }
    start_waiting(lane);
}

struct errand *lane_pending(const struct lane *lane)
{
    if (lane->waiting)
        return lane->waiting;
    return lane->running && !lane->running->cancel ? lane->running : NULL;
}

void lane_forget_result(struct lane *lane)
{
    discard(&lane->result);
}

void lane_clear(struct lane *lane)
{
    lane_cancel(lane);
    if (lane->running)
        pthread_join(lane->running->thread, NULL);
    discard(&lane->running);
    discard(&lane->result);
}
