#include "parsers/spirv/constants.h"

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
    const uint64_t value = module_constant(module, operand(in, word)).value, sign = UINT64_C(1)
                                                                                    << (width - 1);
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

void constant_evaluate(const struct module *module, const struct spirv_instruction *in)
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
