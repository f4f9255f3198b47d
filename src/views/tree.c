/* A subtree as rows, which people get as an indented outline. */
#include <stdlib.h>

#include "src/base/output.h"
#include "src/base/printable.h"
#include "src/code/users.h"
#include "src/engine/node_id.h"
#include "src/names/names.h"
#include "src/tree/label.h"
#include "src/tree/select.h"
#include "src/views/columns.h"
#include "src/views/registry.h"

enum { DEPTH, STORED, DECODED, COMPRESSION, BY_SCAN, TREE_CELLS };

static const struct column tree_columns[] = {
    OF_NODE("id"),
    CELL(DEPTH, "depth", NULL, COLUMN_NUMBER),
    OF_NODE("kind"),
    OF_NODE("name"),
    OF_NODE("target"),
    CELL(COMPRESSION, "compression", NULL, COLUMN_TEXT),
    CELL(STORED, "encoded_size", NULL, COLUMN_BYTES),
    CELL(DECODED, "decoded_size", NULL, COLUMN_BYTES),
    CELL(BY_SCAN, "by_scan", NULL, COLUMN_FLAG),
    OF_NODE("location"),
    OF_NODE("inspection"),
    OF_NODE("limitations"),
    OF_NODE("module"),
};

static void fill(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, tree_columns, COUNT(tree_columns));
    table_show(table, "id,kind,target,name");
    const struct outline_rows rows = outline_rows(&(struct outline){
        query->selection.root, query->depth, query->all, query->selection.name_filter});
    for (size_t i = 0; i < rows.count && !task_is_cancelled(task); i++) {
        struct node *node = rows.items[i].node;
        const bool has_bytes = node_space(node) != NULL;
        const struct value cells[TREE_CELLS] = {
            [DEPTH] = number_value(rows.items[i].depth),
            [COMPRESSION] = string_value(codec_name(node_codec(node))),
            [STORED] = has_bytes ? number_value(node->at.size) : (struct value){0},
            [DECODED] = has_bytes ? number_value(node_decoded_size(node)) : (struct value){0},
            [BY_SCAN] = flag_value(node->flags & CHILD_BY_SCAN),
        };
        table_add_row(table, node, cells, TREE_CELLS);
    }
    free(rows.items);
}

enum { MAX_ID_WIDTH = 48, MIN_NAME_WIDTH = 24, VALUE_WIDTH = 40 };

struct outlining {
    const struct table *tree;
    size_t id_width;
    struct name_labels names; /* on a terminal, one for each row; empty unless it is mangled */
};

static void add_word(struct text *line, const char *word)
{
    if (*word) {
        text_separate(line, "  ");
        text_printable(line, span_of(word), terminal_charset());
    }
}

static void add_value(struct text *facts, struct arena *scratch, struct node *variable)
{
    add_word(facts, memory_space_name(variable->branch.variable->space));
    text_put(facts, "  ");
    text_add(facts, value_preview(scratch, variable, NULL, VALUE_WIDTH));
}

static void add_facts(struct text *facts, struct arena *scratch, struct node *node)
{
    const bool is_code = kind_is_code(node->kind);
    if (is_code && figure_known(node_figures(node), FIGURE_REGISTERS))
        add_word(facts, format_count(scratch, node_figures(node)->of[FIGURE_REGISTERS], "reg"));
    add_word(facts, node->flags & CHILD_BY_SCAN ? span_chars(node_module(node)) : "");
    add_word(facts, is_code ? "" : targets_label(scratch, node));
    add_word(facts, size_label(scratch, node));
    if (node->kind == KIND_VARIABLE)
        add_value(facts, scratch, node);
    add_word(facts, node->flags & CHILD_BY_SCAN ? "by scan" : "");
    const struct diagnostics *diagnostics = node_diagnostics(node);
    if (diagnostics->inspection != COMPLETE)
        add_word(facts, arena_print(scratch, "[%s]", inspection_name(diagnostics->inspection)));
    for (size_t i = 0; i < diagnostics->count; i++)
        if (node_is_damaged(node) || node_is_unread(node) || node_kind(node) == KIND_KPACK)
            add_word(facts, diagnostics->limitations[i]);
}

/* What stands before a row's name, and after it. */
struct around_name {
    struct span head, facts;
};

static struct around_name around_name_of(struct arena *scratch, const struct outlining *outlining,
                                         const struct row *row)
{
    struct node *node = row->subject;
    struct text head = {.arena = scratch}, facts = {.arena = scratch};
    text_print(&head, "%-*s  %*s%s", (int)outlining->id_width, span_chars(node_id(scratch, node)),
               2 * (int)row->cells[DEPTH].number, "", kind_label(node));
    add_facts(&facts, scratch, node);
    return (struct around_name){text_span(&head), text_span(&facts)};
}

static void format_node(const void *context, size_t index, struct arena *scratch, struct text *out)
{
    const struct outlining *outlining = context;
    const struct node *node = outlining->tree->rows.items[index].subject;
    const struct around_name row =
        around_name_of(scratch, outlining, &outlining->tree->rows.items[index]);
    const bool is_mangled = kind_is_mangled(node->kind);
    struct span name =
        printable(scratch, is_mangled ? node_demangled(node)->text : node_name(node));
    if (is_mangled && outlining->names.count)
        name = outlining->names.items[index].text;
    text_add(out, row.head);
    text_put(out, name.size ? "  " : "");
    text_add(out, name);
    text_put(out, row.facts.size ? "  " : "");
    text_add(out, row.facts);
    text_put(out, "\n");
}

static void shorten_names(struct arena *arena, struct outlining *outlining, size_t width)
{
    enum { STEP = 4 }; /* so that the copies of a kernel mostly share one label */
    const struct table *tree = outlining->tree;
    struct arena scratch = {0};
    for (size_t i = 0; i < tree->rows.count; i++, arena_reset(&scratch)) {
        const struct node *node = tree->rows.items[i].subject;
        struct name_label label = {SPAN(""), .number = i + 1};
        if (kind_is_mangled(node->kind)) {
            const struct around_name row =
                around_name_of(&scratch, outlining, &tree->rows.items[i]);
            const size_t used = row.head.size + text_width(row.facts) + 2 * strlen("  ");
            label.name = printable(arena, node_demangled(node)->text);
            label.columns = max_u64((width - min_u64(width, used)) / STEP * STEP, MIN_NAME_WIDTH);
        }
        PUSH_IN(arena, &outlining->names, label);
    }
    arena_free(&scratch);
    name_labels_fit(arena, outlining->names, tree->cancel);
}

static void write_outline(struct output *out, const struct table *tree, size_t width)
{
    struct outlining outlining = {.tree = tree};
    struct arena arena = {0};
    for (size_t i = 0; i < tree->rows.count; i++) {
        const size_t id_width = node_id(&arena, tree->rows.items[i].subject).size;
        outlining.id_width = max_u64(outlining.id_width, min_u64(id_width, MAX_ID_WIDTH));
        arena_reset(&arena);
    }
    if (width)
        shorten_names(&arena, &outlining, width);
    write_in_order(out, tree->threads, tree->rows.count, format_node, &outlining);
    arena_free(&arena);
}

static const struct grouping groupings[] = {{.fill = fill, .write_for_people = write_outline}, {0}};

const struct view tree_view = {
    .command = "tree",
    .operands = "PATH",
    .purpose = "list the contents, with node ids",
    .description = "Lists the containers, code objects and kernels in the input, each with the "
                   "id\nthat --node takes.\n\nExample: gpudig tree libfoo.so --depth 3\n",
    .inputs = INPUTS_ONE,
    .options = TAKES_OUTLINE,
    .groupings = groupings,
};
