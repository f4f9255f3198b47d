#include "parsers/amd/metadata.h"

#include "parsers/amd/msgpack.h"
#include "parsers/amd/object.h"
#include "parsers/llvm/bundle.h"
#include "parsers/yaml/yaml.h"

/* ---- From version 3 on, in MessagePack ---- */

#define NO_FIGURE FIGURE_COUNT

struct key {
    struct span name;
    const char *shown_as;
    enum figure figure;
};

/* FIGURE_SPILLS holds the VGPRs alone until the kernel is finished. */
static const struct key kernel_keys[] = {
    {SPAN_INIT(".vgpr_count"), "registers", FIGURE_REGISTERS},
    {SPAN_INIT(".sgpr_count"), "sgprs", FIGURE_SGPRS},
    {SPAN_INIT(".agpr_count"), "agprs", FIGURE_AGPRS},
    {SPAN_INIT(".vgpr_spill_count"), "vgpr_spills", FIGURE_SPILLS},
    {SPAN_INIT(".sgpr_spill_count"), "sgpr_spills", FIGURE_SGPR_SPILLS},
    {SPAN_INIT(".group_segment_fixed_size"), "shared_bytes", FIGURE_SHARED},
    {SPAN_INIT(".private_segment_fixed_size"), "stack_bytes", FIGURE_STACK},
    {SPAN_INIT(".kernarg_segment_size"), "parameter_bytes", FIGURE_PARAMETER_BYTES},
    {SPAN_INIT(".max_flat_workgroup_size"), "max_threads", FIGURE_MAX_THREADS},
    {SPAN_INIT(".wavefront_size"), "wave_size", FIGURE_WAVE_SIZE},
    {SPAN_INIT(".kernarg_segment_align"), "kernarg_alignment", NO_FIGURE},
    {SPAN_INIT(".language"), "language", NO_FIGURE},
    {SPAN_INIT(".kind"), "kind", NO_FIGURE},
    {SPAN_INIT(".uniform_work_group_size"), "uniform_workgroup_size", NO_FIGURE},
    {SPAN_INIT(".vec_type_hint"), "vector_type_hint", NO_FIGURE},
    {SPAN_INIT(".device_enqueue_symbol"), "device_enqueue_symbol", NO_FIGURE},
};

static void read_argument_key(struct reader *r, struct slot *slot)
{
    const struct span key = msgpack_value(r).text;
    const struct msgpack_item value = msgpack_value(r);
    if (span_is(key, ".offset")) {
        slot->position = value_number(value);
        show_value(r, "offset", value);
    } else if (span_is(key, ".size")) {
        slot->size = value_number(value);
        show_value(r, "size", value);
    } else if (span_is(key, ".value_kind")) {
        slot->usage = value.text;
        show_value(r, "value_kind", value);
    } else if (span_is(key, ".name")) {
        slot->name = value.text;
        show_value(r, "name", value);
    } else if (span_is(key, ".type_name")) {
        slot->type = value.text;
        show_value(r, "type", value);
    } else if (span_is(key, ".address_space")) {
        show_value(r, "address_space", value);
    } else if (span_is(key, ".access") || span_is(key, ".actual_access")) {
        if (span_is(value.text, "read_only"))
            slot->flags |= SLOT_READ_ONLY;
    }
}

static void read_arguments(struct code_object *object, struct reader *r)
{
    struct kernel *kernel = &object->kernel;
    const uint64_t start = r->at;
    kernel->slots.count = 0;
    r->group = "parameter";
    for (uint64_t left = msgpack_enter(r, MSGPACK_ARRAY); msgpack_more(r, &left);) {
        struct slot slot = {.role = SLOT_PARAMETER, .position = UNKNOWN, .size = UNKNOWN};
        r->ordinal = kernel->slots.count;
        const uint64_t at = r->at;
        for (uint64_t keys = msgpack_enter(r, MSGPACK_MAP); msgpack_more(r, &keys);)
            read_argument_key(r, &slot);
        show_region(r, "declaration", slot.usage, (struct extent){at, r->at - at});
        if (span_starts(slot.usage, SPAN("hidden_")))
            slot.flags |= SLOT_HIDDEN;
        /* Every slot takes a hundred times the byte that declares an empty one. */
        if (!parse_spend(object->parse, sizeof slot))
            r->failed = true;
        PUSH_IN(object->parse->scratch, &kernel->slots, slot);
    }
    r->ordinal = NO_ORDINAL;
    kernel_set(kernel, FIGURE_PARAMETER_COUNT, kernel->slots.count);
    object->previous_arguments = span_slice(r->bytes, start, r->failed ? 0 : r->at - start);
    object->previous_count = kernel->slots.count;
}

/* Arguments are most of a note, and the instances of a template tend to repeat them exactly. */
static bool reuse_arguments(struct code_object *object, struct reader *r)
{
    const struct span previous = object->previous_arguments;
    if (r->sink || !previous.size || !span_starts(span_from(r->bytes, r->at), previous))
        return false;
    read_bytes(r, previous.size);
    object->kernel.slots.count = object->previous_count;
    kernel_set(&object->kernel, FIGURE_PARAMETER_COUNT, object->previous_count);
    return true;
}

static void read_dimensions(struct kernel *kernel, struct reader *r, enum figure x,
                            const char *const keys[3])
{
    r->group = "figures";
    uint64_t left = msgpack_enter(r, MSGPACK_ARRAY);
    for (unsigned i = 0; msgpack_more(r, &left); i++) {
        const struct msgpack_item value = msgpack_value(r);
        if (i < 3) {
            kernel_set(kernel, x + i, value_number(value));
            show_value(r, keys[i], value);
        }
    }
}

static void read_plain_key(struct code_object *object, struct reader *r, struct span key)
{
    const struct msgpack_item value = msgpack_value(r);
    r->group = "metadata";
    if (span_is(key, ".name")) {
        object->kernel.name = value.text;
    } else if (span_is(key, ".symbol")) {
        object->descriptor_name = value.text;
    } else if (span_is(key, ".uses_dynamic_stack")) {
        show_value(r, "uses_dynamic_stack", value);
        object->has_dynamic_stack = value_number(value) == 1;
    }
    for (const struct key *known = kernel_keys; known < kernel_keys + COUNT(kernel_keys); known++) {
        if (!span_equal(key, known->name))
            continue;
        if (known->figure != NO_FIGURE) {
            r->group = "figures";
            kernel_set(&object->kernel, known->figure, value_number(value));
        }
        if (known->figure == FIGURE_SPILLS)
            object->spills_at = value.at;
        show_value(r, known->shown_as, value);
        return;
    }
}

static void read_kernel(struct code_object *object, struct reader *r)
{
    static const char *const block_keys[] = {"block_x", "block_y", "block_z"};
    static const char *const cluster_keys[] = {"cluster_x", "cluster_y", "cluster_z"};
    object_begin_kernel(object, r->at);
    for (uint64_t left = msgpack_enter(r, MSGPACK_MAP); msgpack_more(r, &left);) {
        const struct span key = msgpack_value(r).text;
        if (span_is(key, ".args")) {
            if (!reuse_arguments(object, r))
                read_arguments(object, r);
        } else if (span_is(key, ".reqd_workgroup_size")) {
            read_dimensions(&object->kernel, r, FIGURE_BLOCK_X, block_keys);
        } else if (span_is(key, ".cluster_dims")) {
            read_dimensions(&object->kernel, r, FIGURE_CLUSTER_X, cluster_keys);
        } else {
            read_plain_key(object, r, key);
        }
    }
}

static void read_one_kernel(struct code_object *object, struct extent note, uint64_t anchor)
{
    struct reader r = msgpack_reader(object->parse, note, NULL);
    r.at = anchor;
    read_kernel(object, &r);
}

static bool walk_kernels(struct code_object *object, struct reader *r,
                         const struct metadata_note *note, kernel_visitor *visit)
{
    for (uint64_t left = msgpack_enter(r, MSGPACK_ARRAY); msgpack_more(r, &left);) {
        const uint64_t start = r->at;
        read_kernel(object, r);
        if (!r->failed && !visit(object, note, (struct extent){start, r->at - start}))
            return false;
    }
    return true;
}

static void walk(struct code_object *object, const struct metadata_note *note,
                 kernel_visitor *visit)
{
    struct parse *parse = object->parse;
    struct reader r = msgpack_reader(parse, note->at, NULL);
    r.sink = NULL;
    bool has_list = false;
    for (uint64_t left = msgpack_enter(&r, MSGPACK_MAP); msgpack_more(&r, &left);) {
        const struct span key = msgpack_value(&r).text;
        has_list |= span_is(key, "amdhsa.kernels");
        if (span_is(key, "amdhsa.target"))
            object->target = bundle_target(msgpack_value(&r).text);
        else if (!span_is(key, "amdhsa.kernels"))
            msgpack_value(&r);
        else if (!walk_kernels(object, &r, note, visit))
            return;
    }
    object->lacks_kernel_list |= !has_list;
    if (r.failed && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, r.at,
               "the kernel metadata is truncated or is not valid MessagePack");
}

struct metadata_note msgpack_note(struct extent at)
{
    return (struct metadata_note){at, walk, read_one_kernel};
}

/* ---- Version 2, in YAML ---- */

static const struct {
    const char *name, *shown_as;
    enum figure figure;
} figure_keys[] = {
    {"NumVGPRs", "registers", FIGURE_REGISTERS},
    {"NumSGPRs", "sgprs", FIGURE_SGPRS},
    {"NumSpilledVGPRs", "vgpr_spills", FIGURE_SPILLS},
    {"NumSpilledSGPRs", "sgpr_spills", FIGURE_SGPR_SPILLS},
    {"GroupSegmentFixedSize", "shared_bytes", FIGURE_SHARED},
    {"PrivateSegmentFixedSize", "stack_bytes", FIGURE_STACK},
    {"KernargSegmentSize", "parameter_bytes", FIGURE_PARAMETER_BYTES},
    {"MaxFlatWorkGroupSize", "max_threads", FIGURE_MAX_THREADS},
    {"WavefrontSize", "wave_size", FIGURE_WAVE_SIZE},
};

/* Offsets are not stored: each argument follows the last, at its alignment. */
static uint64_t argument_offset(const struct kernel *kernel, uint64_t alignment)
{
    if (!kernel->slots.count)
        return 0;
    const struct slot *previous = &kernel->slots.items[kernel->slots.count - 1];
    const uint64_t end = add_capped(previous->position, previous->size);
    if (!alignment || alignment > UINT32_MAX || end > UINT32_MAX)
        return UNKNOWN;
    return round_up(end, alignment);
}

static void read_argument(struct code_object *object, const struct yaml *argument,
                          struct field_sink *sink)
{
    struct kernel *kernel = &object->kernel;
    struct reader r = reader_at(object->elf.bytes, 0, sink, "parameter");
    r.ordinal = kernel->slots.count;
    struct slot slot = {.role = SLOT_PARAMETER,
                        .name = yaml_text(argument, "Name"),
                        .type = yaml_text(argument, "TypeName"),
                        .usage = yaml_text(argument, "ValueKind")};
    slot.size = field_yaml_number(&r, "size", yaml_member(argument, "Size"));
    slot.position =
        argument_offset(kernel, field_yaml_number(&r, "alignment", yaml_member(argument, "Align")));
    slot.flags = span_starts(slot.usage, SPAN("Hidden")) ? SLOT_HIDDEN : 0;
    if (slot.usage.size)
        show_text(&r, "value_kind", slot.usage);
    PUSH_IN(object->parse->scratch, &kernel->slots, slot);
    kernel_set(kernel, FIGURE_PARAMETER_COUNT, kernel->slots.count);
}

static void read_property(struct code_object *object, const struct yaml *property,
                          struct field_sink *sink)
{
    const struct reader r = reader_at(object->elf.bytes, 0, sink, "figures");
    for (size_t i = 0; i < COUNT(figure_keys); i++)
        if (span_is(property->key, figure_keys[i].name))
            kernel_set(&object->kernel, figure_keys[i].figure,
                       field_yaml_number(&r, figure_keys[i].shown_as, property));
    if (span_is(property->key, "NumSpilledVGPRs"))
        object->spills_at = property->at;
    if (span_is(property->key, "ReqdWorkGroupSize"))
        yaml_read_block(&r, property, &object->kernel);
}

static void read_yaml_kernel(struct code_object *object, const struct yaml *item, uint64_t anchor,
                             struct field_sink *sink)
{
    object_begin_kernel(object, anchor);
    object->kernel.name = yaml_text(item, "Name");
    /* The writer leaves out what is zero. */
    kernel_set(&object->kernel, FIGURE_SPILLS, 0);
    kernel_set(&object->kernel, FIGURE_SGPR_SPILLS, 0);
    for (const struct yaml *group = item ? item->first : NULL; group; group = group->next) {
        for (const struct yaml *part = group->first; part; part = part->next) {
            if (span_is(group->key, "Args"))
                read_argument(object, part, sink);
            else
                read_property(object, part, sink);
        }
    }
}

static void read_one_yaml_kernel(struct code_object *object, struct extent note, uint64_t anchor)
{
    const struct extent rest = {anchor, extent_end(note) - anchor};
    read_yaml_kernel(object, yaml_read_item(object->parse, rest), anchor, object->parse->fields);
}

/* A kernel is declared where the line of its dash starts. */
static uint64_t anchor_of(struct span bytes, struct extent note, const struct yaml *item)
{
    uint64_t at = item->at.offset;
    while (at > note.offset && (span_byte(bytes, at - 1) == ' ' || span_byte(bytes, at - 1) == '-'))
        at--;
    return at;
}

static void walk_yaml(struct code_object *object, const struct metadata_note *note,
                      kernel_visitor *visit)
{
    const struct yaml *root = yaml_read(object->parse, note->at);
    object->lacks_kernel_list |= !yaml_member(root, "Kernels");
    for (const struct yaml *item = yaml_first(root, "Kernels"); item; item = item->next) {
        if (!item->first)
            continue;
        const uint64_t anchor = anchor_of(object->elf.bytes, note->at, item);
        read_yaml_kernel(object, item, anchor, NULL);
        if (!visit(object, note, (struct extent){anchor, extent_end(item->at) - anchor}))
            return;
    }
}

struct metadata_note yaml_note(struct extent at)
{
    return (struct metadata_note){at, walk_yaml, read_one_yaml_kernel};
}
