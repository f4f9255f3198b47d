/*
 * Decoding kernels with the built-in decoders: one kernel for the explorer or a listing, or all
 * the kernels of a code object for a derivation.
 */
#ifndef SRC_CODE_DECODE_H
#define SRC_CODE_DECODE_H

#include "src/code/loop_body.h"
#include "src/code/source_lines.h"
#include "src/engine/derive.h"
#include "src/isa/flow.h"
#include "src/isa/isa.h"
#include "src/profile/measures.h"

/* A function within its caller is read twice. At most so many times an object's size is read. */
enum { MAX_OVERLAP = 4 };

/* Where a kernel or function lies in its object. */
struct extent code_extent(const struct node *code);
/* Its bytes, given those of its object. */
struct span code_in(struct span object, const struct node *code);
/* For arrays of pointers to the kernels and functions of one object. */
int compare_code_offsets(const void *a, const void *b);
/* Of any node: whether it is an open object whose code can be decoded. */
bool object_is_decodable(const struct node *node);
/* As in a cubin of a whole program. The caller's bytes and figures then include it. */
bool function_is_in_caller(const struct node *function);
/* Of a kernel or function: whether it is a function that any other may call. */
bool function_is_separate(const struct node *code);
/* Whether the compiler calls it only for rare arguments. */
bool is_slow_function(const struct node *code);
bool kernel_has_usable_size(const struct node *kernel);
/* Why a kernel's instructions cannot be had, as the end of a sentence; or NULL. */
const char *why_undecodable(struct arena *arena, const struct node *kernel);

/* Whether code with these counts has generic accesses, and no plain global ones: see
 * frame_accesses.h. */
bool may_stay_in_frame(const struct counts *counts);

/* What is worked out besides the instructions. Each costs time. */
enum decoding {
    WITH_COUNTS = 1 << 0,
    WITH_SPILLS = 1 << 1,
    WITH_LOOPS = 1 << 2,
    WITH_LINES = 1 << 3,
    WITH_LOOP_BODIES = 1 << 4, /* needs the loops */
    /* With counts alone: `code` may be empty, unless it has a trap and might be a stub. */
    WITHOUT_CODE = 1 << 5,
    /* For a derivation: the functions within a kernel that it never calls become padding. */
    WITHOUT_UNCALLED = 1 << 6,
    ONLY_WITH_FUNCTIONS = 1 << 7, /* with that: a kernel that holds none is passed over */
    /* For a derivation: `code` may be only its first global access, as it is then no stub. */
    UNTIL_WORK = 1 << 8,
};

struct decoded_kernel {
    struct arena arena;
    struct node *kernel;
    const char *refusal; /* NULL, or why there are no instructions */
    struct decoder decoder;
    struct instructions code;
    struct code_origin origin;   /* where spills, lines or indirect branches need it */
    struct counts counts;        /* WITH_COUNTS */
    bool knows_spills;           /* WITH_SPILLS; if false, the marked ones only may spill */
    struct loops loops;          /* WITH_LOOPS */
    struct extents slow_paths;   /* WITH_LOOPS: ranges of `code`, which loops leave out */
    const struct counts *called; /* for each loop, its callees; or NULL. See kernel_counts.h */
    bool callees_lack_spills;    /* so the spills in `called` only may be such */
    const struct counts
        *whole; /* with its callees; NULL if they add nothing, or were not asked for */
    uint32_t whole_loop_spills;       /* likewise */
    struct loop_body *loop_bodies;    /* WITH_LOOP_BODIES */
    const struct object_lines *lines; /* WITH_LINES; else NULL */
    struct code_measures measures;    /* by a report of Nsight Compute */
    VECTOR(uint32_t) register_limits; /* that its warps change to, each once; by decode_kernel */
};

/* With all but lines. Blocks. Free the result in any case. */
void decode_kernel(struct task *task, struct node *kernel, struct decoded_kernel *decoded);
/* The same, given its `kernel`, `origin` and bytes. `decoding` is a set of enum decoding. */
void decode_kernel_bytes(struct decoded_kernel *decoded, struct span bytes, unsigned decoding);
void decoded_kernel_free(struct decoded_kernel *decoded);

/* "mma.sync fp64; loads 2×32 bit; 56 of 114 spills in loops". Printable; may be empty. */
const char *decoded_kernel_headline(struct arena *arena, const struct decoded_kernel *decoded);
/* The same without the loads. */
const char *decoded_kernel_uses(struct arena *arena, const struct decoded_kernel *decoded);
/* How many spill; or where the compiler does not tell, how many touch local memory. */
uint32_t spill_count(const struct counts *counts, bool knows_spills);
/* The same as "56 spills" or "3 local". */
const char *spills_text(struct arena *arena, const struct counts *counts, bool knows_spills);

/* ---- The functions within kernels ---- */

/* By offset. The items are to be freed. */
struct nodes functions_in_callers(const struct node *object);
/* Whether the kernel holds one of those that is no slow path. */
bool holds_own_function(const struct nodes *functions, const struct node *kernel);

/* ---- Facts about each kernel of an object ---- */

/* What `derive` is lent for one call. */
struct kernel_visit {
    struct decoded_kernel decoded; /* its arena is for scratch */
    struct span bytes;
    struct task *task;
    void *context;
};

struct kernel_facts {
    size_t size;                          /* of one kernel's */
    unsigned decoding;                    /* a set of enum decoding */
    bool (*applies)(const struct node *); /* NULL for every kernel and function */
    void (*derive)(void *facts, struct kernel_visit *visit);
};

/*
 * For a derivation: an array in the document's store, which a kernel's ordinal indexes. The facts
 * of one that cannot be decoded stay zeroed. NULL if the object's bytes cannot be had.
 */
void *derive_kernel_facts(struct task *task, struct node *object, const struct kernel_facts *facts,
                          void *context);
/* The same, into a zeroed array of the caller's. */
void *fill_kernel_facts(struct task *task, struct node *object, const struct kernel_facts *facts,
                        void *context, void *all);
/* The same, but only one kernel is decoded, and only its facts are given. */
void *derive_facts_of_one(struct task *task, struct node *kernel, const struct kernel_facts *facts,
                          void *context);
/* An object's array with no facts yet, for unpacking those of a snapshot. */
void *kernel_facts_create(const struct node *object, size_t size);

#endif
