/* How well each program serves a GPU, as one verdict. */
#ifndef SRC_ANALYSIS_SERVICE_H
#define SRC_ANALYSIS_SERVICE_H

#include "src/analysis/coverage.h"

/* A GPU that gets less than this part of what the best-served one gets has only a remnant. */
enum { REMNANT_DIVISOR = 10 };

enum service_verdict { SERVICE_UNKNOWN, SERVICE_NO, SERVICE_PARTIAL, SERVICE_JIT, SERVICE_NATIVE };

/* Kernels that load in one way. */
struct supply {
    size_t kernels;
    struct node *object; /* of an image that most of them have, if there is one */
    size_t lead;         /* of that image over the others */
    const struct node *last;
    struct demand demand; /* the strictest */
};

struct service {
    enum service_verdict verdict;
    struct supply machine_code, jit;
    size_t absent, unknown, stubs;
    const char *old_driver; /* why some are absent that a newer driver would load; or NULL */
};

struct program {
    struct node *first;   /* its first object, or else an emptied unit */
    struct nodes objects; /* in the order of the file */
    size_t emptied;
    size_t most_served; /* the kernels that the best-served GPU gets */
};

struct survey {
    struct stock stock;
    VECTOR(struct program) programs;
    uint32_t *program_of; /* for each of the stock's objects */
    struct gpus gpus;     /* all that it might serve, in order */
};

struct survey survey_of(const struct task *task, struct arena *arena,
                        const struct selection *selection);
/* One for each program. For `left_out`, see coverage_of. */
struct service *services_of(const struct task *task, struct arena *arena,
                            const struct survey *survey, const struct gpu *gpu,
                            const struct node *left_out);

static inline size_t service_kernels(const struct service *service)
{
    return service->machine_code.kernels + service->jit.kernels;
}

#endif
