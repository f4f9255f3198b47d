/* The jobs that find out about a node what takes its bytes, or a walk over its subtree. */
#ifndef UI_JOBS_DETAIL_JOB_H
#define UI_JOBS_DETAIL_JOB_H

#include "src/code/decode.h"
#include "src/code/users.h"
#include "src/engine/describe.h"
#include "src/gpus/gpus.h"
#include "src/lint/finding.h"
#include "src/table/table.h"
#include "ui/jobs/job.h"

/* How a kernel or function reaches something, by the most direct way. */
enum route { REACHED_AS_DATA = 0, REACHED_BY_POINTER, REACHED_BY_CALLEE, REACHED_BY_CALL };

struct detail_job {
    struct job job;
    struct node *node;

    struct fields fields;
    struct table *summary; /* of a container */
    size_t unread_count;   /* the first of its notes are about so many parts that were not read */
    struct nodes damaged;  /* the first few below it */
    struct node *ptx_twin; /* of a kernel, to borrow the names of parameters from; or NULL */
    struct fields twin_fields;
    struct decoded_kernel decoded; /* of a kernel */
    struct table *loops;           /* the first of them */
    struct findings findings;
    bool is_stub;

    /* Of a kernel, function or variable. The rest is set only with the graph. */
    const struct references *graph;
    struct referent_numbers reached;
    uint8_t *routes; /* an enum route for each referent */
    struct uses uses;
    struct users users;
};

/* For job_want. */
struct detail_job detail_job_request(struct node *node);

/* What the views say of a whole input, package or program, once all of it is read. */
struct overview_job {
    struct job job;
    struct node *node;
    struct gpu gpu; /* that the user has named; or of no vendor */

    struct table *verdicts; /* on that one; or NULL */
    struct table *support;  /* by range of GPUs */
    struct table *size;     /* by target; or for a lone object, by family */
    struct nodes compilers; /* that it calls at run time */
};

bool has_overview(const struct node *node);
struct overview_job overview_job_request(struct node *node, struct gpu gpu);

#endif
