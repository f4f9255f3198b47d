/*
 * A kernel's shared memory is its own variables and those that it, or anything it calls, names.
 * Only here do instructions matter, so a body is searched for names at most once, and only if the
 * answer can depend on them.
 */
#include "parsers/nvidia/ptx_shared.h"

#include "parsers/nvidia/ptx_function.h"
#include "parsers/nvidia/ptx_module.h"
#include "parsers/nvidia/ptx_symbols.h"

enum { DYNAMIC_ALIGNMENT = 16 };
/* Kernels that share callees each follow them anew, which is far cheaper than a step of parsing. */
enum { VISITS_PER_STEP = 8 };

/* Variables and then functions are numbered as one series of items. */
struct item {
    size_t named_by, reached_by; /* the last function to do so, counted from 1 */
    bool searched;
    struct extent references; /* of a function: a range of the resolver's */
};

/* ptxas places variables by these groups, and within a group as they were declared. */
enum group {
    GROUP_VISIBLE = 1,
    GROUP_OF_VISIBLE_FUNCTION = 2,
    GROUP_INTERNAL = 3,
    GROUP_OF_INTERNAL_FUNCTION = 4,
    GROUP_UNUSED_OF_KERNEL = 5,
    GROUP_UNUSED_OF_CALLEE = 6,
};

struct placement {
    enum group group;
    size_t variable;
};

struct resolver {
    struct ptx_module *module;
    struct parse *parse;
    struct ptx_symbols symbols;
    struct ptx_locals locals;
    const struct ptx_function *locals_of;
    struct kernel callee; /* room for reading one again */
    struct item *items;
    VECTOR(size_t) references;
    VECTOR(size_t) reached; /* functions, by the kernel in hand */
    VECTOR(struct placement) placements;
    uint64_t dynamic_alignment; /* 1 if the module has no dynamic shared memory */
    uint64_t visits;
    bool has_outer_variables; /* any that is not a kernel's own */
};

/* ---- Names ---- */

static uint64_t offset_of(const struct resolver *r, struct span name)
{
    return name.size ? (uint64_t)(name.data - r->module->cursor.text.data) : 0;
}

static void index_symbols(struct resolver *r)
{
    const struct ptx_module *module = r->module;
    for (size_t i = 0; i < module->variables.count; i++) {
        const struct ptx_variable *variable = &module->variables.items[i];
        ptx_symbols_add(
            r->parse->scratch, &r->symbols,
            (struct ptx_symbol){variable->name, variable->owner, offset_of(r, variable->name), i});
        if (variable->dynamic)
            r->dynamic_alignment =
                max_u64(r->dynamic_alignment, max_u64(DYNAMIC_ALIGNMENT, variable->alignment));
        r->has_outer_variables |= variable->owner == PTX_MODULE_SCOPE ||
                                  module->functions.items[variable->owner].role != PTX_KERNEL;
    }
    for (size_t i = 0; i < module->functions.count; i++) {
        const struct ptx_function *function = &module->functions.items[i];
        if (function->role != PTX_KERNEL)
            ptx_symbols_add(r->parse->scratch, &r->symbols,
                            (struct ptx_symbol){function->name, PTX_MODULE_SCOPE, 0,
                                                module->variables.count + i});
    }
    ptx_symbols_sort(&r->symbols);
}

static bool is_code(const struct ptx_function *function)
{
    return function->role == PTX_KERNEL || function->role == PTX_DEVICE_FUNCTION;
}

static bool is_call_table(const struct ptx_module *module, size_t item)
{
    return item >= module->variables.count &&
           module->functions.items[item - module->variables.count].role == PTX_CALL_TABLE;
}

static bool stands_in_call(const struct resolver *r, uint64_t offset)
{
    const struct span before = span_slice(r->module->cursor.text, 0, offset);
    const struct span statement = span_from(before, span_find_last(before, ';') + 1);
    if (!parse_spend(r->parse, statement.size))
        return false;
    for (struct ptx_token token = ptx_token_at(statement, 0); token.class != PTX_END;
         token = ptx_token_at(statement, extent_end(token.at)))
        if (span_is(span_until(span_at(statement, token.at), '.'), "call"))
            return true;
    return false;
}

static void reread(struct resolver *r, const struct ptx_function *function, struct kernel *kernel)
{
    ptx_reread_function(r->module, function, kernel, &r->locals);
    r->locals_of = function;
}

/* What a name in a function refers to; NULL if that is no shared variable and no function. */
static const struct ptx_symbol *look_up(struct resolver *r, size_t index, struct span name,
                                        uint64_t offset)
{
    const struct ptx_symbol *outer =
        ptx_symbols_find(&r->symbols, (struct ptx_symbol){name, PTX_MODULE_SCOPE, offset, 0});
    const struct ptx_function *function = &r->module->functions.items[index];
    if (!is_code(function) || (!outer && !function->variables.size))
        return outer;
    if (r->locals_of != function)
        reread(r, function, &r->callee);
    const uint64_t declared = ptx_locals_find(r->parse, &r->locals, name, offset);
    return declared ? ptx_symbol_declared_at(&r->symbols, name, index, declared) : outer;
}

static void note_name(struct resolver *r, size_t function, struct extent at)
{
    const struct span text = r->module->cursor.text, name = span_at(text, at);
    /* An opcode, or `f<4>`, which declares other names. */
    if (span_until(name, '.').size < name.size || span_byte(text, extent_end(at)) == '<')
        return;
    const struct ptx_symbol *symbol = look_up(r, function, name, at.offset);
    if (!symbol || symbol->visible_from == at.offset ||
        r->items[symbol->item].named_by == function + 1 ||
        (is_call_table(r->module, symbol->item) && !stands_in_call(r, at.offset)))
        return;
    r->items[symbol->item].named_by = function + 1;
    PUSH_IN(r->parse->scratch, &r->references, symbol->item);
}

/* The items that a function names, as a range of the references. */
static struct extent references_of(struct resolver *r, size_t function)
{
    struct item *item = &r->items[r->module->variables.count + function];
    if (item->searched)
        return item->references;
    const struct extent body = r->module->functions.items[function].body;
    const struct span text = span_slice(r->module->cursor.text, 0, extent_end(body));
    item->searched = true;
    item->references.offset = r->references.count;
    for (uint64_t at = body.offset; at < text.size && parse_spend(r->parse, 1);) {
        const struct ptx_token token =
            ptx_token_at(text, ptx_skim_to_name(text, at, &r->symbols.initials));
        if (token.class == PTX_WORD || token.class == PTX_REGISTER)
            note_name(r, function, token.at);
        at = extent_end(token.at);
    }
    item->references.size = r->references.count - item->references.offset;
    return item->references;
}

/* ---- Layout ---- */

static bool pay_for_visit(struct resolver *r)
{
    return ++r->visits % VISITS_PER_STEP ? !r->parse->stopped : parse_spend(r->parse, 1);
}

static void place(struct resolver *r, size_t variable, enum group group)
{
    PUSH_IN(r->parse->scratch, &r->placements, ((struct placement){group, variable}));
}

static enum group group_when_used(const struct ptx_module *module, size_t index)
{
    const struct ptx_variable *variable = &module->variables.items[index];
    if (variable->owner == PTX_MODULE_SCOPE)
        return variable->linkage == PTX_VISIBLE ? GROUP_VISIBLE : GROUP_INTERNAL;
    if (module->functions.items[variable->owner].linkage == PTX_VISIBLE)
        return GROUP_OF_VISIBLE_FUNCTION;
    return GROUP_OF_INTERNAL_FUNCTION;
}

/* Lists the kernel and all that it calls, and places the variables that they name. */
static void follow_calls(struct resolver *r, size_t kernel)
{
    const size_t variable_count = r->module->variables.count;
    for (size_t next = 0; next < r->reached.count; next++) {
        const struct extent references = references_of(r, r->reached.items[next]);
        for (size_t i = references.offset; i < extent_end(references) && pay_for_visit(r); i++) {
            const size_t item = r->references.items[i];
            if (r->items[item].reached_by == kernel + 1)
                continue;
            r->items[item].reached_by = kernel + 1;
            if (item < variable_count)
                place(r, item, group_when_used(r->module, item));
            else
                PUSH_IN(r->parse->scratch, &r->reached, item - variable_count);
        }
    }
}

/* A function's own variables take room even if nothing names them. */
static void place_unused(struct resolver *r, size_t kernel, struct extent variables)
{
    for (size_t i = variables.offset; i < extent_end(variables) && pay_for_visit(r); i++) {
        const bool is_own = r->module->variables.items[i].owner == kernel;
        if (r->items[i].reached_by != kernel + 1)
            place(r, i, is_own ? GROUP_UNUSED_OF_KERNEL : GROUP_UNUSED_OF_CALLEE);
    }
}

/* Whether some device function uses a variable that the kernel is not known to reach. */
static bool could_reach_more(struct resolver *r, size_t kernel)
{
    const struct ptx_module *module = r->module;
    for (size_t f = 0; f < module->functions.count && pay_for_visit(r); f++) {
        if (module->functions.items[f].role != PTX_DEVICE_FUNCTION)
            continue;
        const struct extent references = references_of(r, f);
        for (size_t i = references.offset; i < extent_end(references) && pay_for_visit(r); i++) {
            const size_t item = r->references.items[i];
            if (item < module->variables.count && r->items[item].reached_by != kernel + 1)
                return true;
        }
    }
    return false;
}

/* Order, and with it use, matters only where it can cause padding. */
static bool may_need_padding(const struct ptx_module *module, struct extent variables)
{
    uint64_t alignment = 1, sizes = 0;
    for (size_t i = variables.offset; i < extent_end(variables); i++) {
        const struct ptx_variable *variable = &module->variables.items[i];
        alignment = max_u64(alignment, variable->alignment);
        sizes |= variable->size;
        if (variable->dynamic)
            return true;
    }
    return variables.size > 1 && sizes % alignment;
}

static int compare_placements(const void *left, const void *right)
{
    const struct placement *a = left, *b = right;
    if (a->group != b->group)
        return compare_u64(a->group, b->group);
    return compare_u64(a->variable, b->variable);
}

static void add_up(struct resolver *r, struct kernel *kernel)
{
    parse_spend(r->parse, r->placements.count / 2); /* for the sort */
    sort_array(r->placements.items, r->placements.count, sizeof(struct placement),
               compare_placements);
    uint64_t bytes = 0;
    bool dynamic = false;
    for (size_t i = 0; i < r->placements.count; i++) {
        const struct placement placement = r->placements.items[i];
        const struct ptx_variable *variable = &r->module->variables.items[placement.variable];
        if (variable->dynamic)
            dynamic |= placement.group < GROUP_UNUSED_OF_KERNEL;
        else
            bytes = exact_sum(exact_round_up(bytes, variable->alignment), variable->size);
    }
    bytes = bytes ? exact_round_up(bytes, r->dynamic_alignment) : 0;
    kernel_set(kernel, FIGURE_SHARED, bytes);
    if (bytes != UNKNOWN || dynamic)
        kernel_set(kernel, FIGURE_DYNAMIC_SHARED, dynamic);
    if (bytes == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "some shared memory declarations have no size or are not understood");
}

/* Names are declared before they are used, so only a prototype leads to later text. */
static bool may_depend_on_lost_text(const struct resolver *r, const struct ptx_function *kernel)
{
    const struct ptx_module *module = r->module;
    const uint64_t lost = r->has_outer_variables ? module->lost_text : module->lost_shared;
    return lost != UNKNOWN && (lost < kernel->anchor || module->awaits_definitions);
}

static void settle_kernel(struct resolver *r, size_t index, struct kernel *kernel)
{
    const struct ptx_function *functions = r->module->functions.items;
    /* A declaration or call may stand in a branch that is not taken. */
    if (functions[index].has_preprocessor_lines ||
        (r->has_outer_variables && r->module->cursor.preprocessor_lines)) {
        diagnose(&kernel->diagnostics, PARTIAL, PTX_NOT_PREPROCESSED);
        return;
    }
    if (may_depend_on_lost_text(r, &functions[index])) {
        diagnose(&kernel->diagnostics, PARTIAL,
                 "shared memory is unknown: text that could change it was skipped");
        return;
    }
    r->placements.count = r->reached.count = 0;
    PUSH_IN(r->parse->scratch, &r->reached, index);
    if (r->has_outer_variables || may_need_padding(r->module, functions[index].variables))
        follow_calls(r, index);
    bool calls_indirectly = false;
    for (size_t i = 0; i < r->reached.count; i++) {
        place_unused(r, index, functions[r->reached.items[i]].variables);
        calls_indirectly |= functions[r->reached.items[i]].calls_indirectly;
    }
    if (calls_indirectly && r->has_outer_variables && could_reach_more(r, index))
        diagnose(&kernel->diagnostics, COMPLETE,
                 "shared memory is unknown: an indirect call may reach a function that uses more");
    else
        add_up(r, kernel);
}

void ptx_emit_waiting(struct ptx_module *module)
{
    struct parse *parse = module->cursor.parse;
    if (parse->stopped)
        return;
    struct resolver r = {.module = module, .parse = parse, .dynamic_alignment = 1};
    r.items = arena_allocate(parse->scratch, module->variables.count + module->functions.count,
                             sizeof *r.items);
    index_symbols(&r);
    r.locals.wanted = &r.symbols.initials;
    struct kernel kernel = {0};
    for (size_t i = 0; i < module->functions.count && !parse->stopped; i++) {
        const struct ptx_function *function = &module->functions.items[i];
        if (!is_code(function))
            continue;
        reread(&r, function, &kernel);
        if (function->role == PTX_KERNEL)
            settle_kernel(&r, i, &kernel);
        emit_kernel(parse, &kernel);
    }
}
