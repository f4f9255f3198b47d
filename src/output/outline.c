#include "src/output/outline.h"

#include "src/analysis/label.h"
#include "src/engine/node_id.h"
#include "src/names/names.h"

enum { WIDEST_ID = 48, NARROWEST_NAME = 24 };

struct outlining {
    const struct table *tree;
    const struct column *depth;
    size_t id_width, width;
};

static void add_word(struct text *line, const char *word)
{
    if (*word) {
        text_separate(line, "  ");
        text_printable(line, span_of(word), terminal_charset());
    }
}

static void add_facts(struct text *facts, struct arena *scratch, struct node *node)
{
    const bool is_code = kind_is_code(node->kind);
    if (is_code && figure_known(&node->code.figures, FIGURE_REGISTERS))
        add_word(facts, counted(scratch, node->code.figures.of[FIGURE_REGISTERS], "reg"));
    add_word(facts, is_code ? "" : targets_label(scratch, node));
    add_word(facts, size_label(scratch, node));
    add_word(facts, node->flags & CHILD_BY_SCAN ? "by scan" : "");
    const struct findings *findings = node_findings(node);
    if (findings->inspection != COMPLETE)
        add_word(facts, arena_print(scratch, "[%s]", inspection_name(findings->inspection)));
    for (size_t i = 0; i < findings->count; i++)
        if (node_is_damaged(node) || node_kind(node) == KIND_KPACK)
            add_word(facts, findings->limitations[i]);
}

static void format_node(const void *context, size_t index, struct arena *scratch, struct text *out)
{
    const struct outlining *outlining = context;
    const struct row *row = &outlining->tree->rows.items[index];
    struct node *node = row->node;
    struct text line = {.arena = scratch}, facts = {.arena = scratch};
    text_print(&line, "%-*s  %*s%s", (int)outlining->id_width, span_chars(node_id(scratch, node)),
               2 * (int)row_value(scratch, row, outlining->depth).number, "", kind_label(node));
    add_facts(&facts, scratch, node);

    const bool is_code = kind_is_code(node->kind);
    struct span name = printable(scratch, is_code ? node_demangled(node)->text : node_name(node));
    const size_t used = line.size + text_width(text_span(&facts)) + 4;
    if (is_code && outlining->width)
        name = name_shorten(
            scratch, name, &(struct spans){0},
            max_u64(outlining->width - min_u64(outlining->width, used), NARROWEST_NAME),
            span_of(glyph("…", "..")));
    text_add(out, text_span(&line));
    text_put(out, name.size ? "  " : "");
    text_add(out, name);
    text_put(out, facts.size ? "  " : "");
    text_add(out, text_span(&facts));
    text_put(out, "\n");
}

void outline_write(struct destination *out, const struct table *tree, size_t width)
{
    struct outlining outlining = {tree, column_named(&tree->columns, SPAN("depth")), 0, width};
    struct arena scratch = {0};
    for (size_t i = 0; i < tree->rows.count; i++) {
        const size_t id_width = node_id(&scratch, tree->rows.items[i].node).size;
        outlining.id_width = max_u64(outlining.id_width, min_u64(id_width, WIDEST_ID));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    destination_write_items(out, tree->jobs, tree->rows.count, format_node, &outlining);
}
