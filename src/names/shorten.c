/*
 * Fits a name into a row. First whole parts go that say little, such as the parameters and the
 * namespaces, and the rest is spelled briefly. If it is still too long, an excerpt is built up from
 * what matters most: where it differs from each neighbour, its functor and type, the function's
 * name, other differences, the rest.
 */
#include "src/base/printable.h"
#include "src/names/abbreviate.h"

enum { MAX_NEIGHBOURS = 16, MAX_PIECES = 8, LONGEST_SYLLABLE = 14 };

/* ---- Dropping whole parts ---- */

/* The least missed come first. */
enum part {
    RETURN_TYPE,
    PARAMETERS,
    AROUND_LAMBDAS,
    INNER_NAMESPACES,
    LAMBDA_NUMBERS,
    NAMESPACES,
    BLANKS,
    PART_COUNT
};

/* A name and the neighbours that differ from it, all with the same parts dropped. */
struct name_group {
    struct span name, others[MAX_NEIGHBOURS];
    size_t count;
};

static struct span without_own_scope(struct arena *arena, struct span name)
{
    const struct span title = span_until(name, '<');
    if (span_ends(title, SPAN("::kernel"))) /* some libraries tell kernels apart by scope alone */
        return name;
    const struct span plain = name_unqualified(arena, title, 0);
    if (span_ends(title, plain))
        return span_from(name, title.size - plain.size);
    return name_unqualified(arena, name, 0);
}

static struct span without(struct arena *arena, struct span name, enum part part)
{
    if (part == AROUND_LAMBDAS)
        return name_with_brief_lambdas(arena, name);
    if (part == LAMBDA_NUMBERS)
        return name_without_lambda_numbers(arena, name);
    if (part == BLANKS)
        return name_compact(arena, name);
    if (part == INNER_NAMESPACES)
        return name_unqualified(arena, name, span_until(name, '<').size);
    if (part == NAMESPACES)
        return without_own_scope(arena, name);
    const struct anatomy anatomy = anatomy_of(name);
    if (part == RETURN_TYPE)
        return span_from(name, anatomy.name);
    return span_slice(name, 0, anatomy.parameters);
}

enum { MEMO_BITS = 8 };

/* A name is known by the address of its text. */
struct name_memo {
    struct arena *arena;
    struct name_step {
        struct span before, after;
    } steps[1 << MEMO_BITS][PART_COUNT];
};

struct name_memo *name_memo_create(struct arena *arena)
{
    struct name_memo *memo = arena_allocate(arena, 1, sizeof *memo);
    memo->arena = arena;
    return memo;
}

static struct span without_once(struct arena *arena, struct name_memo *memo, struct span name,
                                enum part part)
{
    if (!memo)
        return without(arena, name, part);
    const uint64_t hash = (uint64_t)(uintptr_t)name.data * UINT64_C(0x9e3779b97f4a7c15);
    struct name_step *step = &memo->steps[hash >> (64 - MEMO_BITS)][part];
    if (step->before.data != name.data || step->before.size != name.size)
        *step = (struct name_step){name, without(memo->arena, name, part)};
    return step->after;
}

/* Leaves the group as it is if a neighbour differs only in that part. */
static void drop(struct arena *arena, struct name_memo *memo, struct name_group *group,
                 enum part part)
{
    struct name_group fewer = {without_once(arena, memo, group->name, part), .count = group->count};
    for (size_t i = 0; i < group->count; i++) {
        fewer.others[i] = without_once(arena, memo, group->others[i], part);
        if (span_equal(fewer.others[i], fewer.name))
            return;
    }
    if (fewer.name.size)
        *group = fewer;
}

/* ---- Excerpts ---- */

/* The parts of a text that are kept for display. Each gap between them becomes an ellipsis. */
struct excerpt {
    struct span text, ellipsis;
    bool *kept; /* for each byte */
    size_t columns, ellipsis_columns;
};

/* The width of the text, or any number above `limit` if it is wider than that. */
static size_t columns_of(struct span text, size_t limit)
{
    size_t columns = 0;
    for (size_t at = 0; at < text.size && columns <= limit;) {
        const struct character character = character_at(text, at);
        columns += character_width(character.code);
        at += character.size;
    }
    return columns;
}

/* The start of the character that holds `offset`, accents included. */
static size_t character_start(struct span text, size_t offset)
{
    while (
        offset && offset < text.size &&
        ((text.data[offset] & 0xc0) == 0x80 || !character_width(character_at(text, offset).code)))
        offset--;
    return offset;
}

static size_t character_end(struct span text, size_t offset)
{
    do
        offset += character_at(text, offset).size;
    while (offset < text.size && !character_width(character_at(text, offset).code));
    return offset;
}

/* It keeps nothing yet. */
static struct excerpt excerpt_of(struct arena *arena, struct span text, struct span ellipsis)
{
    const size_t columns = columns_of(ellipsis, SIZE_MAX);
    return (struct excerpt){text, ellipsis, arena_allocate(arena, text.size, sizeof(bool)), columns,
                            columns};
}

static bool is_hidden(const struct excerpt *excerpt, size_t offset)
{
    return offset < excerpt->text.size && !excerpt->kept[offset];
}

/* The width once the range is kept too. Ranges neither overlap nor touch, so each counts alone. */
static size_t columns_with(const struct excerpt *excerpt, size_t columns, struct extent range,
                           size_t limit)
{
    const size_t end = extent_end(range);
    size_t added = 0, closed = 0;
    bool in_gap = is_hidden(excerpt, range.offset - 1);
    for (size_t at = range.offset; at < end && added <= limit;) {
        const struct character character = character_at(excerpt->text, at);
        const bool hidden = !excerpt->kept[at];
        if (hidden)
            added += character_width(character.code);
        closed += hidden && !in_gap;
        in_gap = hidden;
        at += character.size;
    }
    if (added > limit)
        return SIZE_MAX;
    const size_t opened = in_gap && is_hidden(excerpt, end);
    return columns + added + (opened - closed) * excerpt->ellipsis_columns;
}

/* Keeps all the ranges if the excerpt then has at most `limit` columns, else none of them. */
static bool excerpt_keep(struct excerpt *excerpt, const struct extent *ranges, size_t count,
                         size_t limit)
{
    size_t columns = excerpt->columns;
    for (size_t i = 0; i < count && columns != SIZE_MAX; i++)
        if (ranges[i].size)
            columns = columns_with(excerpt, columns, ranges[i], limit);
    if (columns > limit && columns > excerpt->columns)
        return false;
    for (size_t i = 0; i < count; i++)
        memset(excerpt->kept + ranges[i].offset, true, ranges[i].size);
    excerpt->columns = columns;
    return true;
}

static struct span excerpt_print(struct arena *arena, const struct excerpt *excerpt)
{
    struct text printed = {.arena = arena};
    const struct span flags = {(const uint8_t *)excerpt->kept, excerpt->text.size};
    for (size_t at = 0; at < flags.size;) {
        const bool kept = excerpt->kept[at];
        struct span run =
            span_slice(excerpt->text, at, span_until(span_from(flags, at), !kept).size);
        at += run.size;
        if (!kept && columns_of(run, excerpt->ellipsis_columns) > excerpt->ellipsis_columns)
            run = excerpt->ellipsis;
        text_add(&printed, run);
    }
    return text_span(&printed);
}

/* ---- Choosing what an excerpt keeps ---- */

struct fitting {
    struct excerpt excerpt;
    struct terms terms;
    size_t columns;
    size_t title; /* where the first list opens */
    struct gist gist;
    size_t anchors[MAX_NEIGHBOURS]; /* a difference from each neighbour, in order */
    size_t anchor_count;
};

static bool keep(struct fitting *fitting, size_t start, size_t end, size_t limit)
{
    return excerpt_keep(&fitting->excerpt, &(struct extent){start, end - start}, 1, limit);
}

/* Keeps as much as fits, from the left. */
static void keep_from(struct fitting *fitting, size_t start, size_t end, size_t limit)
{
    for (size_t next; start < end; start = next) {
        next = character_end(fitting->excerpt.text, start);
        if (!keep(fitting, start, next, limit))
            return;
    }
}

/* Keeps as much as fits, from the right. */
static void keep_back(struct fitting *fitting, size_t start, size_t end, size_t limit)
{
    for (size_t next; start < end; end = next) {
        next = character_start(fitting->excerpt.text, end - 1);
        if (!keep(fitting, next, end, limit))
            return;
    }
}

/* Underscores part syllables, and so does the capital in "MulFunctor" or "Adam2State". */
static bool is_within_syllable(struct span text, size_t offset)
{
    const uint8_t before = span_byte(text, offset - 1), c = span_byte(text, offset);
    if (before == '#')
        return is_digit(c);
    if (before >= 'a' && before <= 'z' && c >= 'A' && c <= 'Z')
        return false;
    const uint8_t next = span_byte(text, offset + 1);
    if (is_digit(before) && c >= 'A' && c <= 'Z' && next >= 'a' && next <= 'z')
        return false;
    return is_word_byte(before) && is_word_byte(c) && before != '_' && c != '_';
}

/* Of the syllable that holds a character. Punctuation is a syllable of its own. */
static size_t syllable_start(struct span text, size_t offset)
{
    while (is_within_syllable(text, offset))
        offset--;
    return offset;
}

static size_t syllable_end(struct span text, size_t offset)
{
    offset = character_end(text, offset);
    while (is_within_syllable(text, offset))
        offset++;
    return offset;
}

/* Keeps the start of a word in whole syllables. Returns where the first that is left out starts. */
static size_t keep_syllables(struct fitting *fitting, struct extent word, size_t limit)
{
    const struct span text = span_slice(fitting->excerpt.text, 0, extent_end(word));
    size_t start = word.offset;
    while (start < text.size) {
        size_t end = start;
        while (span_byte(text, end) == '_' && end + 1 < text.size)
            end++;
        end = syllable_end(text, end);
        if (!keep(fitting, start, end, limit))
            break;
        start = end;
    }
    return start;
}

/* A syllable is cut only if it is very long, or if nothing of the title would show. */
static void keep_title(struct fitting *fitting, size_t limit)
{
    const size_t start = keep_syllables(fitting, (struct extent){0, fitting->title}, limit);
    if (start >= fitting->title)
        return;
    const size_t end = min_u64(syllable_end(fitting->excerpt.text, start), fitting->title);
    if (end - start > LONGEST_SYLLABLE || (!start && limit == fitting->columns))
        keep_from(fitting, start, end, limit);
}

/* With no difference to show, the end of a title says more than its middle. */
static void keep_title_end(struct fitting *fitting)
{
    const struct span text = fitting->excerpt.text;
    const size_t limit = min_u64(fitting->excerpt.columns + fitting->columns / 3, fitting->columns);
    size_t end = fitting->title;
    while (end) {
        const size_t start = syllable_start(text, character_start(text, end - 1));
        if (!keep(fitting, start, end, limit))
            break;
        end = start;
    }
    if (end == fitting->title)
        keep_back(fitting, 0, end, limit);
}

static int compare_offsets(const void *a, const void *b)
{
    return compare_u64(*(const size_t *)a, *(const size_t *)b);
}

static size_t shared_start(struct span a, struct span b)
{
    size_t shared = 0;
    while (shared < min_u64(a.size, b.size) && a.data[shared] == b.data[shared])
        shared++;
    return shared;
}

/* The functor and the type are shown in any case, so a difference in one of them will do. */
static size_t anchor_against(const struct fitting *fitting, const struct terms *other, size_t first)
{
    const struct gist theirs = gist_of(other);
    const struct extent pairs[][2] = {{fitting->gist.functor, theirs.functor},
                                      {fitting->gist.type, theirs.type}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        const struct span own = span_at(fitting->terms.text, pairs[i][0]),
                          rival = span_at(other->text, pairs[i][1]);
        if (own.size && rival.size && !span_equal(own, rival))
            return pairs[i][0].offset + min_u64(shared_start(own, rival), own.size - 1);
    }
    return first;
}

static void find_differences(struct arena *arena, struct fitting *fitting,
                             const struct name_group *group)
{
    const struct span name = group->name;
    for (size_t i = 0; i < group->count; i++) {
        size_t anchor = shared_start(name, group->others[i]);
        if (anchor > fitting->title) {
            const struct terms terms = terms_of(arena, group->others[i]);
            terms_compare(&fitting->terms, &terms);
            anchor = anchor_against(fitting, &terms, anchor);
        }
        fitting->anchors[fitting->anchor_count++] =
            character_start(name, min_u64(anchor, name.size - 1));
    }
    sort_array(fitting->anchors, fitting->anchor_count, sizeof(size_t), compare_offsets);
}

static void keep_anchors(struct fitting *fitting)
{
    const struct span text = fitting->excerpt.text;
    const size_t *anchors = fitting->anchors, columns = fitting->columns;
    for (size_t i = 0; i < fitting->anchor_count; i++) {
        const size_t start = syllable_start(text, anchors[i]), end = syllable_end(text, anchors[i]);
        if (end - start > LONGEST_SYLLABLE || !keep(fitting, start, end, columns))
            keep(fitting, anchors[i], character_end(text, anchors[i]), columns);
    }
    /* "attn…<256,256,8,1,TF>" names one instance, and "attn_f16<256,…,TF>" may name many. */
    if (text.size - fitting->title <= columns * 3 / 5)
        keep(fitting, fitting->title, text.size, columns);
    if (!fitting->gist.functor.size && fitting->title <= columns * 2 / 3)
        keep(fitting, 0, fitting->title, columns);
    keep_title(fitting, min_u64(fitting->excerpt.columns + columns / 3, columns));
    if (fitting->title < text.size) {
        const struct extent brackets[] = {{fitting->title, 1}, {text.size - 1, 1}};
        const bool closes = fitting->title + 2 < text.size && text.data[text.size - 1] < 0x80;
        excerpt_keep(&fitting->excerpt, brackets, closes ? 2 : 1, columns);
        const size_t parameters = anatomy_of(text).parameters;
        if (parameters > fitting->title + 1 &&
            span_starts(span_from(text, parameters - 1), SPAN(">(")))
            keep(fitting, parameters - 1, parameters + 1, columns);
    }
    for (size_t i = 0; i < fitting->anchor_count; i++) {
        const size_t start = syllable_start(text, anchors[i]), end = syllable_end(text, anchors[i]);
        if (keep(fitting, start, end, columns))
            continue;
        /* A long word gets a fair share on both sides. */
        const size_t share = (columns - fitting->excerpt.columns) / (fitting->anchor_count - i) / 2;
        keep_from(fitting, anchors[i], end, fitting->excerpt.columns + share);
        keep_back(fitting, start, anchors[i], fitting->excerpt.columns + share);
    }
}

/* The functor gets at least its start, before the type takes room. */
static void keep_gist(struct fitting *fitting)
{
    const struct gist gist = fitting->gist;
    const size_t columns = fitting->columns;
    keep_syllables(fitting, gist.functor, min_u64(fitting->excerpt.columns + columns / 3, columns));
    excerpt_keep(&fitting->excerpt, &gist.type, 1, columns);
    keep_syllables(fitting, gist.functor, columns);
}

/* The innermost term that an anchor lies in, or just behind. */
static uint32_t term_at(const struct terms *terms, size_t offset)
{
    uint32_t found = 0;
    for (uint32_t i = terms->items[0].child; i && terms->items[i].start <= offset;) {
        const bool holds = offset <= terms->items[i].end;
        if (holds)
            found = i;
        i = holds ? terms->items[i].child : terms->items[i].next;
    }
    return found;
}

/* A number means little without its place among the others, so "128,4,8" stays whole if it can. */
static void keep_numbers_around(struct fitting *fitting, size_t anchor)
{
    const struct name_term *items = fitting->terms.items;
    const uint32_t held = term_at(&fitting->terms, anchor);
    size_t start = 0, end = 0;
    for (uint32_t i = items[items[held].parent].child; held && i; i = items[i].next) {
        const bool is_number = term_is_small_constant(&fitting->terms, i);
        if (!is_number && i >= held)
            break;
        if (!is_number || !start)
            start = is_number ? items[i].start : 0;
        end = items[i].end;
    }
    if (start && end >= anchor)
        keep(fitting, start, end, fitting->columns);
}

/* In names such as sm90_xmma_gemm_f32_tn, the parts that a neighbour lacks in that place. */
static void keep_differing_syllables(struct fitting *fitting, struct span other)
{
    const struct span title = span_slice(fitting->excerpt.text, 0, fitting->title);
    if (span_count(title, '_') != span_count(span_until(other, '<'), '_'))
        return;
    for (struct span rest = title; rest.size;) {
        const size_t start = (size_t)(rest.data - title.data);
        const struct span mine = span_split(&rest, '_');
        if (!span_equal(mine, span_split(&other, '_')) &&
            !keep(fitting, start, start + mine.size, fitting->columns))
            return;
    }
}

/* Keeps a term with the commas beside it, but not the items of its own lists. */
static bool keep_term(struct fitting *fitting, uint32_t index)
{
    const struct span text = fitting->excerpt.text;
    const struct name_term *items = fitting->terms.items, *term = &items[index];
    struct extent pieces[MAX_PIECES];
    size_t count = 0, start = term->start;
    if (span_ends(span_slice(text, 0, start), SPAN(", ")))
        start--;
    start -= span_byte(text, start - 1) == ',';
    bool list_opens = true;
    for (uint32_t i = term->child; i; i = items[i].next) {
        if (list_opens && items[i].start < items[i].end) {
            if (count + 1 == MAX_PIECES)
                return false;
            pieces[count++] = (struct extent){start, items[i].start - start};
            start = items[i].end;
        } else if (!list_opens) {
            start = items[i].end;
        }
        list_opens = span_byte(text, items[i].end) != ',';
    }
    size_t end = term->end + (span_byte(text, term->end) == ',');
    end += span_starts(span_from(text, term->end), SPAN(", "));
    pieces[count++] = (struct extent){start, end - start};
    return excerpt_keep(&fitting->excerpt, pieces, count, fitting->columns);
}

enum { TERM_KEPT = FIRST_FREE_MARK };

static bool keep_term_once(struct fitting *fitting, uint32_t index)
{
    struct name_term *term = &fitting->terms.items[index];
    if (!(term->marks & TERM_KEPT) && keep_term(fitting, index))
        term->marks |= TERM_KEPT;
    return term->marks & TERM_KEPT;
}

/* A difference means more with the name of the template that it is an argument of. */
static void keep_marked(struct fitting *fitting, uint8_t marks)
{
    for (uint32_t i = 1; i < fitting->terms.count; i++) {
        const struct name_term *term = &fitting->terms.items[i];
        if (!(term->marks & marks))
            continue;
        if (!keep_term_once(fitting, i))
            return;
        if (term->parent)
            keep_term_once(fitting, term->parent);
    }
}

/* Level by level and from the left, so that the outer arguments come before the inner ones. */
static void keep_remaining(struct arena *arena, struct fitting *fitting)
{
    const struct name_term *items = fitting->terms.items;
    VECTOR(uint32_t) queue = {0};
    PUSH_IN(arena, &queue, 0);
    for (size_t next = 0; next < queue.count; next++) {
        bool fits = true;
        for (uint32_t i = items[queue.items[next]].child; i; i = items[i].next) {
            fits = fits && keep_term_once(fitting, i);
            if (items[i].marks & TERM_KEPT)
                PUSH_IN(arena, &queue, i);
        }
    }
}

static struct span abridge(struct arena *arena, const struct name_group *group, size_t columns,
                           struct span ellipsis)
{
    const struct span name = group->name;
    struct fitting fitting = {excerpt_of(arena, name, ellipsis), terms_of(arena, name), columns,
                              .title = name.size};
    if (fitting.terms.count > 1)
        fitting.title = min_u64(span_until(name, '<').size, span_until(name, '(').size);
    fitting.gist = gist_of(&fitting.terms);
    find_differences(arena, &fitting, group);
    keep_anchors(&fitting);
    keep_gist(&fitting);
    for (size_t i = 0; i < fitting.anchor_count; i++)
        keep_numbers_around(&fitting, fitting.anchors[i]);
    excerpt_keep(&fitting.excerpt, &fitting.gist.size, 1, columns);
    if (!keep(&fitting, 0, fitting.title, columns)) {
        for (size_t i = 0; i < group->count; i++)
            keep_differing_syllables(&fitting, group->others[i]);
        if (!fitting.anchor_count && fitting.title == name.size)
            keep_title_end(&fitting);
    }
    for (size_t i = 0; i < fitting.anchor_count; i++)
        keep_term_once(&fitting, term_at(&fitting.terms, fitting.anchors[i]));
    keep_title(&fitting, columns);
    keep_term_once(&fitting, 0);
    keep_marked(&fitting, TERM_DIFFERS);
    keep_marked(&fitting, TERM_HOLDS_DIFFERENCE);
    keep_remaining(arena, &fitting);
    return excerpt_print(arena, &fitting.excerpt);
}

/* The kernel in the name of a variable: ".nv.shared.KERNEL" or "KERNEL::tile". Else all of it. */
static struct extent kernel_within(struct span name)
{
    struct extent kernel = {0, name.size};
    if (span_byte(name, 0) == '.') {
        kernel.offset = span_find_last(span_until(span_until(name, '('), '<'), '.') + 1;
        kernel.size -= kernel.offset;
        return kernel;
    }
    size_t end = name.size;
    while (end && is_identifier_byte(name.data[end - 1]))
        end--;
    const struct span scope = span_slice(name, 0, end);
    if (span_ends(scope, SPAN(")::")) && !span_ends(scope, SPAN("namespace)::")))
        kernel.size = end - strlen("::");
    return kernel;
}

static struct span shorten(struct arena *arena, struct name_memo *memo, struct span demangled,
                           const struct spans *neighbours, size_t columns, struct span ellipsis)
{
    struct name_group group = {.name = demangled};
    for (size_t i = 0; neighbours && i < neighbours->count && group.count < MAX_NEIGHBOURS; i++) {
        const struct span other =
            span_at(neighbours->items[i], kernel_within(neighbours->items[i]));
        if (!span_equal(other, demangled))
            group.others[group.count++] = other;
    }
    for (enum part part = 0; columns_of(group.name, columns) > columns; part++) {
        if (part == PART_COUNT) {
            const bool has_room = columns_of(ellipsis, columns) <= columns;
            return abridge(arena, &group, columns, has_room ? ellipsis : SPAN(""));
        }
        drop(arena, memo, &group, part);
    }
    return group.name;
}

struct span name_shorten_with(struct arena *arena, struct name_memo *memo, struct span demangled,
                              const struct spans *neighbours, size_t columns, struct span ellipsis)
{
    const struct extent kernel = kernel_within(demangled);
    const size_t around = demangled.size - kernel.size;
    if (!around || around >= columns)
        return shorten(arena, memo, demangled, neighbours, columns, ellipsis);
    struct text name = {.arena = arena};
    text_add(&name, span_slice(demangled, 0, kernel.offset));
    text_add(&name, shorten(arena, memo, span_at(demangled, kernel), neighbours, columns - around,
                            ellipsis));
    text_add(&name, span_from(demangled, extent_end(kernel)));
    return text_span(&name);
}

struct span name_shorten(struct arena *arena, struct span demangled, const struct spans *neighbours,
                         size_t columns, struct span ellipsis)
{
    return name_shorten_with(arena, NULL, demangled, neighbours, columns, ellipsis);
}
