#include "src/diff/listing_diff.h"

#include <stdlib.h>
#include <xxhash.h>

#include "src/base/printable.h"
#include "src/code/digests.h"
#include "src/diff/changes.h"
#include "src/engine/lease.h"
#include "src/tree/images.h"
#include "src/tree/recorded.h"

/* ---- Lining two sequences up: a longest common subsequence, between anchors ---- */

enum { WINDOW = 1024, ANCHOR_LENGTH = 12 };

struct aligner {
    const struct task *task;
    struct arena *arena;
    const uint64_t *old, *new;
    uint32_t at_old, at_new;
    uint16_t (*common)[WINDOW + 1]; /* the longest common subsequence of two tails */
    struct steps steps;
};

static void take(struct aligner *a, bool old, bool new)
{
    PUSH_IN(a->arena, &a->steps,
            ((struct step){old ? a->at_old : NO_ITEM, new ? a->at_new : NO_ITEM}));
    a->at_old += old;
    a->at_new += new;
}

static void fill_table(const struct aligner *a, size_t rows, size_t columns)
{
    const uint64_t *old = a->old + a->at_old, *new = a->new + a->at_new;
    memset(a->common[rows], 0, (columns + 1) * sizeof(uint16_t));
    for (size_t i = rows; i--;) {
        uint16_t *row = a->common[i];
        const uint16_t *below = a->common[i + 1];
        row[columns] = 0;
        for (size_t k = columns; k--;) {
            const uint64_t unmatched = max_u64(below[k], row[k + 1]);
            row[k] = (uint16_t)(old[i] == new[k] ? below[k + 1] + 1U : unmatched);
        }
    }
}

/* Of a window that does not reach the end, only the first half of the way is trusted. */
static void align_window(struct aligner *a, uint32_t old_end, uint32_t new_end)
{
    const size_t rows = min_u64(old_end - a->at_old, WINDOW),
                 columns = min_u64(new_end - a->at_new, WINDOW);
    const bool is_last = a->at_old + rows == old_end && a->at_new + columns == new_end;
    fill_table(a, rows, columns);
    for (size_t i = 0, k = 0; i < rows && k < columns && (is_last || i + k < WINDOW);) {
        const bool is_equal = a->old[a->at_old] == a->new[a->at_new];
        const bool drops_old = !is_equal && a->common[i + 1][k] >= a->common[i][k + 1];
        take(a, is_equal || drops_old, !drops_old);
        i += is_equal || drops_old;
        k += !drops_old;
    }
}

static void align_up_to(struct aligner *a, uint32_t old_end, uint32_t new_end)
{
    while (a->at_old < old_end && a->at_new < new_end && !task_is_cancelled(a->task)) {
        if (a->old[a->at_old] == a->new[a->at_new])
            take(a, true, true);
        else
            align_window(a, old_end, new_end);
    }
    while (a->at_old < old_end)
        take(a, true, false);
    while (a->at_new < new_end)
        take(a, false, true);
}

/* An anchor is a run of lines that stands once in each sequence. */
struct run {
    uint64_t hash;
    uint32_t start;
    bool is_new;
};

static size_t add_runs(struct run *runs, struct line_hashes hashes, bool is_new)
{
    size_t count = 0;
    for (; count + ANCHOR_LENGTH <= hashes.count; count++) {
        uint64_t hash = 0;
        for (size_t i = 0; i < ANCHOR_LENGTH; i++)
            hash = (hash ^ hash >> 31 ^ hashes.items[count + i]) * UINT64_C(0x9e3779b97f4a7c15);
        runs[count] = (struct run){hash, (uint32_t)count, is_new};
    }
    return count;
}

static int by_hash(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->hash != b->hash ? compare_u64(a->hash, b->hash) : compare_u64(a->is_new, b->is_new);
}

/* For each old item, the new one at which the same run starts, or NO_ITEM. To be freed. */
static uint32_t *find_partners(struct line_hashes old, struct line_hashes new)
{
    struct run *runs = allocate(old.count + new.count, sizeof *runs);
    size_t count = add_runs(runs, old, false);
    count += add_runs(runs + count, new, true);
    sort_array(runs, count, sizeof *runs, by_hash);
    uint32_t *partners = allocate(old.count, sizeof *partners);
    memset(partners, 0xff, old.count * sizeof *partners);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end].hash == runs[first].hash)
            end++;
        if (end - first == 2 && !runs[first].is_new && runs[first + 1].is_new)
            partners[runs[first].start] = runs[first + 1].start;
    }
    free(runs);
    return partners;
}

static int compare_u32(const void *a, const void *b)
{
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Takes the most anchors that are in order in both, by patience sorting. */
static void align_by_anchors(struct aligner *a, struct line_hashes old, struct line_hashes new)
{
    uint32_t *partners = find_partners(old, new), *tops = allocate(old.count, sizeof *tops),
             *top_partners = allocate(old.count, sizeof *top_partners),
             *before = allocate(old.count, sizeof *before);
    size_t piles = 0;
    for (uint32_t i = 0; i < old.count; i++) {
        if (partners[i] == NO_ITEM)
            continue;
        const size_t pile =
            lower_bound(&partners[i], top_partners, piles, sizeof *top_partners, compare_u32);
        top_partners[pile] = partners[i];
        before[i] = pile ? tops[pile - 1] : NO_ITEM;
        tops[pile] = i;
        piles += pile == piles;
    }
    for (size_t i = piles; i > 1; i--)
        tops[i - 2] = before[tops[i - 1]];
    for (size_t i = 0; i < piles; i++)
        align_up_to(a, tops[i], partners[tops[i]]);
    free(before);
    free(top_partners);
    free(tops);
    free(partners);
}

struct steps align_lines(const struct task *task, struct arena *arena, struct line_hashes old,
                         struct line_hashes new)
{
    struct aligner aligner = {.task = task, .arena = arena, .old = old.items, .new = new.items};
    aligner.common = allocate(WINDOW + 1, sizeof *aligner.common);
    if (old.count > WINDOW || new.count > WINDOW)
        align_by_anchors(&aligner, old, new);
    align_up_to(&aligner, (uint32_t)old.count, (uint32_t) new.count);
    free(aligner.common);
    return aligner.steps;
}

/* ---- What counts of a line ---- */

struct line_context {
    const struct isa *isa; /* NULL for code that is text */
    bool sees_registers;
    bool is_address;         /* its numbers say where code lies */
    uint64_t return_address; /* of the next call; or UNKNOWN */
};

static size_t word_length(struct span text)
{
    size_t length = 0;
    while (is_identifier_byte(span_byte(text, length)))
        length++;
    return length;
}

/* The letters of "R12", "UP0", "v7" or PTX's "%rd3"; else all of the word. */
static struct span without_register_number(const struct isa *isa, struct span word, uint8_t before)
{
    struct span letters = word;
    while (letters.size && is_digit(letters.data[letters.size - 1]))
        letters.size--;
    if (before == '%' || letters.size == word.size)
        return letters;
    for (struct span files = span_of(isa ? isa->register_files : NULL); files.size;)
        if (span_equal(span_split(&files, ' '), letters))
            return letters;
    return word;
}

/* "[4:7]" counts by its width. Returns its length, or 0 if the text starts otherwise. */
static size_t add_range(struct text *kept, struct span text)
{
    struct span inside = span_until(span_slice(text, 1, 16), ']');
    const size_t length = inside.size + 2;
    uint64_t first, last;
    if (span_byte(text, 0) != '[' || !span_number(span_split(&inside, ':'), 10, &first) ||
        !span_number(inside, 10, &last))
        return 0;
    text_number(kept, last - first);
    return length;
}

static bool is_ignored(struct span text, size_t at, struct span word, struct line_context context)
{
    const uint8_t before = span_byte(text, at - 1);
    const bool starts_label = (before == '.' || before == '$') && word.data[0] == 'L' &&
                              !is_identifier_byte(span_byte(text, at - 2));
    uint64_t number;
    return starts_label || (span_starts(word, SPAN("0x")) && span_number(word, 16, &number) &&
                            (context.is_address || number == context.return_address));
}

/* `kept` is room for what is left of the text. */
static uint64_t hash_line(struct text *kept, struct span text, struct line_context context)
{
    const struct span hint = span_of(context.isa ? context.isa->operand_hint : NULL);
    kept->size = 0;
    for (size_t at = 0; at < text.size;) {
        const struct span rest = span_from(text, at);
        struct span word = span_slice(rest, 0, word_length(rest));
        const size_t range = context.sees_registers ? 0 : add_range(kept, rest);
        if (range) {
            at += range;
        } else if (hint.size && span_starts(rest, hint)) {
            at += hint.size;
        } else if (!word.size) {
            if (!is_space(text.data[at++]))
                text_add(kept, span_slice(rest, 0, 1));
        } else {
            const size_t start = at;
            at += word.size;
            if (is_ignored(text, start, word, context))
                continue;
            if (!context.sees_registers)
                word = without_register_number(context.isa, word, span_byte(text, start - 1));
            text_add(kept, word);
        }
    }
    return XXH3_64bits(span_chars(text_span(kept)), kept->size);
}

/* ---- The lines of one side ---- */

struct side_reader {
    struct arena *arena;
    struct compared_side *side;
    VECTOR(uint64_t) hashes;
    struct text kept;
    bool with_registers;
};

static void add_line(struct side_reader *reader, struct compared_line line,
                     struct line_context context)
{
    context.sees_registers = reader->with_registers;
    PUSH_IN(reader->arena, &reader->side->lines, line);
    const struct span referent = span_of(line.referent);
    const uint64_t hash = hash_line(&reader->kept, line.text, context);
    PUSH_IN(reader->arena, &reader->hashes,
            referent.size ? XXH3_64bits_withSeed(referent.data, referent.size, hash) : hash);
}

static uint64_t return_address_after(const struct listing *listing, size_t index)
{
    enum { REACH = 16 };
    const struct listing_line *lines = listing->lines.items;
    for (size_t i = index; i < min_u64(index + REACH, listing->lines.count); i++)
        if (!lines[i].is_label && lines[i].callee)
            return extent_end(lines[i].at);
    return UNKNOWN;
}

/* The text shows a parameter by its address, and code within the kernel is compared itself. */
static const char *referent_of(const struct listing_line *line)
{
    const bool is_in_text =
        line->branch_to != NOT_FOUND || span_starts(span_of(line->remark), SPAN("param "));
    return is_in_text ? NULL : line->remark;
}

static void read_listing(struct side_reader *reader)
{
    const struct listing *listing = &reader->side->listing;
    for (size_t i = 0; i < listing->lines.count; i++) {
        const struct listing_line *line = &listing->lines.items[i];
        if (line->is_label || line->instruction->class == CLASS_PADDING)
            continue;
        const struct compared_line compared = {line->text,
                                               line->at.offset,
                                               line_loop_depth(listing, line),
                                               outermost_frame(line->frame).line,
                                               spill_word(listing, line),
                                               .referent = referent_of(line),
                                               .in_listing = (uint32_t)i};
        const bool is_address = (line->instruction->marks & MARK_ADDRESS) ||
                                line->branch_to != NOT_FOUND || line->instruction->flow == FLOW_END;
        add_line(reader, compared,
                 (struct line_context){.isa = listing->isa,
                                       .is_address = is_address,
                                       .return_address = return_address_after(listing, i)});
    }
}

static const char *read_text(struct task *task, struct side_reader *reader, struct node *kernel)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(kernel), &lease))
        return lease.refusal ? lease.refusal : "cancelled";
    const struct span all = arena_copy(reader->arena, lease.bytes);
    lease_end(&lease);
    for (struct span rest = all; rest.size;) {
        const uint64_t offset = all.size - rest.size;
        const struct span line = span_trim(span_split(&rest, '\n'));
        if (line.size && !span_starts(line, SPAN("//")) && !span_ends(line, SPAN(":")) &&
            !span_is(span_slice(line, 0, 1 + word_length(span_from(line, 1))), ".loc"))
            add_line(reader, (struct compared_line){.text = line, .offset = offset},
                     (struct line_context){.return_address = UNKNOWN});
    }
    return NULL;
}

static struct line_hashes read_side(struct task *task, struct listing_diff *diff, enum side side,
                                    struct node *kernel, const struct disassembler_choice *choice,
                                    bool with_registers)
{
    struct side_reader reader = {
        .arena = &diff->arena, .side = &diff->sides[side], .with_registers = with_registers};
    const char *error;
    if (node_is_restored(kernel)) {
        error = NO_CODE_IN_SNAPSHOT;
    } else if (kind_is_text(node_kind(kernel->parent))) {
        error = read_text(task, &reader, kernel);
    } else {
        listing_make(task, kernel, choice, &reader.side->listing);
        error = reader.side->listing.error;
        read_listing(&reader);
    }
    const bool is_partial = reader.side->listing.is_partial;
    if (error && (!diff->error || (diff->is_partial && !is_partial))) {
        diff->error = error;
        diff->is_partial = is_partial;
    }
    text_free(&reader.kept);
    return (struct line_hashes){reader.hashes.items, reader.hashes.count};
}

/* ---- Rows ---- */

/* Lines up the lines of each side from `from` to before `to`. */
static void add_rows(const struct task *task, struct listing_diff *diff,
                     const struct line_hashes hashes[SIDES], const uint32_t from[SIDES],
                     const uint32_t to[SIDES])
{
    if (from[OLD] == to[OLD] && from[NEW] == to[NEW])
        return;
    struct line_hashes parts[SIDES] = {{0}};
    for (size_t side = 0; side < SIDES; side++)
        if (to[side])
            parts[side] =
                (struct line_hashes){hashes[side].items + from[side], to[side] - from[side]};
    struct arena arena = {0};
    const struct steps steps = align_lines(task, &arena, parts[OLD], parts[NEW]);
    /* The row for each side's next line that stands alone. */
    size_t next[SIDES] = {diff->rows.count, diff->rows.count};
    for (size_t i = 0; i < steps.count && !task_is_cancelled(task); i++) {
        const uint32_t lines[SIDES] = {steps.items[i].old, steps.items[i].new};
        const bool differs = lines[OLD] == NO_ITEM || lines[NEW] == NO_ITEM;
        if (!differs)
            next[OLD] = next[NEW] = diff->rows.count;
        for (size_t side = 0; side < SIDES; side++) {
            if (lines[side] == NO_ITEM)
                continue;
            const uint32_t line = from[side] + lines[side], row = (uint32_t)next[side]++;
            if (row == diff->rows.count)
                PUSH_IN(&diff->arena, &diff->rows,
                        ((struct compared_row){{NO_ITEM, NO_ITEM}, differs}));
            diff->rows.items[row].lines[side] = line;
            diff->sides[side].lines.items[line].row = row;
            diff->alone[side] += differs;
        }
    }
    arena_free(&arena);
}

void compare_kernels(struct task *task, struct node *const pair[SIDES],
                     const struct disassembler_choice *choice, struct lineup lineup,
                     struct listing_diff *diff)
{
    *diff = (struct listing_diff){0};
    struct line_hashes hashes[SIDES];
    /* Three parts: what stands before the lines abreast, those lines, and the rest. */
    uint32_t cuts[4][SIDES] = {{0}};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct compared_side *read = &diff->sides[side];
        hashes[side] = read_side(task, diff, side, pair[side], choice, lineup.with_registers);
        if (read->lines.count && (lineup.abreast[OLD] || lineup.abreast[NEW])) {
            cuts[1][side] =
                (uint32_t)(compared_line_at(read, lineup.abreast[side]) - read->lines.items);
            cuts[2][side] = cuts[1][side] + 1;
        }
        cuts[3][side] = (uint32_t)read->lines.count;
    }
    if (diff->error && (!hashes[OLD].count || !hashes[NEW].count))
        return;
    for (size_t i = 1; i < COUNT(cuts); i++)
        add_rows(task, diff, hashes, cuts[i - 1], cuts[i]);
    if (task_is_cancelled(task)) { /* equal lines may stand alone */
        diff->error = "cancelled";
        diff->rows.count = 0;
    }
}

void listing_diff_free(struct listing_diff *diff)
{
    for (size_t side = 0; side < SIDES; side++)
        listing_free(&diff->sides[side].listing);
    arena_free(&diff->arena);
}

const struct compared_line *compared_line_in(const struct listing_diff *diff, size_t row,
                                             enum side side)
{
    const uint32_t index = diff->rows.items[row].lines[side];
    return index == NO_ITEM ? NULL : &diff->sides[side].lines.items[index];
}

static int compare_with_line(const void *offset, const void *line)
{
    return compare_u64(*(const uint64_t *)offset, ((const struct compared_line *)line)->offset);
}

const struct compared_line *compared_line_at(const struct compared_side *side, uint64_t offset)
{
    offset++;
    const size_t after = lower_bound(&offset, side->lines.items, side->lines.count,
                                     sizeof *side->lines.items, compare_with_line);
    return &side->lines.items[after - min_u64(after, 1)];
}

/* ---- As text ---- */

enum { CONTEXT = 3 };

static void add_head(struct text *text, const char *mark, const char *words)
{
    text_put(text, mark);
    text_printable(text, span_of(words), terminal_charset());
    text_put(text, "\n");
}

static void add_heads(struct text *text, struct node *const pair[SIDES],
                      const struct listing_diff *diff)
{
    struct arena arena = {0};
    for (size_t side = 0; side < SIDES; side++)
        add_head(text, side == OLD ? "--- " : "+++ ",
                 arena_print(&arena, "%s  %s", image_name(&arena, pair[side]->parent),
                             span_chars(node_demangled(pair[side])->text)));
    if (has_digest(pair[OLD], &exact_digests) && has_digest(pair[NEW], &exact_digests))
        add_head(text, "// ",
                 change_of(&arena, &(struct difference){.pair = {pair[OLD], pair[NEW]}}).details);
    if (diff->is_partial)
        add_head(text, "// ", diff->error);
    if (diff->alone[OLD] || diff->alone[NEW])
        text_print(text, "// %s removed, %s added\n",
                   format_count(&arena, diff->alone[OLD], "line"),
                   format_number(&arena, diff->alone[NEW]));
    else
        text_put(text,
                 "// the instructions differ only in scheduling, addresses or register numbers\n");
    arena_free(&arena);
}

static void write_line(struct text *text, char mark, const struct compared_line *line)
{
    if (!line)
        return;
    text_print(text, "%c " LISTING_OFFSET "  ", mark, line->offset);
    text_printable(text, line->text, terminal_charset());
    if (line->spill)
        text_print(text, "  // %s", line->spill);
    if (line->referent) {
        text_put(text, line->spill ? "; " : "  // ");
        text_printable(text, span_of(line->referent), terminal_charset());
    }
    text_put(text, "\n");
}

static void add_place(struct text *text, const struct listing_diff *diff, size_t row)
{
    text_put(text, "@@");
    for (enum side side = OLD; side < SIDES; side++) {
        const struct compared_line *line = compared_line_in(diff, row, side);
        if (line && line->source_line)
            text_print(text, " %s line %" PRIu32, side == OLD ? "old" : "new", line->source_line);
        if (line && line->depth)
            text_print(text, " (loop depth %" PRIu32 ")", line->depth);
    }
    text_put(text, " @@\n");
}

/* The first row that differs, from `row` on but within the context; or NOT_FOUND. */
static size_t difference_near(const struct listing_diff *diff, size_t row)
{
    for (size_t i = row - min_u64(row, CONTEXT); i <= row + CONTEXT && i < diff->rows.count; i++)
        if (diff->rows.items[i].differs)
            return i;
    return NOT_FOUND;
}

void listing_diff_write(struct output *out, struct node *const pair[SIDES],
                        const struct listing_diff *diff)
{
    struct text text = {0};
    add_heads(&text, pair, diff);
    const struct compared_row *rows = diff->rows.items;
    size_t shown_to = NOT_FOUND;
    for (size_t row = 0, end; row < diff->rows.count && output_drain(out, &text, true); row = end) {
        end = row + 1;
        if (difference_near(diff, row) == NOT_FOUND)
            continue;
        if (shown_to != row)
            add_place(&text, diff, difference_near(diff, row));
        while (rows[row].differs && end < diff->rows.count && rows[end].differs)
            end++;
        for (size_t i = row; rows[row].differs && i < end; i++)
            write_line(&text, '-', compared_line_in(diff, i, OLD));
        for (size_t i = row; i < end; i++)
            write_line(&text, rows[row].differs ? '+' : ' ', compared_line_in(diff, i, NEW));
        shown_to = end;
    }
    output_drain(out, &text, false);
    text_free(&text);
}
