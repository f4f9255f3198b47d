/* What all panes share. It belongs to the main thread, which never touches a file's bytes. */
#ifndef UI_MODEL_MODEL_H
#define UI_MODEL_MODEL_H

#include "src/base/numbers.h"
#include "src/isa/operands.h"
#include "ui/jobs/copy_search.h"
#include "ui/jobs/saving.h"
#include "ui/model/builds.h"
#include "ui/model/navigation.h"
#include "ui/widgets/prompt.h"

enum { MAX_TRAIL = 256 };

/* The instructions that a key of data flow has found. While the cursor is on one, n goes on. */
struct trail {
    const struct node *kernel;
    struct register_run registers; /* none for a wait */
    uint8_t use;                   /* enum operand_flag: what they do to the registers */
    uint32_t found[MAX_TRAIL];
    size_t count, at;
};

enum gpu_origin {
    GPU_PENDING = 0, /* the default is still to be worked out */
    GPU_DEFAULT,
    GPU_CHOSEN, /* by going to a target's code */
    GPU_NAMED,  /* by --gpu, a profile or the prompt */
};

struct gpu_choice {
    enum gpu_origin origin;
    struct gpu gpu;             /* of no vendor for all GPUs, and while it is pending */
    char name[GPU_LABEL_SIZE];  /* as it was typed, such as H100; printable */
    char label[GPU_LABEL_SIZE]; /* with any driver: "T4 535" */
};

/* See current_gpu.h. */
struct current_gpu {
    struct gpu_choice now;
    struct gpu_choice named; /* the last that was, which comes back with the code that it loads */
    const struct node *root; /* of which the default is */
    uint64_t revision;       /* grows with each change */
    struct job_queue choosing;
};

struct model {
    struct arena frame; /* emptied after each turn of the loop */
    struct builds builds;
    struct navigation navigation;
    struct prompt prompt;
    struct message message;
    bool needs_all_rows; /* the keys in hand were typed ahead, and are meant for a finished table */
    struct disassembler_choice disassembler;

    struct current_gpu gpu;
    /* Where c set out from, and where it has led. Until the cursor moves, it keeps to the first. */
    struct landmark origin, arrival;
    const struct number_type *numbers; /* in which data is read; NULL for a guess */
    struct {
        bool shows_ptx;          /* in place of the source */
        bool shows_schedule;     /* stalls and barriers */
        bool compares_registers; /* side by side, their numbers count too */
        size_t hot_rank;         /* of the instruction that H last went to */
    } code_view;
    struct trail trail;
    struct job_queues jobs; /* these, and the panes' own */
    struct job_queue window, search, deriving, saving, listing, comparison;
    struct content to_save; /* while its prompt is open */
    /* Leaves nothing that refers to a node, here or in a pane, but the jobs that it returns. */
    struct abandoned_jobs (*forget_nodes)(struct model *model);
};

#endif
