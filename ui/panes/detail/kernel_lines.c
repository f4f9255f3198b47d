#include "ui/panes/detail/kernel_lines.h"

#include <inttypes.h>

#include "src/base/printable.h"
#include "src/code/regions.h"
#include "src/gpus/occupancy.h"
#include "src/keys/keys.h"
#include "src/names/names.h"
#include "src/profile/profile.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/slot_lists.h"
#include "src/tree/triton.h"
#include "ui/jobs/finding_marks.h"
#include "ui/panes/detail/data_lines.h"
#include "ui/widgets/code_line.h"

/* ---- Its findings ---- */

enum { RULES_EXPLAINED = 3 };

/* "! spill ×9". */
static const char *rule_label(struct arena *arena, const struct finding *finding, uint32_t count)
{
    const char *label =
        arena_print(arena, "%s %s", finding_sign(finding), rule_name(finding->rule));
    return count > 1 ? arena_print(arena, "%s %s%" PRIu32, label, glyph("×", "x"), count) : label;
}

/* In one line, which leads to the instruction and so to the whole message. */
static void add_finding(struct detail *detail, const char *heading, const char *label,
                        const struct finding *finding)
{
    struct arena *arena = &detail->arena;
    const struct place code = node_stored(detail->node);
    struct detail_line *line = detail_add_line(detail, heading);
    line->place = (struct place){code.space, {code.at.offset + finding->offsets[0], 1}};
    line->is_code = true;
    const size_t taken = LABEL_WIDTH + text_width(span_of(label)) + strlen(": ");
    const struct span message = text_clipped(arena, printable(arena, span_of(finding->message)),
                                             detail->width - min_u64(detail->width, taken));
    detail_add_piece(detail, finding_role(finding), "%s: ", label);
    detail_add_piece(detail, ROLE_PLAIN, "%.*s", (int)message.size, span_chars(message));
}

static void add_findings(struct detail *detail)
{
    if (!object_is_decodable(detail->node->parent) || node_is_restored(detail->node->parent))
        return;
    if (!detail->job) {
        detail_add_wrapped(detail, "findings", ROLE_DIM, span_of(glyph("…", "..")));
        return;
    }
    const struct findings *findings = &detail->job->findings;
    if (!findings->count)
        detail_add_wrapped(
            detail, "findings", ROLE_DIM,
            span_of(why_no_findings(&detail->arena, findings, &detail->job->decoded)));
    uint32_t counts[RULE_COUNT] = {0};
    for (size_t i = 0; i < findings->count; i++)
        counts[findings->items[i].rule]++;
    struct text rest = {.arena = &detail->arena};
    for (size_t i = 0, shown = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (!counts[finding->rule])
            continue;
        const char *label = rule_label(&detail->arena, finding, counts[finding->rule]);
        counts[finding->rule] = 0; /* the worst of a rule speaks for all */
        if (shown++ < RULES_EXPLAINED) {
            add_finding(detail, i ? "" : "findings", label, finding);
        } else {
            text_separate(&rest, "  ");
            text_put(&rest, label);
        }
    }
    detail_add_wrapped(detail, "", ROLE_PLAIN, text_span(&rest));
}

/* ---- What its instructions use, their mix, and its loops ---- */

enum { CLASSES_SHOWN = 6, BAR_WIDTH = 16 };

static const struct decoded_kernel *decoded_kernel_of(const struct detail *detail)
{
    if (!detail->job || detail->job->decoded.refusal)
        return NULL;
    return &detail->job->decoded;
}

static void add_register_limits(struct detail *detail, const struct decoded_kernel *decoded)
{
    struct text text = {.arena = &detail->arena};
    for (size_t i = 0; i < decoded->register_limits.count; i++)
        text_print(&text, "%s%" PRIu32, i ? " or " : "setmaxnreg changes a warp's limit to ",
                   decoded->register_limits.items[i]);
    detail_add_wrapped(detail, "", ROLE_PLAIN, text_span(&text));
}

/* The few lines that belong at the top. */
static void add_uses(struct detail *detail)
{
    const struct decoded_kernel *decoded = decoded_kernel_of(detail);
    if (!is_in_machine_code(detail->node))
        return;
    if (!detail->job) { /* the line is there at once, so that those below it do not move */
        detail_add_wrapped(detail, "uses", ROLE_DIM, span_of(glyph("…", "..")));
        return;
    }
    if (!decoded) {
        const char *why = arena_print(&detail->arena, "unknown: %s", detail->job->decoded.refusal);
        detail_add_wrapped(detail, "uses", ROLE_DIM, span_of(why));
        return;
    }
    const char *headline = decoded_kernel_uses(&detail->arena, decoded);
    detail_add_wrapped(detail, "uses", ROLE_PLAIN,
                       span_of(*headline ? headline : "no special instructions"));
    add_register_limits(detail, decoded);
    if (detail->job->is_stub)
        detail_add_wrapped(
            detail, "stub", ROLE_WARNING,
            SPAN("it does no work on this target: it is empty, or only calls printf or traps"));
}

static void add_share(struct detail *detail, const char *name, uint64_t count, uint64_t total)
{
    detail_add_line(detail, NULL);
    detail_add_piece(detail, ROLE_PLAIN, "  %-13s", name);
    detail_add_piece(detail, ROLE_NUMBER, "%8s  ", format_number(&detail->arena, count));
    detail_add_piece(detail, ROLE_ACCENT, "%s", bar_text(&detail->arena, count, total, BAR_WIDTH));
}

static void add_mix(struct detail *detail, struct counts counts)
{
    const uint64_t total = counts_total(&counts);
    detail_add_heading(detail, format_count(&detail->arena, total, "instruction"));
    counts.of[CLASS_PADDING] = 0;
    for (size_t shown = 0; shown < CLASSES_SHOWN && counts_total(&counts); shown++) {
        enum op_class largest = 0;
        for (enum op_class class = 0; class < CLASS_COUNT; class ++)
            if (counts.of[class] > counts.of[largest])
                largest = class;
        add_share(detail, class_name(largest), counts.of[largest], total);
        counts.of[largest] = 0;
    }
    if (counts_total(&counts))
        add_share(detail, "the rest", counts_total(&counts), total);
}

static void add_loops(struct detail *detail, const struct table *loops)
{
    const struct place code = node_stored(detail->node);
    const struct extent rows = detail_add_table(detail, loops, "  ");
    for (size_t row = 0; row < rows.size; row++) {
        const struct region *loop = loops->rows.items[row].subject;
        struct detail_line *line = &detail->lines.items[rows.offset + row];
        line->place =
            (struct place){code.space, {code.at.offset + loop->start, loop->end - loop->start + 1}};
        line->is_code = true;
    }
}

static void add_mix_and_loops(struct detail *detail)
{
    const struct decoded_kernel *decoded = decoded_kernel_of(detail);
    if (!decoded)
        return;
    add_mix(detail, decoded->counts);
    if (!decoded->loops.count)
        return;
    detail_add_heading(detail, format_count(&detail->arena, decoded->loops.count, "loop"));
    add_loops(detail, detail->job->loops);
}

/* ---- Occupancy, and a chart of it over all block sizes ---- */

enum { BLOCK_STEP = 32, STEPS = 32, CHART_ROWS = 2, LEVELS = 8 };

static void add_chart_cells(struct detail *detail, enum role role, const uint32_t *levels,
                            size_t count, int row)
{
    struct text cells = {.arena = &detail->arena};
    for (size_t i = 0; i < count; i++)
        text_put(&cells, chart_cell((int)levels[i] - row * LEVELS));
    detail_add_piece(detail, role, "%s", span_chars(text_span(&cells)));
}

static void add_chart(struct detail *detail, const struct gpu *gpu)
{
    uint32_t levels[STEPS] = {0};
    for (uint32_t i = 0; i < STEPS; i++) {
        struct occupancy at = {0};
        const struct launch_config launch = {(i + 1) * BLOCK_STEP, detail->shown.dynamic_shared};
        kernel_occupancy(detail->node, gpu, launch, &at);
        if (at.can_launch)
            levels[i] = (at.warps * CHART_ROWS * LEVELS + at.max_warps - 1) / at.max_warps;
    }
    const size_t chosen = min_u64((detail->shown.threads - 1) / BLOCK_STEP, STEPS - 1);
    for (int row = CHART_ROWS - 1; row >= 0; row--) {
        detail_add_line(detail, row == CHART_ROWS - 1 ? "      100%" : "        0%");
        add_chart_cells(detail, ROLE_ACCENT, levels, chosen, row);
        add_chart_cells(detail, ROLE_WARNING, levels + chosen, 1, row);
        add_chart_cells(detail, ROLE_ACCENT, levels + chosen + 1, STEPS - chosen - 1, row);
    }
    char axis[] = "32     256     512          1024";
    if (axis[chosen] == ' ')
        axis[chosen] = '^';
    detail->chart_line = detail->lines.count;
    detail_add_line(detail, "   threads");
    detail_add_piece(detail, ROLE_DIM, "%s  keys: + - o", axis);
}

static void add_verdict(struct detail *detail, const struct gpu *gpu,
                        const struct occupancy *occupancy)
{
    struct arena *arena = &detail->arena;
    const uint32_t dynamic = detail->shown.dynamic_shared;
    const char *launch = format_count(arena, detail->shown.threads, "thread");
    if (dynamic)
        launch = arena_print(arena, "%s + %s dynamic", launch, format_size(arena, dynamic));
    detail_add_line(detail, "occupancy");
    if (!occupancy->can_launch) {
        detail_add_piece(detail, ROLE_ERROR, "cannot launch with %s", launch);
        detail_add_wrapped(detail, "", ROLE_PLAIN, span_of(occupancy->limit));
        return;
    }
    const struct figures figures = least_figures(detail->node);
    const char *why_less = why_it_may_need_more(detail->node, detail->shown);
    detail_add_piece(detail, ROLE_ACCENT, "%s ",
                     bar_text(arena, occupancy->warps, occupancy->max_warps, BAR_WIDTH));
    detail_add_piece(detail, ROLE_STRONG, "%s%" PRIu32 "%%",
                     why_less ? bound_sign(at_most(0, why_less)) : "",
                     occupancy_percent(occupancy));
    detail_add_piece(detail, ROLE_PLAIN, " at %s", launch);
    const char *unit = gpu->vendor == VENDOR_AMD ? "wavefronts per SIMD" : "warps per SM";
    const char *advice = occupancy_advice(arena, gpu, &figures, detail->shown, occupancy);
    const char *warps = arena_print(arena, "%" PRIu32 " of %" PRIu32 " %s%s", occupancy->warps,
                                    occupancy->max_warps, unit, advice);
    detail_add_wrapped(detail, "", ROLE_PLAIN, span_of(warps));
}

static void add_occupancy(struct detail *detail)
{
    const struct figures *figures = node_figures(detail->node);
    const struct gpu gpu = usual_gpu(detail->node);
    const char *why = NULL;
    const uint64_t largest = largest_block(&gpu, figures, &detail->arena, &why);
    const struct launch_config launch =
        detail->launch.threads ? detail->launch : usual_launch_config(detail->node);
    struct occupancy occupancy;
    if (!figure_known(figures, FIGURE_REGISTERS))
        return;
    if (!kernel_occupancy(detail->node, &gpu, launch, &occupancy)) {
        detail_add_line(detail, "occupancy");
        detail_add_piece(detail, ROLE_DIM, "unknown for this GPU");
        return;
    }
    detail->shown = launch;
    add_verdict(detail, &gpu, &occupancy);
    add_chart(detail, &gpu);
    const char *why_less = why_it_may_need_more(detail->node, launch);
    if (why_less && occupancy.can_launch)
        detail_add_wrapped(detail, "", ROLE_DIM, span_of(why_less));
    if (largest != UNKNOWN)
        detail_add_wrapped(
            detail, "max block", ROLE_PLAIN,
            span_of(arena_print(&detail->arena, "%s: %s", format_number(&detail->arena, largest),
                                why ? why : "")));
}

/* ---- Resources, parameters and the rest ---- */

enum { MAX_SLOTS_SHOWN = 2000, TYPE_COLUMN = 19 };

/* The bytes of one entry of a group of fields, such as parameter 2: from the first to the last. */
static struct place entry_place(const struct fields *fields, const char *group, uint64_t ordinal)
{
    struct place place = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i].field;
        if (field->ordinal != ordinal || !field->at.size || !span_is(span_of(field->group), group))
            continue;
        const uint64_t start =
            place.space ? min_u64(place.at.offset, field->at.offset) : field->at.offset;
        const uint64_t end = max_u64(extent_end(place.at), extent_end(field->at));
        place = (struct place){fields->items[i].space, {start, end - start}};
    }
    return place;
}

static struct place slot_place(const struct detail *detail, const char *group, uint64_t ordinal)
{
    if (!detail->job)
        return (struct place){0};
    return entry_place(&detail->job->fields, group, ordinal);
}

static bool has(const struct detail *detail, enum figure figure)
{
    return figure_known(node_figures(detail->node), figure);
}

static uint32_t figure(const struct detail *detail, enum figure which)
{
    return has(detail, which) ? node_figures(detail->node)->of[which] : 0;
}

/* A line that leads to where the file states the key's figure. */
static void add_figure(struct detail *detail, const char *label, const char *name, const char *unit)
{
    const struct placed_field *field =
        detail->job ? fields_find(&detail->job->fields, "figures", name) : NULL;
    struct detail_line *line = detail_add_line(detail, label);
    if (field)
        line->place = (struct place){field->space, field->field.at};
    const struct value value = key_value(&detail->arena, detail->node, key_named(name));
    if (!value_has_amount(value))
        detail_add_piece(detail, ROLE_DIM, "unknown");
    else
        detail_add_piece(detail, value.severity == SEVERITY_WARNING ? ROLE_WARNING : ROLE_STRONG,
                         "%s%s%s", bound_sign(value),
                         format_number(&detail->arena, (uint64_t)value_amount(value)), unit);
}

/* Adds ", 32 SGPRs" and the like to a list, if the figure is known and not 0. */
static void mention(const struct detail *detail, struct text *list, const char *before,
                    enum figure which, const char *after)
{
    if (!figure(detail, which))
        return;
    text_separate(list, ", ");
    text_print(list, "%s%s%s", before, format_number(list->arena, figure(detail, which)), after);
}

static void mention_sides(const struct detail *detail, struct text *list, const char *what,
                          enum figure x)
{
    const uint32_t *sides = node_figures(detail->node)->of + x;
    if (figure_volume(node_figures(detail->node), x) == UNKNOWN)
        return;
    text_separate(list, ", ");
    text_print(list, "%s %" PRIu32 "x%" PRIu32 "x%" PRIu32, what, sides[0], sides[1], sides[2]);
}

static void add_mentions(struct detail *detail, struct text *list)
{
    if (list->size)
        detail_add_piece(detail, ROLE_PLAIN, "  %s", span_chars(text_span(list)));
    list->size = 0;
}

/* No more of a name from the file than a line can show. */
static const char *fitted(struct detail *detail, struct span name)
{
    struct arena *arena = &detail->arena;
    name = text_clipped(arena, printable(arena, name), detail->width);
    return arena_print(arena, "%.*s", (int)name.size, span_chars(name));
}

static void add_registers(struct detail *detail, struct text *list)
{
    const struct slot_list slots = kernel_slots(&detail->arena, detail->node, SLOT_REGISTERS);
    for (size_t i = 0; i < min_u64(slots.count, MAX_SLOTS_SHOWN); i++) {
        const struct slot *slot = &slots.items[i];
        detail_add_line(detail, i ? "" : "registers")->place = slot_place(detail, "register", i);
        detail_add_piece(detail, ROLE_STRONG, "%6s",
                         slot->size == UNKNOWN ? "?" : format_number(&detail->arena, slot->size));
        detail_add_piece(detail, ROLE_PLAIN, " %s", fitted(detail, slot->type));
        detail_add_piece(detail, ROLE_DIM, "%s", i ? "" : "  virtual");
    }
    if (slots.count)
        return;
    const struct kind_info *kind = kind_info(node_kind(detail->node->parent));
    add_figure(detail, "registers", "registers", kind->register_unit ? kind->register_unit : "");
    mention(detail, list, "", FIGURE_AGPRS, " of them AGPRs");
    mention(detail, list, "", FIGURE_SGPRS, " SGPRs");
    mention(detail, list, kind->wave_word ? kind->wave_word : "wave", FIGURE_WAVE_SIZE, "");
    mention(detail, list, "capped at ", FIGURE_MAX_REGISTERS, "");
    add_mentions(detail, list);
}

static void add_resources(struct detail *detail)
{
    const enum kind kind = node_kind(detail->node->parent);
    struct text list = {.arena = &detail->arena};
    const bool is_machine_code = kind_is_machine_code(kind);
    if (is_machine_code || kind_info(kind)->has_slots[SLOT_REGISTERS])
        add_registers(detail, &list);
    if (is_machine_code) {
        add_figure(detail, "spills", "spills", "");
        if (value_low(key_value(&detail->arena, detail->node, key_named("spills"))))
            text_put(&list, kind_info(kind)->spill_unit);
        mention(detail, &list, "", FIGURE_SGPR_SPILLS, " of them SGPRs");
        add_mentions(detail, &list);
        add_figure(detail, kind_info(kind)->stack_word, "stack_bytes", " B");
    }
    if (value_low(key_value(&detail->arena, detail->node, key_named("local_bytes"))))
        add_figure(detail, "local", "local_bytes", " B");
    add_figure(detail, kind == KIND_AMDGPU ? "LDS" : "shared", "shared_bytes", " B static");
    mention(detail, &list, "+", FIGURE_SHARED_RESERVED, " reserved");
    if (figure(detail, FIGURE_DYNAMIC_SHARED)) {
        text_separate(&list, ", ");
        text_put(&list, "plus dynamic");
    }
    add_mentions(detail, &list);

    if (!figure(detail, FIGURE_BLOCK_IS_DEFAULT))
        mention(detail, &list, "at most ", FIGURE_MAX_THREADS, " threads");
    mention_sides(detail, &list,
                  figure(detail, FIGURE_BLOCK_IS_DEFAULT) ? "default block" : "block",
                  FIGURE_BLOCK_X);
    mention(detail, &list, "at least ", FIGURE_MIN_BLOCKS, " blocks per SM");
    mention_sides(detail, &list, "cluster", FIGURE_CLUSTER_X);
    mention(detail, &list, "clusters of at most ", FIGURE_MAX_CLUSTER, "");
    mention(detail, &list, "", FIGURE_BARRIERS,
            figure(detail, FIGURE_BARRIERS) > 1 ? " barriers" : " barrier");
    detail_add_wrapped(detail, "launch", ROLE_PLAIN, text_span(&list));
    if (node_triton(detail->node))
        detail_add_wrapped(detail, "tuning", ROLE_PLAIN,
                           span_of(node_triton(detail->node)->configuration));
}

static const char *number_or_unknown(struct arena *arena, const char *prefix, uint64_t number,
                                     bool hex)
{
    if (number == UNKNOWN)
        return "?";
    return arena_print(arena, hex ? "%s%03" PRIx64 : "%s%" PRIu64, prefix, number);
}

/* PTX names a parameter after its kernel, which would fill the line. */
static struct span short_parameter_name(const struct node *kernel, struct span name)
{
    const size_t prefix = kernel->name->text.size;
    if (span_starts(name, kernel->name->text) && name.size > prefix + 1 && name.data[prefix] == '_')
        return span_from(name, prefix + 1);
    return name;
}

struct parameters {
    struct slot_list slots;
    struct slot_list declared; /* the kernel's own, or those of its PTX twin */
    bool is_borrowed;
    struct spans types; /* one for each slot: from the C++ signature, wherever that fits */
    size_t type_width;
};

static struct parameters parameters_of(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    const struct node *kernel = detail->node, *twin = detail->job ? detail->job->ptx_twin : NULL;
    struct parameters list = {kernel_parameters(arena, kernel), .is_borrowed = twin != NULL};
    if (twin)
        list.declared = kernel_slots(arena, twin, SLOT_PARAMETER);
    if (kind_is_text(node_kind(kernel->parent)) &&
        name_parameter_types(arena, node_demangled(kernel)->text, &list.types) &&
        list.types.count == list.slots.count)
        list.declared = list.slots;
    else
        list.types.count = 0;
    for (size_t i = 0; i < min_u64(list.slots.count, MAX_SLOTS_SHOWN); i++) {
        const struct slot *slot = &list.slots.items[i];
        if (i == list.types.count)
            PUSH_IN(arena, &list.types, slot->type.size ? slot->type : slot->usage);
        list.types.items[i] = printable(arena, list.types.items[i]);
        /* One long type does not push all the names aside. */
        const size_t width = text_width(list.types.items[i]);
        if (width <= detail->width / 3 && (detail->shows_hidden || !(slot->flags & SLOT_HIDDEN)))
            list.type_width = max_u64(list.type_width, width);
    }
    return list;
}

static void add_parameter(struct detail *detail, const struct parameters *list, size_t index)
{
    struct arena *arena = &detail->arena;
    const struct slot *slot = &list->slots.items[index];
    const struct slot *declared =
        index < list->declared.count ? &list->declared.items[index] : NULL;
    struct detail_line *line = detail_add_line(detail, NULL);
    line->place = slot_place(detail, "parameter", index);
    if (declared && list->is_borrowed)
        line->declaration = entry_place(&detail->job->twin_fields, "parameter", index);
    detail_add_piece(detail, ROLE_DIM, "%3zu  ", index);
    detail_add_piece(detail, ROLE_NUMBER, "%6s %5s  ",
                     number_or_unknown(arena, "+0x", slot->position, true),
                     number_or_unknown(arena, "", slot->size, false));
    const struct span type = text_clipped(arena, list->types.items[index],
                                          detail->width - min_u64(detail->width, TYPE_COLUMN));
    const size_t padding = list->type_width - min_u64(list->type_width, text_width(type));
    detail_add_piece(detail, ROLE_PLAIN, "%.*s%*s", (int)type.size, span_chars(type),
                     (int)padding + (type.size || padding ? 2 : 0), "");
    const struct span name =
        short_parameter_name(detail->node, declared ? declared->name : slot->name);
    if (declared && list->is_borrowed) {
        detail_add_piece(detail, ROLE_DIM, "[%s %s]", fitted(detail, declared->type),
                         fitted(detail, name));
        return;
    }
    if (declared)
        detail_add_piece(detail, ROLE_DIM, "%s ", fitted(detail, declared->type));
    detail_add_piece(detail, list->is_borrowed ? ROLE_DIM : ROLE_ACCENT, "%s",
                     fitted(detail, name));
}

static void add_padding(struct detail *detail, const struct slot *slot, const struct slot *next)
{
    const uint64_t end = add_capped(slot->position, slot->size);
    if (next->position == UNKNOWN || end >= next->position || (next->flags & SLOT_HIDDEN))
        return;
    detail_add_line(detail, NULL);
    detail_add_piece(detail, ROLE_DIM, "     +0x%03" PRIx64 " %5" PRIu64 "  padding", end,
                     next->position - end);
}

static void add_parameters(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    const struct parameters list = parameters_of(detail);
    const struct slot_list slots = list.slots;
    if (!slots.count)
        return;
    detail_add_heading(detail, format_count(arena, slots.count, "parameter"));
    if (has(detail, FIGURE_PARAMETER_BYTES))
        detail_add_piece(detail, ROLE_PLAIN, ", %s B",
                         format_number(arena, figure(detail, FIGURE_PARAMETER_BYTES)));
    if (list.is_borrowed)
        detail_add_piece(detail, ROLE_DIM, "  [from the %s beside it]",
                         kind_label(detail->job->ptx_twin->parent));
    detail_add_line(detail, NULL);
    detail_add_piece(detail, ROLE_DIM, "  #  offset bytes  type");
    size_t hidden = 0;
    for (size_t i = 0; i < min_u64(slots.count, MAX_SLOTS_SHOWN); i++) {
        const bool is_hidden = slots.items[i].flags & SLOT_HIDDEN;
        if (is_hidden && ++hidden == 1) {
            detail->hidden_line = detail->lines.count;
            detail_add_line(detail, NULL);
        }
        if (is_hidden && !detail->shows_hidden)
            continue;
        add_parameter(detail, &list, i);
        if (i + 1 < slots.count)
            add_padding(detail, &slots.items[i], &slots.items[i + 1]);
    }
    if (!hidden)
        return;
    const char *arrow = detail->shows_hidden ? glyph("▾", "-") : glyph("▸", "+");
    const char *fold =
        arena_print(arena, "  %s %zu hidden, filled in by the runtime", arrow, hidden);
    detail->lines.items[detail->hidden_line] = (struct detail_line){{{fold, ROLE_DIM}}, .count = 1};
}

static void add_specialisation(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    const struct slot_list slots = kernel_slots(arena, detail->node, SLOT_SPECIALISATION);
    if (slots.count)
        detail_add_heading(detail, format_count(arena, slots.count, "specialisation constant"));
    for (size_t i = 0; i < min_u64(slots.count, MAX_SLOTS_SHOWN); i++) {
        const struct slot *slot = &slots.items[i];
        detail_add_line(detail, NULL)->place = slot_place(detail, "specialisation", i);
        detail_add_piece(detail, ROLE_NUMBER, "  id %-3" PRIu64 " ", slot->position);
        detail_add_piece(detail, ROLE_PLAIN, "%s", fitted(detail, slot->type));
        detail_add_piece(detail, ROLE_ACCENT, "%s%s", slot->name.size ? " " : "",
                         fitted(detail, slot->name));
        detail_add_piece(detail, ROLE_PLAIN, " = %s",
                         fitted(detail, slot->usage.size ? slot->usage : SPAN("?")));
    }
}

static void add_other_slots(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    struct slot_list slots = kernel_slots(arena, detail->node, SLOT_BINDING);
    if (slots.count)
        detail_add_heading(detail, format_count(arena, slots.count, "binding"));
    for (size_t i = 0; i < min_u64(slots.count, MAX_SLOTS_SHOWN); i++) {
        const struct slot *slot = &slots.items[i];
        detail_add_line(detail, NULL)->place = slot_place(detail, "binding", i);
        detail_add_piece(detail, ROLE_NUMBER, "  set %s binding %-2s  ",
                         number_or_unknown(arena, "", slot->size, false),
                         number_or_unknown(arena, "", slot->position, false));
        const struct span what = slot->usage.size ? slot->usage : slot->type;
        detail_add_piece(detail, ROLE_PLAIN, "%s%s", fitted(detail, what),
                         slot->flags & SLOT_READ_ONLY ? ", read-only" : "");
        detail_add_piece(detail, ROLE_ACCENT, " %s", fitted(detail, slot->name));
    }
    detail_add_line(detail, NULL);
    slots = kernel_slots(arena, detail->node, SLOT_CONSTANT_BANK);
    for (size_t i = 0; i < min_u64(slots.count, MAX_SLOTS_SHOWN); i++) {
        detail_add_line(detail, i ? "" : "constants")->place =
            slot_place(detail, "constant bank", i);
        detail_add_piece(detail, ROLE_PLAIN, "bank %" PRIu64 ": %s B", slots.items[i].position,
                         format_number(arena, slots.items[i].size));
    }
}

static void add_run(struct detail *detail)
{
    static const struct {
        const char *before, *key, *after;
    } parts[] = {{", for ", "time_ns", " ns"},
                 {": ", "time_share", "% of the time"},
                 {"; block ", "launch_block", ""},
                 {", grid ", "launch_grid", ""},
                 {", ", "launch_registers", " registers"}};
    static const char *const doubts[] = {
        [MATCH_OTHER_BUILD] = "the profile is of a different build of this kernel",
        [MATCH_AMBIGUOUS] = "the name in the profile also matches another kernel",
        [MATCH_NONE] = "no input has its code"};
    const struct run *run = run_of(detail->node);
    if (!run)
        return;
    struct text text = {.arena = &detail->arena};
    text_put(&text, format_count(text.arena, run->calls, "time"));
    for (size_t i = 0; i < COUNT(parts); i++) {
        const struct value value = key_value(text.arena, detail->node, key_named(parts[i].key));
        if (value_is_null(value))
            continue;
        text_put(&text, parts[i].before);
        if (value_has_text(value) || value.shortfall)
            value_add_to(&text, value);
        else
            text_put(&text, format_number(text.arena, (uint64_t)value.number));
        text_put(&text, parts[i].after);
    }
    detail_add_wrapped(detail, "ran", ROLE_PLAIN, text_span(&text));
    detail_add_wrapped(detail, "", ROLE_WARNING, span_of(doubts[match_of(detail->node)]));
}

void detail_add_kernel(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    struct node *kernel = detail->node;
    detail_add_name(detail);
    add_run(detail);
    if (is_stand_in(kernel)) {
        detail_add_full_names(detail);
        return;
    }
    detail_add_line(detail, "code")->place = node_stored(kernel);
    detail_add_piece(detail, ROLE_TARGET, "%s ", span_chars(node_target(kernel)));
    detail_add_piece(detail, ROLE_PLAIN, "%s, %s", kind_label(kernel->parent),
                     format_size(arena, kernel->at.size));
    detail_add_diagnostics(detail, kernel);
    if (node_is_file(kernel->parent)) /* as the explorer may have opened on the kernel */
        detail_add_diagnostics(detail, kernel->parent);
    detail_add_module(detail, kernel->parent);
    add_findings(detail);
    add_resources(detail);
    add_uses(detail);
    if (kernel->kind == KIND_KERNEL)
        add_occupancy(detail);
    add_parameters(detail);
    detail_add_references(detail);
    add_mix_and_loops(detail);
    add_specialisation(detail);
    add_other_slots(detail);
    detail_add_whereabouts(detail, kernel);
    detail_add_full_names(detail);
    detail_add_wrapped(detail, "note", ROLE_DIM,
                       span_of(node_format(kernel->parent)->kernel_caveat));
    detail_add_fields(detail, (const char *const[]){"figures", "parameter", "register", "binding",
                                                    "constant bank", "specialisation", "spill",
                                                    "code", NULL});
}
