/* Runs the program that $GPUDIG names, or build/gpudig, as a user would. */
#ifndef TESTS_SUPPORT_COMMAND_H
#define TESTS_SUPPORT_COMMAND_H

#include "tests/support/test.h"

struct result {
    int status; /* 128 + the signal, if one ended it */
    const char *out, *err;
    size_t out_size;
};

#define GPUDIG(...) run_program((const char *const[]){gpudig_path(), __VA_ARGS__, NULL})

/* Absolute. */
const char *gpudig_path(void);
/* Standard input is empty. A program that has not ended after two minutes is killed. */
struct result run_program(const char *const *arguments);
/* For pipes and redirections. In the script, `gpudig` is the program under test. */
struct result run_shell(const char *format, ...) PRINTF_LIKE(1, 2);

size_t count_of(const char *text, const char *part);

#endif
