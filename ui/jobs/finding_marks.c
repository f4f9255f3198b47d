#include "ui/jobs/finding_marks.h"

struct findings find_findings(struct task *task, struct arena *arena, struct node *kernel)
{
    /* The table counts a function within a kernel only there. */
    if (findings_of(kernel) && !function_is_in_caller(kernel))
        return *findings_of(kernel);
    return lint_kernel(task, arena, kernel);
}

const char *why_no_findings(struct arena *arena, const struct findings *findings,
                            const struct decoded_kernel *decoded)
{
    if (!findings->is_judged)
        return arena_print(arena, "unknown: %s",
                           decoded->refusal ? decoded->refusal : "its code could not be analysed");
    if (findings->doubt)
        return arena_print(arena, "none so far, but %s", findings->doubt);
    if (!findings->unknown_accesses)
        return "none";
    return arena_print(arena, "none, but %s of %s access patterns are unknown",
                       format_number(arena, findings->unknown_accesses),
                       format_number(arena, findings->accesses));
}

static int compare_marked_places(const struct finding_mark *a, const struct finding_mark *b)
{
    if (a->file != b->file)
        return compare_u64((uintptr_t)a->file, (uintptr_t)b->file);
    return a->file ? compare_u64(a->source_line, b->source_line) : compare_u64(a->line, b->line);
}

static int by_place_and_rank(const void *left, const void *right)
{
    const struct finding_mark *a = left, *b = right;
    int order = compare_marked_places(a, b);
    if (!order)
        order = compare_u64((uintptr_t)a->finding, (uintptr_t)b->finding);
    return order ? order : compare_u64(a->line, b->line);
}

static void mark_finding(struct arena *arena, const struct listing *listing,
                         const struct finding *finding, struct marked_findings *marked)
{
    for (size_t i = 0; i < finding->offset_count; i++) {
        struct finding_mark mark = {finding, .line = listing_line_at(listing, finding->offsets[i])};
        PUSH_IN(arena, &marked->by_line, mark);
        const struct frame *frame = &listing->lines.items[mark.line].frame;
        for (size_t depth = 0; frame && depth < MAX_INLINE_DEPTH; depth++, frame = frame->caller) {
            mark.file = frame->file;
            mark.source_line = frame->line;
            if (mark.file && mark.source_line)
                PUSH_IN(arena, &marked->by_source, mark);
        }
    }
}

struct marked_findings mark_findings(struct task *task, struct arena *arena,
                                     const struct listing *listing)
{
    if (!listing->lines.count)
        return (struct marked_findings){0};
    struct marked_findings marked = {.findings = find_findings(task, arena, listing->kernel)};
    for (size_t i = 0; i < marked.findings.count && !task_is_cancelled(task); i++)
        mark_finding(arena, listing, &marked.findings.items[i], &marked);
    struct finding_marks *const lists[] = {&marked.by_line, &marked.by_source};
    for (size_t i = 0; i < COUNT(lists); i++)
        sort_array(lists[i]->items, lists[i]->count, sizeof(struct finding_mark),
                   by_place_and_rank);
    return marked;
}

/* How many come before the place; or with `is_past`, before the next place. */
static size_t marks_before(const struct finding_marks *all, const struct finding_mark *place,
                           bool is_past)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_marked_places(&all->items[middle], place) < is_past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct finding_marks marks_at(const struct finding_marks *all, struct finding_mark place)
{
    const size_t first = marks_before(all, &place, false), end = marks_before(all, &place, true);
    return (struct finding_marks){end > first ? all->items + first : NULL, end - first, 0};
}

struct finding_marks marks_on_line(const struct marked_findings *marked, size_t line)
{
    return marks_at(&marked->by_line, (struct finding_mark){.line = line});
}

struct finding_marks marks_on_source_line(const struct marked_findings *marked,
                                          const struct source_name *file, uint32_t line)
{
    return marks_at(&marked->by_source, (struct finding_mark){.file = file, .source_line = line});
}
