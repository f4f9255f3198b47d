/* Threads as all of ours are made: with room for the demangler, and deaf to outside signals. */
#ifndef SRC_BASE_THREADS_H
#define SRC_BASE_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_THREAD_COUNT = 256, THREAD_STACK_SIZE = 8 << 20 };

bool thread_try_start(pthread_t *thread, void *(*run)(void *), void *context);
/* For a thread that we cannot do without: failing counts as running out of memory. */
pthread_t thread_start(void *(*run)(void *), void *context);
/* Lets the threads that answer keys go first. Only a little: on a busy machine, a thread far behind
 * gets next to no time, and keys wait for what it has begun. */
void thread_step_back(void);
unsigned processor_count(void);

/* Milliseconds, on a clock that is never set. */
int64_t now_ms(void);

/* Waits for the condition, but only so long that the caller notices a cancel flag in good time. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Calls `work` once for each index below `count`, on up to `threads` threads, this one included. */
void parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index),
                  void *context);

#endif
