#include "parsers/spirv/module_read.h"

#include "parsers/spirv/module.h"

enum {
    MODE_LOCAL_SIZE = 17,
    MODE_LOCAL_SIZE_ID = 38,
    MODE_MAX_WORKGROUP_SIZE = 5893,
    ADDRESSING_32 = 1,
    MEMORY_MODEL_OPENCL = 2,
    ALL_THE_REST = 0xffff,
};

/*
 * The operands that can name a global variable or a function. Others are left alone, because a
 * literal number among them would pass for an id.
 */
static const struct {
    uint16_t first_opcode, last_opcode, first_word, last_word;
} pointer_operands[] = {
    {12, 12, 5, ALL_THE_REST},   /* ExtInst */
    {57, 57, 3, ALL_THE_REST},   /* FunctionCall */
    {59, 59, 4, 4},              /* Variable, with an initialiser */
    {60, 61, 3, 3},              /* ImageTexelPointer, Load */
    {62, 64, 1, 2},              /* Store, CopyMemory */
    {65, 70, 3, 3},              /* access chains, ArrayLength */
    {80, 80, 3, ALL_THE_REST},   /* CompositeConstruct */
    {82, 83, 3, 3},              /* CompositeInsert, CopyObject */
    {117, 124, 3, 3},            /* casts */
    {169, 169, 4, 5},            /* Select */
    {228, 228, 1, 1},            /* AtomicStore */
    {227, 242, 3, 3},            /* other atomics */
    {245, 245, 3, ALL_THE_REST}, /* Phi */
    {254, 254, 1, 1},            /* ReturnValue */
    {259, 259, 4, 5},            /* GroupAsyncCopy */
    {318, 318, 3, 3},            /* AtomicFlagTestAndSet */
    {319, 319, 1, 1},            /* AtomicFlagClear */
    {4419, 4420, 4, 4},          /* untyped access chains */
    {4423, 4425, 4, 4},          /* the same from a pointer, UntypedArrayLength */
    {4457, 4457, 3, 3},          /* CooperativeMatrixLoad */
    {4458, 4458, 1, 1},          /* CooperativeMatrixStore */
    {5614, 5615, 3, 3},          /* AtomicFMin, AtomicFMax */
    {6035, 6035, 3, 3},          /* AtomicFAdd */
};

/* ---- First pass: what is defined ---- */

static bool is_type(uint16_t opcode)
{
    return (opcode >= OP_TYPE_VOID && opcode <= OP_TYPE_POINTER) ||
           opcode == OP_TYPE_UNTYPED_POINTER || opcode == OP_TYPE_ACCELERATION_STRUCTURE;
}

/* The id that the instruction defines, if it is of a kind that we keep; else 0. */
static uint32_t defined_id(const struct spirv_instruction *in)
{
    if (is_type(in->opcode) || in->opcode == OP_DECORATION_GROUP)
        return operand(in, 1);
    const bool kept = (in->opcode >= OP_CONSTANT_TRUE && in->opcode <= OP_FUNCTION_PARAMETER) ||
                      (declares_variable(in) && operand(in, 3) != STORAGE_FUNCTION);
    return kept ? operand(in, 2) : 0;
}

static void define(struct module *module, const struct spirv_instruction *in)
{
    struct definition definition = {.id = defined_id(in),
                                    .instruction = *in,
                                    .value = NOT_STATED,
                                    .set = NOT_STATED,
                                    .binding = NOT_STATED,
                                    .spec_id = NOT_STATED,
                                    .size = UNKNOWN,
                                    .alignment = 1,
                                    .stride = UNKNOWN};
    /* A definition is far larger than the two words that can declare it. */
    if (!definition.id || !parse_spend(module->parse, sizeof definition))
        return;
    if (in->opcode == OP_TYPE_STRUCT || in->opcode == OP_DECORATION_GROUP) {
        const uint64_t count = in->opcode == OP_TYPE_STRUCT ? word_count(in) - 2 : 1;
        definition.members = arena_allocate(module->parse->scratch, count, sizeof(struct member));
        for (uint64_t i = 0; i < count; i++)
            definition.members[i].offset = NOT_STATED;
    }
    PUSH_IN(module->parse->scratch, &module->definitions, definition);
}

/* Returns where the sound instructions end. */
static uint64_t collect_definitions(struct module *module)
{
    struct parse *parse = module->parse;
    uint64_t at = SPIRV_HEADER_SIZE;
    while (at < parse->bytes.size && parse_spend(parse, 1)) {
        const struct spirv_instruction in = instruction_at(parse->bytes, at);
        if (!in.bytes.size) {
            if (!span_is_zeros(span_from(parse->bytes, at)))
                report(parse, &parse->diagnostics, MALFORMED, at,
                       "an instruction has no length, or runs past the end");
            break;
        }
        define(module, &in);
        at += in.bytes.size;
    }
    module_sort(module);
    return at;
}

/* ---- The values of integer constants, with specialisation constants at their defaults ---- */

enum operation {
    DO_EXTRACT = 81,
    DO_U_CONVERT = 113,
    DO_S_CONVERT = 114,
    DO_NEGATE = 126,
    DO_ADD = 128,
    DO_SUBTRACT = 130,
    DO_MULTIPLY = 132,
    DO_U_DIVIDE = 134,
    DO_S_DIVIDE = 135,
    DO_U_MODULO = 137,
    DO_S_REMAINDER = 138,
    DO_LOGICAL_EQUAL = 164,
    DO_LOGICAL_UNEQUAL = 165,
    DO_LOGICAL_OR = 166,
    DO_LOGICAL_AND = 167,
    DO_LOGICAL_NOT = 168,
    DO_SELECT = 169,
    DO_EQUAL = 170,
    DO_UNEQUAL = 171,
    DO_U_GREATER = 172,
    DO_S_GREATER = 173,
    DO_U_AT_LEAST = 174,
    DO_S_AT_LEAST = 175,
    DO_U_LESS = 176,
    DO_S_LESS = 177,
    DO_U_AT_MOST = 178,
    DO_S_AT_MOST = 179,
    DO_SHIFT_RIGHT = 194,
    DO_S_SHIFT_RIGHT = 195,
    DO_SHIFT_LEFT = 196,
    DO_OR = 197,
    DO_XOR = 198,
    DO_AND = 199,
    DO_NOT = 200,
};

/* The bits of a constant's type; 0 unless that is an integer or a boolean. */
static uint32_t width_of(const struct module *module, const struct definition *constant)
{
    const struct definition *type =
        constant ? module_find(module, operand(&constant->instruction, 1)) : NULL;
    if (type && type->instruction.opcode == OP_TYPE_INT && operand(&type->instruction, 2) <= 64)
        return operand(&type->instruction, 2);
    return type && type->instruction.opcode == OP_TYPE_BOOL;
}

/* Each reading of an operand's bits. */
struct number {
    uint64_t u;
    int64_t s;
};

static struct number number_at(const struct module *module, const struct spirv_instruction *in,
                               uint64_t word)
{
    const uint32_t width = width_of(module, module_find(module, operand(in, word)));
    if (!width)
        return (struct number){UNKNOWN, 0};
    const uint64_t value = module_constant(module, operand(in, word)).value;
    const uint64_t sign = UINT64_C(1) << (width - 1);
    return (struct number){value, (int64_t)((value ^ sign) - sign)};
}

static uint64_t compare(enum operation operation, struct number a, struct number b)
{
    switch (operation) {
    case DO_EQUAL:
    case DO_LOGICAL_EQUAL:
        return a.u == b.u;
    case DO_UNEQUAL:
    case DO_LOGICAL_UNEQUAL:
        return a.u != b.u;
    case DO_U_GREATER:
        return a.u > b.u;
    case DO_S_GREATER:
        return a.s > b.s;
    case DO_U_AT_LEAST:
        return a.u >= b.u;
    case DO_S_AT_LEAST:
        return a.s >= b.s;
    case DO_U_LESS:
        return a.u < b.u;
    case DO_S_LESS:
        return a.s < b.s;
    case DO_U_AT_MOST:
        return a.u <= b.u;
    case DO_S_AT_MOST:
        return a.s <= b.s;
    default:
        return UNKNOWN;
    }
}

static uint64_t divide(enum operation operation, struct number a, struct number b)
{
    if (!b.s || (a.s == INT64_MIN && b.s == -1))
        return UNKNOWN;
    if (operation == DO_U_DIVIDE || operation == DO_U_MODULO)
        return operation == DO_U_DIVIDE ? a.u / b.u : a.u % b.u;
    return (uint64_t)(operation == DO_S_DIVIDE ? a.s / b.s : a.s % b.s);
}

/* False if the result is undefined, or the operation is not one of ours. */
static bool calculate(enum operation operation, struct number a, struct number b, uint64_t *result)
{
    switch (operation) {
    case DO_U_CONVERT:
        *result = a.u;
        return true;
    case DO_S_CONVERT:
        *result = (uint64_t)a.s;
        return true;
    case DO_NEGATE:
        *result = -a.u;
        return true;
    case DO_NOT:
    case DO_LOGICAL_NOT:
        *result = ~a.u;
        return true;
    case DO_ADD:
        *result = a.u + b.u;
        break;
    case DO_SUBTRACT:
        *result = a.u - b.u;
        break;
    case DO_MULTIPLY:
        *result = a.u * b.u;
        break;
    case DO_OR:
    case DO_LOGICAL_OR:
        *result = a.u | b.u;
        break;
    case DO_AND:
    case DO_LOGICAL_AND:
        *result = a.u & b.u;
        break;
    case DO_XOR:
        *result = a.u ^ b.u;
        break;
    case DO_SHIFT_LEFT:
        *result = a.u << b.u % 64;
        return b.u < 64;
    case DO_SHIFT_RIGHT:
        *result = a.u >> b.u % 64;
        return b.u < 64;
    case DO_S_SHIFT_RIGHT:
        *result = (uint64_t)(a.s >> b.u % 64);
        return b.u < 64;
    case DO_U_DIVIDE:
    case DO_S_DIVIDE:
    case DO_U_MODULO:
    case DO_S_REMAINDER:
        *result = divide(operation, a, b);
        return *result != UNKNOWN && b.u != UNKNOWN;
    default:
        *result = compare(operation, a, b);
        return *result != UNKNOWN && b.u != UNKNOWN;
    }
    return b.u != UNKNOWN;
}

static bool operate(const struct module *module, const struct spirv_instruction *in,
                    uint64_t *result)
{
    const enum operation operation = operand(in, 3);
    const struct number first = number_at(module, in, 4);
    if (operation == DO_EXTRACT) {
        const struct definition *whole = module_find(module, operand(in, 4));
        if (!whole || (whole->instruction.opcode != OP_CONSTANT_COMPOSITE &&
                       whole->instruction.opcode != OP_SPEC_CONSTANT_COMPOSITE))
            return false;
        *result = number_at(module, &whole->instruction, UINT64_C(3) + operand(in, 5)).u;
        return *result != UNKNOWN;
    }
    if (operation == DO_SELECT) {
        *result = number_at(module, in, first.u ? 5 : 6).u;
        return first.u != UNKNOWN && *result != UNKNOWN;
    }
    return first.u != UNKNOWN && calculate(operation, first, number_at(module, in, 5), result);
}

/* Sets the value that the instruction defines. Operands come first, so this needs no recursion. */
static void constant_evaluate(const struct module *module, const struct spirv_instruction *in)
{
    struct definition *constant = module_find(module, operand(in, 2));
    const uint32_t width = width_of(module, constant);
    if (!width)
        return;
    struct stated stated = {0, {in->at, in->bytes.size}};
    switch (in->opcode) {
    case OP_CONSTANT:
    case OP_SPEC_CONSTANT:
        stated = stated_in(in, 3);
        if (stated.value == UNKNOWN)
            return;
        stated.value |= (uint64_t)operand(in, 4) << 32;
        break;
    case OP_CONSTANT_TRUE:
    case OP_SPEC_CONSTANT_TRUE:
        stated.value = 1;
        break;
    case OP_CONSTANT_FALSE:
    case OP_SPEC_CONSTANT_FALSE:
    case OP_CONSTANT_NULL:
        break;
    default:
        if (in->opcode != OP_SPEC_CONSTANT_OP || !operate(module, in, &stated.value))
            return;
    }
    stated.value &= UINT64_MAX >> (64 - width);
    constant->value = stated;
}

/* ---- Decorations, one by one or through groups ---- */

enum {
    DECORATION_SPEC_ID = 1,
    DECORATION_BLOCK = 2,
    DECORATION_BUFFER_BLOCK = 3,
    DECORATION_ROW_MAJOR = 4,
    DECORATION_ARRAY_STRIDE = 6,
    DECORATION_MATRIX_STRIDE = 7,
    DECORATION_PACKED = 10,
    DECORATION_BUILT_IN = 11,
    DECORATION_NON_WRITABLE = 24,
    DECORATION_BINDING = 33,
    DECORATION_SET = 34,
    DECORATION_OFFSET = 35,
    DECORATION_PARAMETER = 38,
    DECORATION_LINKAGE = 41,
    DECORATION_ALIGNMENT = 44,
    LINKAGE_IMPORT = 1,
    BUILT_IN_WORKGROUP_SIZE = 25,
    PARAMETER_NO_WRITE = 6,
};

/* `word` is that of the decoration's kind. */
static void decorate_member(struct member *member, const struct spirv_instruction *in,
                            uint64_t word)
{
    const uint32_t kind = operand(in, word);
    if (kind == DECORATION_OFFSET)
        member->offset = stated_in(in, word + 1);
    else if (kind == DECORATION_NON_WRITABLE)
        member->read_only = true;
    else if (kind == DECORATION_MATRIX_STRIDE)
        member->matrix_stride = operand(in, word + 1);
    else if (kind == DECORATION_ROW_MAJOR)
        member->row_major = true;
}

static void specialise(struct module *module, struct definition *constant, struct stated id)
{
    if (constant->spec_id.value != UNKNOWN || id.value == UNKNOWN)
        return;
    constant->spec_id = id;
    PUSH_IN(module->parse->scratch, &module->specialised, constant);
}

static void decorate(struct module *module, struct definition *target,
                     const struct spirv_instruction *in)
{
    const uint32_t kind = operand(in, 2), value = operand(in, 3);
    if (target->instruction.opcode == OP_DECORATION_GROUP)
        decorate_member(target->members, in, 2);
    if (kind == DECORATION_BINDING)
        target->binding = stated_in(in, 3);
    else if (kind == DECORATION_SPEC_ID)
        specialise(module, target, stated_in(in, 3));
    else if (kind == DECORATION_SET)
        target->set = stated_in(in, 3);
    else if (kind == DECORATION_ARRAY_STRIDE)
        target->stride = value;
    else if (kind == DECORATION_ALIGNMENT && !is_type(target->instruction.opcode))
        target->alignment = max_u64(value, 1);
    else if (kind == DECORATION_BLOCK)
        target->block = true;
    else if (kind == DECORATION_BUFFER_BLOCK)
        target->buffer_block = true;
    else if (kind == DECORATION_PACKED)
        target->packed = true;
    else if (kind == DECORATION_LINKAGE)
        target->imported = operand(in, word_count(in) - 1) == LINKAGE_IMPORT;
    else if (kind == DECORATION_NON_WRITABLE ||
             (kind == DECORATION_PARAMETER && value == PARAMETER_NO_WRITE))
        target->read_only = true;
    else if (kind == DECORATION_BUILT_IN && value == BUILT_IN_WORKGROUP_SIZE &&
             !declares_variable(&target->instruction))
        module->workgroup_size = target;
}

static struct member *member_at(const struct definition *type, uint32_t index)
{
    const bool exists =
        type->instruction.opcode == OP_TYPE_STRUCT && index < word_count(&type->instruction) - 2;
    return exists ? &type->members[index] : NULL;
}

/* For a member's name or decoration. */
static void annotate_member(const struct definition *type, const struct spirv_instruction *in)
{
    struct member *member = member_at(type, operand(in, 2));
    if (member && in->opcode == OP_MEMBER_NAME)
        member->name = operand_text(in, 3);
    else if (member)
        decorate_member(member, in, 3);
}

static void inherit(struct module *module, struct definition *target,
                    const struct definition *group)
{
    if (group->binding.value != UNKNOWN)
        target->binding = group->binding;
    if (group->set.value != UNKNOWN)
        target->set = group->set;
    if (group->stride != UNKNOWN)
        target->stride = group->stride;
    if (!is_type(target->instruction.opcode))
        target->alignment = max_u64(target->alignment, group->alignment);
    target->block |= group->block;
    target->buffer_block |= group->buffer_block;
    target->packed |= group->packed;
    target->imported |= group->imported;
    target->read_only |= group->read_only;
    if (module->workgroup_size == group)
        module->workgroup_size = declares_variable(&target->instruction) ? NULL : target;
}

static void inherit_as_member(struct member *member, const struct member *group)
{
    if (group->offset.value != UNKNOWN)
        member->offset = group->offset;
    if (group->matrix_stride)
        member->matrix_stride = group->matrix_stride;
    member->read_only |= group->read_only;
    member->row_major |= group->row_major;
}

/* Passes a group's decorations on to the definitions or members that the instruction lists. */
static void apply_group(struct module *module, const struct definition *group,
                        const struct spirv_instruction *in)
{
    if (group->instruction.opcode != OP_DECORATION_GROUP)
        return;
    const bool to_members = in->opcode == OP_GROUP_MEMBER_DECORATE;
    for (uint64_t word = 2; word < word_count(in); word += to_members ? 2 : 1) {
        struct definition *target = module_find(module, operand(in, word));
        if (target && !to_members)
            inherit(module, target, group);
        else if (target && member_at(target, operand(in, word + 1)))
            inherit_as_member(member_at(target, operand(in, word + 1)), group->members);
    }
}

/* ---- Second pass: what is said about it ---- */

/* For the instructions whose first operand is their subject. */
static void annotate(struct module *module, const struct spirv_instruction *in)
{
    struct definition *target = module_find(module, operand(in, 1));
    if (!target)
        return;
    const uint32_t mode = operand(in, 2);
    if (in->opcode == OP_NAME)
        target->name = operand_text(in, 2);
    else if (in->opcode == OP_DECORATE)
        decorate(module, target, in);
    else if (in->opcode == OP_MEMBER_NAME || in->opcode == OP_MEMBER_DECORATE)
        annotate_member(target, in);
    else if (in->opcode == OP_GROUP_DECORATE || in->opcode == OP_GROUP_MEMBER_DECORATE)
        apply_group(module, target, in);
    else if (in->opcode == OP_EXECUTION_MODE && mode == MODE_MAX_WORKGROUP_SIZE)
        target->largest_size = *in;
    else if ((in->opcode == OP_EXECUTION_MODE && mode == MODE_LOCAL_SIZE) ||
             (in->opcode == OP_EXECUTION_MODE_ID && mode == MODE_LOCAL_SIZE_ID))
        target->local_size = *in;
    else if ((is_type(in->opcode) && target->instruction.at == in->at) ||
             (in->opcode == OP_TYPE_FORWARD_POINTER &&
              target->instruction.opcode == OP_TYPE_POINTER))
        type_measure(module, target);
}

static void note_uses(struct module *module, const struct spirv_instruction *in)
{
    size_t row = 0;
    while (row < COUNT(pointer_operands) && (in->opcode < pointer_operands[row].first_opcode ||
                                             in->opcode > pointer_operands[row].last_opcode))
        row++;
    if (row == COUNT(pointer_operands))
        return;
    const uint64_t last = min_u64(pointer_operands[row].last_word, word_count(in) - 1);
    for (uint64_t word = pointer_operands[row].first_word; word <= last; word++) {
        struct definition *used = module_find(module, operand(in, word));
        if (used && used->visit != module->visit) {
            used->visit = module->visit;
            PUSH_IN(module->parse->scratch, &module->uses, used);
        }
    }
}

static struct definition *begin_function(struct module *module, const struct spirv_instruction *in)
{
    struct definition *function = module_find(module, operand(in, 2));
    if (function) {
        function->code.offset = in->at;
        function->uses.offset = module->uses.count;
        module->visit++;
    }
    return function;
}

static void read_annotations(struct module *module, uint64_t end)
{
    struct parse *parse = module->parse;
    struct definition *function = NULL;
    for (uint64_t at = SPIRV_HEADER_SIZE; at < end && parse_spend(parse, 1);) {
        const struct spirv_instruction in = instruction_at(parse->bytes, at);
        at += max_u64(in.bytes.size, WORD);
        if (in.opcode == OP_FUNCTION)
            function = begin_function(module, &in);
        if (function) {
            note_uses(module, &in);
            function->code.size = at - function->code.offset;
            function->uses.size = module->uses.count - function->uses.offset;
            if (in.opcode == OP_FUNCTION_END)
                function = NULL;
        } else if (in.opcode == OP_ENTRY_POINT) {
            PUSH_IN(parse->scratch, &module->entry_points, in);
        } else if (in.opcode == OP_MEMORY_MODEL) {
            module->pointer_size = operand(&in, 1) == ADDRESSING_32 ? 4 : 8;
            module->is_opencl = operand(&in, 2) == MEMORY_MODEL_OPENCL;
        } else if (in.opcode >= OP_CONSTANT_TRUE && in.opcode <= OP_SPEC_CONSTANT_OP) {
            constant_evaluate(module, &in);
        } else {
            annotate(module, &in);
        }
    }
    if (function && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, function->code.offset,
               "a function has no end");
    else if (module->pointer_size == UNKNOWN && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, end, "the module ends with no memory model");
}

void module_read(struct module *module, struct parse *parse)
{
    *module = (struct module){.parse = parse, .pointer_size = UNKNOWN};
    read_annotations(module, collect_definitions(module));
}
