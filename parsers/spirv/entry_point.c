/* A compute entry point as a kernel: its workgroup, its parameters and its bindings. */
#include "parsers/spirv/entry_point.h"

#include "parsers/spirv/module.h"

enum { MODEL_GL_COMPUTE = 5, MODEL_KERNEL = 6, DIMENSION_BUFFER = 5, IMAGE_FOR_STORAGE = 2 };

struct definitions {
    VECTOR(struct definition *) list;
};

bool is_compute(const struct spirv_instruction *entry_point)
{
    const uint32_t model = operand(entry_point, 1);
    return model == MODEL_GL_COMPUTE || model == MODEL_KERNEL;
}

static void reach(struct module *module, struct definitions *reached, struct definition *found)
{
    if (parse_spend(module->parse, 1) && found && found->visit != module->visit) {
        found->visit = module->visit;
        PUSH_IN(module->parse->scratch, &reached->list, found);
    }
}

/*
 * What belongs to an entry point: all there is if it is alone, else what its calls reach. Its
 * interface is no guide: before 1.4 it lists too little, and LLVM lists every variable.
 */
static struct definitions reach_from(struct module *module,
                                     const struct spirv_instruction *entry_point)
{
    struct definitions reached = {0};
    module->visit++;
    for (size_t i = 0; module->entry_points.count == 1 && i < module->definitions.count; i++)
        reach(module, &reached, &module->definitions.items[i]);
    reach(module, &reached, module_find(module, operand(entry_point, 2)));
    for (size_t i = 0; i < reached.list.count; i++) {
        const struct definition *user = reached.list.items[i];
        for (uint64_t use = user->uses.offset; use < extent_end(user->uses); use++)
            reach(module, &reached, module->uses.items[use]);
        if (user->instruction.opcode == OP_SPEC_CONSTANT_OP) /* an address within a variable */
            reach(module, &reached, module_find(module, operand(&user->instruction, 4)));
    }
    return reached;
}

static void show_stated(const struct reader *r, const char *key, struct stated stated)
{
    if (stated.value != UNKNOWN)
        show_number(r, key, stated.value, stated.at);
}

static struct extent place_of(const struct spirv_instruction *in)
{
    return (struct extent){in->at, in->bytes.size};
}

/* ---- The workgroup ---- */

static struct stated read_side(const struct module *module, const struct spirv_instruction *source,
                               uint64_t word, struct kernel *kernel)
{
    if (source->opcode == OP_EXECUTION_MODE && word < word_count(source))
        return stated_in(source, word);
    const struct definition *constant = module_find(module, operand(source, word));
    const struct stated side = module_constant(module, operand(source, word));
    const bool is_default = constant && constant->instruction.opcode != OP_CONSTANT;
    if (is_default)
        kernel_set(kernel, FIGURE_BLOCK_IS_DEFAULT, 1);
    if (side.value == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "the workgroup size depends on specialisation constants");
    else if (is_default)
        diagnose(&kernel->diagnostics, COMPLETE,
                 "the workgroup size is a default, which specialisation can change");
    return side;
}

static void read_bound(const struct module *module, const struct spirv_instruction *mode,
                       struct kernel *kernel)
{
    if (!mode->bytes.size)
        return;
    const uint64_t threads =
        multiply_capped((uint64_t)operand(mode, 3) * operand(mode, 4), operand(mode, 5));
    kernel_set(kernel, FIGURE_MAX_THREADS, threads);
    const struct reader r = parse_reader(module->parse, 0, "figures");
    show_stated(&r, "max_threads", (struct stated){threads, place_of(mode)});
}

static void read_workgroup_size(const struct module *module, const struct definition *function,
                                struct kernel *kernel)
{
    static const char *const keys[] = {"block_x", "block_y", "block_z"};
    const struct spirv_instruction *source =
        module->workgroup_size ? &module->workgroup_size->instruction : &function->local_size;
    if (!source->bytes.size) {
        read_bound(module, &function->largest_size, kernel);
        return;
    }
    const struct reader r = parse_reader(module->parse, 0, "figures");
    kernel_set(kernel, FIGURE_BLOCK_IS_DEFAULT, 0);
    for (unsigned i = 0; i < 3; i++) {
        const struct stated side = read_side(module, source, 3 + i, kernel);
        kernel_set(kernel, FIGURE_BLOCK_X + i, side.value);
        show_stated(&r, keys[i], side);
        if (function->local_size.opcode == OP_EXECUTION_MODE && side.value != UNKNOWN &&
            side.value != operand(&function->local_size, 3 + i))
            diagnose(&kernel->diagnostics, COMPLETE,
                     "LocalSize disagrees with the WorkgroupSize constant, which the driver uses");
    }
    const uint64_t threads = figure_volume(&kernel->figures, FIGURE_BLOCK_X);
    kernel_set(kernel, FIGURE_MAX_THREADS, threads);
    show_stated(&r, "max_threads", (struct stated){threads, place_of(source)});
}

static bool is_variable(const struct definition *definition, enum storage storage)
{
    return declares_variable(&definition->instruction) &&
           operand(&definition->instruction, 3) == storage;
}

/* How `extern __shared__ float d[]` comes out of the translators. */
static bool is_unbounded(const struct module *module, const struct definition *type)
{
    if (!type || type->instruction.opcode != OP_TYPE_ARRAY)
        return type && type->instruction.opcode == OP_TYPE_RUNTIME_ARRAY;
    const uint64_t length = module_constant(module, operand(&type->instruction, 3)).value;
    return !length || length >= UINT32_MAX;
}

static int by_place(const void *a, const void *b)
{
    return compare_u64((*(struct definition *const *)a)->instruction.at,
                       (*(struct definition *const *)b)->instruction.at);
}

/* The variables follow one another as the members of a struct do, as Vulkan counts them. */
static void read_workgroup_memory(const struct module *module, struct definitions *reached,
                                  struct kernel *kernel)
{
    sort_array(reached->list.items, reached->list.count, sizeof(struct definition *), by_place);
    struct stated total = {0};
    for (size_t i = 0; i < reached->list.count; i++) {
        const struct definition *variable = reached->list.items[i];
        if (!is_variable(variable, STORAGE_WORKGROUP))
            continue;
        const struct definition *type = pointee_of(module, variable);
        if (variable->imported && is_unbounded(module, type)) {
            kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 1);
            continue;
        }
        total.at = place_of(&variable->instruction);
        if (!type || type->size == UNKNOWN || total.value == UNKNOWN)
            total.value = UNKNOWN;
        else if (type->block) /* blocks with an explicit layout all start at the same byte */
            total.value = max_u64(total.value, type->size);
        else
            total.value =
                round_up(total.value, max_u64(type->alignment, variable->alignment)) + type->size;
    }
    if (total.value == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL, "a workgroup variable has no fixed size");
    else if (total.value && module->specialised.count)
        diagnose(&kernel->diagnostics, COMPLETE,
                 "shared_bytes is at the defaults of the specialisation constants");
    kernel_set(kernel, FIGURE_SHARED, total.value);
    const struct reader r = parse_reader(module->parse, 0, "figures");
    show_stated(&r, "shared_bytes", total);
}

/* ---- Parameters ---- */

static void add_parameter(const struct module *module, struct kernel *kernel, struct slot slot,
                          const struct definition *type, struct extent declaration)
{
    struct reader r = parse_reader(module->parse, 0, "parameter");
    r.ordinal = kernel->slots.count;
    slot.role = SLOT_PARAMETER;
    slot.type = type_name(module, type);
    show_region(&r, "declaration", slot.name, declaration);
    PUSH_IN(module->parse->scratch, &kernel->slots, slot);
}

static void read_function_parameters(const struct module *module, const struct definition *function,
                                     struct kernel *kernel)
{
    static const struct constant spaces[] = {
        {STORAGE_UNIFORM_CONSTANT, "constant"}, {STORAGE_WORKGROUP, "local"},
        {STORAGE_CROSS_WORKGROUP, "global"},    {STORAGE_FUNCTION, "by_value"},
        {STORAGE_GENERIC, "generic"},           {0, NULL},
    };
    struct spirv_instruction in = function->instruction;
    while (parse_spend(module->parse, 1)) {
        in = instruction_at(module->parse->bytes, in.at + in.bytes.size);
        if (in.opcode == OP_LINE || in.opcode == OP_NO_LINE)
            continue;
        const struct definition *parameter = module_find(module, operand(&in, 2));
        if (in.opcode != OP_FUNCTION_PARAMETER || !parameter)
            return;
        struct slot slot = {.position = UNKNOWN,
                            .name = parameter->name,
                            .flags = parameter->read_only ? SLOT_READ_ONLY : 0};
        const struct definition *type = module_find(module, operand(&in, 1));
        if (type && type->instruction.opcode == OP_TYPE_POINTER)
            slot.usage = span_of(constant_name(spaces, operand(&type->instruction, 2)));
        if (span_is(slot.usage, "local"))
            kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 1);
        if (span_is(slot.usage, "by_value")) /* the host passes what it points to */
            type = pointee_of(module, parameter);
        slot.size = type ? type->size : UNKNOWN;
        add_parameter(module, kernel, slot, type, place_of(&in));
    }
}

/* A shader's parameters are the members of its block of push constants. */
static void read_push_constants(const struct module *module, const struct definitions *reached,
                                struct kernel *kernel)
{
    const struct definition *variable = NULL;
    for (size_t i = 0; i < reached->list.count && !variable; i++)
        if (is_variable(reached->list.items[i], STORAGE_PUSH_CONSTANT))
            variable = reached->list.items[i];
    if (!variable) {
        kernel_set(kernel, FIGURE_PARAMETER_BYTES, 0);
        return;
    }
    const struct definition *block = pointee_of(module, variable);
    if (block && block->size != UNKNOWN)
        kernel_set(kernel, FIGURE_PARAMETER_BYTES, block->size);
    else
        diagnose(&kernel->diagnostics, PARTIAL, "the push constants have no fixed size");
    if (!block || block->instruction.opcode != OP_TYPE_STRUCT)
        return;
    for (uint64_t word = 2; word < word_count(&block->instruction); word++) {
        const struct member *member = &block->members[word - 2];
        const struct slot slot = {.flags = SLOT_READ_ONLY,
                                  .position = member->offset.value,
                                  .size = member_size(module, block, word - 2),
                                  .name = member->name,
                                  .usage = SPAN("push_constant")};
        add_parameter(module, kernel, slot, module_find(module, operand(&block->instruction, word)),
                      member->offset.at);
    }
}

/* ---- Bindings ---- */

static const char *image_kind(const struct spirv_instruction *image)
{
    const bool storage = operand(image, 7) == IMAGE_FOR_STORAGE;
    if (operand(image, 3) == DIMENSION_BUFFER)
        return storage ? "storage_texel_buffer" : "uniform_texel_buffer";
    return storage ? "storage_image" : "sampled_image";
}

static const char *binding_kind(const struct definition *variable, const struct definition *type)
{
    static const struct constant kinds[] = {
        {OP_TYPE_SAMPLER, "sampler"},
        {OP_TYPE_SAMPLED_IMAGE, "combined_image_sampler"},
        {OP_TYPE_ACCELERATION_STRUCTURE, "acceleration_structure"},
        {0, NULL},
    };
    if (is_variable(variable, STORAGE_BUFFER) || type->buffer_block)
        return "storage_buffer";
    if (is_variable(variable, STORAGE_UNIFORM))
        return "uniform_buffer";
    if (type->instruction.opcode == OP_TYPE_IMAGE)
        return image_kind(&type->instruction);
    return constant_name(kinds, type->instruction.opcode);
}

static struct slot binding_of(const struct module *module, const struct definition *variable)
{
    const struct definition *type = pointee_of(module, variable);
    struct slot slot = {.role = SLOT_BINDING,
                        .position = variable->binding.value,
                        .size = variable->set.value,
                        .name = variable->name,
                        .type = type_name(module, type)};
    if (type && (type->instruction.opcode == OP_TYPE_ARRAY ||
                 type->instruction.opcode == OP_TYPE_RUNTIME_ARRAY))
        type = module_find(module, operand(&type->instruction, 2));
    if (!type)
        return slot;
    slot.usage = span_of(binding_kind(variable, type));
    const bool writable_kind = !slot.usage.size || span_starts(slot.usage, SPAN("storage_"));
    if (!writable_kind || variable->read_only || type->read_only)
        slot.flags = SLOT_READ_ONLY;
    return slot;
}

static int by_binding(const void *a, const void *b)
{
    const struct definition *left = *(struct definition *const *)a;
    const struct definition *right = *(struct definition *const *)b;
    if (left->set.value != right->set.value)
        return compare_u64(left->set.value, right->set.value);
    if (left->binding.value != right->binding.value)
        return compare_u64(left->binding.value, right->binding.value);
    return compare_u64(left->id, right->id);
}

static void read_bindings(const struct module *module, struct definitions *reached,
                          struct kernel *kernel)
{
    struct reader r = parse_reader(module->parse, 0, "binding");
    r.ordinal = 0;
    sort_array(reached->list.items, reached->list.count, sizeof(struct definition *), by_binding);
    for (size_t i = 0; i < reached->list.count; i++) {
        const struct definition *variable = reached->list.items[i];
        if (!declares_variable(&variable->instruction) || variable->binding.value == UNKNOWN)
            continue;
        PUSH_IN(module->parse->scratch, &kernel->slots, binding_of(module, variable));
        show_stated(&r, "binding", variable->binding);
        show_stated(&r, "set", variable->set);
        r.ordinal++;
    }
}

/* ---- The constants that the host may set when it loads a module ---- */

static const char *float_text(struct arena *arena, uint64_t bits, uint32_t width)
{
    if (width == 32)
        return arena_print(arena, "%.9g", (double)float_of_bits((uint32_t)bits));
    if (width == 64)
        return arena_print(arena, "%.17g", double_of_bits(bits));
    return arena_print(arena, "0x%" PRIx64, bits);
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

/* Adds a slot for each, with its default, in the order of their ids. */
static void read_specialisation(const struct module *module, struct kernel *kernel)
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
        show_region(&r, "declaration", slot.name, place_of(in));
        PUSH_IN(parse->scratch, &kernel->slots, slot);
    }
}

/* ---- The kernel ---- */

void read_entry_point(struct module *module, const struct spirv_instruction *entry_point,
                      struct kernel *kernel)
{
    kernel_begin(kernel, KIND_KERNEL, entry_point->at);
    kernel->name = operand_text(entry_point, 3);
    const struct definition *function = module_find(module, operand(entry_point, 2));
    if (!function || function->instruction.opcode != OP_FUNCTION) {
        report(module->parse, &kernel->diagnostics, MALFORMED, entry_point->at,
               "the entry point's function is not in the module");
        return;
    }
    kernel->code = function->code;
    kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 0);
    struct definitions reached = reach_from(module, entry_point);
    read_workgroup_size(module, function, kernel);
    read_workgroup_memory(module, &reached, kernel);
    if (operand(entry_point, 1) == MODEL_KERNEL)
        read_function_parameters(module, function, kernel);
    else
        read_push_constants(module, &reached, kernel);
    kernel_set(kernel, FIGURE_PARAMETER_COUNT, kernel->slots.count);
    read_bindings(module, &reached, kernel);
    read_specialisation(module, kernel);
}
