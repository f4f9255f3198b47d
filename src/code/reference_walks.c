/* Questions to a finished graph of references. */
#include "src/code/references.h"

#include <stdlib.h>

#include "src/base/printable.h"
#include "src/names/names.h"

/* ---- One reference ---- */

static int compare_with_offset(const void *offset, const void *reference)
{
    return compare_u64(*(const uint64_t *)offset, ((const struct reference *)reference)->offset);
}

const struct reference *references_from(const struct referent *referent, uint64_t offset)
{
    const size_t index = lower_bound(&offset, referent->references, referent->count,
                                     sizeof *referent->references, compare_with_offset);
    return index < referent->count ? &referent->references[index] : NULL;
}

static int compare_with_start(const void *offset, const void *item)
{
    const struct reference *reference = item;
    return reference->offset != WHOLE_REFERENT || reference->form <= *(const uint64_t *)offset ? 1
                                                                                               : -1;
}

/* A host ends with its references to the functions within it, whose forms are where they start. */
const struct referent *function_within(const struct references *graph, const struct referent *host,
                                       uint64_t offset)
{
    const size_t next = lower_bound(&offset, host->references, host->count,
                                    sizeof *host->references, compare_with_start);
    const struct referent *inner = next ? &graph->of[host->references[next - 1].to] : NULL;
    return inner && (inner->flags & REFERENT_IS_IN_CALLER) && inner->start <= offset ? inner : NULL;
}

const struct reference *reference_at(const struct references *graph, uint32_t from, uint64_t offset)
{
    const struct referent *referent = &graph->of[from];
    if (referent->kind == REFERENT_CODE && offset >= referent->own_size) {
        referent = function_within(graph, referent, offset);
        if (!referent)
            return NULL;
        offset -= referent->start;
    }
    const struct reference *found = references_from(referent, offset);
    return found && found->offset == offset ? found : NULL;
}

static void print_text(struct text *out, struct span text)
{
    enum { LONGEST = 60 };
    size_t size = min_u64(text.size, LONGEST);
    while (size && (span_byte(text, size) & 0xc0) == 0x80) /* within a character */
        size--;
    text_quoted(out, span_slice(text, 0, size));
    text_put(out, size < text.size ? "..." : "");
}

void referent_print(struct text *out, struct span name, struct span text)
{
    if (text.size) {
        print_text(out, text);
        return;
    }
    struct arena scratch = {0};
    const bool is_within_kernel = name_is_nested(name) && span_count(name, '$') > 1 &&
                                  !is_digit(span_byte(name_of_callee(name), 0));
    const struct span demangled =
        demangle(&scratch, is_within_kernel ? name_of_callee(name) : name);
    const struct span family = name_family(&scratch, demangled);
    text_add(out, span_ends(demangled, SPAN(")")) && family.size ? family : demangled);
    arena_free(&scratch);
}

/* Bytes that no symbol names are called after their own place, as in ".rodata+0x50". */
static void print_place(struct text *out, const struct referent *referent, int64_t addend)
{
    /* What the programmer has named goes by that name, and may only look like a text. */
    const bool is_named =
        is_letter(span_byte(referent->name, 0)) || span_starts(referent->name, SPAN("_Z"));
    if (!is_named && (uint64_t)addend < referent->text.size) {
        print_text(out, span_from(referent->text, (uint64_t)addend));
        return;
    }
    struct span name = referent->name;
    uint64_t offset = 0;
    const size_t plus = span_find(name, SPAN("+0x"));
    if (plus != NOT_FOUND && span_number(span_from(name, plus + strlen("+0x")), 16, &offset))
        name.size = plus;
    offset += (uint64_t)addend;
    referent_print(out, name, (struct span){0});
    if ((int64_t)offset < 0)
        text_print(out, "-0x%" PRIx64, -offset);
    else if (offset)
        text_print(out, "+0x%" PRIx64, offset);
}

void reference_print(struct text *out, const struct references *graph,
                     const struct reference *reference)
{
    const struct referent *to = &graph->of[reference->to];
    if (reference->kind == REFERENCE_POINTER_CALL) {
        text_put(out, "call through a pointer");
    } else if (to->kind == REFERENT_SET && to->count == 1) {
        reference_print(out, graph, to->references);
    } else if (to->kind == REFERENT_SET) {
        text_print(out, "one of %" PRIu32 " constants", to->count);
    } else {
        print_place(out, to, reference->addend);
        text_put(out, reference->aim == AIM_OR_NEXT ? " or the array after it" : "");
    }
}

/* ---- What can be reached ---- */

struct referent_numbers referents_reached(struct arena *arena, const struct references *graph,
                                          uint32_t from, unsigned kinds)
{
    struct referent_numbers reached = {0};
    uint8_t *is_seen = allocate(graph->count / 8 + 1, 1);
    for (size_t next = 0;; from = reached.items[next++]) {
        const struct referent *referent = &graph->of[from];
        for (uint32_t i = 0; i < referent->count; i++) {
            const uint32_t to = referent->references[i].to;
            if (!(kinds >> referent->references[i].kind & 1) || is_seen[to / 8] >> to % 8 & 1)
                continue;
            is_seen[to / 8] |= (uint8_t)(1 << to % 8);
            PUSH_IN(arena, &reached, to);
        }
        if (next == reached.count)
            break;
    }
    free(is_seen);
    return reached;
}

/* Tarjan's algorithm, with a stack of its own, since an input decides how deep it gets. */
struct search {
    struct visit {
        uint32_t order, lowest; /* from 1 */
        uint32_t next, caller;
        bool is_placed;
    } * visits;
    uint32_t *waiting, *of, *order;
    uint32_t visited, waiting_count, placed, components;
};

static uint32_t enter(struct search *search, uint32_t referent, uint32_t caller)
{
    search->visited++;
    search->visits[referent] = (struct visit){search->visited, search->visited, .caller = caller};
    return search->waiting[search->waiting_count++] = referent;
}

static uint32_t leave(struct search *search, uint32_t referent)
{
    const struct visit *visit = &search->visits[referent];
    if (visit->lowest != visit->order) {
        struct visit *caller = &search->visits[visit->caller];
        caller->lowest = (uint32_t)min_u64(caller->lowest, visit->lowest);
        return visit->caller;
    }
    while (!visit->is_placed) {
        const uint32_t member = search->waiting[--search->waiting_count];
        search->visits[member].is_placed = true;
        search->of[member] = search->components;
        search->order[search->placed++] = member;
    }
    search->components++;
    return visit->caller;
}

struct components find_components(struct arena *arena, const struct references *graph,
                                  unsigned kinds)
{
    struct search search = {.visits = allocate(graph->count, sizeof *search.visits),
                            .waiting = allocate(graph->count, sizeof *search.waiting),
                            .of = arena_allocate(arena, graph->count, sizeof *search.of),
                            .order = arena_allocate(arena, graph->count, sizeof *search.order)};
    for (uint32_t root = 0; root < graph->count; root++) {
        uint32_t at = search.visits[root].order ? NO_PART : enter(&search, root, NO_PART);
        while (at != NO_PART) {
            struct visit *visit = &search.visits[at];
            if (visit->next == graph->of[at].count) {
                at = leave(&search, at);
                continue;
            }
            const struct reference *reference = &graph->of[at].references[visit->next++];
            const struct visit *other = &search.visits[reference->to];
            if (!(kinds >> reference->kind & 1) || other->is_placed)
                continue;
            if (other->order)
                visit->lowest = (uint32_t)min_u64(visit->lowest, other->order);
            else
                at = enter(&search, reference->to, at);
        }
    }
    free(search.visits);
    free(search.waiting);
    return (struct components){search.of, search.order};
}
