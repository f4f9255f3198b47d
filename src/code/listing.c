#include "src/code/listing.h"

#include <stdlib.h>

#include "src/base/numbers.h"
#include "src/base/printable.h"
#include "src/code/kernel_counts.h"
#include "src/code/live_peaks.h"
#include "src/code/wave_size.h"
#include "src/engine/describe.h"
#include "src/engine/document.h"
#include "src/names/names.h"
#include "src/tree/slot_lists.h"

#define MAX_SOURCE_BYTES (64 * MIB)
enum { USUAL_TEXT_SIZE = 40 };

/* ---- Reading a listing ---- */

static int compare_with_line(const void *offset, const void *line)
{
    return *(const uint64_t *)offset < ((const struct listing_line *)line)->at.offset ? -1 : 1;
}

size_t listing_line_at(const struct listing *listing, uint64_t offset)
{
    const size_t after = lower_bound(&offset, listing->lines.items, listing->lines.count,
                                     sizeof(struct listing_line), compare_with_line);
    return after ? after - 1 : 0;
}

size_t line_of_instruction(const struct listing *listing, size_t index)
{
    return listing_line_at(listing, listing->decoded.code.items[index].offset);
}

struct line_operands line_operands(const struct listing *listing, const struct listing_line *line)
{
    if (line->index >= listing->flow.effects.count)
        return (struct line_operands){0};
    return (struct line_operands){effect_operands(&listing->flow, line->index),
                                  listing->flow.effects.items[line->index].count};
}

struct value line_live_count(const struct listing *listing, const struct listing_line *line)
{
    if (listing->live.refusal || line->index == NOT_DECODED)
        return number_value(UNKNOWN);
    return live_value(listing->live.least[line->index], listing->live.counts[line->index],
                      listing->why_more_live);
}

const char *live_count_text(struct arena *arena, struct value count)
{
    const char *sign = count.is_at_most ? glyph("≤", "<=") : glyph("≥", ">=");
    return arena_print(arena, "%s%" PRId64, count.type == VALUE_UNKNOWN ? sign : "",
                       value_amount(count));
}

size_t guard_width_in(struct span text)
{
    enum { WIDEST = sizeof "@!UP0" - 1 };
    return span_byte(text, 0) == '@' ? span_until(span_slice(text, 0, WIDEST), ' ').size + 1 : 0;
}

const struct lane_access *line_access(const struct listing *listing,
                                      const struct listing_line *line)
{
    return worst_access(&listing->accesses, line->index);
}

uint32_t line_loop_depth(const struct listing *listing, const struct listing_line *line)
{
    return line->loop == NO_LOOP ? 0 : listing->decoded.loops.items[line->loop].depth;
}

bool surely_spills(const struct listing *listing, const struct instruction *instruction)
{
    if (!(instruction->marks & MARK_SPILL))
        return false;
    if (instruction->marks & MARK_SCALAR)
        return figure_known(node_figures(listing->kernel), FIGURE_SGPR_SPILLS);
    return listing->knows_spills || spills_to_register(instruction);
}

const char *spill_word(const struct listing *listing, const struct listing_line *line)
{
    if (!(line->instruction->marks & MARK_SPILL))
        return NULL;
    if (surely_spills(listing, line->instruction))
        return "spill";
    if (class_group(line->instruction->class) != GROUP_MEMORY)
        return NULL;
    return listing->isa->kind == KIND_AMDGPU ? "scratch" : "local";
}

const char *offset_from_text(struct arena *arena, struct span text, uint64_t *offset)
{
    uint64_t decimal;
    if (!span_number(text, 16, offset))
        return "an offset in hex, such as 0x13b0 or 0013b0";
    if (text.data[0] != '0' && span_number(text, 10, &decimal) && decimal != *offset)
        return arena_print(arena,
                           "0x%" PRIx64 " if you mean hex, or 0x%" PRIx64 " if you mean decimal",
                           *offset, decimal);
    return NULL;
}

const char *frame_chain(struct arena *arena, struct frame frame)
{
    struct text chain = {.arena = arena};
    const struct frame *next = &frame;
    for (size_t depth = 0; next && depth < MAX_INLINE_DEPTH; depth++, next = next->caller) {
        if (!next->file || !next->line)
            continue;
        text_separate(&chain, ", inlined at ");
        text_print(&chain, "%.*s:%" PRIu32, SPAN_PRINT(span_of(source_base_name(next->file))),
                   next->line);
    }
    return span_chars(text_span(&chain));
}

/* ---- Remarks: the parameter or data that an instruction uses, and whom it calls ---- */

/* A label by its name, or a line by the name that it refers to. */
struct named_line {
    struct span name;
    size_t line;
};

struct builder {
    struct listing *listing;
    struct arena scratch;
    struct slot_list parameters;
    uint64_t next_reference;  /* no line before this offset refers to anything */
    struct text texts;        /* our own, each with its NUL. The lines point into it */
    size_t text_start;        /* in there, of the instruction in hand */
    struct operands operands; /* of that one */

    /* If an outside tool has given text: */
    const struct disassembly *printed;
    size_t next_printed;
    struct span *symbols; /* for each line, as in its printed_line */
    VECTOR(struct named_line) labels;
};

static bool leads_within(const struct listing *listing, const struct instruction *instruction)
{
    return (instruction->marks & MARK_TARGET) &&
           (uint64_t)instruction->target < listing->kernel->at.size;
}

static int compare_with_slot(const void *key, const void *item)
{
    const struct slot *slot = item;
    const uint64_t offset = *(const uint64_t *)key;
    if (extent_holds((struct extent){slot->position, slot->size}, offset))
        return 0;
    return offset < slot->position ? -1 : 1;
}

/* Parameters lie in the first bank of constants. UNKNOWN if it reads none of that. */
static inline uint64_t constant_address(const struct listing *listing,
                                        const struct listing_line *line,
                                        const struct operands *operands)
{
    if (!operands && listing->isa->parameter_address)
        return listing->isa->parameter_address(line->text);
    for (size_t i = 0; operands && i < operands->count; i++)
        if (operands->items[i].kind == OPERAND_CONSTANT && operands->items[i].bank == 0)
            return (uint64_t)operands->items[i].value;
    return UNKNOWN;
}

/* "param 2 (float*)", and "+0x4" for a part of it. */
static void add_parameter(struct text *remark, const struct builder *builder, uint64_t address)
{
    const struct slot_list *parameters = &builder->parameters;
    const uint64_t base = builder->listing->decoded.origin.parameter_base, offset = address - base;
    if (!base || address == UNKNOWN || address < base)
        return;
    const struct slot *slot =
        find_sorted(&offset, parameters->items, parameters->count, sizeof *slot, compare_with_slot);
    if (!slot)
        return;
    text_put(remark, "param ");
    text_number(remark, (uint64_t)(slot - parameters->items));
    if (offset > slot->position) {
        text_put(remark, "+0x");
        text_hex_number(remark, offset - slot->position, 1);
    }
    if (slot->type.size) {
        text_put(remark, " (");
        text_add(remark, slot->type);
        text_put(remark, ")");
    }
}

static int compare_names(const void *a, const void *b)
{
    return span_compare((*(struct node *const *)a)->name->text,
                        (*(struct node *const *)b)->name->text);
}

static void list_functions(struct listed_object *object, const struct node *node)
{
    struct nodes *by_name = &object->functions_by_name, *by_place = &object->functions_by_place;
    for (size_t i = 0; i < node_child_count(node); i++) {
        if (node_child(node, i)->kind == KIND_FUNCTION) {
            PUSH_IN(&object->arena, by_name, node_child(node, i));
            PUSH_IN(&object->arena, by_place, node_child(node, i));
        }
    }
    sort_array(by_name->items, by_name->count, sizeof(struct node *), compare_names);
    sort_array(by_place->items, by_place->count, sizeof(struct node *), compare_code_offsets);
}

static struct node *find_function(const struct nodes *sorted, struct node like,
                                  int (*compare)(const void *, const void *))
{
    const struct node *key = &like;
    struct node *const *found =
        find_sorted(&key, sorted->items, sorted->count, sizeof(struct node *), compare);
    return found ? *found : NULL;
}

/* The function that a line calls, jumps into, or is the label of. */
static struct node *callee_of(const struct listing *listing, const struct listing_line *line,
                              struct span symbol)
{
    const struct instruction *instruction = line->instruction;
    if (symbol.size)
        return find_function(&listing->object->functions_by_name,
                             (struct node){.name = &(struct name){.text = symbol}}, compare_names);
    const bool leaves = (instruction->marks & MARK_TARGET) && instruction->flow != FLOW_ON &&
                        (instruction->flow == FLOW_CALL || !leads_within(listing, instruction));
    if (!leaves && !line->is_label)
        return NULL;
    const uint64_t offset = leaves ? (uint64_t)instruction->target : line->at.offset;
    return find_function(&listing->object->functions_by_place,
                         (struct node){.at.offset = listing->kernel->at.offset + offset},
                         compare_code_offsets);
}

static void add_callee(struct text *remark, struct builder *builder, const struct node *callee,
                       struct span symbol)
{
    const struct span name =
        callee ? node_demangled(callee)->text : demangle(&builder->scratch, symbol);
    if (!span_equal(name, symbol))
        text_add(remark, span_slice(name, 0, span_find(name, SPAN(" [in "))));
}

/* Only the instruction tells what kind of number the compiler has put in its bank. */
static void add_literal(struct text *remark, const struct listing_line *line, struct span bytes)
{
    if (line->instruction->class == CLASS_FP64 && bytes.size >= sizeof(double))
        text_number_in(remark, bytes, number_type_named(SPAN("f64")));
    else
        text_put(remark, "a literal");
}

/* Few lines have one, so it also notes how far there is none. */
static const struct reference *take_reference(struct builder *builder,
                                              const struct references *graph, uint64_t offset)
{
    const uint32_t from = builder->listing->kernel->ordinal;
    const struct referent *code = &graph->of[from];
    const struct reference *next = references_from(code, offset + 1);
    builder->next_reference = code->own_size;
    if (next)
        builder->next_reference = min_u64(next->offset, code->own_size);
    return reference_at(graph, from, offset);
}

/*
 * Every remark is made here. `operands` is NULL if they are unknown, and `symbol` is empty unless a
 * tool's text has one.
 */
static inline void add_remark(struct builder *builder, struct listing_line *line,
                              const struct operands *operands, struct span symbol)
{
    struct listing *listing = builder->listing;
    struct text remark = {.arena = &listing->arena};
    const struct references *graph = listing->object->references;
    const struct reference *reference = NULL;
    if (graph && !line->is_label && line->at.offset >= builder->next_reference)
        reference = take_reference(builder, graph, line->at.offset);
    if (reference && reference->kind == REFERENCE_CALL && reference->to < graph->code_count) {
        line->callee = node_child(listing->kernel->parent, reference->to);
        add_callee(&remark, builder, line->callee, symbol);
    } else if (reference && graph->of[reference->to].literals.size) {
        add_literal(&remark, line,
                    span_from(graph->of[reference->to].literals, (uint64_t)reference->addend));
    } else if (reference) {
        line->calls_by_pointer = reference->kind == REFERENCE_POINTER_CALL;
        reference_print(&remark, graph, reference);
    } else if (line->instruction->class == CLASS_CONTROL || (line->is_label && line->at.offset)) {
        line->callee = callee_of(listing, line, symbol);
        if (line->callee || symbol.size)
            add_callee(&remark, builder, line->callee, symbol);
    } else {
        add_parameter(&remark, builder, constant_address(listing, line, operands));
    }
    if (remark.size)
        line->remark = span_chars(text_span(&remark));
}

/* ---- The lines ---- */

/* There is zeroed room for it, and the text lasts. `instruction` is NULL for a label. */
static inline struct listing_line *add_line(struct listing *listing,
                                            const struct instruction *instruction, struct extent at,
                                            struct span text)
{
    static const struct instruction label = {.class = CLASS_OTHER, .guard = GUARD_NONE};
    struct listing_line *line = &listing->lines.items[listing->lines.count++];
    line->instruction = instruction ? instruction : &label;
    line->at = at;
    line->text = text;
    line->is_label = !instruction;
    line->index = NOT_DECODED;
    line->loop = line->bracket = NO_LOOP;
    line->branch_to = NOT_FOUND;
    listing->guard_width = (uint32_t)max_u64(listing->guard_width, guard_width_in(text));
    return line;
}

static struct span own_text(const struct builder *builder)
{
    return span_from(text_span(&builder->texts), builder->text_start);
}

static const struct operands *known_operands(const struct builder *builder)
{
    return builder->operands.is_known ? &builder->operands : NULL;
}

/* The index of the instruction that one leads to, or NOT_FOUND. */
static size_t target_of(const struct listing *listing, const struct instruction *instruction)
{
    if (!leads_within(listing, instruction))
        return NOT_FOUND;
    return instruction_index(&listing->decoded.code, instruction->target);
}

static void add_label_name(struct text *text, uint64_t offset)
{
    text_put(text, ".L");
    text_hex_number(text, offset, 1);
}

/* A target is the last of the operands that the text shows. */
static void name_target(struct builder *builder, const struct instruction *instruction)
{
    struct text *text = &builder->texts;
    for (size_t i = 0; i < builder->operands.count; i++) {
        struct operand *target = &builder->operands.items[i];
        if (target->kind != OPERAND_TARGET || target->value != instruction->target ||
            !target->text_size)
            continue;
        const struct span rest =
            arena_copy(&builder->scratch,
                       span_from(own_text(builder), target->text_start + target->text_size));
        text->size = builder->text_start + target->text_start;
        add_label_name(text, (uint64_t)instruction->target);
        target->text_size = (uint16_t)(own_text(builder).size - target->text_start);
        text_add(text, rest);
    }
}

/* Marks the instructions that get a label. Returns how many do. */
static size_t find_targets(const struct listing *listing, bool *is_target)
{
    const struct instructions *code = &listing->decoded.code;
    size_t count = 0;
    for (size_t i = 0; i < code->count; i++) {
        const size_t target = target_of(listing, &code->items[i]);
        if (target != NOT_FOUND && !is_target[target]) {
            is_target[target] = true;
            count++;
        }
    }
    return count;
}

static void add_own_label(struct builder *builder, uint64_t offset)
{
    struct text name = {.arena = &builder->listing->arena};
    add_label_name(&name, offset);
    text_put(&name, ":");
    add_remark(builder,
               add_line(builder->listing, NULL, (struct extent){offset, 0}, text_span(&name)), NULL,
               (struct span){0});
}

static void add_own_line(struct builder *builder, size_t index)
{
    struct listing *listing = builder->listing;
    const struct instruction *instruction = &listing->decoded.code.items[index];
    text_add(&builder->texts, listing->isa->text_ending);
    struct listing_line *line =
        add_line(listing, instruction, (struct extent){instruction->offset, instruction->size},
                 own_text(builder));
    builder->text_start = builder->texts.size + 1;
    line->index = (uint32_t)index;
    line->is_own = line->has_places = true;
    if (!builder->operands.is_known && instruction->class != CLASS_PADDING)
        listing->unspelt += span_count(line->text, '?') != 0;
    /* Most lines have nothing to remark on, which is quickly seen. */
    if (line->at.offset >= builder->next_reference || instruction->class == CLASS_CONTROL ||
        constant_address(listing, line, known_operands(builder)) != UNKNOWN)
        add_remark(builder, line, known_operands(builder), (struct span){0});
}

/* The text is asked what an instruction is only where the decoder cannot say. */
static const struct instruction *told_by(struct listing *listing,
                                         const struct printed_line *printed)
{
    struct instruction *told = &listing->told.items[listing->told.count++];
    *told = instruction_named(listing->isa, listing->isa->mnemonic_in(printed->text), 0);
    told->offset = (uint32_t)printed->at.offset;
    told->size = (uint8_t)min_u64(printed->at.size, UINT8_MAX);
    return told;
}

/* Whether the tool's text has the operands where ours has them. */
static bool is_spelt_alike(const struct builder *builder, struct span text)
{
    size_t end = 0;
    for (size_t i = 0; i < builder->operands.count; i++) {
        const struct operand *operand = &builder->operands.items[i];
        if (operand->kind != OPERAND_TARGET)
            end = max_u64(end, operand->text_start + operand->text_size);
    }
    return span_starts(text, span_slice(own_text(builder), 0, end));
}

/* `index` is that of the instruction in hand, if the line starts where that does. */
static void add_printed_line(struct builder *builder, const struct printed_line *printed,
                             size_t index)
{
    struct listing *listing = builder->listing;
    const struct instruction *instruction = NULL;
    builder->symbols[listing->lines.count] = printed->symbol;
    if (printed->is_label)
        PUSH_IN(&builder->scratch, &builder->labels,
                ((struct named_line){printed->symbol, listing->lines.count}));
    else if (index != NOT_FOUND && listing->decoded.code.items[index].class != CLASS_UNKNOWN)
        instruction = &listing->decoded.code.items[index];
    else
        instruction = told_by(listing, printed);
    struct listing_line *line =
        add_line(listing, instruction, printed->at, arena_copy(&listing->arena, printed->text));
    const bool is_decoded = instruction && index != NOT_FOUND;
    if (is_decoded) {
        line->index = (uint32_t)index;
        line->has_places = is_spelt_alike(builder, line->text);
    }
    add_remark(builder, line, is_decoded ? known_operands(builder) : NULL, printed->symbol);
}

/* Adds the tool's lines up to the end of an instruction, or all if `index` is past the last. */
static void add_printed_lines(struct builder *builder, size_t index)
{
    const struct instructions *code = &builder->listing->decoded.code;
    struct extent at = {UINT64_MAX, 0};
    if (index < code->count)
        at = (struct extent){code->items[index].offset, code->items[index].size};
    for (; builder->next_printed < builder->printed->lines.count; builder->next_printed++) {
        const struct printed_line *printed = &builder->printed->lines.items[builder->next_printed];
        if (printed->at.offset >= extent_end(at))
            return;
        add_printed_line(builder, printed, printed->at.offset == at.offset ? index : NOT_FOUND);
    }
}

static uint64_t end_of_lines(const struct listing *listing)
{
    return listing->lines.count ? extent_end(listing->lines.items[listing->lines.count - 1].at) : 0;
}

/* An instruction that no tool has given a text gets our own. */
static void add_lines(struct builder *builder, struct span bytes, const atomic_bool *cancel)
{
    struct listing *listing = builder->listing;
    const struct instructions *code = &listing->decoded.code;
    const size_t printed = builder->printed->lines.count;
    bool *is_target = arena_allocate(&builder->scratch, code->count, sizeof *is_target);
    const size_t most = code->count + (printed ? printed : find_targets(listing, is_target));
    if (printed)
        builder->symbols = arena_allocate(&builder->scratch, most, sizeof *builder->symbols);
    listing->lines.items = allocate(most, sizeof *listing->lines.items);
    listing->lines.capacity = most;
    RESERVE_IN(&listing->arena, &listing->told, printed); /* so that it stays where lines point */

    struct text *texts = &builder->texts;
    texts->arena = &listing->arena; /* which keeps what the texts outgrow */
    texts->bytes =
        vector_room(texts->arena, NULL, USUAL_TEXT_SIZE * code->count, &texts->capacity, 1);
    struct operand_reader reader = {listing->decoded.decoder, bytes, 0};
    for (size_t i = 0; i < code->count && !is_cancelled(cancel); i++) {
        const struct instruction *instruction = &code->items[i];
        builder->texts.size = builder->text_start;
        read_next_operands(&reader, instruction, &builder->operands, &builder->texts);
        if (printed)
            add_printed_lines(builder, i);
        else if (target_of(listing, instruction) != NOT_FOUND)
            name_target(builder, instruction);
        if (is_target[i])
            add_own_label(builder, instruction->offset);
        if (end_of_lines(listing) <= instruction->offset)
            add_own_line(builder, i);
        if (listing->flow.code)
            data_flow_add(&listing->flow, &builder->operands);
    }
    add_printed_lines(builder, code->count);
}

static int by_label(const void *a, const void *b)
{
    return span_compare(((const struct named_line *)a)->name, ((const struct named_line *)b)->name);
}

/* A call's bits may wait for the linker, so the name in a tool's text is surer. */
static size_t destination(const struct builder *builder, size_t index)
{
    const struct listing *listing = builder->listing;
    const struct instruction *instruction = listing->lines.items[index].instruction;
    struct named_line key = {0};
    if (builder->symbols)
        key.name = builder->symbols[index];
    if (leads_within(listing, instruction) && !(instruction->flow == FLOW_CALL && key.name.size)) {
        const size_t line = listing_line_at(listing, (uint64_t)instruction->target);
        return listing->lines.items[line].at.offset == (uint64_t)instruction->target ? line
                                                                                     : NOT_FOUND;
    }
    if (!key.name.size)
        return NOT_FOUND;
    const struct named_line *label =
        find_sorted(&key, builder->labels.items, builder->labels.count, sizeof key, by_label);
    return label ? label->line : NOT_FOUND;
}

static void link_branches(struct builder *builder)
{
    struct listing *listing = builder->listing;
    sort_array(builder->labels.items, builder->labels.count, sizeof(struct named_line), by_label);
    for (size_t i = 0; i < listing->lines.count; i++)
        if (!listing->lines.items[i].is_label && !listing->lines.items[i].calls_by_pointer)
            listing->lines.items[i].branch_to = destination(builder, i);
}

static void place_in_loops(struct listing *listing)
{
    const struct instructions *code = &listing->decoded.code;
    const struct loops *loops = &listing->decoded.loops;
    uint32_t block = 0, begun = 0, bracket = NO_LOOP;
    for (size_t i = 0; i < listing->lines.count; i++) {
        struct listing_line *line = &listing->lines.items[i];
        const uint64_t offset = line->at.offset;
        while (block + 1 < loops->blocks.count &&
               code->items[loops->blocks.items[block + 1].first].offset <= offset)
            block++;
        while (line->at.size && begun < loops->count && loops->items[begun].start <= offset)
            bracket = begun++;
        while (bracket != NO_LOOP && loops->items[bracket].end < offset)
            bracket = loops->items[bracket].parent;
        line->loop = loop_of_block(loops, (uint32_t)block);
        line->bracket = bracket;
    }
    for (size_t i = 0; i < loops->count; i++)
        listing->loop_depth = (uint32_t)max_u64(listing->loop_depth, loops->items[i].depth);
}

/* ---- Source lines, and the texts that they lie in ---- */

/* Returns whether any has a file. */
static bool give_lines_frames(struct listing *listing)
{
    bool has_lines = false;
    for (size_t i = 0; listing->decoded.lines->starts.count && i < listing->lines.count; i++) {
        struct listing_line *line = &listing->lines.items[i];
        line->frame = kernel_frame(listing->decoded.lines, listing->kernel,
                                   &listing->decoded.origin, line->at.offset);
        has_lines |= line->frame.file != NULL;
    }
    return has_lines;
}

static void sum_lines(struct listing *listing)
{
    const struct decoded_kernel *decoded = &listing->decoded;
    struct arena scratch = {0};
    const struct frame *frames = trace_frames(&scratch, decoded);
    listing->regions[REGION_LINE] =
        regions_by_line(&listing->arena, decoded, frames, AT_OUTERMOST_CALL);
    regions_sort_costliest_first(&listing->regions[REGION_LINE]);
    listing->lines_at_every_frame =
        regions_by_line(&listing->arena, decoded, frames, AT_EVERY_FRAME);
    arena_free(&scratch);
}

/* The outermost first, as there is room for only so many. */
static void read_sources(struct task *task, struct listing *listing, const struct source_maps *maps)
{
    const struct source_reader reader = {task, &listing->arena, listing->kernel->parent, maps,
                                         listing->arena.total + MAX_SOURCE_BYTES};
    const struct listing_line *lines = listing->lines.items;
    for (size_t i = 0; i < listing->lines.count; i++)
        add_source_text(&listing->sources, &reader, outermost_frame(lines[i].frame).file);
    for (size_t i = 0; i < listing->lines.count; i++)
        add_source_text(&listing->sources, &reader, lines[i].frame.file);
    for (size_t i = 0; i < listing->lines_at_every_frame.count; i++)
        add_source_text(&listing->sources, &reader, listing->lines_at_every_frame.items[i].file);
}

static void add_ptx(struct listing *listing)
{
    const struct node *kernel = listing->kernel;
    const struct source_name *name = NULL;
    for (size_t i = 0; i < listing->lines.count; i++) {
        struct listing_line *line = &listing->lines.items[i];
        line->ptx = kernel_frame(&listing->object->ptx_lines, kernel, &listing->decoded.origin,
                                 line->at.offset);
        if (!name)
            name = line->ptx.file;
    }
    const struct source_text ptx =
        ptx_text_of(&listing->arena, kernel->parent, listing->object->lease.bytes, name);
    if (ptx.name)
        PUSH_IN(&listing->arena, &listing->ptx, ptx);
}

static void add_sources(struct task *task, struct listing *listing)
{
    const struct listed_object *object = listing->object;
    listing->decoded.lines = &object->source_lines;
    const bool has_lines = give_lines_frames(listing);
    if (!has_lines || object->source_lines.table.fault)
        listing->no_lines = why_no_lines(&object->source_lines, listing->kernel->parent);
    if (object->parts & LIST_REGIONS) {
        take_in_callees(task, &listing->decoded);
        listing->regions[REGION_LOOP] = regions_by_loop(&listing->arena, &listing->decoded);
        if (has_lines)
            sum_lines(listing);
        if (listing->isa->ptx_lines_section)
            add_ptx(listing);
    }
    if (has_lines && (object->parts & LIST_SOURCE_TEXTS))
        read_sources(task, listing, &object->choice.source_maps);
}

/* ---- What a report has measured ---- */

struct heat line_heat(const struct listing *listing, size_t line)
{
    const struct code_measures *measures = &listing->decoded.measures;
    return heat_of(measures, measure_at(measures, listing->lines.items[line].at.offset));
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_line *a = left, *b = right;
    if (a->amount != b->amount)
        return compare_u64(b->amount, a->amount);
    return compare_u64(a->line, b->line);
}

static void rank_by_heat(struct listing *listing)
{
    const struct code_measures *measures = &listing->decoded.measures;
    const struct measure total = measure_total(measures, listing->kernel->at.size);
    listing->heat = heat_of(measures, &total);
    for (size_t i = 0; heat_amount(listing->heat) && i < listing->lines.count; i++) {
        const struct hot_line hot = {heat_amount(line_heat(listing, i)), i};
        if (hot.amount && listing->lines.items[i].at.size)
            PUSH_IN(&listing->arena, &listing->hot_lines, hot);
    }
    sort_array(listing->hot_lines.items, listing->hot_lines.count, sizeof(struct hot_line),
               hottest_first);
}

/* ---- Making a listing ---- */

void listed_object_open(struct task *task, struct node *node,
                        const struct disassembler_choice *choice, unsigned parts,
                        struct listed_object *object)
{
    const struct isa *isa = isa_of(node_kind(node));
    *object = (struct listed_object){.parts = parts, .choice = *choice};
    struct lease lease;
    if (!lease_begin(task, node_contents(node), &lease)) {
        object->refusal = lease.refusal ? lease.refusal : "cancelled";
        return;
    }
    object->lease = lease;
    if (node_kind(node) == KIND_PROFILE) {
        object->refusal = "this kernel is in the profile, but no input has its code";
        return;
    }
    if (!isa) {
        object->refusal = arena_print(&object->arena, "there is no disassembler for %s",
                                      kind_name(node_kind(node)));
        return;
    }
    object->origins = node_origins(task, node, &object->arena);
    list_functions(object, node);
    object->references = derive_references(task, node, &reference_graph);
    if (kind_is_machine_code(node_kind(node)))
        object_lines_read(&object->source_lines, node, lease.bytes, SOURCE_LINES_SECTION);
    if (isa->ptx_lines_section && (parts & LIST_REGIONS))
        object_lines_read(&object->ptx_lines, node, lease.bytes, isa->ptx_lines_section);
}

static void let_bytes_go(struct listed_object *object)
{
    if (object->lease.space)
        lease_end(&object->lease);
    object->lease = (struct lease){0};
}

void listed_object_close(struct listed_object *object)
{
    let_bytes_go(object);
    object_lines_free(&object->source_lines);
    object_lines_free(&object->ptx_lines);
    arena_free(&object->arena);
}

static bool names_tool(const struct listing *listing)
{
    const char *program = listing->object->choice.program;
    return program && *program;
}

/* Of a GPU that is newer than the tables, every instruction is unknown. */
static bool needs_tool(const struct listing *listing)
{
    const struct counts *counts = &listing->decoded.counts;
    return names_tool(listing) || listing->decoded.refusal ||
           (counts->of[CLASS_UNKNOWN] && counts->of[CLASS_UNKNOWN] == counts_total(counts));
}

static struct disassembly run_tool(const struct task *task, struct listing *listing,
                                   struct extent code)
{
    const uint32_t shown = wave_size_shown(listing->kernel, &listing->decoded.code);
    const struct disasm_request request = {
        .object = listing->object->lease.bytes,
        .target = node_target(listing->kernel),
        .code = code,
        .wave_size = shown == FIGURE_UNKNOWN ? wave_size_of(listing->kernel) : shown,
        .origin = listing->decoded.origin,
        .choice = listing->object->choice,
        .cancel = task->cancel,
    };
    const struct disassembly printed = disassemble(listing->isa->tool, &request);
    if (printed.error)
        listing->error = arena_print(&listing->arena, "%s", printed.error);
    /* A tool that nobody asked for may be missing: the instructions are then shown as unknown. */
    listing->is_partial = printed.is_partial ||
                          (printed.error && !names_tool(listing) && listing->decoded.code.count);
    return printed;
}

static void count_lines(struct listing *listing)
{
    const struct figures *figures = node_figures(listing->kernel);
    listing->knows_spills = settle_spills(&listing->told, figures, &listing->decoded.origin);
    /* On AMD, only the decoder can tell a spill from an array. */
    if (figure_known(figures, FIGURE_SGPR_SPILLS))
        listing->knows_spills = listing->decoded.code.count && listing->decoded.knows_spills;
    if (!listing->told.count) {
        listing->counts = listing->decoded.counts;
        return;
    }
    for (size_t i = 0; i < listing->lines.count; i++)
        if (!listing->lines.items[i].is_label)
            counts_add_run(&listing->counts, listing->lines.items[i].instruction, 1);
}

static void list_instructions(const struct task *task, struct listing *listing, struct extent code)
{
    const struct span bytes = span_at(listing->object->lease.bytes, code);
    const bool wants_flow = listing->object->parts & LIST_FLOW;
    unsigned decoding = WITH_COUNTS | WITH_SPILLS;
    if (wants_flow)
        decoding |= WITH_LOOPS;
    if (listing->object->parts & LIST_REGIONS)
        decoding |= WITH_LOOP_BODIES;
    decode_kernel_bytes(&listing->decoded, bytes, decoding);
    if (wants_flow && listing->decoded.code.count)
        listing->flow = data_flow_begin(&listing->arena, listing->isa, &listing->decoded.code);
    listing->flow.allocated = node_figures(listing->kernel)->of[FIGURE_REGISTERS];
    listing->flow.jumps = listing->decoded.origin.jumps;

    struct disassembly printed = {0};
    if (needs_tool(listing))
        printed = run_tool(task, listing, code);
    struct builder builder = {.listing = listing, .printed = &printed};
    builder.parameters = kernel_parameters(&builder.scratch, listing->kernel);
    for (size_t i = 0; i < builder.parameters.count; i++) { /* a type can take kilobytes */
        struct span *type = &builder.parameters.items[i].type;
        *type = name_shorten(&builder.scratch, printable(&builder.scratch, *type),
                             &(struct spans){0}, 60, SPAN("..."));
    }
    add_lines(&builder, bytes, task->cancel);
    if (wants_flow)
        link_branches(&builder);
    arena_free(&builder.scratch);
    disassembly_free(&printed);
    count_lines(listing);

    listing->live.refusal = listing->decoded.refusal ? listing->decoded.refusal : "not asked for";
    if (!listing->flow.code || task_is_cancelled(task))
        return;
    place_in_loops(listing);
    data_flow_finish(&listing->flow, listing->kernel->kind == KIND_KERNEL);
    listing->live = count_live_registers(&listing->flow, task->cancel);
    listing->accesses = kernel_accesses(&listing->arena, &listing->decoded, bytes, task->cancel);
    listing->has_schedules = listing->isa->schedule_text;
    if (listing->has_schedules)
        listing->bytes = arena_copy(&listing->arena, bytes);
}

void listing_make_in(struct task *task, const struct listed_object *object, struct node *kernel,
                     struct listing *listing)
{
    *listing = (struct listing){.kernel = kernel,
                                .isa = isa_of(node_kind(kernel->parent)),
                                .object = object,
                                .error = object->refusal,
                                .decoded.kernel = kernel};
    if (object->refusal)
        return;
    listing->decoded.origin = object->origins[kernel->ordinal];
    listing->decoded.measures = measures_of(task, kernel);
    list_instructions(task, listing, code_extent(kernel));
    if (listing->live.counts)
        listing->why_more_live =
            why_more_may_live(task, kernel, listing->decoded.counts.makes_calls);
    rank_by_heat(listing);
    if (listing->decoded.measures.may_lack_launches && !listing->error) {
        listing->error = "the report is damaged, so the samples of some launches may be missing";
        listing->is_partial = true;
    }
    if (listing->lines.count && !task_is_cancelled(task))
        add_sources(task, listing);
    if (task_is_cancelled(task)) {
        listing_free(listing);
        *listing = (struct listing){.kernel = kernel, .error = "cancelled"};
    }
}

void listing_make(struct task *task, struct node *kernel, const struct disassembler_choice *choice,
                  struct listing *listing)
{
    struct listed_object *object = allocate(1, sizeof *object);
    listed_object_open(task, kernel->parent, choice, LIST_EVERYTHING, object);
    listing_make_in(task, object, kernel, listing);
    let_bytes_go(object);
    listing->own_object = object;
}

void listing_free(struct listing *listing)
{
    decoded_kernel_free(&listing->decoded);
    free(listing->lines.items);
    arena_free(&listing->arena);
    if (listing->own_object)
        listed_object_close(listing->own_object);
    free(listing->own_object);
}
