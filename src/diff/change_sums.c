#include "src/diff/change_sums.h"

#include <stdlib.h>

#include "src/diff/changes.h"
#include "src/engine/document.h"
#include "src/names/names.h"
#include "src/tree/images.h"

/* The same in both builds. */
static struct span name_of(struct arena *arena, const struct pairing *pairing, struct node *node,
                           enum id_part by)
{
    if (by == ID_PROGRAM)
        return name_in_both_builds(arena, &pairing->programs, node);
    if (by == ID_FAMILY && kind_is_code(node->kind))
        return name_stable(arena, node_family(node)->text);
    return span_of(image_name(arena, object_of(node)));
}

/* ---- Narrowing ---- */

static bool is_named_like(const struct pairing *pairing, struct node *node, struct node *example,
                          enum id_part by)
{
    if (!example)
        return true;
    struct arena scratch = {0};
    const bool is_alike =
        span_equal(name_of(&scratch, pairing, node, by), name_of(&scratch, pairing, example, by));
    arena_free(&scratch);
    return is_alike;
}

static bool is_within(const struct pairing *pairing, struct node *node, struct node *program,
                      struct node *family)
{
    return is_named_like(pairing, node, program, ID_PROGRAM) &&
           is_named_like(pairing, node, family, ID_FAMILY);
}

static void keep_within(const struct pairing *pairing, struct nodes *nodes, struct node *program,
                        struct node *family)
{
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++)
        if (is_within(pairing, nodes->items[i], program, family))
            nodes->items[kept++] = nodes->items[i];
    nodes->count = kept;
}

void narrow_pairing(struct pairing *pairing, struct node *program, struct node *family)
{
    if (program && has_one_program_each(pairing->objects))
        program = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < pairing->differences.count; i++)
        if (is_within(pairing, subject_of(&pairing->differences.items[i]), program, family))
            pairing->differences.items[kept++] = pairing->differences.items[i];
    pairing->differences.count = kept;
    for (size_t side = 0; program && side < SIDES; side++) {
        keep_within(pairing, &pairing->objects[side], program, family);
        keep_within(pairing, &pairing->own_images[side], program, family);
        keep_within(pairing, &pairing->code[side], program, family);
    }
}

/* ---- Sums ---- */

/* One term of a sum: a difference, or else the size of some code of one build. */
struct term {
    struct span name;
    const struct difference *difference;
    const struct rollup_row *size;
    enum side side;
};

struct terms {
    struct term *items;
    size_t count, capacity;
    struct arena arena;
    const struct pairing *pairing;
    enum id_part by;
    struct node *namer; /* if there is to be one sum: the node that names it */
};

static void add_term(struct terms *terms, struct node *node, struct term term)
{
    term.name =
        name_of(&terms->arena, terms->pairing, terms->namer ? terms->namer : node, terms->by);
    PUSH(terms, term);
}

static void add_sizes(const struct task *task, struct terms *terms, const struct nodes *nodes,
                      enum side side)
{
    const struct rollup sizes = roll_up(task, &terms->arena, nodes, terms->by);
    for (const struct rollup_row *row = sizes.items; row != END_OF(&sizes); row++)
        add_term(terms, row->nodes.items[0], (struct term){.size = row, .side = side});
}

static int by_name_and_place(const void *left, const void *right)
{
    const struct term *a = left, *b = right;
    const int order = span_compare(a->name, b->name);
    if (order)
        return order;
    if (!a->difference || !b->difference)
        return compare_u64(a->difference != NULL, b->difference != NULL);
    return compare_u64(subject_of(a->difference)->at.offset, subject_of(b->difference)->at.offset);
}

static void add_size(struct change_sum *sum, const struct term *term, enum id_part by)
{
    const bool is_code = kind_is_code(term->size->nodes.items[0]->kind);
    if (is_code)
        sum->code_bytes[term->side] += term->size->bytes.decoded;
    if (!is_code || by == ID_FAMILY)
        add_bytes(&sum->bytes[term->side], term->size->bytes);
}

static struct change_sum sum_terms(struct arena *arena, const struct term *terms, size_t count,
                                   enum id_part by)
{
    struct change_sum sum = {0};
    uint64_t worse = 0;
    const char *why_unknown = NULL;
    struct arena scratch = {0};
    for (const struct term *term = terms; term < terms + count; term++) {
        if (!term->difference) {
            add_size(&sum, term, by);
            continue;
        }
        struct node *const *pair = term->difference->pair;
        const struct change change = change_of(&scratch, term->difference);
        sum.removed += !pair[NEW];
        sum.added += !pair[OLD];
        sum.changed += pair[OLD] && pair[NEW];
        worse += (uint64_t)value_low(change.is_worse);
        if (change.is_worse.type == VALUE_UNKNOWN && !why_unknown)
            why_unknown = arena_print(arena, "%s", change.is_worse.reason);
        if (!sum.weightiest || change.importance > sum.importance) {
            sum.weightiest = term->difference;
            sum.importance = change.importance;
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    sum.worse = why_unknown ? at_least(worse, why_unknown) : number_value(worse);
    return sum;
}

struct change_sums sum_changes(const struct task *task, struct arena *arena,
                               const struct pairing *pairing, enum id_part by)
{
    struct terms terms = {.pairing = pairing, .by = by};
    const bool is_one_sum = (by == ID_PROGRAM && has_one_program_each(pairing->objects)) ||
                            (by == ID_IMAGE && pairing->ignores_targets);
    if (is_one_sum && pairing->objects[NEW].count)
        terms.namer = pairing->objects[NEW].items[0];
    for (enum side side = OLD; side < SIDES && pairing->differences.count; side++) {
        add_sizes(task, &terms, &pairing->code[side], side);
        if (by != ID_FAMILY)
            add_sizes(task, &terms, &pairing->objects[side], side);
    }
    for (size_t i = 0; i < pairing->differences.count && !task_is_cancelled(task); i++) {
        const struct difference *difference = &pairing->differences.items[i];
        add_term(&terms, subject_of(difference), (struct term){.difference = difference});
    }
    sort_array(terms.items, terms.count, sizeof *terms.items, by_name_and_place);

    struct change_sums sums = {0};
    for (size_t first = 0, end = 0; first < terms.count && !task_is_cancelled(task); first = end) {
        while (end < terms.count && span_equal(terms.items[end].name, terms.items[first].name))
            end++;
        struct change_sum sum = sum_terms(arena, terms.items + first, end - first, by);
        if (sum.weightiest) {
            sum.name = arena_copy(arena, terms.items[first].name);
            PUSH_IN(arena, &sums, sum);
        }
    }
    free(terms.items);
    arena_free(&terms.arena);
    return sums;
}
