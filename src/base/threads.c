#include "src/base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "parsers/base/memory.h"

bool thread_try_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

pthread_t thread_start(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (!thread_try_start(&thread, run, context))
        memory_exhausted();
    return thread;
}

void thread_step_back(void)
{
    enum { STEP = 4 };
    /* On Linux, niceness belongs to a thread. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()) + STEP);
}

unsigned processor_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return (unsigned)min_u64((uint64_t)CPU_COUNT(&allowed), MAX_THREAD_COUNT);
}

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += second / 50;
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_cond_timedwait(condition, lock, &until);
}

struct shared_loop {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
};

static void *run_loop(void *context)
{
    struct shared_loop *loop = context;
    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->work(loop->context, i);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index),
                  void *context)
{
    struct shared_loop loop = {.count = count, .work = work, .context = context};
    pthread_t others[MAX_THREAD_COUNT];
    size_t started = 0;
    while (started + 1 < min_u64(threads, count) &&
           thread_try_start(&others[started], run_loop, &loop))
        started++;
    run_loop(&loop);
    while (started)
        pthread_join(others[--started], NULL);
}
