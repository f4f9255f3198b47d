/*
 * One machine instruction of any instruction set, as far as it can be told without its operands,
 * and counts of such instructions. It takes 16 bytes, so that whole libraries are counted quickly.
 */
#ifndef SRC_ISA_INSTRUCTION_H
#define SRC_ISA_INSTRUCTION_H

#include "parsers/base/memory.h"

/* What an instruction does. Each of a kernel's counts is one class. */
enum op_class {
    CLASS_UNKNOWN = 0, /* the tables lack it */
    CLASS_TENSOR,
    CLASS_FP64,
    CLASS_FP32,
    CLASS_FP16,
    CLASS_INTEGER,
    CLASS_SPECIAL,
    CLASS_CONVERT,
    CLASS_MOVE,
    CLASS_UNIFORM,
    CLASS_CONSTANT,
    CLASS_GLOBAL_LOAD,
    CLASS_GLOBAL_STORE,
    CLASS_GENERIC,
    CLASS_SHARED,
    CLASS_LOCAL,
    CLASS_ASYNC_COPY,
    CLASS_ATOMIC,
    CLASS_TEXTURE,
    CLASS_OTHER_MEMORY,
    CLASS_WARP,
    CLASS_BARRIER,
    CLASS_WAIT,
    CLASS_CONTROL,
    CLASS_OTHER,
    CLASS_FILLER,      /* only passes time: a NOP, or one whose guard is never true */
    CLASS_FP64_TENSOR, /* these two run on the fp64 unit too; see counts_of */
    CLASS_FP64_CONVERT,
    CLASS_PADDING, /* after the end of the code, and not counted */
    CLASS_COUNT
};

/* Classes in four broad groups. */
enum op_group { GROUP_OTHER = 0, GROUP_MEMORY, GROUP_TENSOR, GROUP_BARRIER, GROUP_COUNT };

const char *class_name(enum op_class class);
enum op_group class_group(enum op_class class);

/* The words of the key `uses`, in its order. A set of them has one bit for each. */
enum op_use {
    USE_NONE = 0,
    USE_MMA_SYNC,
    USE_WGMMA,
    USE_TCGEN05,
    USE_MFMA,
    USE_WMMA,
    USE_TMA,
    USE_CP_ASYNC,
    USE_FP64,
    USE_ATOMICS,
    USE_TEXTURE,
    USE_DIVISION,
    USE_SETMAXNREG,
    USE_TRAP,
    USE_COUNT
};

/* "mma.sync fp64". */
const char *uses_text(struct arena *arena, uint32_t uses);

/* Where control goes from an instruction. */
enum op_flow { FLOW_ON = 0, FLOW_BRANCH, FLOW_INDIRECT, FLOW_CALL, FLOW_END, FLOW_TRAP };

enum op_mark {
    MARK_CONDITIONAL = 1 << 0, /* whatever its flow, it may also go on */
    MARK_TARGET = 1 << 1,      /* its `target` is set */
    MARK_SPILL = 1 << 2,
    MARK_SCALAR = 1 << 3,  /* of a spill: it keeps a scalar register in a vector's lane */
    MARK_UNIFORM = 1 << 4, /* its guard is a uniform predicate */
    MARK_GLOBAL = 1 << 5,  /* it may touch global memory */
    MARK_UNSIZED = 1 << 6, /* not even its length is known */
    MARK_ADDRESS = 1 << 7, /* its constant is the distance to other code or data */
};

enum { GUARD_NONE = 7, GUARD_NEGATED = 8 };
/* Opcodes are numbered for each instruction set, below this. Several may have one name. */
enum { MAX_OPCODES = 1 << 13 };

struct instruction {
    uint32_t offset; /* from the kernel's start, as is the target */
    union {
        int32_t target;
        struct {
            uint16_t opcode;
            uint8_t class;
        } second; /* without MARK_TARGET: see is_dual_issue */
    };
    uint16_t opcode; /* see isa.h; 0 if it is unknown */
    uint8_t size;
    uint8_t width;     /* the bytes that a load or store moves for each thread; else 0 */
    uint8_t class;     /* enum op_class */
    uint8_t marks;     /* enum op_mark */
    uint8_t guard;     /* a predicate's number, and perhaps GUARD_NEGATED */
    unsigned use : 4;  /* enum op_use */
    unsigned flow : 3; /* enum op_flow */
    bool is_store : 1; /* rather than a load, if it has a width */
};

_Static_assert(sizeof(struct instruction) == 16, "counting is as fast as this is small");

/* In order of offset. The items are to be freed. */
struct instructions {
    struct instruction *items;
    size_t count, capacity;
};

/* Whether the next one can follow it. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
    return instruction->flow == FLOW_ON || instruction->flow == FLOW_CALL ||
           (instruction->marks & MARK_CONDITIONAL);
}

/* Two instructions in one encoding, as in AMD's `v_dual_mul_f32 … :: v_dual_mov_b32 …`. */
static inline bool is_dual_issue(const struct instruction *instruction)
{
    return instruction->second.opcode && !(instruction->marks & MARK_TARGET);
}

/* Puts an instruction, or each half of a pair, in `halves`. Returns how many there are. */
static inline size_t instruction_halves(const struct instruction *instruction,
                                        struct instruction halves[2])
{
    halves[0] = *instruction;
    if (!is_dual_issue(instruction))
        return 1;
    halves[1] = *instruction;
    halves[1].opcode = instruction->second.opcode;
    halves[1].class = instruction->second.class;
    return 2;
}

/* As AMD's code does with AGPRs. Such a spill is certain, though no compiler counts it. */
static inline bool spills_to_register(const struct instruction *instruction)
{
    return (instruction->marks & MARK_SPILL) && instruction->class == CLASS_MOVE;
}

/* Sets its target, unless that does not fit in 32 bits. */
static inline void instruction_aim(struct instruction *instruction, int64_t target)
{
    if (target >= INT32_MIN && target <= INT32_MAX) {
        instruction->target = (int32_t)target;
        instruction->marks |= MARK_TARGET;
    }
}

/* The index of the one that starts at `offset`, or NOT_FOUND. */
size_t instruction_index(const struct instructions *code, int64_t offset);

/* The accesses whose widths are counted. Generic ones and copies count as global. */
enum access_kind { ACCESS_LOAD = 0, ACCESS_STORE, ACCESS_SHARED, ACCESS_KINDS };
enum { ACCESS_WIDTHS = 7 };
/* "loads", "stores" or "shared". */
const char *access_kind_name(enum access_kind kind);
/* In bytes for each thread, the narrowest first. */
extern const uint8_t access_widths[ACCESS_WIDTHS];

enum { COUNTED_MARKS = MARK_GLOBAL | MARK_UNSIZED };

/* Instructions in the code, not executions. Zeroed, it is the sum of none. */
struct counts {
    uint32_t of[CLASS_COUNT];
    uint32_t spills;
    uint32_t accesses[ACCESS_KINDS][ACCESS_WIDTHS];
    uint16_t uses;       /* a set of enum op_use */
    uint8_t widest_load; /* of ACCESS_LOAD, in bytes */
    uint8_t marks;       /* those of COUNTED_MARKS that any has */
    bool makes_calls;    /* not kept in a snapshot */
    /* As in a snapshot of version 1: `accesses` is empty, and only plain loads are the widest. */
    bool lacks_widths;
    uint8_t doubt; /* 0, or why callees may add to them: an enum doubt of calls.h */
};

void counts_add_run(struct counts *counts, const struct instruction *run, size_t length);
void counts_add(struct counts *sum, const struct counts *part);
/* As the keys count: CLASS_FP64 with all that runs on its unit, and CLASS_TENSOR in fp64 too. */
uint32_t counts_of(const struct counts *counts, enum op_class class);
/* Without padding. */
uint64_t counts_total(const struct counts *counts);
uint64_t counts_in_group(const struct counts *counts, enum op_group group);
/* "8×128 + 2×32 bit", the widest first. Empty if there is no such access. */
const char *widths_text(struct arena *arena, const struct counts *counts, enum access_kind kind);

#define LACKS_OPCODES "gpudig does not know some of its opcodes"
#define WIDTHS_UNRECORDED "the snapshot is too old to have access widths; make a new one"

/* An unknown instruction could be anything, so beside one a class's count is only the least. */
static inline bool counts_are_exact(const struct counts *counts)
{
    return !counts->of[CLASS_UNKNOWN];
}

#endif
