/* What libFuzzer calls. FUZZ_TARGET names the target; without it, the names are listed. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct target target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *wanted = getenv("FUZZ_TARGET");
    for (size_t i = 0; target_at(i, &target); i++) {
        if (!wanted)
            puts(target.name);
        else if (strcmp(target.name, wanted) == 0)
            return 0;
    }
    if (wanted)
        fprintf(stderr, "there is no fuzz target named %s\n", wanted);
    exit(wanted ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target_run(&target, (struct span){data, size});
    return 0;
}
