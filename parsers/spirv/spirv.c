/* SPIR-V modules, as Vulkan, WGPU, OpenCL and SYCL use them. */
#include <xxhash.h>

#include "parsers/registry.h"
#include "parsers/spirv/entry_point.h"
#include "parsers/spirv/module.h"
#include "parsers/spirv/module_read.h"

/* ---- What a module asks of the driver ---- */

static const struct constant capabilities[] = {
#include "parsers/spirv/capabilities.def"
    {0, NULL},
};

/* One that is newer than the table goes by its number. */
static struct span capability_name(struct arena *arena, uint32_t number)
{
    const char *name = constant_name(capabilities, number);
    return span_of(name ? name : arena_print(arena, "%" PRIu32, number));
}

/* Sets the extensions and capabilities of the identity. */
static void read_requirements(struct parse *parse)
{
    struct arena *arena = parse->scratch;
    struct word_list extensions = {0}, needed = {0};
    /* They come first in a module. */
    for (struct spirv_instruction in = instruction_at(parse->bytes, SPIRV_HEADER_SIZE);
         (in.opcode == OP_CAPABILITY || in.opcode == OP_EXTENSION) &&
         parse_spend(parse, COUNT(capabilities));
         in = instruction_at(parse->bytes, in.at + in.bytes.size)) {
        if (in.opcode == OP_EXTENSION)
            word_list_add(arena, &extensions, operand_text(&in, 1));
        else
            word_list_add(arena, &needed, capability_name(arena, operand(&in, 1)));
    }
    parse->identity.extensions = word_list_text(arena, &extensions);
    parse->identity.capabilities = word_list_text(arena, &needed);
}

/* ---- The module ---- */

static const struct constant generators[] = {
    {6, "LLVM/SPIR-V translator"},
    {7, "SPIR-V Tools assembler"},
    {8, "glslang"},
    {13, "shaderc"},
    {14, "DXC"},
    {17, "SPIR-V Tools linker"},
    {28, "naga"},
    {43, "LLVM"},
    {0, NULL},
};

static const struct constant opcode_names[] = {
    {OP_NAME, "Name"},
    {OP_MEMBER_NAME, "MemberName"},
    {OP_LINE, "Line"},
    {OP_EXTENSION, "Extension"},
    {OP_EXT_INST, "ExtInst"},
    {OP_MEMORY_MODEL, "MemoryModel"},
    {OP_ENTRY_POINT, "EntryPoint"},
    {OP_EXECUTION_MODE, "ExecutionMode"},
    {OP_CAPABILITY, "Capability"},
    {OP_TYPE_VOID, "TypeVoid"},
    {OP_TYPE_BOOL, "TypeBool"},
    {OP_TYPE_INT, "TypeInt"},
    {OP_TYPE_FLOAT, "TypeFloat"},
    {OP_TYPE_VECTOR, "TypeVector"},
    {OP_TYPE_MATRIX, "TypeMatrix"},
    {OP_TYPE_IMAGE, "TypeImage"},
    {OP_TYPE_SAMPLER, "TypeSampler"},
    {OP_TYPE_SAMPLED_IMAGE, "TypeSampledImage"},
    {OP_TYPE_ARRAY, "TypeArray"},
    {OP_TYPE_RUNTIME_ARRAY, "TypeRuntimeArray"},
    {OP_TYPE_STRUCT, "TypeStruct"},
    {OP_TYPE_POINTER, "TypePointer"},
    {OP_CONSTANT, "Constant"},
    {OP_CONSTANT_COMPOSITE, "ConstantComposite"},
    {OP_SPEC_CONSTANT, "SpecConstant"},
    {OP_SPEC_CONSTANT_COMPOSITE, "SpecConstantComposite"},
    {OP_SPEC_CONSTANT_OP, "SpecConstantOp"},
    {OP_FUNCTION, "Function"},
    {OP_FUNCTION_PARAMETER, "FunctionParameter"},
    {OP_FUNCTION_END, "FunctionEnd"},
    {OP_VARIABLE, "Variable"},
    {OP_DECORATE, "Decorate"},
    {OP_MEMBER_DECORATE, "MemberDecorate"},
    {OP_NO_LINE, "NoLine"},
    {OP_EXECUTION_MODE_ID, "ExecutionModeId"},
    {0, NULL},
};

struct header {
    unsigned major, minor;
    bool plausible;
};

static struct header read_header(struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "SPIR-V header");
    field_hex(&r, "magic", 4);
    const uint64_t version = field_hex(&r, "version", 4);
    field_uint(&r, "generator_version", 2);
    field_enum(&r, "generator", 2, generators);
    const uint64_t bound = field_uint(&r, "id_bound", 4);
    const uint64_t schema = field_uint(&r, "schema", 4);
    return (struct header){
        .major = version >> 16 & 0xff,
        .minor = version >> 8 & 0xff,
        .plausible = !r.failed && (version & 0xffff00ff) == 0x10000 && bound && !schema,
    };
}

static bool may_follow_function(uint16_t opcode)
{
    return opcode == OP_LINE || opcode == OP_NO_LINE || opcode == OP_EXT_INST;
}

/* No size is stored: a module ends with the function that no other follows. */
static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    struct spirv_instruction in = instruction_at(bytes, SPIRV_HEADER_SIZE);
    if (!read_header(bytes, NULL).plausible || in.opcode != OP_CAPABILITY)
        return false;
    bool has_model = false, has_entry_point = false, after_function = false;
    for (; in.bytes.size && parse_spend(parse, 1);
         in = instruction_at(bytes, in.at + in.bytes.size)) {
        if (after_function && in.opcode != OP_FUNCTION && !may_follow_function(in.opcode))
            break;
        has_model |= in.opcode == OP_MEMORY_MODEL;
        has_entry_point |= in.opcode == OP_ENTRY_POINT;
        if (!may_follow_function(in.opcode))
            after_function = in.opcode == OP_FUNCTION_END;
        if (in.opcode == OP_FUNCTION_END)
            child->at.size = in.at + in.bytes.size;
    }
    if (in.at == bytes.size) /* debug information may come last */
        child->at.size = bytes.size;
    if (has_model && after_function)
        return true;
    return has_entry_point && delimit_broken(parse, child, SPIRV_HEADER_SIZE);
}

static void emit_functions(struct module *module, struct kernel *kernel)
{
    module->visit++;
    for (size_t i = 0; i < module->entry_points.count; i++) {
        struct definition *entry = module_find(module, operand(&module->entry_points.items[i], 2));
        if (entry)
            entry->visit = module->visit;
    }
    for (size_t i = 0; i < module->definitions.count; i++) {
        const struct definition *function = &module->definitions.items[i];
        if (function->instruction.opcode != OP_FUNCTION || function->visit == module->visit ||
            !function->name.size)
            continue;
        kernel_begin(kernel, KIND_FUNCTION, function->instruction.at);
        kernel->name = function->name;
        kernel->code = function->code;
        if (!emit_kernel(module->parse, kernel))
            return;
    }
}

static void expand(struct parse *parse)
{
    const struct header header = read_header(parse->bytes, NULL);
    if (!header.plausible) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "the SPIR-V header is truncated or invalid");
        return;
    }
    parse->identity.version = 100 * header.major + header.minor;
    parse->identity.flavour =
        arena_print(parse->scratch, "SPIR-V %u.%u", header.major, header.minor);
    parse_set_target(parse, SPAN("spirv"), true);

    struct module module;
    module_read(&module, parse);
    read_requirements(parse);
    /* There is no end mark, but only a library may be without an entry point. */
    if (!module.entry_points.count && !parse->stopped &&
        span_find(span_of(parse->identity.capabilities), SPAN("Linkage")) == NOT_FOUND)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
               "the module ends without an entry point");
    if (!module.is_opencl) { /* a shader's entry point is nearly always "main" */
        const struct span content = span_trim_zeros(parse->bytes);
        parse->identity.fingerprint = XXH3_64bits(content.data, content.size);
    }
    struct kernel kernel = {0};
    for (size_t i = 0; i < module.entry_points.count && !parse->stopped; i++) {
        if (is_compute(&module.entry_points.items[i])) {
            read_entry_point(&module, &module.entry_points.items[i], &kernel);
            emit_kernel(parse, &kernel);
        } else {
            diagnose(&parse->diagnostics, COMPLETE,
                     "entry points for graphics and ray tracing are not listed as kernels");
        }
    }
    emit_functions(&module, &kernel);
}

static void describe_instructions(struct parse *parse)
{
    const struct extent window = parse->fields->window;
    struct spirv_instruction in = instruction_at(parse->bytes, SPIRV_HEADER_SIZE);
    for (uint64_t i = 0; in.bytes.size && in.at < extent_end(window) && parse_spend(parse, 1);
         i++) {
        const struct extent at = {in.at, in.bytes.size};
        if (extents_meet(at, window)) {
            struct reader r = parse_reader(parse, in.at, "instruction");
            r.ordinal = i;
            field_enum(&r, "opcode", 2, opcode_names);
            field_uint(&r, "word_count", 2);
            show_region(&r, "operands", span_of(constant_name(opcode_names, in.opcode)),
                        (struct extent){r.at, at.size - WORD});
        }
        in = instruction_at(parse->bytes, extent_end(at));
    }
}

static void describe(struct parse *parse)
{
    read_header(parse->bytes, parse->fields);
    describe_instructions(parse);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    if (kind != KIND_KERNEL)
        return;
    struct module module;
    module_read(&module, parse);
    const struct spirv_instruction entry_point = instruction_at(parse->bytes, anchor);
    struct kernel kernel = {0};
    read_entry_point(&module, &entry_point, &kernel);
}

const struct format spirv_format = {
    .name = "SPIR-V",
    .kind = KIND_SPIRV,
    .magic = SPAN_INIT("\x03\x02\x23\x07"),
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .kernel_caveat = "SPIR-V is compiled by the driver, which decides registers, stack, spills and "
                     "the offsets of a function's parameters",
};
