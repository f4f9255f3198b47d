#include "src/code/users.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/printable.h"
#include "src/engine/lease.h"
#include "src/isa/addresses.h"
#include "src/names/names.h"
#include "src/tree/variables.h"

/* ---- Nodes and their numbers ---- */

uint32_t referent_number(const struct references *graph, const struct node *node)
{
    if (!graph)
        return NO_PART;
    if (node->kind != KIND_VARIABLE)
        return node->ordinal;
    return node->ordinal < graph->variable_count ? graph->code_count + node->ordinal : NO_PART;
}

struct node *referent_node(const struct node *object, const struct references *graph,
                           uint32_t number)
{
    if (number < graph->code_count)
        return node_child(object, number);
    const struct node *data = node_data(object);
    const uint32_t index = number - graph->code_count;
    if (!data || index >= min_u64(graph->variable_count, node_child_count(data)))
        return NULL;
    return node_child(data, index);
}

/* ---- Leaving out what is only possible ---- */

#define POINTERS_UNREAD "the object's relocations were not read"
#define PICKS_AT_RUN_TIME "some code selects a constant or an address with a run-time index"
static const char strays_anywhere[] =
    "some code uses an index with an unknown range, so it may read any array";

/* Whether code that reaches it uses just one of its targets, picked at run time. */
static bool is_choice(const struct node *object, const struct references *graph, uint32_t number)
{
    const struct referent *referent = &graph->of[number];
    if (referent->kind == REFERENT_SET)
        return referent->count > 1 && referent->references->kind == REFERENCE_ADDRESS;
    return is_address_table(referent_node(object, graph, number));
}

static void drop_guesses(struct arena *arena, struct referent *code, enum reference_aim worst_kept)
{
    VECTOR(struct reference) kept = {0};
    for (uint32_t i = 0; i < code->count; i++)
        if (code->references[i].aim <= worst_kept)
            PUSH_IN(arena, &kept, code->references[i]);
    code->references = kept.items;
    code->count = (uint32_t)kept.count;
    if (!code->doubt)
        code->doubt = strays_anywhere;
}

static const struct references *without_guesses(struct arena *arena, const struct node *object,
                                                const struct references *graph,
                                                enum reference_aim worst_kept)
{
    struct referent *referents = arena_allocate(arena, graph->count, sizeof *referents);
    size_t tables = 0;
    for (uint32_t i = 0; i < graph->count; i++)
        tables += (graph->of[i].flags & REFERENT_IS_TABLE) != 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        referents[i] = graph->of[i];
        if (tables < 2)
            referents[i].flags &= (uint8_t)~REFERENT_STRAYS;
        if (referents[i].flags & REFERENT_STRAYS)
            drop_guesses(arena, &referents[i], worst_kept);
        if (is_choice(object, graph, i)) {
            referents[i].count = 0;
            referents[i].doubt = PICKS_AT_RUN_TIME;
        }
    }
    struct references *known = arena_allocate(arena, 1, sizeof *known);
    *known = *graph;
    known->of = referents;
    return known;
}

const struct references *known_references(struct arena *arena, const struct node *object,
                                          const struct references *graph)
{
    return without_guesses(arena, object, graph, AIM_LIKELY);
}

/* ---- The kernels and functions that reach each ---- */

/* Every kernel may reach everything, so both the work and the result can grow by the square. */
enum { MAX_STEPS = 1 << 26, MAX_PAIRS = 1 << 23 };
enum { POINTER_SIZE = 8 };

/* The users of referent i are those from `starts[i]` up to `starts[i + 1]`. */
struct user_index {
    const uint32_t *starts, *users;
    const char **doubts;             /* for each code: why it may reach more */
    const char *doubt;               /* about all of them */
    const bool *may_be_picked;       /* for each referent: see is_choice */
    struct references numbering;     /* the graph's counts, without its referents */
    const struct pointers *pointers; /* for each variable */
    const bool *is_table;            /* for each referent: see REFERENT_STRAYS */
    /* For each referent: how many straying kernels seem to use it, and how many of those do. */
    const struct straying_users {
        uint32_t likely, sure;
    } * straying;
    uint32_t straying_kernels;
};

struct pairs {
    struct pair {
        uint32_t used, user;
    } * items;
    size_t count, capacity;
    uint64_t steps;
    const char *doubt, *last_doubt; /* of any code; of all that the last walk has passed */
    bool has_strayed;               /* that walk */
};

static void pass_over(struct pairs *pairs, const struct referent *referent)
{
    pairs->steps += 1 + referent->count;
    if (referent->doubt)
        pairs->last_doubt = referent->doubt;
    if (!pairs->doubt && referent->kind == REFERENT_CODE && referent->doubt != strays_anywhere)
        pairs->doubt = referent->doubt;
    pairs->has_strayed |= referent->flags & REFERENT_STRAYS;
}

static bool is_over_limit(struct pairs *pairs)
{
    if (pairs->steps <= MAX_STEPS && pairs->count <= MAX_PAIRS)
        return false;
    pairs->doubt = "the object has too many references to follow";
    return true;
}

static struct referent_numbers walk_from(struct arena *arena, struct pairs *pairs,
                                         const struct references *graph, uint32_t from)
{
    arena_reset(arena);
    pairs->last_doubt = NULL;
    pairs->has_strayed = false;
    const struct referent_numbers reached = referents_reached(arena, graph, from, ANY_REFERENCE);
    pairs->steps += graph->count / 64; /* to clear its marks */
    pass_over(pairs, &graph->of[from]);
    for (size_t i = 0; i < reached.count; i++)
        pass_over(pairs, &graph->of[reached.items[i]]);
    return reached;
}

/* Returns how many kernels stray. */
static uint32_t find_pairs(const struct task *task, const struct node *object,
                           const struct references *graph, struct pairs *pairs, const char **doubts,
                           struct straying_users *straying)
{
    struct arena arena = {0}, scratch = {0};
    const struct references *sure = without_guesses(&arena, object, graph, AIM_SURE);
    uint32_t straying_kernels = 0;
    graph = known_references(&arena, object, graph);
    for (uint32_t code = 0; code < graph->code_count && !task_is_cancelled(task); code++) {
        if (is_over_limit(pairs)) {
            doubts[code] = pairs->doubt;
            continue;
        }
        struct referent_numbers reached = walk_from(&scratch, pairs, graph, code);
        doubts[code] = pairs->last_doubt;
        for (size_t i = 0; i < reached.count; i++)
            PUSH(pairs, ((struct pair){reached.items[i], code}));
        if (!pairs->has_strayed || node_child(object, code)->kind != KIND_KERNEL)
            continue;
        straying_kernels++;
        for (size_t i = 0; i < reached.count; i++)
            straying[reached.items[i]].likely++;
        reached = walk_from(&scratch, pairs, sure, code);
        for (size_t i = 0; i < reached.count; i++)
            straying[reached.items[i]].sure++;
    }
    arena_free(&scratch);
    arena_free(&arena);
    return straying_kernels;
}

/* Marks what lies behind the choices that some kernel reaches. */
static const bool *find_picked(const struct node *object, const struct references *graph,
                               const uint32_t *starts, struct pairs *pairs)
{
    bool *may_be_picked = store_allocate(object->document->store, graph->count * sizeof(bool));
    struct arena scratch = {0};
    for (uint32_t choice = 0; choice < graph->count; choice++) {
        if (starts[choice] == starts[choice + 1] || !is_choice(object, graph, choice) ||
            is_over_limit(pairs))
            continue;
        const struct referent_numbers reached = walk_from(&scratch, pairs, graph, choice);
        for (size_t i = 0; i < reached.count; i++)
            may_be_picked[reached.items[i]] = true;
    }
    arena_free(&scratch);
    return may_be_picked;
}

/*
 * In a whole program, a pointer to a function is an offset in a table with which each kernel's
 * literals start. An entry has the place of the kernel's own copy. Gives 1 + a copy for each entry,
 * or 0.
 */
static struct referent_numbers list_pointed_functions(struct arena *arena,
                                                      const struct references *graph)
{
    struct referent_numbers functions = {0};
    for (uint32_t number = 0; number < graph->code_count; number++) {
        const struct referent *host = &graph->of[number];
        struct span table = {0};
        for (uint32_t i = host->count; i-- && host->references[i].offset == WHOLE_REFERENT;)
            if (span_uint(graph->of[host->references[i].to].literals, 0, POINTER_SIZE) == 1)
                table = graph->of[host->references[i].to].literals;
        for (size_t entry = 1; span_has(table, entry * POINTER_SIZE, POINTER_SIZE); entry++) {
            const uint64_t start = span_uint(table, entry * POINTER_SIZE, POINTER_SIZE);
            const struct referent *copy = function_within(graph, host, start);
            if (start && (!copy || copy->start != start))
                break;
            while (functions.count <= entry)
                PUSH_IN(arena, &functions, 0);
            if (start && !functions.items[entry])
                functions.items[entry] = 1 + (uint32_t)(copy - graph->of);
        }
    }
    return functions;
}

static int by_offset(const void *a, const void *b)
{
    return compare_u64(((const struct pointer *)a)->offset, ((const struct pointer *)b)->offset);
}

/* No relocation marks such a pointer, so a value is taken for one only in a virtual table. */
static void add_pointed_functions(const struct node *object, const struct node *variable,
                                  const struct referent_numbers *functions,
                                  struct pointers *pointers)
{
    const struct variable_info *info = variable->branch.variable;
    if (info->bank == LITERAL_BANK || (info->flags & (VARIABLE_ADDRESS_TABLE | VARIABLE_STRING)))
        return;
    VECTOR(struct pointer) all = {0};
    for (uint32_t at = 0; span_has(info->value, at, 1); at += POINTER_SIZE) {
        const struct span word = span_slice(info->value, at, POINTER_SIZE);
        const uint64_t value = at + POINTER_SIZE <= info->size ? span_uint(word, 0, word.size) : 0;
        if (value % POINTER_SIZE || value / POINTER_SIZE >= functions->count ||
            !functions->items[value / POINTER_SIZE])
            continue;
        const uint32_t number = functions->items[value / POINTER_SIZE] - 1;
        struct node *copy = node_child(object, number);
        PUSH(&all, ((struct pointer){at, number, name_of_callee(node_name(copy)), copy, 0}));
    }
    if (all.count && span_starts(node_name(variable), SPAN("_ZTV"))) {
        for (uint32_t i = 0; i < pointers->count; i++)
            PUSH(&all, pointers->items[i]);
        sort_array(all.items, all.count, sizeof *all.items, by_offset);
        const size_t size = all.count * sizeof *all.items;
        pointers->items = memcpy(store_allocate(object->document->store, size), all.items, size);
        pointers->count = (uint32_t)all.count;
    } else if (all.count) {
        pointers->doubt = "its values may be function pointers, which a linked cubin stores as "
                          "small numbers; its PTX has the names";
    }
    free(all.items);
}

static struct pointers keep_pointers(const struct node *object, const struct references *graph,
                                     const struct referent *variable)
{
    struct store *store = object->document->store;
    struct pointer *kept =
        variable->count ? store_allocate(store, variable->count * sizeof *kept) : NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < variable->count; i++) {
        const struct reference *reference = &variable->references[i];
        if (reference->offset == WHOLE_REFERENT)
            continue;
        struct node *to = referent_node(object, graph, reference->to);
        const struct name *symbol =
            to ? to->name : store_name(store, graph->of[reference->to].name);
        kept[count++] =
            (struct pointer){reference->offset, reference->to, symbol->text, to, reference->addend};
    }
    return (struct pointers){kept, count, variable->doubt ? POINTERS_UNREAD : NULL};
}

static const struct user_index *index_users(const struct task *task, const struct node *object,
                                            const struct references *graph)
{
    struct store *store = object->document->store;
    struct pairs pairs = {0};
    const char **doubts = store_allocate(store, graph->code_count * sizeof *doubts);
    struct straying_users *straying = store_allocate(store, graph->count * sizeof *straying);
    const uint32_t straying_kernels = find_pairs(task, object, graph, &pairs, doubts, straying);
    /* A counting sort, which keeps the users in order. */
    uint32_t *starts = store_allocate(store, ((size_t)graph->count + 1) * sizeof *starts);
    uint32_t *users = store_allocate(store, pairs.count * sizeof *users);
    for (size_t i = 0; i < pairs.count; i++)
        starts[pairs.items[i].used]++;
    for (size_t i = 1; i <= graph->count; i++)
        starts[i] += starts[i - 1];
    for (size_t i = pairs.count; i--;)
        users[--starts[pairs.items[i].used]] = pairs.items[i].user;
    free(pairs.items);
    const bool *may_be_picked = find_picked(object, graph, starts, &pairs);

    struct pointers *pointers = store_allocate(store, graph->variable_count * sizeof *pointers);
    struct arena arena = {0};
    const struct referent_numbers functions = list_pointed_functions(&arena, graph);
    for (uint32_t i = 0; i < graph->variable_count && !task_is_cancelled(task); i++) {
        pointers[i] = keep_pointers(object, graph, &graph->of[graph->code_count + i]);
        const struct node *variable = referent_node(object, graph, graph->code_count + i);
        if (functions.count && variable)
            add_pointed_functions(object, variable, &functions, &pointers[i]);
    }
    arena_free(&arena);
    struct user_index *index = store_allocate(store, sizeof *index);
    *index = (struct user_index){starts,        users,  doubts,   pairs.doubt,
                                 may_be_picked, *graph, pointers, .straying = straying};
    index->straying_kernels = straying_kernels;
    bool *is_table = store_allocate(store, graph->count * sizeof *is_table);
    for (uint32_t i = 0; i < graph->count; i++)
        is_table[i] = graph->of[i].flags & REFERENT_IS_TABLE;
    index->is_table = is_table;
    index->numbering.of = NULL;
    return index;
}

static const void *derive_users(struct task *task, struct node *object)
{
    node_derive(task, object, &variable_nodes);
    if (node_derived(object, &reference_graph))
        return index_users(task, object, node_derived(object, &reference_graph));
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return NULL;
    struct arena arena = {0};
    const struct survey survey = survey_object(task, &arena, object, lease.bytes);
    const struct user_index *index = index_users(task, object, &survey.graph);
    arena_free(&arena);
    lease_passed(&lease, lease.bytes.size);
    lease_end(&lease);
    return index;
}

const struct derivation kernel_users = {
    .is_about_kernels = true, .applies = object_has_references, .derive = derive_users};

struct users kernels_using(struct arena *arena, struct node *used)
{
    const struct node *object = object_around(used);
    const struct user_index *index = node_derived(object, &kernel_users);
    const uint32_t number = index ? referent_number(&index->numbering, used) : NO_PART;
    if (number == NO_PART)
        return (struct users){.doubt = "the object's code was not read"};
    struct users users = {.doubt = index->doubt};
    if (!users.doubt && index->may_be_picked[number])
        users.doubt = PICKS_AT_RUN_TIME;
    for (uint32_t i = index->starts[number]; i < index->starts[number + 1]; i++)
        if (node_child(object, index->users[i])->kind == KIND_KERNEL)
            PUSH_IN(arena, &users.kernels, node_child(object, index->users[i]));
    const struct straying_users straying = index->straying[number];
    users.sure_count = users.kernels.count - (straying.likely - straying.sure);
    if (!users.doubt && (straying.sure < straying.likely ||
                         (index->is_table[number] && straying.sure < index->straying_kernels)))
        users.doubt = strays_anywhere;
    if (!users.kernels.count && used->kind == KIND_VARIABLE &&
        used->branch.variable->space == MEMORY_SHARED && kind_is_machine_code(node_kind(object)))
        users.doubt = "machine code refers to a shared variable by a plain offset, which cannot be "
                      "told from other numbers";
    if (users.sure_count == node_own_kernels(object))
        users.doubt = NULL;
    if (node_identity(object)->is_unlinked && node_function_count(object))
        users.doubt = "the object is not linked yet, and other kernels may call its functions";
    return users;
}

size_t straying_kernels(const struct node *object)
{
    const struct user_index *index = node_derived(object, &kernel_users);
    return index ? index->straying_kernels : 0;
}

static bool picks_code(const struct selection *selection)
{
    return kind_is_code(selection->root->kind) || selection->name_filter.text ||
           selection->family.size;
}

static bool is_picked(const struct selection *selection, struct node *code)
{
    if (kind_is_code(selection->root->kind))
        return code == selection->root;
    return selection_has_code(selection, NULL, code);
}

bool selection_has_variable(const struct selection *selection, struct node *variable)
{
    if (!picks_code(selection))
        return true;
    const struct node *object = object_around(variable);
    const struct user_index *index = node_derived(object, &kernel_users);
    const uint32_t number = index ? referent_number(&index->numbering, variable) : NO_PART;
    if (number == NO_PART)
        return false;
    for (uint32_t i = index->starts[number]; i < index->starts[number + 1]; i++)
        if (is_picked(selection, node_child(object, index->users[i])))
            return true;
    return false;
}

const char *why_more_variables(const struct selection *selection, const struct node *object)
{
    const struct user_index *index = node_derived(object, &kernel_users);
    for (uint32_t i = 0; index && picks_code(selection) && i < index->numbering.code_count; i++)
        if (index->doubts[i] && is_picked(selection, node_child(object, i)))
            return index->doubts[i];
    return NULL;
}

/* ---- Pointers ---- */

struct pointers pointers_in(struct node *variable)
{
    const struct user_index *index = node_derived(object_around(variable), &kernel_users);
    if (!index || variable->ordinal >= index->numbering.variable_count)
        return (struct pointers){.doubt = POINTERS_UNREAD};
    return index->pointers[variable->ordinal];
}

void pointer_print(struct text *out, const struct pointer *pointer)
{
    enum { MAX_SIZE = 256 };
    const struct node *to = pointer->to;
    const uint64_t addend = (uint64_t)pointer->addend;
    if (to && to->kind == KIND_VARIABLE && addend < variable_text(to->branch.variable).size) {
        text_quoted(out, span_slice(variable_text(to->branch.variable), addend, MAX_SIZE));
        return;
    }
    struct span name = pointer->symbol;
    if (to)
        name = kind_is_code(to->kind) ? node_family(to)->text : node_demangled(to)->text;
    text_add(out, span_slice(name, 0, MAX_SIZE));
    if (pointer->addend > 0)
        text_print(out, "+0x%" PRIx64, addend);
    else if (pointer->addend < 0)
        text_print(out, "-0x%" PRIx64, -addend);
}

struct span value_preview(struct arena *arena, struct node *variable,
                          const struct number_type *picked, size_t width)
{
    const struct pointers pointers = pointers_in(variable);
    if (!pointers.count)
        return variable_preview(arena, variable->branch.variable, picked, width);
    struct text text = {.arena = arena};
    text_put(&text, glyph("→ ", "-> "));
    for (uint32_t i = 0; i < pointers.count && text.size <= 2 * width; i++) {
        text_put(&text, i ? ", " : "");
        pointer_print(&text, &pointers.items[i]);
    }
    return text_clipped(arena, printable(arena, text_span(&text)), width);
}

/* ---- What refers to it at first hand ---- */

/* Sums up the references of one referent to those that are marked. False if it has none. */
static bool find_use(const struct references *graph, uint32_t by, const bool *is_marked,
                     struct use *use)
{
    bool is_found = false;
    *use = (struct use){.by = by};
    for (uint32_t i = graph->of[by].count; i--;) {
        const struct reference *reference = &graph->of[by].references[i];
        if (!is_marked[reference->to])
            continue;
        is_found = true;
        if (reference->offset == WHOLE_REFERENT || (use->count && reference->kind > use->kind))
            continue;
        if (reference->kind != use->kind) /* a call says more than the address that it takes */
            use->count = 0;
        *use = (struct use){by, reference->offset, use->count + 1, reference->kind};
    }
    return is_found;
}

struct uses uses_of(struct arena *arena, const struct references *graph, uint32_t used)
{
    bool *is_marked = arena_allocate(arena, graph->count, sizeof *is_marked);
    is_marked[used] = true;
    struct use use;
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->of[i].kind == REFERENT_SET && find_use(graph, i, is_marked, &use))
            is_marked[i] = true;
    struct uses uses = {0};
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->of[i].kind != REFERENT_SET && find_use(graph, i, is_marked, &use))
            PUSH_IN(arena, &uses, use);
    return uses;
}
