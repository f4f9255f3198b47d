#include "src/code/listing_write.h"

#include "src/base/json.h"
#include "src/base/printable.h"
#include "src/code/wave_size.h"
#include "src/engine/document.h"
#include "src/engine/node_id.h"

#define NO_SAMPLES "the report has no samples: profile with --set full, or --section SourceCounters"

enum {
    NEIGHBOURS = 4,
    MAX_BRACKETS = 6,
    OFFSET_WIDTH = 6,
    LIVE_WIDTH = 5,
    LINE_WIDTH = 7,
    COST_WIDTH = 5
};

/* ---- The columns ---- */

static const struct listing_line *line_in(const struct listing_view *view, size_t line)
{
    return &view->listing->lines.items[line];
}

static size_t bracket_count(const struct listing *listing)
{
    return min_u64(listing->loop_depth, MAX_BRACKETS);
}

static struct margin_column fit_loops(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    return (struct margin_column){.heading = "", .width = bracket_count(view->listing)};
}

/* A bracket for each loop around the line, the outermost first. */
static struct margin_cell loops_cell(const struct listing_view *view, size_t index)
{
    const struct listing_line *line = line_in(view, index);
    const struct loop *loops = view->listing->decoded.loops.items;
    const char *marks[MAX_BRACKETS] = {0};
    for (uint32_t at = line->bracket; at != NO_LOOP; at = loops[at].parent) {
        const char **mark = &marks[min_u64(loops[at].depth, MAX_BRACKETS) - 1];
        if (line->at.size && line->at.offset == loops[at].start)
            *mark = glyph("┌", "/");
        else if (line->at.size && line->at.offset == loops[at].end)
            *mark = glyph("└", "\\");
        else if (!*mark && line->at.offset <= loops[at].end)
            *mark = glyph("│", "|");
    }
    struct text text = {.arena = view->arena};
    for (size_t i = 0, count = bracket_count(view->listing); i < count; i++)
        text_put(&text, marks[i] ? marks[i] : " ");
    return (struct margin_cell){.text = span_chars(text_span(&text)), .tone = TONE_LOOP};
}

static struct value offset_value(const struct listing_view *view, size_t line)
{
    return number_value(line_in(view, line)->at.offset);
}

static struct margin_column fit_offset(const struct listing_view *view, struct extent lines)
{
    (void)view;
    (void)lines;
    return (struct margin_column){.heading = "offset", .width = OFFSET_WIDTH};
}

static struct margin_cell offset_cell(const struct listing_view *view, size_t line)
{
    return (struct margin_cell){
        .text = arena_print(view->arena, LISTING_OFFSET, line_in(view, line)->at.offset)};
}

static struct value instruction_value(const struct listing_view *view, size_t line)
{
    return text_value(line_in(view, line)->text);
}

static struct value class_value(const struct listing_view *view, size_t line)
{
    return string_value(class_name(line_in(view, line)->instruction->class));
}

static const char *class_words(struct arena *arena)
{
    struct text words = {.arena = arena};
    for (enum op_class class = 0; class < CLASS_COUNT; class ++) {
        text_separate(&words, " ");
        text_put(&words, class_name(class));
    }
    return span_chars(text_span(&words));
}

static struct value spill_value(const struct listing_view *view, size_t line)
{
    const struct instruction *instruction = line_in(view, line)->instruction;
    const bool is_marked = instruction->marks & MARK_SPILL;
    if (is_marked && !surely_spills(view->listing, instruction))
        return unknown_value(SPILLS_UNRECORDED);
    return flag_value(is_marked);
}

static struct value loop_depth_value(const struct listing_view *view, size_t line)
{
    const struct decoded_kernel *decoded = &view->listing->decoded;
    if (decoded->refusal || !counts_are_exact(&decoded->counts))
        return number_value(UNKNOWN);
    return number_value(line_loop_depth(view->listing, line_in(view, line)));
}

static struct value live_count_value(const struct listing_view *view, size_t line)
{
    return line_live_count(view->listing, line_in(view, line));
}

static struct margin_column fit_live(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    const struct liveness *live = &view->listing->live;
    if (live->refusal || view->listing->heat.samples) /* which need the room more */
        return (struct margin_column){0};
    const bool has_bounds = live->least != live->counts || view->listing->why_more_live;
    return (struct margin_column){.heading = "live",
                                  .width = has_bounds ? LIVE_WIDTH + 2 : LIVE_WIDTH};
}

static struct margin_cell live_cell(const struct listing_view *view, size_t line)
{
    const struct liveness *live = &view->listing->live;
    const struct value value = live_count_value(view, line);
    if (!value_has_amount(value))
        return (struct margin_cell){.text = ""};
    const uint32_t count = (uint32_t)value_amount(value), most = live->counts[live->peak];
    return (struct margin_cell){live_count_text(view->arena, value),
                                count == most ? TONE_PEAK : TONE_NUMBER, true, count, most};
}

static struct value file_value(const struct listing_view *view, size_t line)
{
    const struct source_name *file = outermost_frame(line_in(view, line)->frame).file;
    return string_value(file ? file->path : NULL);
}

static struct value source_line_value(const struct listing_view *view, size_t line)
{
    const uint32_t number = outermost_frame(line_in(view, line)->frame).line;
    return number ? number_value(number) : (struct value){0};
}

/* "57", or "14<57" for line 14 inlined at line 57. */
static struct margin_cell source_line_cell(const struct listing_view *view, size_t line)
{
    const struct frame frame = line_in(view, line)->frame;
    const uint32_t outer = outermost_frame(frame).line;
    struct text text = {.arena = view->arena};
    if (outer && frame.caller && frame.line)
        text_print(&text, "%" PRIu32 "%s", frame.line, glyph("◂", "<"));
    if (outer)
        text_number(&text, outer);
    return (struct margin_cell){.text = span_chars(text_span(&text))};
}

/* It is mostly the same for every screenful, so that the text does not shift. */
static struct margin_column fit_source_line(const struct listing_view *view, struct extent lines)
{
    if (!view->listing->regions[REGION_LINE].count)
        return (struct margin_column){0};
    size_t width = LINE_WIDTH;
    for (size_t i = lines.offset; i < min_u64(extent_end(lines), view->listing->lines.count); i++)
        width = max_u64(width, text_width(span_of(source_line_cell(view, i).text)));
    return (struct margin_column){.heading = "line", .width = width};
}

/* The frames within the outermost. */
static struct value inlined_value(const struct listing_view *view, size_t line)
{
    const struct frame *frame = &line_in(view, line)->frame;
    struct text json = {.arena = view->arena};
    text_put(&json, "[");
    for (size_t depth = 1; frame->caller && depth < MAX_INLINE_DEPTH;
         depth++, frame = frame->caller) {
        json_item(&json);
        text_put(&json, "{");
        json_text_member(&json, "file", span_of(frame->file ? frame->file->path : NULL));
        json_number_member(&json, "line", frame->line ? frame->line : UNKNOWN);
        text_put(&json, "}");
    }
    text_put(&json, "]");
    return json_value(text_span(&json));
}

static struct value remark_value(const struct listing_view *view, size_t line)
{
    return string_value(line_in(view, line)->remark);
}

static struct margin_column fit_schedule(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    if (!view->shows_schedule || !view->listing->has_schedules)
        return (struct margin_column){0};
    const char *heading = view->listing->isa->schedule_heading;
    return (struct margin_column){.heading = heading, .width = strlen(heading)};
}

static struct margin_cell schedule_cell(const struct listing_view *view, size_t line)
{
    const struct span bytes = span_at(view->listing->bytes, line_in(view, line)->at);
    return (struct margin_cell){.text = view->listing->isa->schedule_text(view->arena, bytes),
                                .tone = TONE_SCHEDULE};
}

/* Whether one of the first operands reads or writes the register, as `use` says. */
static bool has_register(const struct operand *operands, size_t count, enum operand_flag use,
                         uint8_t file, unsigned number)
{
    for (const struct operand *next = operands; next < operands + count; next++)
        if ((next->flags & use) && next->registers.file == file &&
            number - next->registers.first < next->registers.count)
            return true;
    return false;
}

static struct value registers_value(const struct listing_view *view, size_t index,
                                    enum operand_flag use)
{
    const struct listing *listing = view->listing;
    const struct listing_line *line = line_in(view, index);
    if (line->index >= listing->flow.effects.count ||
        !listing->flow.effects.items[line->index].is_known)
        return unknown_value("gpudig does not know its operands");
    const struct line_operands operands = line_operands(listing, line);
    struct text names = {.arena = view->arena};
    for (size_t i = 0; i < operands.count; i++) {
        const struct register_run run = operands.items[i].registers;
        if ((operands.items[i].flags & (use | OPERAND_ASSUMED)) != use)
            continue;
        for (unsigned number = run.first; number < run.first + run.count; number++) {
            if (has_register(operands.items, i, use, run.file, number))
                continue;
            text_separate(&names, " ");
            listing->isa->print_register(&names, run.file, (uint16_t)number);
        }
    }
    return known_text_value(text_span(&names));
}

static struct value reads_value(const struct listing_view *view, size_t line)
{
    return registers_value(view, line, OPERAND_READ);
}

static struct value writes_value(const struct listing_view *view, size_t line)
{
    return registers_value(view, line, OPERAND_WRITTEN);
}

static struct value access_bytes_value(const struct listing_view *view, size_t line)
{
    const uint8_t width = line_in(view, line)->instruction->width;
    return width ? number_value(width) : (struct value){0};
}

/* An instruction that the tables lack may be an access. */
static struct value access_cost_value(const struct listing_view *view, size_t index)
{
    const struct listing_line *line = line_in(view, index);
    const struct lane_access *access = line_access(view->listing, line);
    if (!access && line->instruction->class == CLASS_UNKNOWN)
        return unknown_value("gpudig does not know this instruction");
    if (!access)
        return (struct value){0};
    if (access->gap)
        return unknown_value(cost_gap_text(access->gap));
    return ratio_value(access->needed, access->ideal);
}

static struct value access_assumes_value(const struct listing_view *view, size_t line)
{
    const struct lane_access *access = line_access(view->listing, line_in(view, line));
    if (!access || access->gap)
        return (struct value){0};
    return known_text_value(span_of(assumption_words(view->arena, access->assumes)));
}

static struct value access_note_value(const struct listing_view *view, size_t line)
{
    const struct lane_access *access = line_access(view->listing, line_in(view, line));
    return string_value(access ? access_note(view->arena, view->listing->isa, access) : NULL);
}

/* Where no access is known to waste anything, the room is left to the code. */
static struct margin_column fit_cost(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    const struct lane_accesses *accesses = &view->listing->accesses;
    for (size_t i = 0; i < accesses->count; i++)
        if (accesses->items[i].needed > accesses->items[i].ideal)
            return (struct margin_column){.heading = "cost", .width = COST_WIDTH};
    return (struct margin_column){0};
}

static struct margin_cell cost_cell(const struct listing_view *view, size_t line)
{
    const struct lane_access *access = line_access(view->listing, line_in(view, line));
    if (!access || access->gap)
        return (struct margin_cell){.text = access ? "?" : ""};
    const double cost = access_cost(access);
    return (struct margin_cell){.text = arena_print(view->arena, "%s%.2g%s",
                                                    access->assumes & ASSUMES_ALL_LANES ? "~" : "",
                                                    cost, glyph("×", "x")),
                                .tone = cost >= 2 ? TONE_PEAK : TONE_DIM};
}

static struct transactions line_transactions(const struct listing_view *view, size_t line)
{
    const struct code_measures *measures = &view->listing->decoded.measures;
    return measured_transactions(measure_at(measures, line_in(view, line)->at.offset));
}

static struct value measured_cost_value(const struct listing_view *view, size_t line)
{
    const struct transactions counted = line_transactions(view, line);
    return counted.ideal ? ratio_value(counted.needed, counted.ideal) : (struct value){0};
}

/* It stands beside our own cost, and wherever the hardware has found a waste. */
static struct margin_column fit_measured_cost(const struct listing_view *view, struct extent lines)
{
    const struct listing *listing = view->listing;
    const bool shows_ours = fit_cost(view, lines).width;
    for (size_t i = 0; listing->decoded.measures.count && i < listing->accesses.count; i++) {
        const struct transactions counted =
            line_transactions(view, line_of_instruction(listing, listing->accesses.items[i].index));
        if (counted.needed > counted.ideal || (counted.ideal && shows_ours))
            return (struct margin_column){.heading = "real", .width = COST_WIDTH - 1};
    }
    return (struct margin_column){0};
}

static struct margin_cell measured_cost_cell(const struct listing_view *view, size_t line)
{
    const struct transactions counted = line_transactions(view, line);
    if (!counted.ideal)
        return (struct margin_cell){.text = ""};
    const double cost = (double)counted.needed / (double)counted.ideal;
    return (struct margin_cell){.text = arena_print(view->arena, "%.2g%s", cost, glyph("×", "x")),
                                .tone = cost >= 2 ? TONE_PEAK : TONE_DIM};
}

static struct value line_samples_value(const struct listing_view *view, size_t line)
{
    return samples_value(line_heat(view->listing, line));
}

static struct value line_stall_value(const struct listing_view *view, size_t line)
{
    return stall_value(line_heat(view->listing, line));
}

static struct value line_executed_value(const struct listing_view *view, size_t line)
{
    return executed_value(line_heat(view->listing, line));
}

/* With no samples, the executions stand in their place. */
static struct margin_column fit_heat(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    const struct listing *listing = view->listing;
    if (!listing->hot_lines.count)
        return (struct margin_column){0};
    const char *heading = listing->heat.has_samples ? "samples" : "executed";
    const size_t digits = strlen(format_number(view->arena, listing->hot_lines.items[0].amount));
    return (struct margin_column){.heading = heading,
                                  .width = max_u64(strlen(heading), digits + 2)};
}

static struct margin_cell heat_cell(const struct listing_view *view, size_t line)
{
    const uint64_t amount = heat_amount(line_heat(view->listing, line)),
                   most = view->listing->hot_lines.items[0].amount;
    if (!amount)
        return (struct margin_cell){.text = ""};
    const bool is_striking = view->listing->heat.has_samples && amount > most / 2;
    return (struct margin_cell){format_number(view->arena, amount),
                                is_striking ? TONE_PEAK : TONE_NUMBER, true, amount, most};
}

static struct margin_column fit_stall(const struct listing_view *view, struct extent lines)
{
    (void)lines;
    return (struct margin_column){.heading = "stall",
                                  .width = view->listing->heat.stall ? BRIEF_STALL_WIDTH : 0};
}

static struct margin_cell stall_cell(const struct listing_view *view, size_t line)
{
    return (struct margin_cell){.text = brief_stall(view->arena, line_heat(view->listing, line))};
}

static struct value name_value(const struct listing_view *view, size_t line)
{
    (void)line;
    return lasting_value(view->listing->kernel->name->text);
}

static struct value target_value(const struct listing_view *view, size_t line)
{
    (void)line;
    return text_value(node_target(view->listing->kernel));
}

static struct value id_value(const struct listing_view *view, size_t line)
{
    (void)line;
    return text_value(view->id);
}

/* In the order of both the margin and the rows. Scripts rely on that, so a new key goes last. */
static const struct listing_column columns[] = {
    {.fit = fit_loops, .cell = loops_cell, .passes_labels = true},
    {"offset", offset_value, fit_offset, offset_cell, .type = COLUMN_OFFSET},
    {"text", instruction_value, .type = COLUMN_TEXT},
    {"class", class_value, .type = COLUMN_TEXT},
    {"spill", spill_value, .type = COLUMN_FLAG},
    {"loop_depth", loop_depth_value, .type = COLUMN_NUMBER},
    {"live_registers", live_count_value, fit_live, live_cell, .type = COLUMN_NUMBER},
    {"file", file_value, .type = COLUMN_PATH},
    {"line", source_line_value, fit_source_line, source_line_cell, .type = COLUMN_PLAIN_NUMBER},
    {"inlined", inlined_value, .type = COLUMN_JSON},
    {"remark", remark_value, .type = COLUMN_TEXT},
    {"reads", reads_value, .type = COLUMN_TEXT, .is_list = true},
    {"writes", writes_value, .type = COLUMN_TEXT, .is_list = true},
    {"access_bytes", access_bytes_value, .type = COLUMN_NUMBER},
    {"name", name_value, .type = COLUMN_TEXT, .is_of_kernel = true},
    {"target", target_value, .type = COLUMN_TARGET, .is_of_kernel = true},
    {"id", id_value, .type = COLUMN_TEXT, .is_of_kernel = true},
    {"samples", line_samples_value, fit_heat, heat_cell, .type = COLUMN_NUMBER},
    {"stall", line_stall_value, fit_stall, stall_cell, .type = COLUMN_TEXT},
    {"executed", line_executed_value, .type = COLUMN_NUMBER},
    {"access_cost", access_cost_value, fit_cost, cost_cell, .type = COLUMN_NUMBER},
    {"access_assumes", access_assumes_value, .type = COLUMN_TEXT, .is_list = true},
    {"access_note", access_note_value, .type = COLUMN_TEXT},
    {"measured_access_cost", measured_cost_value, fit_measured_cost, measured_cost_cell,
     .type = COLUMN_NUMBER},
    {.fit = fit_schedule, .cell = schedule_cell},
};

struct margin listing_margin(const struct listing_view *view, struct extent lines)
{
    struct margin margin = {0};
    for (const struct listing_column *column = columns; column < columns + COUNT(columns);
         column++) {
        if (!column->fit)
            continue;
        struct margin_column fitted = column->fit(view, lines);
        fitted.column = column;
        if (fitted.width)
            PUSH_IN(view->arena, &margin, fitted);
    }
    return margin;
}

static void add_line_comment(struct text *text, const struct listing *listing,
                             const struct listing_line *line, enum charset charset)
{
    const char *spill = spill_word(listing, line);
    if (spill) {
        text_put(text, "  // ");
        text_put(text, spill);
    }
    if (line->remark) {
        text_put(text, spill ? "; " : "  // ");
        text_printable(text, span_of(line->remark), charset);
    }
}

const char *listing_comment(struct arena *arena, const struct listing *listing, size_t line)
{
    struct text text = {.arena = arena};
    add_line_comment(&text, listing, &listing->lines.items[line], terminal_charset());
    return span_chars(text_span(&text));
}

void add_register_run(struct text *text, const struct isa *isa, struct register_run run)
{
    isa->print_register(text, run.file, run.first);
    if (run.count > 1) {
        text_put(text, "-");
        isa->print_register(text, run.file, (uint16_t)(run.first + run.count - 1));
    }
}

/* That some instructions are shown by their bits, and what to do; or NULL. */
static const char *unspelt_note(struct arena *arena, const struct listing *listing)
{
    if (!listing->unspelt || listing->error)
        return NULL;
    return arena_print(arena, "%s shown as ? and the raw bits; try --disassembler %s",
                       format_count(arena, listing->unspelt, "unknown instruction"),
                       listing->isa->tool->name);
}

const char *measures_note(struct arena *arena, const struct listing *listing)
{
    const uint64_t elsewhere = listing->decoded.measures.samples_elsewhere;
    if (listing->heat.why_unknown)
        return arena_print(arena, "samples are unknown: %s", listing->heat.why_unknown);
    if (!listing->heat.has_samples)
        return listing->decoded.measures.reasons ? NO_SAMPLES : NULL;
    const char *own = samples_text(arena, listing->heat);
    if (!elsewhere)
        return own;
    return arena_print(arena, "%s; %s more in callees", own, format_number(arena, elsewhere));
}

const char *instruction_mix(struct arena *arena, const struct listing *listing)
{
    const struct counts *counts = &listing->counts;
    const char *spills = format_count(arena, counts->spills, "spill");
    if (counts->spills && !listing->knows_spills)
        spills = spills_text(arena, counts, false);
    return arena_print(arena, "%s: %s memory, %s tensor, %s barrier, %s other; %s",
                       format_count(arena, counts_total(counts), "instruction"),
                       format_number(arena, counts_in_group(counts, GROUP_MEMORY)),
                       format_number(arena, counts_in_group(counts, GROUP_TENSOR)),
                       format_number(arena, counts_in_group(counts, GROUP_BARRIER)),
                       format_number(arena, counts_in_group(counts, GROUP_OTHER)), spills);
}

/* ---- As text ---- */

static void add_comment(struct text *text, const char *comment)
{
    text_put(text, "// ");
    text_printable(text, span_of(comment), terminal_charset());
    text_put(text, "\n");
}

static void add_head(struct text *text, struct arena *scratch, const struct listing *listing)
{
    add_comment(text, span_chars(node_demangled(listing->kernel)->text));
    add_comment(text, arena_print(scratch, "%s, %s", span_chars(node_target(listing->kernel)),
                                  instruction_mix(scratch, listing)));
    const char *measured = measures_note(scratch, listing);
    if (measured)
        add_comment(text, measured);
    if (listing->is_partial)
        add_comment(text, listing->error);
    const char *note = unspelt_note(scratch, listing);
    if (note)
        add_comment(text, note);
    if (wave_size_is_assumed(listing->kernel, &listing->decoded.code))
        add_comment(text, WAVE_SIZE_UNKNOWN);
    if (listing->object->source_lines.table.fault)
        add_comment(text, listing->object->source_lines.table.fault);
    for (size_t i = 0; i < listing->sources.count; i++) {
        const struct source_text *source = &listing->sources.items[i];
        if (source->fault || source->warning)
            add_comment(text, arena_print(scratch, "%s: %s", source->path,
                                          source->fault ? source->fault : source->warning));
    }
}

/* `shown` is the frame whose text follows the place. */
static void add_source(struct text *text, struct arena *scratch, const struct listing *listing,
                       const char *place, struct frame shown)
{
    const struct source_text *source = source_text_named(&listing->sources, shown.file);
    const struct span line =
        source ? span_trim(source_line(scratch, source, shown.line)) : SPAN("");
    text_put(text, "// ");
    text_printable(text, span_of(*place ? place : "no line"), terminal_charset());
    text_print(text, "%s%.*s\n", line.size ? "  " : "", SPAN_PRINT(line));
}

/* As LISTING_OFFSET. Whole libraries pass through here, so the usual ones need no printf. */
static inline void add_offset(struct text *text, uint64_t offset, bool is_marked)
{
    if (is_marked || offset >> 20) {
        text_print(text, "%c " LISTING_OFFSET "  ", is_marked ? '>' : ' ', offset);
        return;
    }
    text_put(text, "  000000  ");
    uint8_t *last = text->bytes + text->size - sizeof "  ";
#pragma GCC unroll 5
    for (int i = 0; i < OFFSET_WIDTH - 1; i++)
        last[-i] = (uint8_t) "0123456789abcdef"[offset >> 4 * i & 0xf];
}

static void add_samples(struct text *text, struct heat heat, enum charset charset)
{
    if (!heat.samples)
        return;
    text_print(text, "  // %" PRIu64 " sampled%s", heat.samples, heat.stall ? ": " : "");
    text_printable(text, span_of(heat.stall), charset);
}

static inline void add_line(struct text *text, const struct listing *listing,
                            const struct listing_line *line, bool is_marked, enum charset charset)
{
    if (!line->is_label)
        add_offset(text, line->at.offset, is_marked);
    if (line->is_own)
        text_add(text, line->text);
    else
        text_printable(text, line->text, charset);
    if (line->remark || (line->instruction->marks & MARK_SPILL))
        add_line_comment(text, listing, line, charset);
    if (listing->heat.samples && !line->is_label)
        add_samples(text, line_heat(listing, (size_t)(line - listing->lines.items)), charset);
    text_put(text, "\n");
}

static bool is_same_frame(struct frame a, struct frame b)
{
    const struct frame x = outermost_frame(a), y = outermost_frame(b);
    return a.line == b.line && (a.file == b.file || !a.line) && x.file == y.file &&
           x.line == y.line;
}

/* With an output, the text is written as it grows. */
static void add_lines(struct text *text, const struct listing *listing, struct output *out)
{
    const enum charset charset = terminal_charset();
    struct arena scratch = {0};
    struct frame last = {0};
    for (size_t i = 0; i < listing->lines.count && (!out || output_drain(out, text, true)); i++) {
        const struct listing_line *line = &listing->lines.items[i];
        if ((line->frame.file || last.file) && !line->is_label &&
            !is_same_frame(line->frame, last)) {
            last = line->frame;
            add_source(text, &scratch, listing, frame_chain(&scratch, last), outermost_frame(last));
            arena_reset(&scratch);
        }
        add_line(text, listing, line, false, charset);
    }
    arena_free(&scratch);
}

void listing_write(struct output *out, const struct listing *listing)
{
    struct arena scratch = {0};
    struct text text = {.arena = &scratch};
    add_head(&text, &scratch, listing);
    add_lines(&text, listing, out);
    output_drain(out, &text, false);
    arena_free(&scratch);
}

void listing_add_text(struct text *text, const struct listing *listing)
{
    struct arena scratch = {0};
    add_head(text, &scratch, listing);
    add_comment(text,
                arena_print(&scratch, "id %s", span_chars(node_id(&scratch, listing->kernel))));
    add_lines(text, listing, NULL);
    arena_free(&scratch);
}

void listing_write_around(struct output *out, const struct listing *listing, size_t line)
{
    struct arena scratch = {0};
    struct text text = {.arena = &scratch};
    add_head(&text, &scratch, listing);
    const struct frame *frame = &listing->lines.items[line].frame;
    if (listing->no_lines && !listing->object->source_lines.table.fault)
        add_comment(&text, listing->no_lines);
    for (size_t depth = 0; !listing->no_lines && depth < MAX_INLINE_DEPTH; depth++) {
        const char *place = frame_chain(&scratch, (struct frame){frame->file, frame->line, NULL});
        add_source(&text, &scratch, listing,
                   arena_print(&scratch, "%s%s", depth ? "inlined at " : "", place), *frame);
        if (!frame->caller)
            break;
        frame = frame->caller;
    }
    const size_t first = line - min_u64(line, NEIGHBOURS),
                 end = min_u64(line + NEIGHBOURS + 1, listing->lines.count);
    for (size_t i = first; i < end; i++)
        add_line(&text, listing, &listing->lines.items[i], i == line, terminal_charset());
    output_drain(out, &text, false);
    arena_free(&scratch);
}

const char *add_code_text(struct task *task, struct text *text, struct place place)
{
    struct lease lease;
    if (!lease_begin(task, place, &lease))
        return lease.refusal;
    const enum charset charset = terminal_charset();
    for (struct span rest = lease.bytes; rest.size;) {
        struct span line = span_split(&rest, '\n');
        line.size -= span_ends(line, SPAN("\r"));
        while (line.size) {
            text_printable(text, span_split(&line, '\t'), charset);
            text_put(text, line.size ? "\t" : "");
        }
        text_put(text, "\n");
    }
    lease_end(&lease);
    return NULL;
}

/* ---- As rows ---- */

/* A row's subject is its line. So a cell costs nothing unless it is asked for. */
static struct value compute_cell(struct arena *arena, void *line, const struct column *column)
{
    struct listing_view view = *(const struct listing_view *)column->context;
    view.arena = arena;
    return columns[column->index].value(
        &view, (size_t)((struct listing_line *)line - view.listing->lines.items));
}

/* The subject of a row whose cells are stored is those. */
static struct value words_as_array(struct arena *arena, void *subject, const struct column *column)
{
    const struct value words = row_value(arena, &(struct row){subject, subject, NULL}, column);
    if (value_is_null(words))
        return words;
    struct text json = {.arena = arena};
    text_put(&json, "[");
    for (struct span rest = value_span(words); rest.size;) {
        json_item(&json);
        json_text(&json, span_split(&rest, ' '));
    }
    text_put(&json, "]");
    return json_value(text_span(&json));
}

struct table *listing_table(const struct task *task, const struct listing *listing,
                            struct extent lines, bool names_kernel)
{
    struct table *table = table_create(1, task->cancel);
    struct listing_view *view = arena_allocate(&table->arena, 1, sizeof *view);
    view->listing = listing;
    for (size_t i = 0; i < COUNT(columns); i++) {
        if (!columns[i].key || (columns[i].is_of_kernel && !names_kernel))
            continue;
        struct column *column = table_add_column(
            table, (struct column)CELL((uint16_t)i, columns[i].key, NULL, columns[i].type));
        column->compute = listing ? compute_cell : NULL;
        column->compute_json = columns[i].is_list ? words_as_array : NULL;
        column->words = columns[i].value == class_value ? class_words : NULL;
        column->context = view;
    }
    table_show(table, listing && listing->heat.has_samples ? "offset,samples,stall" : "offset");
    table_show(table, "loop_depth,live_registers,line,text,remark");
    if (names_kernel)
        table_show(table, "target,name");
    if (!listing)
        return table;

    if (names_kernel)
        view->id = node_id(&table->arena, listing->kernel);
    for (size_t i = lines.offset; i < min_u64(extent_end(lines), listing->lines.count); i++)
        if (listing->lines.items[i].at.size)
            table_add_row(table, &listing->lines.items[i], NULL, 0);
    return table;
}

void copy_listing_rows(struct table *into, const struct table *from)
{
    for (size_t row = 0; row < from->rows.count; row++) {
        struct value *cells = arena_allocate(&into->arena, COUNT(columns), sizeof *cells);
        for (size_t i = 0; i < from->columns.count; i++) {
            const struct column *column = from->columns.items[i];
            struct value *cell = &cells[column->index];
            *cell = row_value(&into->arena, &from->rows.items[row], column);
            if (value_has_text(*cell) && !cell->lasts)
                cell->data = arena_copy(&into->arena, value_span(*cell)).data;
        }
        PUSH(&into->rows, ((struct row){cells, cells, NULL}));
    }
}
