#include "ui/panes/detail/branch_lines.h"

#include "src/engine/preview.h"
#include "src/engine/unpacking.h"
#include "src/table/cells.h"
#include "src/tree/label.h"
#include "src/views/registry.h"
#include "ui/widgets/table_widget.h"

/* Wrapped text, from which Enter opens a view. */
static void add_answer(struct detail *detail, const char *label, enum role role, struct span text,
                       const struct view *view)
{
    const size_t first = detail->lines.count;
    detail_add_wrapped(detail, label, role, text);
    for (size_t line = first; line < detail->lines.count; line++)
        detail->lines.items[line].view = view;
}

/* As the view's table shows it. */
static struct span shown_cell(struct detail *detail, const struct table *table, size_t row,
                              const char *key)
{
    return cell_text(&detail->arena, table, row, column_named(&table->shown, span_of(key)),
                     SIZE_MAX);
}

static struct value value_of(struct detail *detail, const struct table *table, size_t row,
                             const char *key)
{
    return row_value(&detail->arena, &table->rows.items[row],
                     column_named(&table->columns, span_of(key)));
}

/* ---- The GPUs that it serves ---- */

/* The lines for one program, one for each verdict of the view. */
enum verdict_line { RUNS, BY_JIT, IN_PART, RUNS_NOT, IS_UNKNOWN, NOT_JUDGED, VERDICT_LINES };

static const struct {
    const char *verdict, *label;
    const char *phrase; /* that the name of one GPU follows */
    enum role role;
} verdict_lines[VERDICT_LINES] = {
    [RUNS] = {"native", "runs on", "it runs on", ROLE_TARGET},
    [BY_JIT] = {"jit", "by JIT on", "it runs by JIT on", ROLE_PLAIN},
    [IN_PART] = {"partial", "in part on", "it runs only in part on", ROLE_WARNING},
    [RUNS_NOT] = {"no", "not on", "it does not run on", ROLE_PLAIN},
    [IS_UNKNOWN] = {"?", "unknown on", "it may or may not run on", ROLE_WARNING},
    [NOT_JUDGED] = {"-", "GPUs", "there is no verdict for", ROLE_PLAIN},
};

/* Programs that fare alike share their lines. */
struct served_programs {
    struct span on_named_gpu, lines[VERDICT_LINES], lacks;
    struct text names;
};

static enum verdict_line line_of(struct detail *detail, const struct table *table, size_t row)
{
    const struct span verdict = shown_cell(detail, table, row, "verdict");
    enum verdict_line line = RUNS;
    while (line < NOT_JUDGED && !span_is(verdict, verdict_lines[line].verdict))
        line++;
    return line;
}

/* A program can run although some of its kernels are built only for other GPUs. */
static uint64_t kernels_lacked(struct detail *detail, const struct table *table, size_t row)
{
    if (line_of(detail, table, row) > IN_PART)
        return 0;
    return (uint64_t)value_low(value_of(detail, table, row, "absent"));
}

/* "it runs on T4 with driver 450". Both tables have the programs in the same order. */
static struct span verdict_on_named_gpu(struct detail *detail, size_t program)
{
    const struct table *table = detail->overview->verdicts;
    if (!table || program >= table->rows.count)
        return SPAN("");
    const enum verdict_line line = line_of(detail, table, program);
    const struct span driver = shown_cell(detail, table, program, "least_driver");
    struct text text = {.arena = &detail->arena};
    text_print(&text, "%s %s", verdict_lines[line].phrase, detail->gpu_name);
    if (line <= BY_JIT && !span_is(driver, "-"))
        text_print(&text, " with driver %.*s or later", SPAN_PRINT(driver));
    if (line > BY_JIT) {
        text_put(&text, ": ");
        text_add(&text, shown_cell(detail, table, program, "reason"));
    } else if (kernels_lacked(detail, table, program)) {
        text_print(&text, ", but lacks %s there",
                   format_count(text.arena, kernels_lacked(detail, table, program), "kernel"));
    }
    return text_span(&text);
}

/* "20 of 41 kernels on sm_80", for the GPUs that run it and lack the most. */
static struct span worst_lack(struct detail *detail, struct extent rows)
{
    const struct table *table = detail->overview->support;
    size_t worst = rows.offset, lacking = 0;
    for (size_t row = rows.offset; row < extent_end(rows); row++) {
        lacking += kernels_lacked(detail, table, row) > 0;
        if (kernels_lacked(detail, table, row) > kernels_lacked(detail, table, worst))
            worst = row;
    }
    if (!lacking)
        return SPAN("");
    const uint64_t lacked = kernels_lacked(detail, table, worst),
                   loaded = (uint64_t)value_low(value_of(detail, table, worst, "kernels"));
    struct text text = {.arena = &detail->arena};
    text_print(&text, "%s of %s on ", format_number(text.arena, lacked),
               format_count(text.arena, lacked + loaded, "kernel"));
    text_add(&text, shown_cell(detail, table, worst, "gpus"));
    text_put(&text, lacking > 1 ? ", and some on other GPUs" : "");
    return text_span(&text);
}

/* "sm_50 to sm_80 with driver 450; sm_86 with 455", from the rows that have one verdict. */
static struct span gpus_with(struct detail *detail, struct extent rows, enum verdict_line line)
{
    const struct table *table = detail->overview->support;
    struct text text = {.arena = &detail->arena};
    struct span remark = {0};
    size_t before_remark = 0;
    const char *lead = line == IS_UNKNOWN ? ": " : " with driver ";
    for (size_t row = rows.offset; row < extent_end(rows); row++) {
        if (line_of(detail, table, row) != line)
            continue;
        const char *key = line == IS_UNKNOWN ? "reason" : "least_driver";
        const struct span next = shown_cell(detail, table, row, key);
        const struct span gpus = shown_cell(detail, table, row, "gpus");
        if (span_is(gpus, "-"))
            continue;
        const bool is_same = span_equal(next, remark);
        if (is_same)
            text.size = before_remark;
        else if (text.size > before_remark && line != IS_UNKNOWN)
            lead = " with ";
        text_separate(&text, is_same ? ", " : "; ");
        text_add(&text, gpus);
        before_remark = text.size;
        remark = next;
        if (!span_is(remark, "-")) {
            text_put(&text, lead);
            text_add(&text, remark);
        }
    }
    return text_span(&text);
}

/* Why no GPU is named at all, as for SPIR-V. Empty if one is. */
static struct span why_no_gpus(struct detail *detail, size_t row)
{
    const struct table *table = detail->overview->support;
    if (!span_is(shown_cell(detail, table, row, "gpus"), "-"))
        return SPAN("");
    return shown_cell(detail, table, row, "reason");
}

static bool fare_alike(const struct served_programs *a, const struct served_programs *b)
{
    for (enum verdict_line line = 0; line < VERDICT_LINES; line++)
        if (!span_equal(a->lines[line], b->lines[line]))
            return false;
    return span_equal(a->on_named_gpu, b->on_named_gpu) && span_equal(a->lacks, b->lacks);
}

/* The rows of the program that starts there. */
static struct extent rows_of_program(struct detail *detail, size_t first)
{
    const struct table *table = detail->overview->support;
    const struct column *program = table->shown.items[0];
    const struct value name = row_value(&detail->arena, &table->rows.items[first], program);
    size_t end = first + 1;
    while (end < table->rows.count &&
           values_are_equal(row_value(&detail->arena, &table->rows.items[end], program), name))
        end++;
    return (struct extent){first, end - first};
}

static void add_served(struct detail *detail)
{
    enum { MAX_PROGRAMS = 200, MAX_GROUPS = 6 };
    const struct table *table = detail->overview->support;
    struct served_programs groups[MAX_GROUPS + 1];
    size_t count = 0, programs = 0, row = 0;
    for (; row < table->rows.count && programs < MAX_PROGRAMS; programs++) {
        const struct extent rows = rows_of_program(detail, row);
        groups[count] = (struct served_programs){verdict_on_named_gpu(detail, programs),
                                                 .lacks = worst_lack(detail, rows),
                                                 .names.arena = &detail->arena};
        for (enum verdict_line line = 0; line < NOT_JUDGED; line++)
            groups[count].lines[line] = gpus_with(detail, rows, line);
        groups[count].lines[NOT_JUDGED] = why_no_gpus(detail, row);
        size_t group = 0;
        while (!fare_alike(&groups[group], &groups[count]))
            group++;
        if (group == MAX_GROUPS)
            break;
        count += group == count;
        text_separate(&groups[group].names, ", ");
        text_add(&groups[group].names,
                 cell_text(&detail->arena, table, row, table->shown.items[0], SIZE_MAX));
        row = extent_end(rows);
    }
    for (struct served_programs *group = groups; group < groups + count; group++) {
        if (programs > 1)
            add_answer(detail, NULL, ROLE_STRONG,
                       text_clipped(&detail->arena, text_span(&group->names), detail->width),
                       &support_view);
        add_answer(detail, "verdict", ROLE_STRONG, group->on_named_gpu, &support_view);
        for (enum verdict_line line = 0; line < VERDICT_LINES; line++)
            add_answer(detail, verdict_lines[line].label, verdict_lines[line].role,
                       group->lines[line], &support_view);
        add_answer(detail, "lacks", ROLE_WARNING, group->lacks, &support_view);
    }
    if (row < table->rows.count)
        add_answer(detail, NULL, ROLE_ACCENT, SPAN("There are more programs: Enter lists them all"),
                   &support_view);
}

static void add_compilers(struct detail *detail)
{
    const struct nodes *compilers = &detail->overview->compilers;
    struct text text = {.arena = &detail->arena};
    for (size_t i = 0; i < compilers->count; i++) {
        const struct span name = node_name(compilers->items[i]);
        if (span_find(text_span(&text), name) != NOT_FOUND)
            continue;
        text_put(&text, text.size ? ", " : "kernels at run time, with ");
        text_add(&text, name);
    }
    add_answer(detail, "compiles", ROLE_PLAIN, text_span(&text), &support_view);
}

/* ---- Where its bytes go ---- */

/* "188 M: 16% sm_50, 16% sm_60, ...", with the largest that fit in two rows. */
static void add_shares(struct detail *detail)
{
    enum { ROOM_FOR_REST = 32 };
    const struct table *table = detail->overview->size;
    const size_t room = 2 * (detail->width - LABEL_WIDTH);
    struct text text = {.arena = &detail->arena};
    text_put(&text, format_size(text.arena, table->bar_total));
    uint64_t rest = table->bar_total;
    for (size_t row = 0; row < table->rows.count && rest; row++) {
        struct span name =
            cell_text(text.arena, table, row, column_named(&table->shown, SPAN("name")),
                      table->rows.items[row].subject ? room / 4 : SIZE_MAX);
        uint64_t bytes = (uint64_t)value_of(detail, table, row, "stored_bytes").number;
        const bool is_last = row + 1 == table->rows.count;
        if (row && text.size + name.size + (is_last ? ROOM_FOR_REST / 2 : ROOM_FOR_REST) > room) {
            name = SPAN("the rest");
            bytes = rest;
        }
        const double percent = 100 * (double)bytes / (double)table->bar_total;
        if (percent < 0.5)
            break;
        text_put(&text, row ? ", " : ": ");
        text_add(&text, name);
        text_print(&text, " %.0f%%", percent);
        rest -= bytes;
    }
    add_answer(detail, "bytes", ROLE_PLAIN, text_span(&text), &size_view);
}

/* ---- What it holds ---- */

/* NULL while its sums would look final, and be wrong. */
static const struct table *whole_summary(const struct detail *detail)
{
    const struct detail_job *job = detail->job;
    return job && !job->job.is_provisional && !detail->is_preview ? job->summary : NULL;
}

static void add_holdings(struct detail *detail)
{
    struct arena *arena = &detail->arena;
    const struct node *node = detail->node;
    const struct table *summary = whole_summary(detail);
    const uint32_t unread = node_tally(node, TALLY_UNOPENED);
    const char *kernels = format_count(arena, node_tally(node, TALLY_KERNELS), "kernel");
    struct text text = {.arena = arena};
    if (unread)
        text_print(&text, "%s so far; %s not read yet", kernels,
                   format_count(arena, unread, "part"));
    else if (detail->is_preview)
        text_print(&text, "%s so far", kernels);
    else if (node_is_quiet(node) && !(node->flags & CHILD_AUXILIARY))
        text_put(&text, "no GPU code");
    else if (!kind_is_object(node_kind(node)) && !summary && node_tally(node, TALLY_OBJECTS))
        text_put(&text, kernels);
    else if (kind_is_object(node_kind(node)) && node_was_read(node) &&
             !kind_info(node_kind(node))->is_opaque)
        text_print(&text, "%s, %s", format_count(arena, node_own_kernels(node), "kernel"),
                   format_count(arena, node_function_count(node), "device function"));
    const struct view *view = has_overview(node) ? &kernels_view : NULL;
    add_answer(detail, "holds", unread ? ROLE_ACCENT : ROLE_PLAIN, text_span(&text), view);
    if (!summary)
        return;
    const size_t first = detail->job->unread_count;
    for (size_t i = first; i < summary->notes.count; i++)
        add_answer(detail, i > first || text.size ? "" : "holds", ROLE_PLAIN,
                   span_of(summary->notes.items[i]), view);
}

static void add_unread(struct detail *detail)
{
    const struct table *summary = whole_summary(detail);
    for (size_t i = 0; summary && i < detail->job->unread_count; i++)
        detail_add_wrapped(detail, "not read", ROLE_WARNING, span_of(summary->notes.items[i]));
}

static void add_targets(struct detail *detail)
{
    const struct table *table = detail->job ? detail->job->summary : NULL;
    if (!table || !table->rows.count)
        return;
    if (!whole_summary(detail))
        detail_add_heading(detail, "Read so far");
    else
        detail_add_line(detail, NULL);
    const struct extent rows = detail_add_table(detail, table, "");
    for (size_t row = 0; row < rows.size; row++)
        detail->lines.items[rows.offset + row].node = table->rows.items[row].subject;
}

static void add_damage(struct detail *detail, const struct nodes *damaged)
{
    for (size_t i = 0; i < damaged->count; i++) {
        struct node *node = damaged->items[i];
        if (node == detail->node)
            continue;
        const size_t first = detail->lines.count;
        detail_add_wrapped(detail, "damaged", ROLE_ERROR,
                           span_of(brief_name(&detail->arena, node, 60)));
        if (node_diagnostics(node)->count)
            detail_add_wrapped(detail, "", ROLE_PLAIN,
                               span_of(node_diagnostics(node)->limitations[0]));
        for (size_t line = first; line < detail->lines.count; line++)
            detail->lines.items[line].node = node;
    }
}

static void add_unpacking(struct detail *detail, const struct node *node)
{
    struct unpacking_news news;
    if (!unpacking_news_of(node, &news))
        return;
    detail_add_line(detail, "unpacking");
    detail_add_piece(detail, ROLE_ACCENT, "%s so far", format_size(&detail->arena, news.decoded));
    if (news.members)
        detail_add_piece(detail, ROLE_PLAIN, ", with %s",
                         format_count(&detail->arena, news.members, "member"));
    if (preview_size_within(node))
        detail_add_wrapped(detail, "", ROLE_ACCENT,
                           SPAN("Enter previews the files unpacked so far"));
    for (uint64_t back = 1; back <= min_u64(news.members, RECENT_MEMBERS); back++)
        detail_add_wrapped(detail, back == 1 ? "latest" : "", ROLE_PLAIN,
                           news.recent[(news.members - back) % RECENT_MEMBERS]->text);
}

/* ---- What it is, and where ---- */

static void add_sizes(struct detail *detail, struct node *node)
{
    struct arena *arena = &detail->arena;
    if (!node_space(node) || kind_is_group(node->kind))
        return;
    detail_add_line(detail, "size")->place = node_stored(node);
    detail_add_piece(detail, ROLE_PLAIN, "%s", size_label(arena, node));
    if (node_codec(node) != CODEC_NONE && node_decoded_size(node) != UNKNOWN && node->at.size)
        detail_add_piece(detail, ROLE_DIM, "  (compressed %.1f:1)",
                         (double)node_decoded_size(node) / (double)node->at.size);
}

/* The pane's title has the kind, so this line is for what more there is to say. */
static void add_kind(struct detail *detail)
{
    const struct node *node = detail->node;
    const struct identity *identity = node_identity(node);
    const bool has_flavour = identity->flavour && kind_is_gpu(identity->kind);
    if (!node_target(node).size && !has_flavour)
        return;
    detail_add_line(detail, "kind");
    detail_add_piece(detail, ROLE_ACCENT, "%s ", kind_label(node));
    detail_add_piece(detail, ROLE_TARGET, "%s ", span_chars(node_target(node)));
    if (has_flavour)
        detail_add_piece(detail, ROLE_DIM, " %s", identity->flavour);
}

static bool has_gaps(const struct detail *detail)
{
    return node_tally(detail->node, TALLY_DAMAGED) || (detail->job && detail->job->unread_count);
}

static void add_overview(struct detail *detail)
{
    if (!detail->overview) {
        detail_add_wrapped(detail, "runs on", ROLE_DIM, SPAN("not known yet"));
        detail_add_wrapped(detail, "bytes", ROLE_DIM, SPAN("not known yet"));
        return;
    }
    const struct table *support = detail->overview->support;
    const bool has_several =
        support->rows.count > 0 && rows_of_program(detail, 0).size < support->rows.count;
    if (support->rows.count && has_gaps(detail))
        detail_add_wrapped(detail, "caution", ROLE_WARNING,
                           SPAN("not all of it could be read, so the verdicts may be wrong"));
    if (has_several) /* as they take many rows */
        add_shares(detail);
    add_compilers(detail);
    add_served(detail);
    if (!has_several)
        add_shares(detail);
}

void detail_add_branch(struct detail *detail)
{
    struct node *node = detail->node;
    const bool is_program = has_overview(node);
    if (!is_program)
        detail_add_wrapped(detail, NULL, ROLE_STRONG, node_name(node));
    add_kind(detail);
    detail_add_diagnostics(detail, node);
    add_holdings(detail);
    add_unpacking(detail, node);
    if (detail->job)
        add_damage(detail, &detail->job->damaged);
    const bool has_code = node_tally(node, TALLY_OBJECTS);
    if (!has_code) /* then where it has gone is the answer */
        add_unread(detail);
    if (is_program)
        add_overview(detail);
    if (has_code)
        add_unread(detail);
    if (is_program) {
        add_targets(detail);
        detail_add_line(detail, NULL);
        detail_add_wrapped(detail, "name", ROLE_PLAIN, node_name(node));
    }
    detail_add_module(detail, node);
    add_sizes(detail, node);
    if (node->parent)
        detail_add_whereabouts(detail, node);
    if (!is_program)
        add_targets(detail);
    detail_add_fields(detail, (const char *const[]){NULL});
    if (!detail->lines.count)
        detail_add_line(detail, NULL);
}
