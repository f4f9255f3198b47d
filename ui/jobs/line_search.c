#include "ui/jobs/line_search.h"

#include "src/table/pattern.h"

static struct span searched_text(struct arena *arena, const struct line_search *search,
                                 size_t index)
{
    if (search->source)
        return arena_copy(arena, search->source->lines.items[index]);
    const struct listing *listing = search->listing;
    const struct listing_line *line = &listing->lines.items[index];
    if (!line->at.size)
        return SPAN("");
    const char *remark = listing->lines.items[index].remark;
    if (!remark)
        return line->text;
    return span_of(arena_print(arena, "%s  %s", span_chars(line->text), remark));
}

static bool matches(struct arena *arena, const struct line_search *search, struct pattern *pattern,
                    size_t index)
{
    if (!search->text)
        return spill_word(search->listing, &search->listing->lines.items[index]) != NULL;
    const struct span text = searched_text(arena, search, index);
    return text.size && (strcasestr(span_chars(text), search->text) ||
                         (pattern && value_low(pattern_match(pattern, arena, text_value(text)))));
}

static void run_search(struct job *job, struct task *task)
{
    struct line_search *search = (struct line_search *)job;
    const size_t count =
        search->source ? search->source->lines.count : search->listing->lines.count;
    const char *refusal; /* what is no pattern is still a text */
    struct pattern *pattern =
        search->text ? pattern_compile(&job->arena, span_of(search->text), &refusal) : NULL;
    for (size_t step = 1; step <= count && search->found == NOT_FOUND && !task_is_cancelled(task);
         step++) {
        const size_t index = (search->start + (search->backwards ? count - step : step)) % count;
        if (matches(&task->scratch, search, pattern, index))
            search->found = index;
        arena_reset(&task->scratch);
    }
    if (pattern)
        pattern_free(pattern);
}

struct line_search *search_lines(struct job *holder, const struct listing *listing,
                                 const char *text, size_t start, bool backwards)
{
    static const struct job_type type = {.size = sizeof(struct line_search), .run = run_search};
    struct line_search *search = job_create(&type);
    search->job.input = holder;
    search->listing = listing;
    search->text = text ? arena_print(&search->job.arena, "%s", text) : NULL;
    search->start = start;
    search->backwards = backwards;
    search->found = NOT_FOUND;
    return search;
}
