#include "src/app/sarif.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/json.h"
#include "src/base/printable.h"
#include "src/code/source_file.h"
#include "src/engine/document.h"
#include "src/engine/outside.h"
#include "src/isa/code_hashes.h"
#include "src/lint/finding.h"
#include "src/names/names.h"
#include "src/tree/label.h"
#include "src/tree/select.h"
#include "src/tree/unread.h"

#define SCHEMA_URI                                                                                 \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "%SRCROOT%"

enum { MAX_NODES_NAMED = 10, MAX_NAME_WIDTH = 100 };

/* A row of the table. */
struct occurrence {
    const struct row *row;
    enum rule rule;
    uint32_t line;             /* or 0 */
    const struct name *uri;    /* of its source; with no line, of its binary */
    const struct name *kernel; /* in a spelling that holds from one build to the next */
};

/* Occurrences of one rule at one place. The first comes first in the table too. */
struct sarif_result {
    const struct occurrence *items;
    size_t count;
    bool is_warning;
    uint64_t fingerprint;
};

struct sarif_log {
    struct arena arena, scratch;
    struct store *names;
    const struct table *table;
    const struct source_maps *maps;
    struct span folder;  /* the current one */
    struct span project; /* its top; it ends with a slash */
    VECTOR(struct sarif_result) results;
};

/* ---- Paths as URIs ---- */

static const char *path_in(struct arena *arena, struct span folder, struct span name)
{
    struct text path = {.arena = arena};
    text_add(&path, folder);
    text_put(&path, "/");
    text_add(&path, name);
    return span_chars(text_span(&path));
}

/* Review tools want paths from the top of the checkout, and we may be run below it. */
static void find_project(struct sarif_log *log)
{
    char *folder = getcwd(NULL, 0);
    log->folder = arena_copy(&log->arena, span_of(folder));
    free(folder);
    struct span top = log->folder;
    for (; top.size; top.size = span_find_last(top, '/'))
        if (access(path_in(&log->scratch, top, SPAN(".git")), F_OK) == 0)
            break;
    if (!top.size && log->folder.size > 1)
        top = log->folder;
    log->project = span_of(path_in(&log->arena, top, SPAN("")));
}

static bool has_drive(struct span path)
{
    return is_letter(span_byte(path, 0)) && span_byte(path, 1) == ':' &&
           (span_byte(path, 2) == '\\' || span_byte(path, 2) == '/');
}

/* With no `.` or `..`. */
static struct span absolute_path(struct sarif_log *log, struct span path)
{
    struct text whole = {.arena = &log->scratch}, plain = {.arena = &log->scratch};
    const bool is_absolute = span_byte(path, 0) == '/' || has_drive(path);
    text_put(&whole, path_in(&log->scratch, is_absolute ? SPAN("") : log->folder, path));
    for (size_t i = 0; has_drive(path) && i < whole.size; i++)
        if (whole.bytes[i] == '\\')
            whole.bytes[i] = '/';
    for (struct span rest = text_span(&whole); rest.size;) {
        const struct span part = span_split(&rest, '/');
        if (span_is(part, "..")) {
            plain.size = plain.size ? span_find_last(text_span(&plain), '/') : 0;
        } else if (part.size && !span_is(part, ".")) {
            text_put(&plain, "/");
            text_add(&plain, part);
        }
    }
    return text_span(&plain);
}

static void add_uri_path(struct text *uri, struct span path)
{
    for (size_t i = 0; i < path.size; i++) {
        const uint8_t c = path.data[i];
        const bool ends_drive = i == 2 && path.data[0] == '/' && has_drive(span_from(path, 1));
        if (is_alphanumeric(c) || (c && strchr("/-._~", c)) || ends_drive)
            text_add(uri, span_slice(path, i, 1));
        else
            text_print(uri, "%%%02X", c);
    }
}

/* Relative if it lies in the project, which the compiler may have reached through a link. */
static const struct name *uri_of(struct sarif_log *log, const char *path)
{
    struct span absolute = absolute_path(log, span_of(path));
    if (!span_starts(absolute, log->project)) {
        /* Where a link leads outside of the project is not ours to tell. */
        const struct span real =
            span_of(resolve_path(&log->scratch, path, &(struct permit){0}).path);
        if (span_starts(real, log->project))
            absolute = real;
    }
    struct text uri = {.arena = &log->scratch};
    if (span_starts(absolute, log->project) && !has_drive(span_from(absolute, 1)))
        absolute = span_from(absolute, log->project.size);
    else
        text_put(&uri, absolute.size ? "file://" : "file:///");
    add_uri_path(&uri, absolute);
    return store_name(log->names, text_span(&uri));
}

/* ---- From rows to results ---- */

static struct value cell_of(struct arena *arena, const struct table *table, const struct row *row,
                            const char *key)
{
    return row_value(arena, row, column_named(&table->columns, span_of(key)));
}

static bool is_warning(struct sarif_log *log, const struct row *row)
{
    return span_is(value_span(cell_of(&log->scratch, log->table, row, "severity")), "warning");
}

static struct occurrence occurrence_of(struct sarif_log *log, const struct row *row)
{
    struct arena *scratch = &log->scratch;
    struct node *kernel = row->subject;
    struct occurrence found = {
        .row = row,
        .kernel = store_name(log->names, name_stable(scratch, node_demangled(kernel)->text))};
    const struct span rule = value_span(cell_of(scratch, log->table, row, "rule")),
                      file = value_span(cell_of(scratch, log->table, row, "file"));
    while (!span_is(rule, rule_name(found.rule)))
        found.rule++;
    if (file.size)
        found.line = (uint32_t)cell_of(scratch, log->table, row, "line").number;
    const char *path = node_file(kernel)->path;
    if (found.line)
        path = mapped_source_path(scratch, span_chars(arena_copy(scratch, file)), log->maps);
    found.uri = uri_of(log, path);
    return found;
}

/* With no line, a kernel is the place. */
static int compare_sites(const struct occurrence *a, const struct occurrence *b)
{
    if (a->rule != b->rule)
        return compare_u64(a->rule, b->rule);
    if (a->uri != b->uri)
        return span_compare(a->uri->text, b->uri->text);
    if (a->line || b->line)
        return compare_u64(a->line, b->line);
    return span_compare(a->kernel->text, b->kernel->text);
}

static int by_site(const void *left, const void *right)
{
    const struct occurrence *a = left, *b = right;
    const int order = compare_sites(a, b);
    return order ? order : compare_u64((uintptr_t)a->row, (uintptr_t)b->row);
}

static int by_first_row(const void *left, const void *right)
{
    const struct sarif_result *a = left, *b = right;
    return compare_u64((uintptr_t)a->items->row, (uintptr_t)b->items->row);
}

static int by_fingerprint(const void *left, const void *right)
{
    const struct sarif_result *a = left, *b = right;
    const int order = compare_u64(a->fingerprint, b->fingerprint);
    return order ? order : compare_sites(a->items, b->items);
}

/* Of the rule, the file and the kernel. On a line, other instances of a template may join it. */
static uint64_t hash_of_site(struct sarif_log *log, const struct sarif_result *result)
{
    const struct occurrence *first = result->items;
    struct span name = first->kernel->text;
    for (size_t i = 0; first->line && i < result->count; i++) {
        const struct span family = node_family(result->items[i].row->subject)->text;
        if (!i || span_compare(family, name) < 0)
            name = family;
    }
    const uint64_t hash =
        mix_bytes(mix_bytes(0, span_of(rule_name(first->rule))), name_stable(&log->scratch, name));
    return first->line ? mix_bytes(hash, first->uri->text) : hash;
}

/* Lines move, so results of one hash are told apart by their order alone. */
static void number_namesakes(struct sarif_log *log)
{
    struct sarif_result *all = log->results.items;
    sort_array(all, log->results.count, sizeof *all, by_fingerprint);
    for (size_t first = 0, end = 0; first < log->results.count; first = end) {
        const uint64_t hash = all[first].fingerprint;
        for (; end < log->results.count && all[end].fingerprint == hash; end++)
            all[end].fingerprint = mix_hash(hash, end - first);
    }
}

static void gather_results(struct sarif_log *log)
{
    const size_t count = log->table->rows.count;
    struct occurrence *all = arena_allocate(&log->arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = occurrence_of(log, &log->table->rows.items[i]);
        arena_reset(&log->scratch);
    }
    sort_array(all, count, sizeof *all, by_site);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct sarif_result result = {.items = all + first};
        for (; end < count && compare_sites(all + first, all + end) == 0; end++) {
            if (result.is_warning || !is_warning(log, all[end].row))
                continue;
            const struct occurrence warning = all[end]; /* which then speaks for the notes */
            all[end] = all[first];
            all[first] = warning;
            result.is_warning = true;
        }
        result.count = end - first;
        result.fingerprint = hash_of_site(log, &result);
        PUSH_IN(&log->arena, &log->results, result);
        arena_reset(&log->scratch);
    }
    number_namesakes(log);
    sort_array(log->results.items, log->results.count, sizeof *log->results.items, by_first_row);
}

/* ---- The log ---- */

/* In SARIF's text, {0} is a placeholder and [a](b) a link. A name from a file must be neither. */
static void add_message(struct text *json, struct arena *scratch, const char *key, const char *raw)
{
    struct text plain = {.arena = scratch}, escaped = {.arena = scratch};
    text_printable(&plain, span_of(raw), CHARSET_UTF8);
    const bool may_link = span_find(text_span(&plain), SPAN("](")) != NOT_FOUND;
    for (size_t i = 0; i < plain.size; i++) {
        const struct span byte = span_slice(text_span(&plain), i, 1);
        if (strchr("{}", plain.bytes[i]))
            text_add(&escaped, byte);
        else if (may_link && strchr("[]\\", plain.bytes[i]))
            text_put(&escaped, "\\");
        text_add(&escaped, byte);
    }
    json_key(json, key);
    text_put(json, "{");
    json_text_member(json, "text", text_span(&escaped));
    text_put(json, "}");
}

static void add_tool(struct text *json, struct arena *scratch)
{
    text_put(json, "\"tool\":{\"driver\":{\"name\":\"gpudig\",\"version\":\"" GPUDIG_VERSION
                   "\",\"rules\":[");
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const char *purpose = arena_print(scratch, "%s.", rule_purpose(rule));
        text_print(json, "%s\n{\"id\":\"%s\"", rule ? "," : "", rule_name(rule));
        add_message(json, scratch, "shortDescription", purpose);
        add_message(json, scratch, "fullDescription",
                    arena_print(scratch, "%s %s", purpose, rule_cure(rule)));
        add_message(json, scratch, "help", rule_cure(rule));
        text_put(json, ",\"defaultConfiguration\":{\"level\":\"warning\"},"
                       "\"properties\":{\"tags\":[\"performance\"]}}");
    }
    text_put(json, "]}},\n");
}

static void add_notification(struct text *json, struct arena *scratch, const char *level,
                             const char *text)
{
    json_item(json);
    text_print(json, "{\"level\":\"%s\"", level);
    add_message(json, scratch, "message", text);
    text_put(json, "}");
}

static bool has_judged_code(struct node *root)
{
    struct task task = task_begin(NULL);
    const struct nodes code =
        select_code(&task, &(struct selection){.root = root, .functions = true});
    bool has_any = false;
    for (size_t i = 0; i < code.count && !has_any; i++)
        has_any = kind_is_code(code.items[i]->kind) && findings_of(code.items[i]);
    free(code.items);
    task_end(&task);
    return has_any;
}

/*
 * GitHub takes a missing result for one that was mended, and refuses the log of a failed run. So a
 * run fails if input was lost, but not for kernels that no run could judge.
 */
static void add_invocation(struct text *json, struct sarif_log *log, struct node *root,
                           size_t left_out)
{
    struct arena *scratch = &log->scratch;
    const struct table *table = log->table;
    const bool judged_nothing = (table->says_no && !table->rows.count) || !has_judged_code(root);
    text_put(json, "\"invocations\":[{\"executionSuccessful\":");
    json_bool(json, !table->cannot_say_yes && !judged_nothing);
    text_put(json, ",\"toolExecutionNotifications\":[");
    const struct nodes lists[] = {damaged_nodes(root, MAX_NODES_NAMED), unread_nodes(root)};
    for (const struct nodes *list = lists; list < lists + COUNT(lists); list++) {
        for (size_t i = 0; i < min_u64(list->count, MAX_NODES_NAMED); i++)
            add_notification(json, scratch, "error", unread_label(scratch, list->items[i]));
        free(list->items);
    }
    for (size_t i = 0; i < table->warnings.count; i++)
        add_notification(json, scratch, "warning", table->warnings.items[i]);
    if (judged_nothing)
        add_notification(json, scratch, "error", "no kernel was analysed");
    if (left_out)
        add_notification(json, scratch, "warning",
                         arena_print(scratch, "--limit leaves out %s",
                                     format_count(scratch, left_out, "result")));
    text_put(json, "]}],\n");
}

static void add_location(struct text *json, const struct occurrence *first)
{
    const struct span uri = first->uri->text;
    text_put(json, ",\"locations\":[{\"physicalLocation\":{\"artifactLocation\":{");
    json_text_member(json, "uri", uri);
    if (!span_starts(uri, SPAN("file:")))
        json_text_member(json, "uriBaseId", SPAN(ROOT_ID));
    text_put(json, "}");
    if (first->line)
        text_print(json, ",\"region\":{\"startLine\":%" PRIu32 "}", first->line);
    text_put(json, "},\"logicalLocations\":[{\"kind\":\"function\",\"fullyQualifiedName\":");
    json_text(json, node_demangled(first->row->subject)->text);
    text_put(json, ",\"decoratedName\":");
    json_text(json, node_name(first->row->subject));
    text_put(json, "}]}]");
}

static const char *result_text(struct arena *scratch, const struct table *table,
                               const struct sarif_result *result)
{
    const struct row *row = result->items->row;
    struct text text = {.arena = scratch}, name = {.arena = scratch};
    text_printable(&name, node_demangled(row->subject)->text, CHARSET_UTF8);
    const struct span brief =
        name_shorten(scratch, text_span(&name), &(struct spans){0}, MAX_NAME_WIDTH, SPAN("..."));
    text_print(&text, "In %.*s for %.*s: ", SPAN_PRINT(brief),
               SPAN_PRINT(node_target(row->subject)));
    text_add(&text, value_span(cell_of(scratch, table, row, "message")));
    text_put(&text, ".");
    if (result->count > 1)
        text_print(&text, " This %s has %s of this rule across all %s.",
                   result->items->line ? "line" : "kernel",
                   format_count(scratch, result->count, "finding"),
                   result->items->line ? "kernels and targets" : "targets");
    return span_chars(text_span(&text));
}

static void format_result(const void *context, size_t index, struct arena *scratch,
                          struct text *json)
{
    static const char *const properties[] = {"target", "id", "offset", "count", "loop_depth"};
    const struct sarif_log *log = context;
    const struct sarif_result *result = &log->results.items[index];
    const struct occurrence *first = result->items;
    text_print(json, "{\"ruleId\":\"%s\",\"ruleIndex\":%d,\"level\":\"%s\"", rule_name(first->rule),
               (int)first->rule, result->is_warning ? "warning" : "note");
    add_message(json, scratch, "message", result_text(scratch, log->table, result));
    add_location(json, first);
    text_print(json, ",\"partialFingerprints\":{\"gpudigFinding/v1\":\"%016" PRIx64 "\"}",
               result->fingerprint);
    json_number_member(json, "occurrenceCount", result->count);
    text_put(json, ",\"properties\":{");
    for (size_t i = 0; i < COUNT(properties); i++)
        value_json_member(json, properties[i],
                          cell_of(scratch, log->table, first->row, properties[i]));
    text_put(json, index + 1 < log->results.count ? "}},\n" : "}}\n");
}

void sarif_write(struct output *out, const struct table *table, struct node *root,
                 const struct source_maps *maps, size_t limit)
{
    struct sarif_log log = {
        .names = store_create(sizeof(struct name)), .table = table, .maps = maps};
    find_project(&log);
    gather_results(&log);
    const size_t total = log.results.count;
    log.results.count = min_u64(total, limit);

    struct text head = {.arena = &log.arena};
    text_put(&head, "{\"$schema\":\"" SCHEMA_URI "\",\"version\":\"2.1.0\",\"runs\":[{\n");
    add_tool(&head, &log.scratch);
    add_invocation(&head, &log, root, total - log.results.count);
    text_put(&head, "\"originalUriBaseIds\":{\"" ROOT_ID "\":{\"uri\":\"file://");
    add_uri_path(&head, log.project);
    text_put(&head, "\"}},\n\"results\":[\n");
    output_drain(out, &head, false);
    write_in_order(out, table->threads, log.results.count, format_result, &log);
    output_write(out, SPAN("]}]}\n"));
    store_destroy(log.names);
    arena_free(&log.scratch);
    arena_free(&log.arena);
}
