#include "ui/panes/detail/data_lines.h"

#include <inttypes.h>

#include "src/names/names.h"
#include "src/tree/variables.h"

/* ---- Lists of functions and variables, in which Enter follows a line ---- */

enum { MAX_LISTED = 200, MIN_NAME_WIDTH = 16 };

/* An entry of a list: a referent, and a few words beside it. */
struct entry {
    uint32_t to;
    const char *remark;
    struct extent use; /* the instruction of that code to go to; else its size is 0 */
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

static struct node *node_of(const struct detail *detail, uint32_t number)
{
    return referent_node(object_around(detail->node), detail->job->graph, number);
}

static struct span full_name(struct detail *detail, struct entry entry)
{
    const struct node *node = node_of(detail, entry.to);
    return printable(&detail->arena,
                     node ? node_demangled(node)->text : detail->job->graph->of[entry.to].name);
}

static bool shows_value(const struct detail *detail, struct entry entry)
{
    const struct node *node = node_of(detail, entry.to);
    return node && node->kind == KIND_VARIABLE && !*entry.remark;
}

/* The entries are often of one template, and static functions may have the very same name. */
static struct name_labels labels_of(struct detail *detail, const struct entries *entries)
{
    struct name_labels labels = {0};
    for (size_t i = 0; i < min_u64(entries->count, MAX_LISTED); i++) {
        const struct entry entry = entries->items[i];
        const size_t beside = shows_value(detail, entry) ? detail->width / 2 : strlen(entry.remark);
        const size_t room = detail->width - min_u64(detail->width, beside + 4);
        PUSH_IN(&detail->arena, &labels,
                ((struct name_label){full_name(detail, entry), max_u64(room, MIN_NAME_WIDTH),
                                     .number = i + 1}));
    }
    name_labels_fit(&detail->arena, labels, NULL);
    name_labels_number_twins(&detail->arena, labels, NULL);
    return labels;
}

static void add_entry(struct detail *detail, struct entry entry, struct span name)
{
    struct arena *arena = &detail->arena;
    struct node *node = node_of(detail, entry.to);
    struct detail_line *line = detail_add_line(detail, NULL);
    line->node = node;
    if (node && entry.use.size)
        line->place = (struct place){node_space(node), {node->at.offset + entry.use.offset, 1}};
    detail_add_piece(detail, node ? ROLE_ACCENT : ROLE_PLAIN, "  %.*s  ", (int)name.size,
                     span_chars(name));
    if (!shows_value(detail, entry)) {
        detail_add_piece(detail, ROLE_DIM, "%s", entry.remark);
        return;
    }
    const char *space = memory_space_name(node->branch.variable->space);
    const size_t used = text_width(name) + strlen(space) + 6;
    const struct span value =
        value_preview(arena, node, detail->numbers, detail->width - min_u64(detail->width, used));
    detail_add_piece(detail, ROLE_DIM, "%s  ", space);
    detail_add_piece(detail, ROLE_PLAIN, "%.*s", (int)value.size, span_chars(value));
}

static void add_entries(struct detail *detail, const char *heading, const struct entries *entries)
{
    if (!entries->count)
        return;
    detail_add_heading(detail, heading);
    const struct name_labels labels = labels_of(detail, entries);
    for (size_t i = 0; i < labels.count; i++)
        add_entry(detail, entries->items[i], labels.items[i].text);
    if (entries->count <= MAX_LISTED)
        return;
    detail_add_line(detail, NULL);
    detail_add_piece(detail, ROLE_DIM, "  and %s more",
                     format_number(&detail->arena, entries->count - MAX_LISTED));
}

static void add_counted_entries(struct detail *detail, const char *noun,
                                const struct entries *entries)
{
    add_entries(detail, format_count(&detail->arena, entries->count, noun), entries);
}

static void add_doubt(struct detail *detail, const char *doubt)
{
    if (doubt)
        detail_add_wrapped(detail, NULL, ROLE_WARNING,
                           span_of(arena_print(&detail->arena, "There may be more: %s", doubt)));
}

/* ---- What it reaches ---- */

static const char *how_it_is_called(const struct referent *callee, enum route route)
{
    if (callee->flags & REFERENT_IS_DRIVERS)
        return "in the driver";
    if (callee->kind == REFERENT_EXTERNAL)
        return "in another object";
    if (route == REACHED_BY_POINTER)
        return "maybe, via a pointer";
    return route == REACHED_BY_CALLEE ? "via a callee" : "";
}

static void add_reached(struct detail *detail)
{
    const struct detail_job *job = detail->job;
    const char *doubt = job->graph->of[detail->node->ordinal].doubt;
    bool calls_by_pointer = false;
    struct entries callees = {0}, data = {0};
    for (size_t i = 0; i < job->reached.count; i++) {
        const uint32_t number = job->reached.items[i];
        const struct referent *referent = &job->graph->of[number];
        doubt = doubt ? doubt : referent->doubt;
        if (referent->kind == REFERENT_SET)
            calls_by_pointer |= job->routes[number] == REACHED_BY_POINTER;
        else if (referent->kind == REFERENT_VARIABLE)
            PUSH_IN(&detail->arena, &data, ((struct entry){.to = number, .remark = ""}));
        else if (job->routes[number] != REACHED_AS_DATA)
            PUSH_IN(&detail->arena, &callees,
                    ((struct entry){.to = number,
                                    .remark = how_it_is_called(referent, job->routes[number])}));
    }
    add_counted_entries(detail, "callee", &callees);
    if (calls_by_pointer)
        detail_add_wrapped(detail, NULL, ROLE_DIM,
                           SPAN("  and any function that it calls through a pointer"));
    add_counted_entries(detail, "variable", &data);
    add_doubt(detail, doubt);
}

/* ---- Who uses it ---- */

static struct entry entry_for_use(struct detail *detail, struct use use)
{
    static const char *const verbs[] = {[REFERENCE_CALL] = "calls it",
                                        [REFERENCE_POINTER_CALL] = "may call it",
                                        [REFERENCE_ADDRESS] = "uses it"};
    if (detail->job->graph->of[use.by].kind == REFERENT_VARIABLE)
        return (struct entry){.to = use.by, .remark = "points to it"};
    if (!use.count)
        return (struct entry){.to = use.by, .remark = "declares it"};
    struct text remark = {.arena = &detail->arena};
    text_put(&remark, verbs[use.kind]);
    if (use.kind == REFERENCE_CALL && use.count > 1)
        text_print(&remark, " %s times", format_number(&detail->arena, use.count));
    return (struct entry){use.by, span_chars(text_span(&remark)), {use.offset, 1}};
}

static void add_users(struct detail *detail)
{
    const struct detail_job *job = detail->job;
    struct entries users = {0};
    for (size_t i = 0; i < job->uses.count; i++)
        if (!is_address_table(node_of(detail, job->uses.items[i].by)))
            PUSH_IN(&detail->arena, &users, entry_for_use(detail, job->uses.items[i]));
    /* Both lists are in the object's order. */
    for (size_t i = 0, next = 0; i < job->users.kernels.count; i++) {
        const uint32_t kernel = job->users.kernels.items[i]->ordinal;
        while (next < job->uses.count && job->uses.items[next].by < kernel)
            next++;
        if (next == job->uses.count || job->uses.items[next].by != kernel)
            PUSH_IN(&detail->arena, &users,
                    ((struct entry){.to = kernel, .remark = "uses it indirectly"}));
    }
    add_counted_entries(detail, "user", &users);
    if (!users.count && detail->node->kind != KIND_KERNEL)
        detail_add_heading(detail,
                           job->users.doubt ? "No known users" : "Nothing in this object uses it");
    add_doubt(detail, job->users.doubt);
}

static bool has_graph(const struct detail *detail)
{
    return detail->job && detail->job->graph;
}

void detail_add_references(struct detail *detail)
{
    if (!has_graph(detail))
        return;
    add_reached(detail);
    add_users(detail);
}

/* ---- A variable ---- */

static void add_pointers(struct detail *detail)
{
    const struct pointers found = pointers_in(detail->node);
    struct entries pointers = {0};
    for (uint32_t i = 0; i < found.count; i++) {
        const char *remark = arena_print(&detail->arena, "at +0x%" PRIx32, found.items[i].offset);
        PUSH_IN(&detail->arena, &pointers,
                ((struct entry){.to = found.items[i].number, .remark = remark}));
    }
    add_counted_entries(detail, "pointer", &pointers);
}

/* The bytes of a part of its value. In text they have no place, so that is the declaration. */
static struct place value_place(struct node *variable, struct extent part)
{
    struct place place = node_stored(variable);
    if (place.at.size && !kind_is_text(node_kind(object_around(variable))))
        place.at = (struct extent){place.at.offset + part.offset, part.size};
    return place;
}

static void add_text(struct detail *detail, struct span string)
{
    struct text quoted = {.arena = &detail->arena};
    text_quoted(&quoted, string);
    const size_t first = detail->lines.count;
    detail_add_wrapped(detail, "text", ROLE_PLAIN, text_span(&quoted));
    for (size_t i = first; i < detail->lines.count; i++)
        detail->lines.items[i].place = node_stored(detail->node);
}

enum { MAX_NUMBERS_SHOWN = 4096, INDEX_WIDTH = 8 };

/* In columns, of which there are a power of two, so that a table's own rows line up. */
static void add_numbers(struct detail *detail, const struct number_type *type)
{
    struct arena *arena = &detail->arena;
    const struct variable_info *variable = detail->node->branch.variable;
    const size_t count = min_u64(variable_known_size(variable) / type->size, MAX_NUMBERS_SHOWN);
    struct text *cells = arena_allocate(arena, count, sizeof *cells);
    size_t width = 0, per_row = 1;
    for (size_t i = 0; i < count; i++) {
        cells[i].arena = arena;
        text_number_in(&cells[i], span_from(variable->value, i * type->size), type);
        width = max_u64(width, cells[i].size + 2);
    }
    while (per_row < count && INDEX_WIDTH + 2 * per_row * width <= detail->width)
        per_row *= 2;
    for (size_t first = 0; first < count; first += per_row) {
        const size_t in_row = min_u64(per_row, count - first);
        struct text row = {.arena = arena};
        for (size_t i = first; i < first + in_row; i++)
            text_print(&row, "%*s", (int)width, span_chars(text_span(&cells[i])));
        detail_add_line(detail, NULL)->place =
            value_place(detail->node, (struct extent){first * type->size, in_row * type->size});
        detail_add_piece(detail, ROLE_DIM, "%*s", INDEX_WIDTH, arena_print(arena, "[%zu]", first));
        detail_add_piece(detail, ROLE_NUMBER, "%s", span_chars(text_span(&row)));
    }
    const struct extent rest = {count * type->size, variable->size - count * type->size};
    if (!rest.size)
        return;
    detail_add_line(detail, NULL)->place =
        value_place(detail->node, (struct extent){rest.offset, 1});
    detail_add_piece(detail, ROLE_DIM, "  and %s", format_count(arena, rest.size, "more byte"));
}

static void add_value(struct detail *detail)
{
    const struct variable_info *variable = detail->node->branch.variable;
    if (!variable_has_numbers(variable) || (variable_text(variable).data && !detail->numbers))
        return;
    const struct number_type *type = variable_type(variable, detail->numbers);
    detail_add_heading(detail, arena_print(&detail->arena, "As %s", type->name));
    detail_add_piece(detail, ROLE_DIM, "  (%sv chooses another type)",
                     type == detail->numbers ? "" : "a guess; ");
    add_numbers(detail, type);
}

static void add_space(struct detail *detail)
{
    const struct variable_info *variable = detail->node->branch.variable;
    detail_add_line(detail, "space")->place = node_stored(detail->node);
    detail_add_piece(detail, ROLE_TARGET, "%s ", span_chars(node_target(detail->node)));
    detail_add_piece(detail, ROLE_PLAIN, "%s", memory_space_name(variable->space));
    if (variable->bank)
        detail_add_piece(detail, ROLE_PLAIN, ", at c[0x%x][0x%" PRIx64 "]", variable->bank,
                         variable->address);
    if (variable->size != UNKNOWN)
        detail_add_piece(detail, ROLE_PLAIN, ", %s",
                         format_count(&detail->arena, variable->size, "byte"));
}

void detail_add_variable(struct detail *detail)
{
    struct node *node = detail->node;
    const struct variable_info *variable = node->branch.variable;
    detail_add_name(detail);
    add_space(detail);
    detail_add_diagnostics(detail, node);
    if (variable_text(variable).data) {
        add_text(detail, variable_text(variable));
    } else {
        const size_t width = detail->width - min_u64(detail->width, LABEL_WIDTH);
        const struct span value = value_preview(&detail->arena, node, detail->numbers, width);
        detail_add_line(detail, "value")->place = node_stored(node);
        detail_add_piece(detail, ROLE_STRONG, "%.*s", (int)value.size, span_chars(value));
    }
    if (has_graph(detail)) {
        if (!is_address_table(node))
            add_users(detail);
        add_pointers(detail);
    }
    add_value(detail);
    detail_add_line(detail, NULL);
    detail_add_whereabouts(detail, node);
    detail_add_full_names(detail);
    if (is_address_table(node))
        detail_add_wrapped(detail, "note", ROLE_DIM,
                           SPAN("the loader fills this table; code that reads an entry counts as a "
                                "user of what the entry points to"));
    else if (variable->flags & VARIABLE_NAMELESS)
        detail_add_wrapped(detail, "note", ROLE_DIM,
                           SPAN("it has no symbol, so it is named by its location, and may hold "
                                "several variables"));
}

/* ---- All of an object's ---- */

void detail_add_data(struct detail *detail)
{
    uint64_t counts[MEMORY_SHARED + 1] = {0}, sizes[MEMORY_SHARED + 1] = {0};
    for (size_t i = 0; i < node_child_count(detail->node); i++) {
        const struct variable_info *variable = node_child(detail->node, i)->branch.variable;
        counts[variable->space]++;
        if (!(variable->flags & VARIABLE_EXTERNAL) && variable->size != UNKNOWN)
            sizes[variable->space] = add_capped(sizes[variable->space], variable->size);
    }
    detail_add_wrapped(detail, NULL, ROLE_STRONG,
                       SPAN("Constants, globals, shared variables and strings"));
    detail_add_diagnostics(detail, detail->node);
    for (enum memory_space space = 0; space <= MEMORY_SHARED && detail->job; space++) {
        detail_add_line(detail, memory_space_name(space));
        detail_add_piece(detail, ROLE_PLAIN, "%s, %s",
                         format_count(&detail->arena, counts[space], "variable"),
                         format_size(&detail->arena, sizes[space]));
    }
    detail_add_whereabouts(detail, detail->node);
}
