#include "parsers/spirv/module.h"

struct spirv_instruction instruction_at(struct span module, uint64_t at)
{
    const uint64_t first = span_uint(module, at, WORD), size = (first >> 16) * WORD;
    struct spirv_instruction instruction = {.at = at};
    if (size && span_has(module, at, size)) {
        instruction.bytes = span_slice(module, at, size);
        instruction.opcode = (uint16_t)first;
    }
    return instruction;
}

static int by_id(const void *a, const void *b)
{
    return compare_u64(((const struct definition *)a)->id, ((const struct definition *)b)->id);
}

void module_sort(struct module *module)
{
    sort_array(module->definitions.items, module->definitions.count, sizeof(struct definition),
               by_id);
}

static int compare_with_id(const void *id, const void *definition)
{
    return compare_u64(*(const uint32_t *)id, ((const struct definition *)definition)->id);
}

struct definition *module_find(const struct module *module, uint32_t id)
{
    struct definition *all = module->definitions.items;
    const size_t count = module->definitions.count;
    const size_t index = lower_bound(&id, all, count, sizeof *all, compare_with_id);
    return index < count && all[index].id == id ? &all[index] : NULL;
}

struct stated stated_in(const struct spirv_instruction *instruction, uint64_t word)
{
    if (word >= word_count(instruction))
        return NOT_STATED;
    return (struct stated){operand(instruction, word), {instruction->at + word * WORD, WORD}};
}

struct stated module_constant(const struct module *module, uint32_t id)
{
    const struct definition *constant = module_find(module, id);
    return constant ? constant->value : NOT_STATED;
}

/* ---- Types ---- */

enum { MAX_NAME_DEPTH = 4 };

static uint64_t known_size(uint64_t size)
{
    return size > UINT32_MAX ? UNKNOWN : size;
}

uint64_t member_size(const struct module *module, const struct definition *type, uint64_t index)
{
    const struct definition *part = module_find(module, operand(&type->instruction, 2 + index));
    const struct member *member = &type->members[index];
    if (!part || part->instruction.opcode != OP_TYPE_MATRIX || !member->matrix_stride)
        return part ? part->size : UNKNOWN;
    /* A matrix counts its columns, and a column its rows. */
    const struct definition *counter =
        member->row_major ? module_find(module, operand(&part->instruction, 2)) : part;
    if (counter)
        return known_size((uint64_t)member->matrix_stride * operand(&counter->instruction, 3));
    return UNKNOWN;
}

/* Members with stated offsets stand there; the others follow one another, each aligned. */
static void measure_struct(const struct module *module, struct definition *type)
{
    uint64_t end = 0;
    bool laid_out = false;
    type->read_only = word_count(&type->instruction) > 2;
    for (uint64_t word = 2; word < word_count(&type->instruction); word++)
        type->read_only &= type->members[word - 2].read_only;
    for (uint64_t word = 2; word < word_count(&type->instruction); word++) {
        const struct definition *part = module_find(module, operand(&type->instruction, word));
        const uint64_t size = member_size(module, type, word - 2);
        if (!part || size == UNKNOWN)
            return;
        const uint64_t stated = type->members[word - 2].offset.value;
        const uint64_t alignment = type->packed ? 1 : part->alignment;
        laid_out |= stated != UNKNOWN;
        end = max_u64(end, (stated != UNKNOWN ? stated : round_up(end, alignment)) + size);
        type->alignment = max_u64(type->alignment, alignment);
    }
    type->size = known_size(laid_out ? end : round_up(end, type->alignment));
}

static void measure_repeated(const struct module *module, struct definition *type, uint64_t count)
{
    const struct definition *element = module_find(module, operand(&type->instruction, 2));
    if (!element || element->size == UNKNOWN || count == UNKNOWN)
        return;
    const uint64_t stride =
        type->stride != UNKNOWN ? type->stride : round_up(element->size, element->alignment);
    type->size = known_size(multiply_capped(stride, count));
    type->alignment = element->alignment;
}

/* A vector is aligned to its size, and one of three as one of four. In OpenCL it takes that room
 * too, while std430 lets a scalar follow in the gap. */
static void measure_vector(const struct module *module, struct definition *type)
{
    const uint32_t count = operand(&type->instruction, 3);
    measure_repeated(module, type, count == 3 ? 4 : count);
    if (!type->size || type->size == UNKNOWN)
        return;
    type->alignment = type->size;
    if (count == 3 && !module->is_opencl)
        type->size -= type->size / 4;
}

void type_measure(const struct module *module, struct definition *type)
{
    const struct spirv_instruction *in = &type->instruction;
    switch (in->opcode) {
    case OP_TYPE_BOOL: /* it has no size of its own; Vulkan counts it as 32 bits */
        type->size = type->alignment = 4;
        break;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        type->size = type->alignment = max_u64(operand(in, 2) / 8, 1);
        break;
    case OP_TYPE_POINTER:
    case OP_TYPE_UNTYPED_POINTER:
        type->size = module->pointer_size;
        type->alignment = min_u64(module->pointer_size, 8);
        break;
    case OP_TYPE_VECTOR:
        measure_vector(module, type);
        break;
    case OP_TYPE_MATRIX:
        measure_repeated(module, type, operand(in, 3));
        break;
    case OP_TYPE_ARRAY:
        measure_repeated(module, type, module_constant(module, operand(in, 3)).value);
        break;
    case OP_TYPE_STRUCT:
        measure_struct(module, type);
        break;
    default:
        break;
    }
}

static const char *name_or_mark(const struct constant *names, uint64_t value)
{
    const char *name = constant_name(names, value);
    return name ? name : "?";
}

static const char *spell(const struct module *module, const struct definition *type, unsigned depth)
{
    static const struct constant plain_names[] = {
        {OP_TYPE_VOID, "void"},
        {OP_TYPE_BOOL, "bool"},
        {OP_TYPE_IMAGE, "image"},
        {OP_TYPE_SAMPLER, "sampler"},
        {OP_TYPE_SAMPLED_IMAGE, "sampled image"},
        {OP_TYPE_STRUCT, "struct"},
        {OP_TYPE_UNTYPED_POINTER, "void*"},
        {OP_TYPE_ACCELERATION_STRUCTURE, "acceleration structure"},
        {0, NULL},
    };
    static const struct constant float_encodings[] = {
        {0, "bfloat16"}, {4214, "e4m3"}, {4215, "e5m2"}, {0, NULL}};
    if (!type || depth > MAX_NAME_DEPTH)
        return "?";
    struct arena *arena = module->parse->scratch;
    const struct spirv_instruction *in = &type->instruction;
    const uint32_t second = operand(in, 2), third = operand(in, 3);
    if (type->name.size)
        return arena_print(arena, "%.*s", SPAN_PRINT(type->name));
    switch (in->opcode) {
    case OP_TYPE_INT: /* OpenCL's have no sign */
        return arena_print(arena, "%c%" PRIu32, third || module->is_opencl ? 'i' : 'u', second);
    case OP_TYPE_FLOAT:
        if (word_count(in) > 3)
            return name_or_mark(float_encodings, third);
        return arena_print(arena, "f%" PRIu32, second);
    case OP_TYPE_VECTOR:
    case OP_TYPE_MATRIX:
        return arena_print(arena, "%sx%" PRIu32,
                           spell(module, module_find(module, second), depth + 1), third);
    case OP_TYPE_ARRAY:
    case OP_TYPE_RUNTIME_ARRAY:
        return arena_print(arena, "%s[]", spell(module, module_find(module, second), depth + 1));
    case OP_TYPE_POINTER:
        return arena_print(arena, "%s*", spell(module, module_find(module, third), depth + 1));
    default:
        return name_or_mark(plain_names, in->opcode);
    }
}

struct span type_name(const struct module *module, const struct definition *type)
{
    const struct span name = span_of(spell(module, type, 0));
    parse_spend(module->parse, sizeof(struct slot) + name.size * MAX_NAME_DEPTH);
    return span_is(name, "?") ? (struct span){0} : name;
}

const struct definition *pointee_of(const struct module *module, const struct definition *value)
{
    if (value->instruction.opcode == OP_UNTYPED_VARIABLE)
        return module_find(module, operand(&value->instruction, 4));
    const struct definition *pointer = module_find(module, operand(&value->instruction, 1));
    if (!pointer || pointer->instruction.opcode != OP_TYPE_POINTER)
        return NULL;
    return module_find(module, operand(&pointer->instruction, 3));
}
