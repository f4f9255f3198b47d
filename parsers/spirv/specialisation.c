#include "parsers/spirv/specialisation.h"

#include "parsers/spirv/types.h"

static const char *float_text(struct arena *arena, uint64_t bits, uint32_t width)
{
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    if (width == 32)
        return arena_print(arena, "%.9g", (double)narrow.value);
    return width == 64 ? arena_print(arena, "%.17g", wide.value)
                       : arena_print(arena, "0x%" PRIx64, bits);
}

/* NULL if it has none that we can spell. */
static const char *default_of(struct arena *arena, const struct spirv_instruction *constant,
                              const struct definition *type)
{
    if (constant->opcode == OP_SPEC_CONSTANT_TRUE || constant->opcode == OP_SPEC_CONSTANT_FALSE)
        return constant->opcode == OP_SPEC_CONSTANT_TRUE ? "true" : "false";
    if (constant->opcode != OP_SPEC_CONSTANT || !type || word_count(constant) < 4)
        return NULL;
    const uint64_t bits = operand(constant, 3) | (uint64_t)operand(constant, 4) << 32;
    const uint32_t width = operand(&type->instruction, 2);
    if (type->instruction.opcode == OP_TYPE_FLOAT)
        return float_text(arena, bits, width);
    if (!operand(&type->instruction, 3))
        return arena_print(arena, "%" PRIu64, bits);
    /* A signed value fills its word with its sign. */
    return arena_print(arena, "%" PRId64, width > 32 ? (int64_t)bits : (int32_t)(uint32_t)bits);
}

static int by_spec_id(const void *a, const void *b)
{
    const struct definition *left = *(struct definition *const *)a;
    const struct definition *right = *(struct definition *const *)b;
    const int order = compare_u64(left->spec_id.value, right->spec_id.value);
    return order ? order : compare_u64(left->id, right->id);
}

void read_specialisation(const struct module *module, struct kernel *kernel)
{
    struct parse *parse = module->parse;
    struct definition **constants = module->specialised.items;
    sort_array(constants, module->specialised.count, sizeof(struct definition *), by_spec_id);
    struct reader r = parse_reader(parse, 0, "specialisation");
    for (r.ordinal = 0; r.ordinal < module->specialised.count && parse_spend(parse, 64);
         r.ordinal++) {
        const struct definition *constant = constants[r.ordinal];
        const struct spirv_instruction *in = &constant->instruction;
        const struct definition *type = module_find(module, operand(in, 1));
        const struct slot slot = {.role = SLOT_SPECIALISATION,
                                  .position = constant->spec_id.value,
                                  .size = UNKNOWN,
                                  .name = constant->name,
                                  .type = type_name(module, type),
                                  .usage = span_of(default_of(parse->scratch, in, type))};
        show_region(&r, "declaration", slot.name, (struct extent){in->at, in->bytes.size});
        PUSH_IN(parse->scratch, &kernel->slots, slot);
    }
}
