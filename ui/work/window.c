#include "ui/work/window.h"

#include "parsers/nvidia/ptx_token.h"
#include "src/engine/open.h"

/* Text needs more, to find where its rows begin. A new window is fetched at half this distance. */
enum { HEX_REACH = 8 << 10, TEXT_REACH = 96 << 10, MOST_DESCRIBED = 512 };

struct marking {
    struct window *window;
    struct task *task;
    size_t described;
};

uint64_t space_size(const struct node *space)
{
    if (!space)
        return 0;
    return node_is_file(space) ? space->at.size : space->branch.decoded_size;
}

static void add_mark(struct window *window, struct node *node, const struct field *field,
                     struct extent at)
{
    if (extents_meet(at, window->at))
        PUSH_IN(&window->errand.arena, &window->marks,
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
    node_declaration(marking->task, node, &marking->window->errand.arena, &fields);
    mark_fields(marking->window, node, &fields);
}

/* Marks what the node's parser says of the window, and then the children that lie in it. */
static void mark_contents(struct marking *marking, struct node *node)
{
    struct window *window = marking->window;
    struct fields fields = {0};
    window->is_final &= node_is_open(node);
    if (marking->described++ < MOST_DESCRIBED)
        node_fields_in(marking->task, node, window->at, &window->errand.arena, &fields);
    mark_fields(window, node, &fields);

    const uint64_t base = node_contents(node).at.offset;
    for (size_t i = 0; i < node_child_count(node) && !*marking->task->cancel; i++) {
        struct node *child = node_child(node, i);
        if (node_is_file(child) || (child->flags & CHILD_AUXILIARY))
            continue;
        add_mark(window, child, NULL, child->at);
        if (kind_is_code(child->kind))
            continue;
        const struct extent header = {base + child->anchor, child->branch.header_size};
        const bool is_near = extents_meet(child->at, window->at);
        if (header.offset != child->at.offset)
            add_mark(window, child, NULL, header);
        if ((is_near || extents_meet(header, window->at)) && marking->described++ < MOST_DESCRIBED)
            mark_declaration(marking, child);
        if (is_near && node_codec(child) == CODEC_NONE)
            mark_contents(marking, child);
    }
}

static int widest_first(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return a->at.size != b->at.size ? compare_u64(b->at.size, a->at.size)
                                    : compare_u64(a->order, b->order);
}

static void paint_marks(struct window *window)
{
    sort(window->marks.items, window->marks.count, sizeof(struct mark), widest_first);
    window->mark_of =
        arena_allocate(&window->errand.arena, window->bytes.size, sizeof(struct mark *));
    for (size_t i = 0; i < window->marks.count && !window->errand.cancel; i++) {
        const struct mark *mark = &window->marks.items[i];
        const uint64_t end = min_u64(extent_end(mark->at), window->at.offset + window->bytes.size);
        for (uint64_t at = max_u64(mark->at.offset, window->at.offset); at < end; at++)
            window->mark_of[at - window->at.offset] = mark;
    }
    /* Counted within aligned blocks, so that a field keeps its colour as the window moves. */
    bool is_odd = false;
    for (size_t i = 0; i < window->bytes.size; i++) {
        const struct mark *mark = window->mark_of[i];
        is_odd &= (window->at.offset + i) % (HEX_REACH / 2) != 0;
        if (mark && (!i || mark != window->mark_of[i - 1]))
            window->marks.items[mark - window->marks.items].is_odd = is_odd = !is_odd;
    }
}

static uint64_t count_characters(struct span text)
{
    uint64_t count = 0;
    for (size_t at = 0; at < text.size; at += character_at(text, at).size)
        count++;
    return count;
}

/* A place at or before `start` that is between two tokens. Comments can be of any length. */
static uint64_t token_boundary(const struct window *window, struct span text, uint64_t start)
{
    uint64_t at = 0;
    for (size_t i = 0; i < node_child_count(window->object); i++) {
        const uint64_t entry = node_child(window->object, i)->at.offset - window->text.offset;
        at = entry <= start ? max_u64(at, entry) : at;
    }
    for (;;) {
        const uint64_t next = ptx_skim_to_structure(text, at);
        if (next >= start)
            return max_u64(at, span_find_last(span_slice(text, 0, start), '\n') + 1);
        const uint64_t end = extent_end(ptx_token_at(text, next).at);
        if (end > start || end <= at)
            return next;
        at = end;
    }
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
    window->class_of = arena_allocate(&window->errand.arena, window->bytes.size, 1);
    for (struct ptx_token token = ptx_token_at(text, token_boundary(window, text, start));
         token.class != PTX_END && token.at.offset < end;
         token = ptx_token_at(text, extent_end(token.at)))
        for (uint64_t at = max_u64(token.at.offset, start); at < min_u64(extent_end(token.at), end);
             at++)
            window->class_of[at - start + (first - window->at.offset)] = (uint8_t)token.class;
}

static void fetch(struct errand *errand, struct task *task)
{
    struct window *window = (struct window *)errand;
    struct lease lease;
    window->is_final = true;
    node_open(task, window->space);
    if (!lease_begin(task, (struct place){window->space, {0, UINT64_MAX}}, &lease)) {
        window->error = lease.refusal;
        return;
    }
    window->bytes = arena_copy(&errand->arena, span_at(lease.bytes, window->at));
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

/* Bytes that turn out not to decode are shown as they are stored. */
static void take(struct errand *errand, struct explorer *explorer)
{
    const struct window *window = (struct window *)errand;
    if (window->error && window->space == explorer->at.highlight.space &&
        !node_is_file(window->space))
        show_place(explorer, node_stored(window->space));
}

static struct extent around(const struct position *at, uint64_t reach)
{
    const uint64_t start = at->cursor - min_u64(at->cursor, reach);
    const uint64_t end = min_u64(add_capped(at->cursor, reach), space_size(at->highlight.space));
    return (struct extent){start, end - min_u64(end, start)};
}

static bool covers(const struct window *window, struct extent needed)
{
    return window->at.offset <= needed.offset && extent_end(window->at) >= extent_end(needed);
}

static bool serves(const struct window *window, const struct position *at, uint64_t reach)
{
    return window && window->space == at->highlight.space && window->selected == at->node &&
           covers(window, around(at, reach / 2));
}

bool window_surrounds(const struct window *window, const struct position *at)
{
    return covers(window, around(at, TEXT_REACH / 4));
}

const struct window *current_window(struct explorer *explorer)
{
    static const struct errand_type type = {sizeof(struct window), fetch, take, NULL};
    const struct position *at = &explorer->at;
    struct lane *lane = &explorer->lanes[LANE_WINDOW];
    const struct window *window = (struct window *)lane->result;
    struct node *object = selected_object(explorer);
    object = object && node_kind(object) == KIND_PTX ? object : NULL;
    const uint64_t reach = object ? TEXT_REACH : HEX_REACH;
    if (!at->highlight.space)
        return NULL;

    const bool is_current = serves(window, at, reach) && window->object == object &&
                            (window->is_final || window->generation == explorer->generation);
    if (!is_current && !serves((struct window *)lane_pending(lane), at, reach)) {
        struct window *request = errand_create(&type);
        request->selected = at->node;
        request->object = object;
        request->space = at->highlight.space;
        request->at = around(at, reach);
        request->generation = explorer->generation;
        lane_start(lane, &request->errand);
    }
    const bool holds_cursor = window && window->space == at->highlight.space &&
                              at->cursor >= window->at.offset &&
                              at->cursor <= extent_end(window->at);
    return holds_cursor ? window : NULL;
}

struct span window_bytes(const struct window *window, struct extent at)
{
    const uint64_t start = max_u64(at.offset, window->at.offset);
    return span_slice(window->bytes, start - window->at.offset,
                      extent_end(at) - min_u64(extent_end(at), start));
}

const struct mark *window_mark(const struct window *window, uint64_t offset)
{
    return window && offset - window->at.offset < window->bytes.size
               ? window->mark_of[offset - window->at.offset]
               : NULL;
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
