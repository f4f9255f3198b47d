/*
 * What Nsight Compute measured at each instruction: how often a warp was sampled there and why it
 * had stalled, how often it ran, and the transactions of its accesses. All launches are summed.
 */
#ifndef SRC_PROFILE_MEASURES_H
#define SRC_PROFILE_MEASURES_H

#include "src/engine/node.h"
#include "src/engine/task.h"
#include "src/table/value.h"

enum { MAX_STALL_REASONS = 32 };
/* For reading one report. A launch takes about 1 KiB, and an instruction that ran 300 bytes. */
#define MAX_REPORT_SCRATCH (512 * MIB)

/* Wavefronts of shared memory, or sectors of global memory; and the fewest that would have done. */
struct transactions {
    uint64_t needed, ideal;
};

/* Of one instruction, or the sum of some. */
struct measure {
    uint64_t offset;            /* first, for compare_numbers */
    uint64_t samples, executed; /* both count warps */
    struct transactions shared, global;
    uint64_t stalls[MAX_STALL_REASONS]; /* the samples again, by reason */
};

/* Of one kernel or function. Zeroed, no report has measured it. */
struct code_measures {
    const struct measure *items; /* by offset; only instructions that were seen have one */
    size_t count;
    uint64_t start; /* the offset, as those count, of its first instruction */
    bool has_samples, has_executed;
    bool ran_uncounted;         /* also in a launch that counted no executions */
    bool may_lack_launches;     /* the report is damaged */
    const char *why_unknown;    /* it ran, but the measures cannot be had; or NULL */
    uint64_t samples_elsewhere; /* of its launches, in functions outside its bytes */
    const struct span *reasons; /* the names of the stalls */
};

/* The node may be NULL. */
static inline bool is_ncu_report(const struct node *node)
{
    return node && node_kind(node) == KIND_NCU_REPORT;
}

/* Those of a whole report. */
struct measures;
struct ncu_report;
struct run;

/* `keep` makes the result outlast the parse. It reports damage to the parse. */
const struct measures *measures_read(struct parse *parse, const struct ncu_report *ncu,
                                     keep_fn *keep, void *context);

/*
 * From the report that holds the code. Code in any other file has those of the document's profile,
 * if that is a report with the same name and the same bytes in it. Blocks.
 */
struct code_measures measures_of(struct task *task, struct node *code);
/* Only where the one input is the report. It does not block. */
struct code_measures measures_at_hand(struct node *code);
/* Where the cubin starts that has the first copy of a launch's kernel; 0 if none is known. */
uint64_t measured_object(const struct measures *measures, size_t launch);
/* Whether the report has the code of that run, and the kernel's bytes differ from it. Blocks. */
bool ran_other_code(const struct measures *measures, const struct run *run, struct node *kernel);

/* Never NULL: an instruction that was not seen has zeros. */
const struct measure *measure_at(const struct code_measures *code, uint64_t offset);
/* False unless that is known. */
bool never_ran(const struct code_measures *code, uint64_t offset);
/* The sum over so many bytes from its start. */
struct measure measure_total(const struct code_measures *code, uint64_t size);
/* The offset of the instruction with the greatest heat_amount; 0 if none has any. */
uint64_t hottest_offset(const struct code_measures *code);
/* It leaves the transactions out. */
void measure_add(struct measure *sum, const struct measure *part);
/* Of the memory that it uses worst, if it uses both. Both are 0 if nothing was measured. */
struct transactions measured_transactions(const struct measure *measure);

/* What tables show of a measure. Zeroed, it does not apply. */
struct heat {
    uint64_t samples, executed;
    uint64_t stalled;  /* the samples that have the reason below */
    const char *stall; /* the commonest reason; NULL if there is no sample */
    const char *why_unknown;
    bool has_samples, has_executed;
};

struct heat heat_of(const struct code_measures *code, const struct measure *measure);

struct value samples_value(struct heat heat);
struct value stall_value(struct heat heat);
struct value executed_value(struct heat heat);

/* "14,515 samples, 14,157 in tex_throttle". Not yet printable. */
const char *samples_text(struct arena *arena, struct heat heat);

enum { BRIEF_STALL_WIDTH = 8 };
/* The stall as Nsight Compute shortens it, such as "long_sb". Printable; may be empty. */
const char *brief_stall(struct arena *arena, struct heat heat);

/* The samples; or in a report that has none, the executions. */
static inline uint64_t heat_amount(struct heat heat)
{
    return heat.has_samples ? heat.samples : heat.executed;
}

#endif
