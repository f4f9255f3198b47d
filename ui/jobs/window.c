#include "ui/jobs/window.h"

#include "src/engine/describe.h"
#include "src/engine/open.h"

/* Text needs more, to find where its rows begin. A new window is fetched at half this distance. */
enum { HEX_REACH = 8 << 10, TEXT_REACH = 96 << 10, MAX_DESCRIBED = 512 };

struct marking {
    struct window *window;
    struct task *task;
    size_t described;
};

static void add_mark(struct window *window, struct node *node, const struct field *field,
                     struct extent at)
{
    if (extents_meet(at, window->at))
        PUSH_IN(&window->job.arena, &window->marks,
                ((struct mark){at, node, field, (uint32_t)window->marks.count, false}));
}

static void mark_fields(struct window *window, struct node *node, const struct fields *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].space == window->space)
            add_mark(window, node, &fields->items[i].field, fields->items[i].field.at);
}

static void mark_declaration(const struct marking *marking, struct node *node)
{
    struct fields fields = {0};
    node_declaration(marking->task, node, &marking->window->job.arena, &fields);
    mark_fields(marking->window, node, &fields);
}

/* Listing the variables of a text means reading all of it, which is left until someone asks. */
static void mark_variables(const struct marking *marking, struct node *data)
{
    if (!kind_is_text(node_kind(data->parent)) && marking->described <= MAX_DESCRIBED)
        node_open(marking->task, data);
    for (size_t i = 0; i < node_child_count(data); i++)
        add_mark(marking->window, node_child(data, i), NULL, node_child(data, i)->at);
}

/* Marks what the node's parser says of the window, and then the children that lie in it. */
static void mark_contents(struct marking *marking, struct node *node)
{
    struct window *window = marking->window;
    struct fields fields = {0};
    window->job.is_provisional |= !node_is_open(node);
    if (marking->described++ < MAX_DESCRIBED)
        node_fields_in(marking->task, node, window->at, &window->job.arena, &fields);
    mark_fields(window, node, &fields);

    const uint64_t base = node_contents(node).at.offset;
    for (size_t i = 0; i < node_child_count(node) && !task_is_cancelled(marking->task); i++) {
        struct node *child = node_child(node, i);
        if (child->kind == KIND_DATA)
            mark_variables(marking, child);
        if (node_is_file(child) || (child->flags & CHILD_AUXILIARY))
            continue;
        add_mark(window, child, NULL, child->at);
        if (kind_is_code(child->kind))
            continue;
        const struct extent header = {base + child->anchor, child->branch.header_size};
        const bool is_near = extents_meet(child->at, window->at);
        if (header.offset != child->at.offset)
            add_mark(window, child, NULL, header);
        if ((is_near || extents_meet(header, window->at)) && marking->described++ < MAX_DESCRIBED)
            mark_declaration(marking, child);
        if (is_near && node_codec(child) == CODEC_NONE)
            mark_contents(marking, child);
    }
}

static int widest_first(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    if (a->at.size != b->at.size)
        return compare_u64(b->at.size, a->at.size);
    return compare_u64(a->order, b->order);
}

static void paint_marks(struct window *window)
{
    sort_array(window->marks.items, window->marks.count, sizeof(struct mark), widest_first);
    window->mark_of = arena_allocate(&window->job.arena, window->bytes.size, sizeof(struct mark *));
    for (size_t i = 0; i < window->marks.count && !is_cancelled(&window->job.cancel); i++) {
        const struct mark *mark = &window->marks.items[i];
        const uint64_t end = min_u64(extent_end(mark->at), window->at.offset + window->bytes.size);
        for (uint64_t at = max_u64(mark->at.offset, window->at.offset); at < end; at++)
            window->mark_of[at - window->at.offset] = mark;
    }
    /* Counted within aligned blocks, so that a field keeps its colour as the window moves. */
    bool is_odd = false;
    for (size_t i = 0; i < window->bytes.size; i++) {
        const struct mark *mark = window->mark_of[i];
        if ((window->at.offset + i) % (HEX_REACH / 2) == 0)
            is_odd = false;
        if (mark && (!i || mark != window->mark_of[i - 1])) {
            is_odd = !is_odd;
            window->marks.items[mark - window->marks.items].is_odd = is_odd;
        }
    }
}

static uint64_t count_characters(struct span text)
{
    uint64_t count = 0;
    for (size_t at = 0; at < text.size; at += character_at(text, at).size)
        count++;
    return count;
}

/* The start of the last kernel at or before that offset of the text, which is outside any token. */
static uint64_t token_boundary(const struct window *window, uint64_t start)
{
    uint64_t boundary = 0;
    for (size_t i = 0; i < node_child_count(window->object); i++) {
        const uint64_t entry = node_child(window->object, i)->at.offset - window->text.offset;
        if (entry <= start)
            boundary = max_u64(boundary, entry);
    }
    return boundary;
}

static void classify(struct window *window, struct span space)
{
    const struct span text = span_at(space, window->text);
    const uint64_t first = max_u64(window->at.offset, window->text.offset);
    const uint64_t start = first - window->text.offset;
    const uint64_t end = window->at.offset + window->bytes.size - window->text.offset;
    const struct span before = span_slice(text, 0, start);
    window->line = span_count(before, '\n');
    window->column = count_characters(span_from(before, span_find_last(before, '\n') + 1));
    window->class_of = arena_allocate(&window->job.arena, window->bytes.size, 1);
    window->lexer(text, token_boundary(window, start),
                  (struct extent){start, end - min_u64(end, start)},
                  window->class_of + (first - window->at.offset));
}

static void fetch(struct job *job, struct task *task)
{
    struct window *window = (struct window *)job;
    struct lease lease;
    node_open(task, window->space);
    if (!lease_begin(task, (struct place){window->space, {0, UINT64_MAX}}, &lease)) {
        window->error = lease.refusal;
        return;
    }
    window->bytes = arena_copy(&job->arena, span_at(lease.bytes, window->at));
    struct marking marking = {window, task, 0};
    add_mark(window, window->space, NULL, (struct extent){0, lease.bytes.size});
    mark_contents(&marking, window->space);
    if (kind_is_code(window->selected->kind))
        mark_declaration(&marking, window->selected);
    paint_marks(window);

    if (window->object && node_open(task, window->object) == OUTCOME_DONE &&
        node_contents(window->object).space == window->space) {
        window->text = node_contents(window->object).at;
        if (extents_meet(window->text, window->at))
            classify(window, lease.bytes);
    }
    lease_passed(&lease, window->bytes.size);
    lease_end(&lease);
}

static struct extent around(const struct node *space, uint64_t cursor, uint64_t reach)
{
    const uint64_t start = cursor - min_u64(cursor, reach);
    const uint64_t end = min_u64(add_capped(cursor, reach), space_size(space));
    return (struct extent){start, end - min_u64(end, start)};
}

static bool covers(const struct window *window, struct extent needed)
{
    return window->at.offset <= needed.offset && extent_end(window->at) >= extent_end(needed);
}

static bool satisfies(const struct job *job, const struct job *request)
{
    const struct window *window = (const struct window *)job,
                        *wanted = (const struct window *)request;
    return window->space == wanted->space && window->selected == wanted->selected &&
           window->object == wanted->object && covers(window, wanted->needed);
}

struct window window_request(struct node *selected, struct node *object, struct node *space,
                             uint64_t cursor)
{
    static const struct job_type type = {
        .size = sizeof(struct window), .run = fetch, .satisfies = satisfies};
    lexer_fn *lexer = object ? kind_info(node_kind(object))->lexer : NULL;
    const uint64_t reach = lexer ? TEXT_REACH : HEX_REACH;
    return (struct window){.job.type = &type,
                           .selected = selected,
                           .object = lexer ? object : NULL,
                           .lexer = lexer,
                           .space = space,
                           .at = around(space, cursor, reach),
                           .needed = around(space, cursor, reach / 2)};
}

bool window_surrounds(const struct window *window, uint64_t cursor)
{
    return covers(window, around(window->space, cursor, TEXT_REACH / 4));
}

struct span window_bytes(const struct window *window, struct extent at)
{
    const uint64_t start = max_u64(at.offset, window->at.offset);
    return span_slice(window->bytes, start - window->at.offset,
                      extent_end(at) - min_u64(extent_end(at), start));
}

const struct mark *window_mark(const struct window *window, uint64_t offset)
{
    if (!window || offset - window->at.offset >= window->bytes.size)
        return NULL;
    return window->mark_of[offset - window->at.offset];
}

uint64_t window_character(const struct window *window, uint64_t offset, struct character *character)
{
    const uint64_t index = offset - window->at.offset;
    for (uint64_t back = 1; back <= min_u64(3, index); back++) {
        *character = character_at(window->bytes, index - back);
        if (character->size > back)
            return offset - back;
    }
    *character = character_at(window->bytes, index);
    return offset;
}

const char *window_text_position(struct arena *arena, const struct window *window, uint64_t offset)
{
    if (!window->class_of || !extent_holds(window->text, offset))
        return "";
    struct character character;
    const uint64_t end = window_character(window, offset, &character);
    const struct span before = window_bytes(
        window, (struct extent){window->text.offset, end - min_u64(end, window->text.offset)});
    const size_t line_start = span_find_last(before, '\n') + 1;
    const uint64_t column =
        (line_start ? 0 : window->column) + count_characters(span_from(before, line_start));
    return arena_print(arena, "line %" PRIu64 ", column %" PRIu64,
                       window->line + span_count(before, '\n') + 1, column + 1);
}
