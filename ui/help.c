/* The help screen, made from the table of keys. */
#include "ui/keys.h"

enum { LABEL_WIDTH = 12, COLUMN_WIDTH = 68 };

struct help_rows {
    struct binding *items;
    size_t count, capacity;
};

/* These rows only explain, and stand after the keys. */
static void add_marks(struct arena *arena, struct help_rows *rows)
{
    const struct binding marks[] = {
        {.label = "Marks in the tree"},
        {.label = glyph("✗", "X"), .meaning = "damaged, or over a limit: the details say why"},
        {.label = "!", .meaning = "something below it is damaged"},
        {.label = "?", .meaning = "only partly understood"},
        {.label = glyph("…", "~"), .meaning = "not read yet"},
        {.label = "regs*", .meaning = "the kernel spills"},
        {.label = "fn", .meaning = "a device function"},
    };
    PUSH_IN(arena, rows, (struct binding){0});
    for (size_t i = 0; i < COUNT(marks); i++)
        PUSH_IN(arena, rows, marks[i]);
}

static void draw_row(struct pen pen, const struct binding *binding)
{
    const int left = pen.x;
    if (!binding->meaning) {
        pen_put(&pen, ROLE_STRONG, binding->label);
        return;
    }
    pen_skip_to(&pen, left + 1);
    pen_put(&pen, ROLE_ACCENT, binding->label);
    pen_skip_to(&pen, left + LABEL_WIDTH);
    pen_put(&pen, ROLE_PLAIN, binding->meaning);
}

int draw_help(struct arena *arena, struct rect rect, int scroll)
{
    struct help_rows rows = {0};
    int second_half = 0;
    for (size_t i = 0; i < binding_count; i++) {
        const bool is_heading = bindings[i].label && !bindings[i].meaning;
        if (is_heading && i)
            PUSH_IN(arena, &rows, (struct binding){0});
        if (is_heading && !second_half && i >= binding_count / 2)
            second_half = (int)rows.count;
        if (bindings[i].label)
            PUSH_IN(arena, &rows, bindings[i]);
    }
    add_marks(arena, &rows);
    const int split = rect.width >= 2 * COLUMN_WIDTH ? second_half : (int)rows.count;
    scroll = clamp(scroll, 0, split - rect.height);
    for (int i = 0; i < (int)rows.count; i++) {
        struct pen pen = pen_in(rect, (i < split ? i : i - split) - scroll);
        pen.x += i < split ? 0 : COLUMN_WIDTH;
        draw_row(pen, &rows.items[i]);
    }
    struct pen last = pen_in(rect, rect.height - 1);
    if (scroll < split - rect.height)
        pen_put_right(&last, ROLE_DIM, glyph(" more ↓", " more v"));
    return scroll;
}
