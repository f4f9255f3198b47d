/* The declarations of a SPIR-V module, by id. */
#ifndef PARSERS_SPIRV_MODULE_H
#define PARSERS_SPIRV_MODULE_H

#include "parsers/parser.h"

enum { SPIRV_HEADER_SIZE = 20, WORD = 4 };

enum opcode {
    OP_NAME = 5,
    OP_MEMBER_NAME = 6,
    OP_LINE = 8,
    OP_EXTENSION = 10,
    OP_EXT_INST = 12,
    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CAPABILITY = 17,
    OP_TYPE_VOID = 19,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_SAMPLED_IMAGE = 27,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_RUNTIME_ARRAY = 29,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT_TRUE = 41,
    OP_CONSTANT_FALSE = 42,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_CONSTANT_NULL = 46,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_VARIABLE = 59,
    OP_DECORATE = 71,
    OP_MEMBER_DECORATE = 72,
    OP_DECORATION_GROUP = 73,
    OP_GROUP_DECORATE = 74,
    OP_GROUP_MEMBER_DECORATE = 75,
    OP_NO_LINE = 317,
    OP_EXECUTION_MODE_ID = 331,
    OP_TYPE_UNTYPED_POINTER = 4417,
    OP_UNTYPED_VARIABLE = 4418,
    OP_TYPE_ACCELERATION_STRUCTURE = 5341,
};

enum storage {
    STORAGE_UNIFORM_CONSTANT = 0,
    STORAGE_UNIFORM = 2,
    STORAGE_WORKGROUP = 4,
    STORAGE_CROSS_WORKGROUP = 5,
    STORAGE_FUNCTION = 7,
    STORAGE_GENERIC = 8,
    STORAGE_PUSH_CONSTANT = 9,
    STORAGE_BUFFER = 12,
};

struct spirv_instruction {
    uint64_t at;
    struct span bytes; /* empty if there is no whole instruction at `at` */
    uint16_t opcode;
};

struct spirv_instruction instruction_at(struct span module, uint64_t at);

/* Word 0 holds the opcode. One that is not there reads as 0, which is no id. */
static inline uint32_t operand(const struct spirv_instruction *instruction, uint64_t word)
{
    return (uint32_t)span_uint(instruction->bytes, word * WORD, WORD);
}

static inline struct span operand_text(const struct spirv_instruction *instruction, uint64_t word)
{
    return span_until(span_from(instruction->bytes, word * WORD), '\0');
}

static inline uint64_t word_count(const struct spirv_instruction *instruction)
{
    return instruction->bytes.size / WORD;
}

/* A number, and the place that states it. */
struct stated {
    uint64_t value; /* or UNKNOWN */
    struct extent at;
};

#define NOT_STATED ((struct stated){UNKNOWN, {0, 0}})

struct stated stated_in(const struct spirv_instruction *instruction, uint64_t word);

struct member {
    struct span name;
    struct stated offset;
    uint32_t matrix_stride; /* 0 if it is not stated */
    bool read_only, row_major;
};

/* A type, constant, global variable, function, parameter or group of decorations. */
struct definition {
    uint32_t id;
    uint32_t visit; /* the last walk that came by */
    struct spirv_instruction instruction;
    struct span name;
    bool read_only, block, buffer_block, packed, imported;
    struct stated value; /* of an integer constant, at the defaults */
    struct stated set, binding, spec_id;
    uint64_t size, stride;    /* of a type; UNKNOWN if it has none */
    uint64_t alignment;       /* of a type, or as a variable states it; at least 1 */
    struct member *members;   /* of a struct; a decoration group has one */
    struct extent code, uses; /* of a function; `uses` counts in the module's list */
    struct spirv_instruction local_size, largest_size; /* execution modes of an entry point */
};

static inline bool declares_variable(const struct spirv_instruction *instruction)
{
    return instruction->opcode == OP_VARIABLE || instruction->opcode == OP_UNTYPED_VARIABLE;
}

struct module {
    struct parse *parse;
    VECTOR(struct definition) definitions; /* by id */
    VECTOR(struct definition *) uses;      /* the globals and functions that each function names */
    VECTOR(struct definition *) specialised; /* the constants that have an id for the host */
    VECTOR(struct spirv_instruction) entry_points;
    const struct definition *workgroup_size; /* the built-in constant, which overrides any mode */
    uint64_t pointer_size;
    bool is_opencl;
    uint32_t visit;
};

/* Once all are defined, so that they can be found. */
void module_sort(struct module *module);
/* NULL if nothing that we keep has that id. */
struct definition *module_find(const struct module *module, uint32_t id);
struct stated module_constant(const struct module *module, uint32_t id);

/* Works out a type's size. Types come after their parts, so this needs no recursion. */
void type_measure(const struct module *module, struct definition *type);
/* Of the struct's member number `index`; UNKNOWN if it has none. */
uint64_t member_size(const struct module *module, const struct definition *type, uint64_t index);
struct span type_name(const struct module *module, const struct definition *type);
/* The type that a variable or a pointer parameter points to, or NULL. */
const struct definition *pointee_of(const struct module *module, const struct definition *value);

#endif
