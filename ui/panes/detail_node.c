/* The details of anything but a kernel. */
#include "src/analysis/label.h"
#include "src/output/rows.h"
#include "ui/panes/pane.h"

enum { MOST_SUMMARY_ROWS = 200 };

static void add_cell(struct detail *detail, const struct column *column, size_t width,
                     enum role role, struct span text)
{
    const int padding = (int)(width - min_u64(width, text_width(text)));
    const bool to_right = column_is_right_aligned(column);
    add_piece(detail, role, "%*s%.*s%*s  ", to_right ? padding : 0, "", SPAN_PRINT(text),
              to_right ? 0 : padding, "");
}

static void add_summary(struct detail *detail, const struct table *table)
{
    const size_t rows = min_u64(table->rows.count, MOST_SUMMARY_ROWS);
    const size_t columns = min_u64(table->shown.count, MOST_PIECES);
    size_t widths[MOST_PIECES];
    for (size_t i = 0; i < table->notes.count; i++)
        add_wrapped(detail, i ? "" : "holds", ROLE_PLAIN, span_of(table->notes.items[i]));
    if (!rows)
        return;
    add_line(detail, NULL);
    add_line(detail, NULL);
    for (size_t i = 0; i < columns; i++) {
        const struct column *column = table->shown.items[i];
        widths[i] = strlen(column_heading(column));
        for (size_t row = 0; row < rows; row++)
            widths[i] = max_u64(
                widths[i], text_width(cell_text(&detail->arena, table, row, column, SIZE_MAX)));
        add_cell(detail, column, widths[i], ROLE_STRONG, span_of(column_heading(column)));
    }
    for (size_t row = 0; row < rows; row++) {
        add_line(detail, NULL)->node = table->rows.items[row].node;
        for (size_t i = 0; i < columns; i++)
            add_cell(detail, table->shown.items[i], widths[i], i ? ROLE_PLAIN : ROLE_TARGET,
                     cell_text(&detail->arena, table, row, table->shown.items[i], SIZE_MAX));
    }
}

static void add_damage(struct detail *detail, const struct nodes *damaged)
{
    for (size_t i = 0; i < damaged->count; i++) {
        struct node *node = damaged->items[i];
        if (node == detail->node)
            continue;
        const size_t first = detail->lines.count;
        add_wrapped(detail, "damaged", ROLE_ERROR, span_of(brief_name(&detail->arena, node, 60)));
        if (node_findings(node)->count)
            add_wrapped(detail, "", ROLE_PLAIN, span_of(node_findings(node)->limitations[0]));
        for (size_t line = first; line < detail->lines.count; line++)
            detail->lines.items[line].node = node;
    }
}

static void add_sizes(struct detail *detail, struct node *node)
{
    struct arena *arena = &detail->arena;
    if (!node_space(node) || node->kind == KIND_GROUP)
        return;
    add_line(detail, "size")->place = node_stored(node);
    add_piece(detail, ROLE_PLAIN, "%s", size_label(arena, node));
    if (node_codec(node) != CODEC_NONE && decoded_size(node) != UNKNOWN && node->at.size)
        add_piece(detail, ROLE_DIM, "  (%.1f times)",
                  (double)decoded_size(node) / (double)node->at.size);
}

static void add_contents(struct detail *detail, const struct node *object)
{
    const uint32_t kernels = node_tally(object, TALLY_KERNELS);
    if (node_kind(object) >= KIND_LTO_IR || !node_listing(object) || !node_listing(object)->format)
        return;
    add_line(detail, "holds");
    add_piece(detail, ROLE_PLAIN, "%s, %s", counted(&detail->arena, kernels, "kernel"),
              counted(&detail->arena, function_count(object), "device function"));
}

void describe_branch(struct detail *detail)
{
    struct node *node = detail->node;
    const struct listing *listing = node_listing(node);
    const struct facts *facts = detail->facts;
    add_wrapped(detail, NULL, ROLE_STRONG, node_name(node));
    add_line(detail, "kind");
    add_piece(detail, ROLE_ACCENT, "%s ", kind_label(node));
    add_piece(detail, ROLE_TARGET, "%s ", span_chars(node_target(node)));
    if (listing && listing->flavour && kind_is_gpu(listing->kind))
        add_piece(detail, ROLE_DIM, " %s", listing->flavour);
    add_findings(detail, node);
    add_sizes(detail, node);
    if (node->parent)
        add_whereabouts(detail, node);
    if (node_tally(node, TALLY_UNOPENED)) {
        add_line(detail, "loading");
        add_piece(detail, ROLE_ACCENT, "%s still unread",
                  counted(&detail->arena, node_tally(node, TALLY_UNOPENED), "part"));
    }
    if (node_is_quiet(node) && !node_tally(node, TALLY_UNOPENED) &&
        !(node->flags & CHILD_AUXILIARY))
        add_wrapped(detail, "holds", ROLE_PLAIN, SPAN("no GPU code"));
    if (facts)
        add_damage(detail, &facts->damaged);
    if (kind_is_object(node_kind(node)))
        add_contents(detail, node);
    else if (facts && facts->summary)
        add_summary(detail, facts->summary);
    add_fields(detail, (const char *const[]){NULL});
}
