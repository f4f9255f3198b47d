#include "src/engine/node_id.h"

#include "src/engine/open.h"

enum { MAX_OFFSET_STEP_SIZE = sizeof "/o0123456789abcdef.01234567" };

static size_t step_room(const struct node *node)
{
    return node_id_letter(node) == '@' ? 2 + 3 * node->name->text.size : MAX_OFFSET_STEP_SIZE;
}

/* Steps are written backwards, as ids are made from the leaf up. These return the new start. */
static uint8_t *put_hex(uint8_t *end, uint64_t value, size_t least_digits)
{
    for (size_t i = 0; value || i < least_digits; i++, value /= 16)
        *--end = (uint8_t) "0123456789abcdef"[value % 16];
    return end;
}

static uint8_t *put_path(uint8_t *end, struct span path)
{
    for (size_t i = path.size; i--;) {
        const uint8_t c = path.data[i];
        if (is_identifier_byte(c) || c == '.' || c == '-') {
            *--end = c;
        } else {
            end = put_hex(end, c, 2);
            *--end = '%';
        }
    }
    return end;
}

static uint8_t *put_step(uint8_t *end, const struct node *node)
{
    const uint8_t letter = node_id_letter(node);
    if (node->flags & NODE_REPEATS) {
        end = put_hex(end, node->ordinal, 1);
        *--end = '.';
    }
    end = letter == '@' ? put_path(end, node->name->text) : put_hex(end, node->anchor, 1);
    *--end = letter;
    return end;
}

struct span node_id(struct arena *arena, const struct node *node)
{
    if (node_is_top(node))
        return SPAN("/");
    size_t room = 0;
    for (const struct node *step = node; !node_is_top(step); step = step->parent)
        room += step_room(step);
    uint8_t *const end = (uint8_t *)arena_allocate(arena, room + 1, 1) + room;
    uint8_t *start = end;
    for (; !node_is_top(node); node = node->parent) {
        start = put_step(start, node);
        *--start = '/';
    }
    return (struct span){start, (size_t)(end - start)};
}

static struct node *child_at(struct arena *arena, const struct node *parent, struct span step)
{
    uint64_t anchor = 0;
    const bool by_path = span_byte(step, 0) == '@';
    if (!by_path && !span_number(span_until(span_from(step, 1), '.'), 16, &anchor))
        return NULL;
    for (size_t i = 0; i < node_child_count(parent); i++) {
        struct node *child = node_child(parent, i);
        if (node_id_letter(child) != span_byte(step, 0) || child->anchor != anchor)
            continue;
        arena_reset(arena);
        uint8_t *const end =
            (uint8_t *)arena_allocate(arena, step_room(child), 1) + step_room(child);
        const uint8_t *start = put_step(end, child);
        if (span_equal((struct span){start, (size_t)(end - start)}, step))
            return child;
    }
    return NULL;
}

/* An id that came from a directory also serves for the file that it leads through. */
static bool names_this_file(struct arena *arena, const struct node *input, struct span step)
{
    if (!node_is_file(input) || span_byte(step, 0) != '@')
        return false;
    struct span name = input->name->text;
    name = span_from(name, span_find_last(name, '/') + 1);
    uint8_t *const end = (uint8_t *)arena_allocate(arena, 3 * name.size, 1) + 3 * name.size;
    const uint8_t *start = put_path(end, name);
    const struct span encoded = {start, (size_t)(end - start)};
    const struct span folder = span_slice(step, 0, step.size - min_u64(step.size, encoded.size));
    return span_equal(span_from(step, folder.size), encoded) &&
           (folder.size == 1 || span_is(span_from(folder, folder.size - 3), "%2f"));
}

struct node *node_resolve(struct task *task, struct node *input, struct span id)
{
    if (span_byte(id, 0) != '/')
        return NULL;
    struct arena arena = {0};
    struct node *node = input;
    for (struct span rest = span_from(id, 1); node && rest.size;) {
        const struct span step = span_split(&rest, '/');
        if (node == input && names_this_file(&arena, input, step))
            continue;
        node = node_open(task, node) == OUTCOME_DONE ? child_at(&arena, node, step) : NULL;
    }
    arena_free(&arena);
    return node;
}
