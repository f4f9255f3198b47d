/* Runs another program on some bytes, so that nothing of it outlives the call. */
#ifndef SRC_DISASM_PROCESS_H
#define SRC_DISASM_PROCESS_H

#include <stdatomic.h>

#include "parsers/base/memory.h"

/* Where the program finds its input: a seekable file that has no name on any disk. */
#define PROCESS_INPUT "/dev/fd/3"

struct process_request {
    const char *const *arguments; /* the first is the program's path; ends with NULL */
    struct span input;
    int64_t deadline; /* by now_ms */
    size_t output_limit;
    const atomic_bool *cancel; /* or NULL */
};

enum ending {
    ENDING_EXITED = 0,  /* `code` is the exit status */
    ENDING_SIGNALLED,   /* `code` is the signal */
    ENDING_NOT_STARTED, /* `code` is an errno */
    ENDING_TIMED_OUT,
    ENDING_CANCELLED,
    ENDING_FLOODED,
};

struct capture {
    uint8_t *items;
    size_t count, capacity;
};

struct process_result {
    enum ending ending;
    int code;
    struct capture output, messages; /* stdout, and the start of stderr */
};

struct process_result process_run(const struct process_request *request);
void process_result_free(struct process_result *outcome);
/* Kills the programs that are running, and what they have started. For signal handlers. */
void process_abandon_all(void);

#endif
