/* A job that makes a view's table, with the filter and the order that the user has typed. */
#ifndef UI_JOBS_TABLE_JOB_H
#define UI_JOBS_TABLE_JOB_H

#include "src/views/query.h"
#include "ui/jobs/job.h"
#include "ui/widgets/prompt.h"

enum { GPU_LABEL_SIZE = 128 };

/* A query with room for what the user types, so that a copy of it is whole. */
struct table_request {
    struct query query;     /* the texts of its selection are the document's */
    const struct view *tab; /* it was asked in, which drilling may have led away from */
    char filter[LINE_SIZE], order[LINE_SIZE];
    bool filter_is_expression; /* or else a part of a name */
    /* The current GPU is either the query's, to be judged, or this one, whose code is shown. */
    struct gpu code_gpu; /* of no vendor for the code of all */
    char gpu_name[GPU_LABEL_SIZE];
};

/* The user's, or else the one that the view opens with. May be empty. */
const char *request_order(const struct table_request *request);
/* It refers to the request. */
struct query request_query(const struct table_request *request);
/* Gives the query's GPU, if it has one, the name that the user knows it by. */
struct query query_about_gpu(struct query query, struct named_gpu *named);
/* The caller frees the table. */
struct table *request_table(struct task *task, const struct table_request *request);

struct table_job {
    struct job job;
    struct table_request request;
    uint64_t revision; /* grows whenever the user changes the request */
    /* The subject of the row that the cursor is on, which is looked for among the new rows. */
    const void *followed;
    size_t former_row;

    struct table *table;
    size_t substitutes;  /* its last rows, which are kernels that the GPU cannot load */
    const char *refusal; /* of a diff whose --kernel is in neither build; else NULL */
    size_t followed_row; /* 0 if there is none */
};

/* For job_want. Until `is_complete`, more is being loaded or derived. */
struct table_job table_job_request(const struct table_request *request, uint64_t revision,
                                   bool is_complete);

#endif
