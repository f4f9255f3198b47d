/* What several panes do alike. */
#include "src/analysis/label.h"
#include "src/names/names.h"
#include "ui/panes/pane.h"
#include "ui/work/window.h"

void draw_notice(struct explorer *explorer, struct rect rect, enum role role, const char *text)
{
    int row = 0;
    for (struct span lines = span_of(text); lines.size;) {
        struct span rest = printable(&explorer->frame, span_split(&lines, '\n'));
        for (; rest.size && row < rect.height; row++) {
            struct pen pen = pen_in(rect, row);
            pen.x++;
            pen_write(&pen, role, wrap_next(&rest, (size_t)rect.width - 2));
        }
    }
}

void begin_row(struct pen *pen, bool is_cursor, bool has_focus)
{
    pen_put(pen, ROLE_ACCENT, is_cursor ? glyph(has_focus ? "▐" : "▌", ">") : " ");
    if (is_cursor)
        pen->emphasis = has_focus ? EMPHASIS_SELECTED : EMPHASIS_BOLD;
}

const char *brief_name(struct arena *arena, const struct node *node, size_t width)
{
    if (kind_is_code(node->kind))
        return span_chars(
            arena_copy(arena, name_shorten(arena, printable(arena, node_demangled(node)->text),
                                           &(struct spans){0}, width, span_of(glyph("…", "..")))));
    if (node_kind(node) == KIND_SPIRV) /* its target would only say that again */
        return kind_label(node);
    const struct span name = kind_is_object(node_kind(node)) ? node_target(node) : node_name(node);
    const char *words =
        arena_print(arena, "%s%s%.*s", kind_label(node), name.size ? " " : "", SPAN_PRINT(name));
    return span_chars(text_clipped(arena, printable(arena, span_of(words)), width));
}

enum reply select_owner(struct explorer *explorer)
{
    const struct window *window = current_window(explorer);
    const struct mark *mark = window_mark(window, explorer->at.cursor);
    if (lane_pending(&explorer->lanes[LANE_WINDOW]) && (!window || window->is_final))
        return REPLY_WAIT;
    if (!mark)
        return REPLY_DONE;
    const struct position before = explorer->at;
    const int hex_row = explorer->rows[PANE_HEX], text_row = explorer->rows[PANE_TEXT];
    jump_to_node(explorer, mark->node);
    tell(explorer, ROLE_PLAIN, "selected %s", brief_name(&explorer->frame, mark->node, 60));
    if (node_space(mark->node) == before.highlight.space)
        explorer->at.highlight = node_stored(mark->node);
    if (explorer->at.highlight.space == before.highlight.space) {
        explorer->at.cursor = before.cursor;
        explorer->rows[PANE_HEX] = hex_row;
        explorer->rows[PANE_TEXT] = text_row;
    }
    return REPLY_DONE;
}
