#include "ui/work/errand.h"

#include <stdlib.h>

#include "src/engine/threads.h"
#include "ui/term/terminal.h"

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
    lane->waiting = errand;
    start_waiting(lane);
}

bool lane_collect(struct lane *lane, struct explorer *explorer)
{
    struct errand *errand = lane->running;
    if (!errand || !errand->done)
        return false;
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
    return true;
}

struct errand *lane_pending(const struct lane *lane)
{
    if (lane->waiting)
        return lane->waiting;
    return lane->running && !lane->running->cancel ? lane->running : NULL;
}

void lane_clear(struct lane *lane)
{
    lane_cancel(lane);
    if (lane->running)
        pthread_join(lane->running->thread, NULL);
    discard(&lane->running);
    discard(&lane->result);
}
