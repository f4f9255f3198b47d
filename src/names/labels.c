/*
 * Shortens the names of many rows so that no two read the same. Each is first shortened against the
 * rows beside it, so that it stays as it is while the list scrolls. Those that then collide are
 * shortened against each other, and if that fails too, they get their rows' numbers.
 */
#include <inttypes.h>

#include "parsers/base/cancel.h"
#include "src/base/printable.h"
#include "src/names/abbreviate.h"

enum { ROWS_BESIDE = 2, MAX_RIVALS = 16, ROUNDS = 3, MAX_MEMO_SIZE = 2 << 20 };

/* One for all the labels of a name and width. */
struct entry {
    struct name_label *label; /* the first */
    struct spans rivals;      /* the names that it has collided with */
    bool collides;
};

struct labelling {
    struct arena *arena, work, scratch, memo_arena;
    struct name_memo *memo; /* NULL until a name is shortened */
    const atomic_bool *cancel;
    VECTOR(struct entry) entries;
};

/* A table's many copies of a name are mostly the same bytes. */
static int compare_names(const struct name_label *a, const struct name_label *b)
{
    const bool is_same = a->name.data == b->name.data && a->name.size == b->name.size;
    const int order = is_same ? 0 : span_compare(a->name, b->name);
    return order ? order : compare_u64(a->columns, b->columns);
}

static int by_name(const void *left, const void *right)
{
    const struct name_label *a = *(struct name_label *const *)left,
                            *b = *(struct name_label *const *)right;
    const int order = compare_names(a, b);
    return order ? order : (a > b) - (a < b);
}

static int by_text(const void *left, const void *right)
{
    const struct name_label *a = ((const struct entry *)left)->label,
                            *b = ((const struct entry *)right)->label;
    const int order = span_compare(a->text, b->text);
    return order ? order : compare_names(a, b);
}

static void shorten_against(struct labelling *labelling, struct name_label *label,
                            const struct spans *others)
{
    if (!labelling->memo || labelling->memo_arena.total > MAX_MEMO_SIZE) {
        arena_reset(&labelling->memo_arena);
        labelling->memo = name_memo_create(&labelling->memo_arena);
    }
    label->text = arena_copy(labelling->arena,
                             name_shorten_with(&labelling->scratch, labelling->memo, label->name,
                                               others, label->columns, span_of(glyph("…", ".."))));
    arena_reset(&labelling->scratch);
}

static void shorten_among(struct labelling *labelling, struct name_labels labels, size_t index)
{
    struct span beside[2 * ROWS_BESIDE + 1];
    struct spans others = {beside, 0, COUNT(beside)};
    for (size_t i = index - min_u64(index, ROWS_BESIDE);
         i <= index + ROWS_BESIDE && i < labels.count; i++)
        beside[others.count++] = labels.items[i].name;
    shorten_against(labelling, &labels.items[index], &others);
}

/* In the order of names, the nearest differ deep within, and the furthest early on. */
static void add_rivals(struct labelling *labelling, struct entry *alike, size_t count, size_t index)
{
    struct entry *entry = &alike[index];
    for (size_t distance = 1; distance < count; distance += distance < 4 ? 1 : distance) {
        const size_t sides[] = {index - distance, index + distance};
        for (size_t i = 0; i < COUNT(sides); i++)
            if (sides[i] < count && entry->rivals.count < MAX_RIVALS)
                PUSH_IN(&labelling->work, &entry->rivals, alike[sides[i]].label->name);
    }
}

/* Marks those whose text another name has too. False if there is none. */
static bool find_collisions(struct labelling *labelling)
{
    struct entry *entries = labelling->entries.items;
    const size_t count = labelling->entries.count;
    sort_array(entries, count, sizeof *entries, by_text);
    bool found = false;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && span_equal(entries[end].label->text, entries[start].label->text))
            end++;
        const bool collide = !span_equal(entries[start].label->name, entries[end - 1].label->name);
        for (size_t i = start; i < end; i++) {
            entries[i].collides = collide;
            if (collide)
                add_rivals(labelling, entries + start, end - start, i - start);
        }
        found |= collide;
    }
    return found;
}

static struct span numbered(struct arena *arena, const struct name_label *label)
{
    const struct span number = span_of(arena_print(arena, " #%" PRIu64, label->number));
    if (number.size > label->columns)
        return span_from(number, number.size - label->columns);
    const size_t room = label->columns - number.size;
    struct text text = {.arena = arena};
    if (text_width(label->text) <= room)
        text_add(&text, label->text);
    else
        text_add(&text, name_shorten(arena, label->name, NULL, room, span_of(glyph("…", ".."))));
    text_add(&text, number);
    return text_span(&text);
}

static void set_apart(struct labelling *labelling)
{
    for (unsigned round = 0; round <= ROUNDS && find_collisions(labelling); round++) {
        for (size_t i = 0; i < labelling->entries.count && !is_cancelled(labelling->cancel); i++) {
            const struct entry *entry = &labelling->entries.items[i];
            if (!entry->collides)
                continue;
            if (round < ROUNDS) {
                shorten_against(labelling, entry->label, &entry->rivals);
                continue;
            }
            entry->label->text =
                arena_copy(labelling->arena, numbered(&labelling->scratch, entry->label));
            arena_reset(&labelling->scratch);
        }
    }
}

void name_labels_fit(struct arena *arena, struct name_labels labels, const atomic_bool *cancel)
{
    struct labelling labelling = {arena, .cancel = cancel};
    struct name_label **sorted =
        arena_allocate(&labelling.work, labels.count, sizeof(struct name_label *));
    for (size_t i = 0; i < labels.count; i++)
        sorted[i] = &labels.items[i];
    sort_array(sorted, labels.count, sizeof(struct name_label *), by_name);
    for (size_t i = 0; i < labels.count && !is_cancelled(cancel); i++) {
        if (i && compare_names(sorted[i - 1], sorted[i]) == 0)
            continue;
        if (!sorted[i]->text.data)
            shorten_among(&labelling, labels, (size_t)(sorted[i] - labels.items));
        PUSH_IN(&labelling.work, &labelling.entries, (struct entry){.label = sorted[i]});
    }
    set_apart(&labelling);
    for (size_t i = 1; i < labels.count; i++)
        if (compare_names(sorted[i - 1], sorted[i]) == 0)
            sorted[i]->text = sorted[i - 1]->text;
    arena_free(&labelling.memo_arena);
    arena_free(&labelling.scratch);
    arena_free(&labelling.work);
}

void name_labels_number_twins(struct arena *arena, struct name_labels labels,
                              const struct span *rests)
{
    bool *has_twin = arena_allocate(arena, labels.count, sizeof *has_twin);
    for (size_t a = 0; a < labels.count; a++)
        for (size_t b = 0; b < a; b++)
            if (span_equal(labels.items[a].text, labels.items[b].text) &&
                (!rests || span_equal(rests[a], rests[b])))
                has_twin[a] = has_twin[b] = true;
    for (size_t i = 0; i < labels.count; i++)
        if (has_twin[i])
            labels.items[i].text = numbered(arena, &labels.items[i]);
}
