#include "src/analysis/keys.h"

#include "src/engine/node_id.h"
#include "src/gpus/gpus.h"

#define KEY(index, key, heading, type) [index] = {key, heading, type, true, index}

const struct column kernel_keys[KEY_COUNT] = {
    KEY(KEY_ID, "id", NULL, COLUMN_TEXT),
    KEY(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    KEY(KEY_NAME, "name", NULL, COLUMN_TEXT),
    KEY(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    KEY(KEY_LOCATION, "location", NULL, COLUMN_JSON),
    KEY(KEY_INSPECTION, "inspection", NULL, COLUMN_TEXT),
    KEY(KEY_LIMITATIONS, "limitations", NULL, COLUMN_JSON),
    KEY(KEY_FILE, "file", NULL, COLUMN_TEXT),
    KEY(KEY_MEMBER, "member", NULL, COLUMN_TEXT),
    KEY(KEY_OBJECT_ID, "object_id", NULL, COLUMN_TEXT),
    KEY(KEY_OBJECT_KIND, "object_kind", "in", COLUMN_TEXT),
    KEY(KEY_DEMANGLED, "demangled", "kernel", COLUMN_NAME),
    KEY(KEY_FAMILY, "family", NULL, COLUMN_NAME),
    KEY(KEY_REGISTERS, "registers", "regs", COLUMN_NUMBER),
    KEY(KEY_SGPRS, "sgprs", NULL, COLUMN_NUMBER),
    KEY(KEY_AGPRS, "agprs", NULL, COLUMN_NUMBER),
    KEY(KEY_VIRTUAL_REGISTERS, "virtual_registers", NULL, COLUMN_JSON),
    KEY(KEY_SHARED, "shared_bytes", "shared", COLUMN_NUMBER),
    KEY(KEY_SHARED_RESERVED, "shared_reserved_bytes", NULL, COLUMN_NUMBER),
    KEY(KEY_DYNAMIC_SHARED, "dynamic_shared", NULL, COLUMN_FLAG),
    KEY(KEY_STACK, "stack_bytes", "stack", COLUMN_NUMBER),
    KEY(KEY_LOCAL, "local_bytes", NULL, COLUMN_NUMBER),
    KEY(KEY_SPILLS, "spills", NULL, COLUMN_NUMBER),
    KEY(KEY_SGPR_SPILLS, "sgpr_spills", NULL, COLUMN_NUMBER),
    KEY(KEY_CODE_BYTES, "code_bytes", "code", COLUMN_BYTES),
    KEY(KEY_BARRIERS, "barriers", NULL, COLUMN_NUMBER),
    KEY(KEY_MAX_THREADS, "max_threads", NULL, COLUMN_NUMBER),
    KEY(KEY_MAX_BLOCK, "max_block", NULL, COLUMN_NUMBER),
    KEY(KEY_MAX_REGISTERS, "max_registers", NULL, COLUMN_NUMBER),
    KEY(KEY_MIN_BLOCKS, "min_blocks", NULL, COLUMN_NUMBER),
    KEY(KEY_REQUIRED_BLOCK, "required_block", NULL, COLUMN_JSON),
    KEY(KEY_CLUSTER, "cluster", NULL, COLUMN_JSON),
    KEY(KEY_MAX_CLUSTER, "max_cluster", NULL, COLUMN_NUMBER),
    KEY(KEY_WAVE_SIZE, "wave_size", NULL, COLUMN_NUMBER),
    KEY(KEY_PARAMETER_COUNT, "parameter_count", NULL, COLUMN_NUMBER),
    KEY(KEY_PARAMETER_BYTES, "parameter_bytes", NULL, COLUMN_NUMBER),
    KEY(KEY_PARAMETERS, "parameters", NULL, COLUMN_JSON),
    KEY(KEY_CONSTANT_BANKS, "constant_banks", NULL, COLUMN_JSON),
    KEY(KEY_BINDINGS, "bindings", NULL, COLUMN_JSON),
};

static struct value figure_value(const struct node *kernel, enum key key)
{
    static const enum figure figures[KEY_COUNT] = {
        [KEY_REGISTERS] = FIGURE_REGISTERS,
        [KEY_SGPRS] = FIGURE_SGPRS,
        [KEY_AGPRS] = FIGURE_AGPRS,
        [KEY_SHARED] = FIGURE_SHARED,
        [KEY_SHARED_RESERVED] = FIGURE_SHARED_RESERVED,
        [KEY_DYNAMIC_SHARED] = FIGURE_DYNAMIC_SHARED,
        [KEY_STACK] = FIGURE_STACK,
        [KEY_LOCAL] = FIGURE_LOCAL,
        [KEY_SPILLS] = FIGURE_SPILLS,
        [KEY_SGPR_SPILLS] = FIGURE_SGPR_SPILLS,
        [KEY_BARRIERS] = FIGURE_BARRIERS,
        [KEY_MAX_THREADS] = FIGURE_MAX_THREADS,
        [KEY_MAX_REGISTERS] = FIGURE_MAX_REGISTERS,
        [KEY_MIN_BLOCKS] = FIGURE_MIN_BLOCKS,
        [KEY_MAX_CLUSTER] = FIGURE_MAX_CLUSTER,
        [KEY_WAVE_SIZE] = FIGURE_WAVE_SIZE,
        [KEY_PARAMETER_COUNT] = FIGURE_PARAMETER_COUNT,
        [KEY_PARAMETER_BYTES] = FIGURE_PARAMETER_BYTES,
    };
    const uint32_t figure = kernel->code.figures.of[figures[key]];
    if (figure == FIGURE_UNKNOWN)
        return (struct value){0};
    return kernel_keys[key].type == COLUMN_FLAG ? flag_value(figure) : number_value(figure);
}

/* The names of the archive members that lead to the node: "nvidia/lib/libx.a!gemm.o". */
static void add_members(struct text *path, const struct node *node)
{
    if (!node->parent || node_is_file(node))
        return;
    add_members(path, node->parent);
    if (node_kind(node->parent) == KIND_ARCHIVE) {
        text_separate(path, "!");
        text_add(path, node->name->text);
    }
}

static struct value max_block(const struct node *kernel)
{
    if (kernel->kind != KIND_KERNEL)
        return (struct value){0};
    const struct gpu gpu = gpu_from_target(node_target(kernel));
    return number_value(largest_block(&gpu, &kernel->code.figures, NULL, NULL));
}

struct value key_value(struct arena *arena, struct node *node, enum key key)
{
    struct text text = {.arena = arena};
    switch (key) {
    case KEY_ID:
        return text_value(node_id(arena, node));
    case KEY_KIND:
        return string_value(kind_name(node_kind(node)));
    case KEY_NAME:
        return text_value(node_name(node));
    case KEY_TARGET:
        return text_value(node_target(node));
    case KEY_INSPECTION:
        return string_value(inspection_name(node_findings(node)->inspection));
    case KEY_FILE:
        return string_value(node_source(node) ? node_source(node)->path : NULL);
    case KEY_MEMBER:
        add_members(&text, node);
        return text_value(text_span(&text));
    case KEY_OBJECT_ID:
        return text_value(node_id(arena, node->parent));
    case KEY_OBJECT_KIND:
        return string_value(kind_name(node_kind(node->parent)));
    case KEY_DEMANGLED:
        return text_value(node_demangled(node)->text);
    case KEY_FAMILY:
        return text_value(node_family(node)->text);
    case KEY_CODE_BYTES:
        return number_value(node->at.size);
    case KEY_MAX_BLOCK:
        return max_block(node);
    default:
        return kernel_keys[key].type == COLUMN_JSON ? list_value(arena, node, key)
                                                    : figure_value(node, key);
    }
}

uint64_t decoded_size(struct node *node)
{
    const bool is_claimed = node_codec(node) == CODEC_NONE || node->branch.decoded_size ||
                            node_findings(node)->inspection == COMPLETE;
    return is_claimed ? node_contents(node).at.size : UNKNOWN;
}

uint64_t kernel_count(const struct node *object)
{
    const uint32_t count = node_tally(object, TALLY_KERNELS);
    const bool is_listed = node_was_read(object) && node_findings(object)->inspection <= PARTIAL;
    return count || is_listed ? count : UNKNOWN;
}

struct findings node_limitations(const struct node *node)
{
    struct findings findings = *node_findings(node);
    const struct format *format =
        kind_is_code(node->kind) ? node_listing(node->parent)->format : NULL;
    if (format && format->kernel_caveat)
        remark(&findings, COMPLETE, format->kernel_caveat);
    return findings;
}
