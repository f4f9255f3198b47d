/* A job that writes JSON, bytes, a table or a listing to a file. */
#ifndef UI_JOBS_SAVING_H
#define UI_JOBS_SAVING_H

#include "src/disasm/disassembly.h"
#include "ui/jobs/loading.h"
#include "ui/jobs/table_job.h"

enum content_type { CONTENT_JSON, CONTENT_BYTES, CONTENT_TABLE, CONTENT_LISTING };

struct content {
    enum content_type type;
    struct node *node;                 /* of a table, its root */
    bool as_stored;                    /* for bytes */
    struct table_request request;      /* for a table */
    struct disassembler_choice choice; /* for a listing */
};

/* The name of the GPU, if it is a table of one GPU's code; else NULL. */
const char *gpu_of_content(const struct content *content);

struct save_job {
    struct job job;
    struct content content;
    const char *path;

    struct shared_progress progress; /* of the decoding that comes first */
    _Atomic uint64_t written;
    const char *error;
};

/* It is still to be started. The format of a table or a listing goes by the path's extension. */
struct save_job *saving_create(const struct content *content, const char *path);

#endif
