/*
 * What the kernels and functions of an object call, and the figures that follow from it: a kernel's
 * spills are its own and its callees', and its stack is its deepest chain of frames. This is the
 * part of the graph of references that a snapshot keeps.
 */
#ifndef SRC_CODE_CALLS_H
#define SRC_CODE_CALLS_H

#include "src/code/references.h"
#include "src/table/value.h"

/* Why an amount is only a lower bound. Snapshots hold these numbers, so a new one goes last. */
enum doubt {
    DOUBT_NONE = 0,
    DOUBT_POINTER,
    DOUBT_UNLINKED,
    DOUBT_UNREAD,
    DOUBT_TOO_MANY,
    DOUBT_OLD_SNAPSHOT,
    DOUBT_RECURSION,
    DOUBT_ALLOCA,
    DOUBT_UNRECORDED_SPILLS,
    DOUBT_UNSEEN_RECURSION,
    DOUBT_UNKNOWN_AGPRS,
    DOUBT_COUNT
};

/* "it calls a function through a pointer". */
const char *doubt_text(enum doubt doubt);
/* The count; or if there is a doubt, a lower bound. */
struct value unless_doubted(uint64_t count, enum doubt doubt);

/* `diff` passes over calls that both builds leave open, so those doubts must hide no other. */
static inline int doubt_rank(uint8_t doubt)
{
    switch (doubt) {
    case DOUBT_NONE:
        return 0;
    case DOUBT_UNLINKED:
        return 1;
    case DOUBT_POINTER:
        return 2;
    default:
        return 3;
    }
}

/* The one to keep, where there is room for only one. */
static inline uint8_t graver_doubt(uint8_t doubt, uint8_t other)
{
    return doubt_rank(other) > doubt_rank(doubt) ? other : doubt;
}

/* What can call or be called: code, a function from elsewhere, or all that a pointer may reach. */
struct routine {
    const uint32_t *callees; /* the numbers of routines, each once */
    uint32_t callee_count;
    uint32_t stack; /* its frame, and the deepest chain of frames below that */
    /* To be added to its recorded spills: plus those of separate callees and those into AGPRs,
     * minus those of the functions within it that it never calls. */
    int32_t more_spills;
    /* Each is an enum doubt: why it may reach more code, have more stack, or spill more. */
    uint8_t doubt, stack_doubt, spills_doubt;
    struct span name; /* of a function from elsewhere */
};

/* The kernels and functions come first, each at its node's ordinal. */
struct calls {
    const struct routine *of;
    uint32_t count, code_count;     /* both 0 if there is nothing to tell */
    const struct references *graph; /* that they come from; NULL for a snapshot's */
    bool is_unread;                 /* so any code may call any */
};

/*
 * Each gives a struct calls, serves for the one before it, and costs more. The first is only for
 * machine code, which is all that a default table needs.
 */
extern const struct derivation quick_call_figures;
extern const struct derivation call_figures;
extern const struct derivation call_lists;

struct routine routine_at(const struct calls *calls, uint32_t number);
/* Takes the value of a figure as the compiler has recorded it. Most figures stay as they are. */
struct value with_callees(const struct node *code, enum figure figure, struct value own);

/* ---- These draw on call_lists ---- */

/* Blocks. */
const struct calls *derive_call_lists(struct task *task, struct node *object);
/* Why a kernel or function may reach more code than is known. */
enum doubt doubt_of_callees(const struct node *code);
/* The number of the routine that a reference of the graph calls; else UINT32_MAX. */
uint32_t routine_called(const struct calls *calls, const struct reference *call);

/* For finding what one routine after another reaches, in time that is linear in all. */
struct call_walk {
    const struct calls *calls;
    struct referent_numbers reached; /* each once, the nearest first */
    uint32_t *seen, round;
    uint64_t allowance;
};

struct call_walk call_walk_of(struct arena *arena, const struct calls *calls);
/* Forgets what was reached. */
void call_walk_restart(struct call_walk *walk);
/* Adds a routine to what is reached, unless it is there. */
void call_walk_add(struct call_walk *walk, uint32_t routine);
/*
 * Adds all that those call, but for routines that `avoided` marks; it may be NULL. False if the
 * object has too many calls, so that some are missing.
 */
bool call_walk_follow(struct call_walk *walk, const bool *avoided);
/* For other steps that the input can multiply. False once there have been too many. */
bool call_walk_spend(struct call_walk *walk, uint64_t steps);
/* Restarts, adds and follows one routine, which is then the first that is reached. */
bool call_walk_from(struct call_walk *walk, uint32_t routine);

/* The functions that a kernel or function can reach, the nearest first. */
struct callee_names {
    struct span *items;
    size_t count, capacity;
    const char *why_unknown; /* or NULL */
};

struct callee_names callees_of(struct arena *arena, const struct node *code);
/* Adds the decodable functions that some code reaches, unless they are among it or within its
 * bytes. */
void add_callees(struct nodes *code);
/* Whether the figures of an object's kernels may depend on code that they do not include. */
bool leaves_callees_out(const struct node *object);

#endif
