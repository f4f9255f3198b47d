#include "src/analysis/code.h"

#include <stdlib.h>

#include "src/analysis/select.h"
#include "src/engine/describe.h"
#include "src/engine/open.h"

static uint64_t code_field(const struct fields *fields, const char *key)
{
    const struct placed_field *found = fields_find(fields, "code", key);
    return found ? found->field.number : 0;
}

/* A cubin marks its spill instructions, which is surer than telling them by their opcode. */
static void mark_recorded_spills(const struct node *kernel, const struct fields *fields,
                                 uint64_t code_offset, struct disassembly *result)
{
    if (node_kind(kernel->parent) != KIND_CUBIN ||
        !figure_known(&kernel->code.figures, FIGURE_SPILLS))
        return;
    bool *is_spill = arena_allocate(&result->arena, kernel->at.size / 8 + 1, sizeof(bool));
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i].field;
        if (span_is(span_of(field->group), "spill") && field->number < kernel->at.size)
            is_spill[field->number / 8] = true;
    }
    result->spills = 0;
    for (size_t i = 0; i < result->lines.count; i++) {
        struct listing_line *line = &result->lines.items[i];
        const uint64_t offset = line->at.offset - code_offset;
        line->is_spill = line->at.size && offset < kernel->at.size && is_spill[offset / 8];
        result->spills += line->is_spill;
    }
}

void disassemble_kernel(struct task *task, struct node *kernel, const char *tool, unsigned seconds,
                        struct disassembly *result)
{
    *result = (struct disassembly){0};
    const struct place object = node_contents(kernel->parent);
    struct lease lease;
    if (node_kind(kernel->parent) == KIND_PTX) {
        result->error = "PTX is text already, and has no machine code";
        return;
    }
    if (!lease_begin(task, object, &lease)) {
        result->error = lease.refusal ? lease.refusal : "cancelled";
        return;
    }
    struct arena arena = {0};
    struct fields fields = {0};
    node_declaration(task, kernel, &arena, &fields);
    const struct disasm_request request = {
        .kind = node_kind(kernel->parent),
        .object = lease.bytes,
        .target = node_target(kernel),
        .code = {kernel->at.offset - object.at.offset, kernel->at.size},
        .symbol_index = code_field(&fields, "symbol_index"),
        .address = code_field(&fields, "address"),
        .tool = tool,
        .seconds = seconds,
        .cancel = task->cancel,
        .figures = &kernel->code.figures,
    };
    disassemble(&request, result);
    mark_recorded_spills(kernel, &fields, request.code.offset, result);
    arena_free(&arena);
    lease_end(&lease);
}

const char *instruction_mix(struct arena *arena, const struct disassembly *disassembly)
{
    const size_t *mix = disassembly->mix;
    const size_t total = mix[LINE_MEMORY] + mix[LINE_TENSOR] + mix[LINE_BARRIER] + mix[LINE_OTHER];
    return arena_print(arena, "%s: %s memory, %s tensor, %s barrier, %s other; %s",
                       counted(arena, total, "instruction"), grouped(arena, mix[LINE_MEMORY]),
                       grouped(arena, mix[LINE_TENSOR]), grouped(arena, mix[LINE_BARRIER]),
                       grouped(arena, mix[LINE_OTHER]),
                       counted(arena, disassembly->spills, "spill"));
}

static struct node *namesake_in(const struct node *object, const struct node *kernel)
{
    for (size_t i = 0; i < node_child_count(object); i++)
        if (node_child(object, i)->name == kernel->name &&
            node_child(object, i)->kind == kernel->kind)
            return node_child(object, i);
    return NULL;
}

static bool has_same_layout(const struct node *a, const struct node *b)
{
    struct arena arena = {0};
    const struct slot_list x = kernel_slots(&arena, a, SLOT_PARAMETER);
    const struct slot_list y = kernel_slots(&arena, b, SLOT_PARAMETER);
    bool same = x.count == y.count;
    for (size_t i = 0; same && i < x.count; i++)
        same = x.items[i].size == y.items[i].size;
    arena_free(&arena);
    return same;
}

struct node *ptx_beside(struct task *task, struct node *kernel)
{
    const struct node *fatbin = kernel->parent->parent;
    if (node_kind(kernel->parent) != KIND_CUBIN || !fatbin || node_kind(fatbin) != KIND_FATBIN)
        return NULL;
    for (size_t i = 0; i < node_child_count(fatbin); i++) {
        struct node *object = node_child(fatbin, i);
        if (node_kind(object) != KIND_PTX || node_open(task, object) != OUTCOME_DONE)
            continue;
        struct node *twin = namesake_in(object, kernel);
        if (twin && has_same_layout(kernel, twin))
            return twin;
    }
    return NULL;
}

struct node *kernel_elsewhere(struct task *task, struct node *kernel, bool backwards)
{
    struct node *file = kernel->parent;
    const struct node *unit = file->parent;
    for (size_t i = 0; unit && kind_is_gpu(node_kind(unit)) && i < node_child_count(unit); i++)
        node_open(task, node_child(unit, i));
    while (!node_is_file(file) && file->parent)
        file = file->parent;

    const struct nodes objects = select_objects(&(struct selection){.root = file});
    size_t own = 0;
    while (own < objects.count && objects.items[own] != kernel->parent)
        own++;
    struct node *found = NULL;
    for (size_t step = 1; step < objects.count && !found && !*task->cancel; step++) {
        const size_t index = (own + (backwards ? objects.count - step : step)) % objects.count;
        found = namesake_in(objects.items[index], kernel);
    }
    free(objects.items);
    return found ? found : kernel;
}
