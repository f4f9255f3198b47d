/* What tells the members of a family apart. Each member is compared with the shortest only. */
#include <stdlib.h>
#include <zlib.h>

#include "parsers/base/cancel.h"
#include "src/names/syntax.h"

/* How much of each name is looked at. The first that tells all members apart is used. */
enum detail_level { PLAIN_ARGUMENTS, ARGUMENTS, PLAIN_SIGNATURE, WHOLE };

enum { TERM_REPEATS = FIRST_FREE_MARK };
enum { MAX_PLAIN_CELL_SIZE = 40, CONDENSED_LEVELS = 4 };

static struct span reduced_to(struct arena *arena, struct span name, enum detail_level level)
{
    if (level == WHOLE)
        return name;
    const struct anatomy anatomy = anatomy_of(name);
    const size_t end = level == PLAIN_SIGNATURE ? anatomy.end : anatomy.parameters;
    name = span_slice(name, anatomy.name, end - anatomy.name);
    return level == ARGUMENTS ? name : name_unqualified(arena, name, span_until(name, '<').size);
}

/* A member's text in the place of one of the model's terms; 0 if the model has none there. */
struct cell {
    uint32_t column;
    struct span text;
};

struct argument_row {
    struct cell *items;
    size_t count, capacity;
};

struct family {
    const atomic_bool *cancel;
    struct arena *arena;
    struct terms model;
    struct argument_row *rows;
    size_t count;
};

static void gather(struct family *family, uint32_t i, const struct terms *member, uint32_t j,
                   struct argument_row *row)
{
    const struct name_term *items = family->model.items;
    if (items[i].marks & TERM_DIFFERS) {
        PUSH_IN(family->arena, row, ((struct cell){i, term_text(member, j)}));
        return;
    }
    if (!(items[i].marks & TERM_HOLDS_DIFFERENCE))
        return;
    i = items[i].child;
    for (j = member->items[j].child; j; j = member->items[j].next) {
        if (i)
            gather(family, i, member, j, row);
        else
            PUSH_IN(family->arena, row, ((struct cell){0, term_text(member, j)}));
        i = i ? items[i].next : 0;
    }
}

struct argument_column {
    uint64_t checksum; /* of its cells, from all rows */
    uint32_t term;
};

static int compare_columns(const void *left, const void *right)
{
    const struct argument_column *a = left, *b = right;
    const int order = compare_u64(a->checksum, b->checksum);
    return order ? order : compare_u64(a->term, b->term);
}

/* A nested template hands its arguments down many times. Such echoes add nothing. */
static void mark_repeats(struct family *family)
{
    struct terms *model = &family->model;
    struct argument_column *columns = arena_allocate(family->arena, model->count, sizeof *columns);
    for (size_t i = 0; i < family->count; i++) {
        for (size_t j = 0; j < family->rows[i].count; j++) {
            const struct cell *cell = &family->rows[i].items[j];
            struct argument_column *column = &columns[cell->column];
            const uLong seed = crc32_z(column->checksum, (const uint8_t *)&i, sizeof i);
            *column = (struct argument_column){crc32_z(seed, cell->text.data, cell->text.size),
                                               cell->column};
        }
    }
    columns[0] = (struct argument_column){0};
    sort_array(columns, model->count, sizeof *columns, compare_columns);
    for (size_t i = 1; i < model->count; i++) {
        struct name_term *term = &model->items[columns[i].term];
        if (term->parent && columns[i].checksum == columns[i - 1].checksum)
            term->marks |= TERM_REPEATS;
    }
}

static bool is_shown(const struct family *family, const struct cell *cell)
{
    return !(family->model.items[cell->column].marks & TERM_REPEATS);
}

static struct span print_row(const struct family *family, const struct argument_row *row)
{
    struct text text = {.arena = family->arena};
    for (size_t i = 0; i < row->count; i++) {
        if (is_shown(family, &row->items[i])) {
            text_separate(&text, ", ");
            text_add(&text, row->items[i].text);
        }
    }
    return text_span(&text);
}

static void set_apart(struct arena *arena, struct span *texts, size_t count, unsigned levels,
                      const atomic_bool *cancel);

static struct span template_name(const struct cell *cell)
{
    return span_until(cell->text, '<');
}

static int compare_cells(const void *left, const void *right)
{
    const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;
    const int order = compare_u64(a->column, b->column);
    return order ? order : span_compare(template_name(a), template_name(b));
}

/* Cells of one column that are instances of one template are a family of their own. */
static void condense_group(const struct family *family, struct cell **cells, size_t count,
                           unsigned levels)
{
    struct arena *arena = family->arena;
    struct span *texts = arena_allocate(arena, count, sizeof *texts);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        texts[i] = cells[i]->text;
        longest = max_u64(longest, texts[i].size);
    }
    if (longest <= MAX_PLAIN_CELL_SIZE)
        return;
    set_apart(arena, texts, count, levels, family->cancel);
    for (size_t i = 0; i < count; i++) {
        const struct span name = template_name(cells[i]);
        if (!texts[i].size)
            cells[i]->text = name;
        else if (name.size + texts[i].size + 2 < cells[i]->text.size)
            cells[i]->text =
                span_of(arena_print(arena, "%.*s<%.*s>", (int)name.size, span_chars(name),
                                    (int)texts[i].size, span_chars(texts[i])));
    }
}

static void condense(struct family *family, unsigned levels)
{
    VECTOR(struct cell *) cells = {0};
    for (struct argument_row *row = family->rows; row < family->rows + family->count; row++)
        for (size_t i = 0; i < row->count; i++)
            if (span_ends(row->items[i].text, SPAN(">")) && is_shown(family, &row->items[i]))
                PUSH_IN(family->arena, &cells, &row->items[i]);
    sort_array(cells.items, cells.count, sizeof(struct cell *), compare_cells);
    for (size_t start = 0, end = 0; start < cells.count && !is_cancelled(family->cancel);
         start = end) {
        while (end < cells.count && compare_cells(&cells.items[start], &cells.items[end]) == 0)
            end++;
        condense_group(family, cells.items + start, end - start, levels);
    }
}

/* Replaces each text by what sets it apart. `levels` bounds the recursion through `condense`. */
static void set_apart(struct arena *arena, struct span *texts, size_t count, unsigned levels,
                      const atomic_bool *cancel)
{
    struct family family = {.arena = arena, .count = count, .cancel = cancel};
    family.rows = arena_allocate(arena, count, sizeof *family.rows);
    size_t shortest = 0;
    for (size_t i = 0; i < count; i++)
        if (texts[i].size < texts[shortest].size)
            shortest = i;
    family.model = terms_of(arena, texts[shortest]);

    /* The trees are built twice, because all of them together would be large. */
    struct arena scratch = {0};
    for (size_t i = 0; i < count && !is_cancelled(cancel); i++, arena_reset(&scratch)) {
        const struct terms member = terms_of(&scratch, texts[i]);
        terms_compare(&family.model, &member);
    }
    for (size_t i = 0; i < count && !is_cancelled(cancel); i++, arena_reset(&scratch)) {
        const struct terms member = terms_of(&scratch, texts[i]);
        gather(&family, 0, &member, 0, &family.rows[i]);
    }
    arena_free(&scratch);
    if (is_cancelled(cancel))
        return;

    mark_repeats(&family);
    if (levels)
        condense(&family, levels - 1);
    for (size_t i = 0; i < count; i++)
        texts[i] = print_row(&family, &family.rows[i]);
}

static size_t count_distinct(const struct spans *spans)
{
    struct span *sorted = allocate(spans->count, sizeof *sorted);
    memcpy(sorted, spans->items, spans->count * sizeof *sorted);
    sort_array(sorted, spans->count, sizeof *sorted, compare_spans);
    size_t distinct = 1;
    for (size_t i = 1; i < spans->count; i++)
        distinct += !span_equal(sorted[i], sorted[i - 1]);
    free(sorted);
    return distinct;
}

struct spans name_differences(struct arena *arena, const struct spans *members,
                              const atomic_bool *cancel)
{
    if (!members->count)
        return (struct spans){0};
    struct spans results = {arena_allocate(arena, members->count, sizeof(struct span)),
                            members->count, members->count};
    const size_t distinct = count_distinct(members);
    struct arena work = {0};
    bool told_apart = false;
    for (enum detail_level level = 0; level <= WHOLE && !told_apart && !is_cancelled(cancel);
         level++) {
        arena_reset(&work);
        for (size_t i = 0; i < members->count && !is_cancelled(cancel); i++)
            results.items[i] = reduced_to(&work, members->items[i], level);
        set_apart(&work, results.items, results.count, level == WHOLE ? 0 : CONDENSED_LEVELS,
                  cancel);
        told_apart = !is_cancelled(cancel) && count_distinct(&results) == distinct;
    }
    for (size_t i = 0; i < results.count; i++)
        results.items[i] = told_apart ? arena_copy(arena, results.items[i]) : members->items[i];
    arena_free(&work);
    return results;
}
