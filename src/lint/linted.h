/*
 * What a rule sees, and how it reports. A rule is a function that looks at one kernel's code, and
 * flags instructions. Those of one source line and cause then become one finding.
 */
#ifndef SRC_LINT_LINTED_H
#define SRC_LINT_LINTED_H

#include "src/code/decode.h"
#include "src/code/references.h"
#include "src/isa/idioms.h"
#include "src/isa/lanes.h"
#include "src/lint/finding.h"
#include "src/lint/inputs.h"

struct linted;

enum { MAX_EVIDENCE = 4 };

/* One way to break a rule. */
struct cause {
    enum rule rule;
    /* Adds the message: what is wrong, the evidence, and the cure. */
    void (*explain)(struct text *out, const struct linted *code, const uint32_t *evidence);
    const char *message; /* in its place, if the message is always the same */
};

/* LEVEL_SLIGHT is a note that would be a warning, if it cost more beside the code around it. */
enum level { LEVEL_NOTE = 0, LEVEL_SLIGHT, LEVEL_WARNING_IN_LOOP, LEVEL_WARNING };

struct flagged {
    uint32_t index; /* of the instruction */
    const struct cause *cause;
    uint8_t level;                   /* enum level */
    uint16_t cost;                   /* roughly, in simple instructions */
    uint32_t evidence[MAX_EVIDENCE]; /* for the message; the first must agree within a finding */
};

struct call_site {
    uint32_t index, offset; /* of the call */
    const struct referent *callee;
    uint32_t routine; /* see calls.h */
    uint8_t depth;
};

struct call_sites {
    struct call_site *items;
    size_t count, capacity;
};

static inline bool callee_is_among(const struct referent *callee, const char *patterns)
{
    return fits_any(patterns, span_chars(callee->name));
}

/*
 * The depth of the compiler's slow paths and helpers, of a failed assertion, and of code that a
 * report shows never to have run. Nothing there is flagged.
 */
enum { DEPTH_OF_RARE_CODE = UINT8_MAX };

/* One kernel or function, with the functions within its bytes. */
struct linted {
    struct arena *arena;
    const atomic_bool *cancel;
    const struct decoded_kernel *decoded;
    const struct isa *isa;
    struct span bytes;
    const struct instruction *code;
    uint32_t count;
    struct blocks blocks;
    const uint32_t *block_of; /* for each instruction */
    const uint8_t *depths; /* for each instruction: of the loops around it, and around its calls */
    bool has_loop;         /* outside rare code */
    struct call_sites calls;
    const struct inputs *inputs; /* for each instruction, after trace_inputs */
    struct lane_accesses accesses;
    struct neighbours *neighbours; /* for each of those */
    VECTOR(struct flagged) flagged;
};

/* As if each loop went round 8 times. */
static inline uint32_t weight_at_depth(uint64_t cost, uint8_t depth)
{
    enum { MOST_THAT_COUNT = 4 };
    return (uint32_t)min_u64(cost << 3 * min_u64(depth, MOST_THAT_COUNT), UINT32_MAX);
}

/* Sets `inputs`. That is slow, so a rule asks for it only once it has a suspect. */
static inline void trace_inputs(struct linted *code)
{
    if (!code->inputs)
        code->inputs =
            find_inputs(code->arena, code->decoded, code->bytes, &code->blocks, code->cancel);
}

static inline void flag(struct linted *code, struct flagged flagged)
{
    if (code->depths[flagged.index] != DEPTH_OF_RARE_CODE)
        PUSH_IN(code->arena, &code->flagged, flagged);
}

static inline enum idiom idiom_at(const struct linted *code, uint32_t index)
{
    return code->isa->idioms->idiom_of(code->decoded->decoder.generation, code->bytes,
                                       &code->code[index]);
}

/* Whether it moves or combines bits, and does not care what they mean. */
static inline bool handles_bits(const struct instruction *instruction)
{
    return instruction->class == CLASS_MOVE || instruction->class == CLASS_INTEGER ||
           instruction->class == CLASS_UNIFORM || instruction->class == CLASS_WARP;
}

/* The union of the marks of the instructions that wrote some of another's inputs. */
static inline uint8_t marks_of_inputs(const uint8_t *marks, const uint32_t *from, size_t count)
{
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= from[i] == NO_WRITER ? 0 : marks[from[i]];
    return all;
}

#endif
