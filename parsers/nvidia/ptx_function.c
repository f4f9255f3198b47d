/* One PTX kernel or device function: its head, and the declarations in its body. */
#include "parsers/nvidia/ptx_function.h"

#include "parsers/nvidia/figures.h"
#include "parsers/nvidia/ptx_module.h"
#include "parsers/nvidia/ptx_variables.h"

/* ---- Parameters, and their layout ---- */

enum {
    PORTABLE_ALIGNMENT = 16, /* every target's parameters start at a multiple of this */
    MAX_SMALL_LIST_SIZE = 4352,
};

/* Where parameters start in constant bank 0. It is this address that gets aligned. */
static uint64_t bank_base(uint32_t sm, bool large)
{
    if (sm >= 100)
        return 0x380;
    if (sm >= 90)
        return 0x210;
    if (large)
        return 0x1a80;
    return sm >= 70 ? 0x160 : 0x140;
}

/* Until the list is laid out, a slot's position holds its alignment. */
static void read_parameter(struct ptx_cursor *cursor, struct kernel *kernel)
{
    struct parse *parse = cursor->parse;
    const uint64_t start = cursor->token.at.offset;
    if (!ptx_accept(cursor, ".param") && !ptx_accept(cursor, ".reg"))
        ptx_fault(cursor, start, "a parameter declaration or ')' is expected");
    const struct ptx_type type = ptx_read_type(cursor);
    const struct ptx_declarator declarator = ptx_read_declarator(cursor);
    struct slot slot = {.role = SLOT_PARAMETER,
                        .position = type.alignment,
                        .size = exact_product(type.size, declarator.count),
                        .name = declarator.name,
                        .type = type.spelling,
                        .usage = type.pointee};
    if (declarator.shape == PTX_RANGE)
        slot.size = UNKNOWN;
    if (declarator.dimensions.size)
        slot.type = span_of(arena_print(parse->scratch, "%.*s%.*s", SPAN_PRINT(type.spelling),
                                        SPAN_PRINT(declarator.dimensions)));
    struct reader r = parse_reader(parse, start, "parameter");
    r.ordinal = kernel->slots.count;
    show_region(&r, "declaration", slot.name, ptx_since(cursor, start));
    PUSH_IN(parse->scratch, &kernel->slots, slot);
}

/* Returns the size of the list. */
static uint64_t lay_out(struct kernel *kernel, uint64_t base, bool keep)
{
    uint64_t end = base;
    for (size_t i = 0; i < kernel->slots.count; i++) {
        struct slot *slot = &kernel->slots.items[i];
        const uint64_t start =
            slot->size == UNKNOWN ? UNKNOWN : exact_round_up(end, slot->position);
        end = exact_sum(start, slot->size);
        if (start != UNKNOWN && slot->position > PORTABLE_ALIGNMENT)
            diagnose(&kernel->diagnostics, COMPLETE,
                     "a parameter is aligned to over 16 bytes, so the offsets are valid only for "
                     "this target");
        if (keep)
            slot->position = start == UNKNOWN ? UNKNOWN : start - base;
    }
    return end == UNKNOWN ? UNKNOWN : end - base;
}

static void read_list(struct ptx_cursor *cursor, struct kernel *kernel)
{
    if (!ptx_accept(cursor, "(") || ptx_accept(cursor, ")"))
        return;
    do
        read_parameter(cursor, kernel);
    while (ptx_accept(cursor, ","));
    if (!ptx_accept(cursor, ")"))
        ptx_fault(cursor, cursor->token.at.offset, "the parameter list is not closed");
}

/* Reads the list that opens at the cursor, if there is one, into slots and figures. */
static void ptx_read_parameters(struct ptx_module *module, struct kernel *kernel)
{
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t start = cursor->token.at.offset;
    read_list(cursor, kernel);
    const struct extent list = ptx_since(cursor, start);
    figure_record(cursor->parse, kernel, FIGURE_PARAMETER_COUNT, kernel->slots.count, list);
    if (kernel->kind != KIND_KERNEL) { /* they are passed in registers or on the stack */
        for (size_t i = 0; i < kernel->slots.count; i++)
            kernel->slots.items[i].position = UNKNOWN;
        return;
    }
    const bool large = lay_out(kernel, 0, false) > MAX_SMALL_LIST_SIZE;
    const uint64_t bytes = lay_out(kernel, bank_base(module->sm, large), true);
    figure_record(cursor->parse, kernel, FIGURE_PARAMETER_BYTES, bytes, list);
    if (bytes == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "some parameter declarations are not understood, so the layout is unknown from "
                 "there on");
}

/* ---- Declarations ---- */

struct body {
    struct ptx_module *module;
    struct ptx_function *function; /* NULL in a block that is only passed over */
    struct kernel *kernel;
    size_t first_register; /* of the slots */
    uint64_t local_bytes;
    struct extent first_local;
};

static uint64_t variable_size(const struct ptx_type *type, const struct ptx_declarator *declarator)
{
    return exact_product(type->size, declarator->count);
}

void ptx_read_shared(struct ptx_module *module, size_t owner, enum ptx_linkage linkage)
{
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t start = cursor->token.at.offset;
    ptx_take(cursor);
    const struct ptx_type type = ptx_read_type(cursor);
    do {
        const struct ptx_declarator declarator = ptx_read_declarator(cursor);
        const struct ptx_variable variable = {
            .name = declarator.name,
            .owner = owner,
            .size = declarator.shape == PTX_RANGE ? UNKNOWN : variable_size(&type, &declarator),
            .alignment = type.alignment,
            .linkage = linkage,
            .dynamic = linkage == PTX_EXTERN && declarator.shape == PTX_UNSIZED_ARRAY};
        struct reader r = parse_reader(cursor->parse, start, "shared variable");
        r.ordinal = module->variables.count;
        show_region(&r, "declaration", variable.name, ptx_since(cursor, start));
        PUSH_IN(cursor->parse->scratch, &module->variables, variable);
    } while (ptx_accept(cursor, ","));
    ptx_end_declaration(cursor);
}

static void read_local(struct body *body)
{
    struct ptx_cursor *cursor = &body->module->cursor;
    const uint64_t start = cursor->token.at.offset;
    ptx_take(cursor);
    const struct ptx_type type = ptx_read_type(cursor);
    do {
        const struct ptx_declarator declarator = ptx_read_declarator(cursor);
        body->local_bytes = exact_sum(exact_round_up(body->local_bytes, type.alignment),
                                      variable_size(&type, &declarator));
    } while (ptx_accept(cursor, ","));
    ptx_end_declaration(cursor);
    if (!body->first_local.size)
        body->first_local = ptx_since(cursor, start);
}

/* The index of the slot that counts registers of this type. */
static size_t register_slot(struct body *body, struct span type)
{
    struct parse *parse = body->module->cursor.parse;
    struct kernel *kernel = body->kernel;
    parse_spend(parse, (kernel->slots.count - body->first_register) * (1 + type.size / 16));
    for (size_t i = body->first_register; i < kernel->slots.count; i++)
        if (span_equal(kernel->slots.items[i].type, type))
            return i;
    PUSH_IN(parse->scratch, &kernel->slots,
            ((struct slot){.role = SLOT_REGISTERS, .position = UNKNOWN, .type = type}));
    return kernel->slots.count - 1;
}

static void read_registers(struct body *body)
{
    struct ptx_cursor *cursor = &body->module->cursor;
    struct kernel *kernel = body->kernel;
    const uint64_t start = cursor->token.at.offset;
    ptx_take(cursor);
    const struct ptx_type type = ptx_read_type(cursor);
    uint64_t count = type.size == UNKNOWN ? UNKNOWN : 0;
    do {
        const struct ptx_declarator declarator = ptx_read_declarator(cursor);
        count = declarator.dimensions.size ? UNKNOWN : exact_sum(count, declarator.count);
    } while (ptx_accept(cursor, ","));
    ptx_end_declaration(cursor);

    const size_t known_types = kernel->slots.count;
    const size_t index = register_slot(body, type.spelling);
    struct slot *slot = &kernel->slots.items[index];
    slot->size = exact_sum(slot->size, count);
    if (slot->size == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "some register declarations are not understood, so the total of their type is "
                 "unknown");
    if (index == known_types) {
        struct reader r = parse_reader(cursor->parse, start, "register");
        r.ordinal = index - body->first_register;
        show_region(&r, "declaration", type.spelling, ptx_since(cursor, start));
    }
}

/* For a parameter of a call or a result, of which only the name matters. */
static void read_names(struct ptx_cursor *cursor)
{
    while (cursor->token.class == PTX_DIRECTIVE || cursor->token.class == PTX_NUMBER)
        ptx_take(cursor);
    do
        ptx_read_declarator(cursor);
    while (ptx_accept(cursor, ","));
}

/* ---- The body ---- */

/* Reads a statement that opens with a directive, or as much of it as matters. Returns whether the
 * cursor is then between statements. */
static bool read_directive(struct body *body)
{
    struct ptx_module *module = body->module;
    struct ptx_cursor *cursor = &module->cursor;
    const bool is_extern = ptx_accept(cursor, ".extern");
    if (ptx_is(cursor, ".reg")) {
        read_registers(body);
        return true;
    }
    module->has_data |= ptx_opens_variables(cursor);
    if (module->listed && ptx_opens_variables(cursor)) {
        ptx_read_variables(module, body->function->anchor, is_extern ? PTX_EXTERN : PTX_INTERNAL);
    } else if (ptx_is(cursor, ".shared")) {
        ptx_read_shared(module, module->functions.count, is_extern ? PTX_EXTERN : PTX_INTERNAL);
    } else if (ptx_is(cursor, ".local")) {
        read_local(body);
    } else if (cursor->locals && ptx_opens_variables(cursor)) {
        ptx_read_variables(module, body->function->anchor, PTX_INTERNAL);
    } else if (cursor->locals && ptx_is(cursor, ".param")) {
        read_names(cursor);
        return false;
    } else {
        body->function->calls_indirectly |= ptx_is(cursor, ".callprototype");
        if (!is_extern)
            ptx_take(cursor);
        return false;
    }
    return true;
}

/* Whether the text that was skimmed leaves us between statements. */
static bool ends_statement(struct ptx_cursor *cursor, struct extent skimmed, bool began_between)
{
    uint64_t end = extent_end(skimmed);
    while (end > skimmed.offset && is_space(span_byte(cursor->text, end - 1)))
        end--;
    if (end == skimmed.offset)
        return began_between;
    const uint8_t last = span_byte(cursor->text, end - 1);
    if (last >= 0x80) /* a declaration after it would pass for part of an instruction */
        ptx_fault(cursor, end - 1, PTX_NOT_ASCII);
    return last == ';' || last == ':';
}

/* Deals with the directive `token`, and returns where to go on. */
static uint64_t pass_directive(struct body *body, struct ptx_token token, bool *between)
{
    struct ptx_cursor *cursor = &body->module->cursor;
    const struct span spelling = span_at(cursor->text, token.at);
    if (span_is(spelling, ".entry")) {
        ptx_fault(cursor, token.at.offset, "a kernel begins, but the block before is not closed");
    } else if (body->function && span_is(spelling, ".loc")) {
        return ptx_skip_source_position(cursor->text, extent_end(token.at));
    } else if (body->function && *between) { /* otherwise a modifier, as in `ld .shared.u32` */
        ptx_seek(cursor, token.at.offset);
        *between = read_directive(body);
        return cursor->token.at.offset;
    }
    return extent_end(token.at);
}

static void open_blocks(const struct ptx_cursor *cursor, uint64_t count)
{
    while (cursor->locals && count--)
        ptx_locals_open_block(cursor->parse->scratch, cursor->locals);
}

/* Returns where the block that opens at the cursor ends. */
static uint64_t read_block(struct body *body)
{
    struct ptx_cursor *cursor = &body->module->cursor;
    const struct span text = cursor->text;
    const uint64_t start = cursor->token.at.offset;
    uint64_t at = start + 1;
    bool between = true;
    for (uint64_t depth = 1; depth && !cursor->failed;) {
        struct ptx_braces passed = {0};
        const struct ptx_token token = ptx_token_at(text, ptx_skim_to_structure(text, at, &passed));
        depth += passed.open;
        open_blocks(cursor, passed.open);
        between |= passed.end > at;
        at = max_u64(at, passed.end);
        between = ends_statement(cursor, (struct extent){at, token.at.offset - at}, between);
        at = extent_end(token.at);
        const uint8_t first = span_byte(text, token.at.offset);
        if (token.class == PTX_END) {
            ptx_fault(cursor, start, "the '{' is not closed");
            cursor->fault_offset = text.size;
        } else if (token.class == PTX_DIRECTIVE) {
            at = pass_directive(body, token, &between);
        } else if (first == '{') {
            depth++;
            open_blocks(cursor, 1);
            between = true;
        } else if (first == '}') {
            if (cursor->locals)
                ptx_locals_close_block(cursor->locals, token.at.offset);
            if (!--depth && !between && body->function)
                ptx_fault(cursor, token.at.offset, "the last statement does not end with ';'");
            between = true;
        } else {
            ptx_pass(cursor, token);
        }
    }
    parse_spend(cursor->parse, at - start); /* after a fault, the same text may be read again */
    return at;
}

void ptx_skip_block(struct ptx_module *module)
{
    ptx_seek(&module->cursor, read_block(&(struct body){.module = module}));
}

static void read_body(struct ptx_module *module, struct ptx_function *function,
                      struct kernel *kernel)
{
    struct body body = {.module = module,
                        .function = function,
                        .kernel = kernel,
                        .first_register = kernel->slots.count};
    const uint64_t start = module->cursor.token.at.offset;
    const size_t first_variable = module->variables.count;
    const uint64_t end = read_block(&body);
    if (module->cursor.failed) {
        module->variables.count = first_variable;
        return;
    }
    function->body = (struct extent){start, end - start};
    function->variables = (struct extent){first_variable, module->variables.count - first_variable};
    kernel->code = (struct extent){kernel->anchor, end - kernel->anchor};
    figure_record(module->cursor.parse, kernel, FIGURE_LOCAL, body.local_bytes, body.first_local);
    if (body.local_bytes == UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "some local memory declarations are not understood");
}

/* ---- The head ---- */

static void skip_brackets(struct ptx_cursor *cursor)
{
    const uint64_t start = cursor->token.at.offset;
    for (uint64_t depth = ptx_accept(cursor, "("); depth; ptx_take(cursor)) {
        if (cursor->token.class == PTX_END || ptx_is(cursor, "{")) {
            ptx_fault(cursor, start, "the '(' is not closed");
            return;
        }
        depth = depth + ptx_is(cursor, "(") - ptx_is(cursor, ")");
    }
}

static void skip_results(struct ptx_cursor *cursor)
{
    struct ptx_cursor list = *cursor;
    if (list.locals && ptx_accept(&list, "("))
        while (list.token.class == PTX_DIRECTIVE)
            read_names(&list);
    skip_brackets(cursor);
}

/* Takes up to three numbers. False if one is not understood. */
static bool take_sides(struct ptx_cursor *cursor, uint64_t sides[3])
{
    bool understood = true;
    size_t count = 0;
    do {
        sides[count] = ptx_take_integer(cursor);
        understood &= sides[count] != UNKNOWN;
    } while (++count < 3 && ptx_accept(cursor, ","));
    return understood;
}

static const struct launch_directive {
    const char *name;
    enum figure figure;
} launch_directives[] = {
    {".maxntid", FIGURE_MAX_THREADS},         {".reqntid", FIGURE_BLOCK_X},
    {".minnctapersm", FIGURE_MIN_BLOCKS},     {".maxnreg", FIGURE_MAX_REGISTERS},
    {".reqnctapercluster", FIGURE_CLUSTER_X}, {".maxclusterrank", FIGURE_MAX_CLUSTER},
};

static void read_launch_directive(struct ptx_cursor *cursor, struct kernel *kernel,
                                  const struct launch_directive *directive, uint64_t start)
{
    uint64_t sides[3] = {1, 1, 1};
    if (!take_sides(cursor, sides)) {
        report(cursor->parse, &kernel->diagnostics, PARTIAL, start,
               "the operands of %s are not understood", directive->name);
        return;
    }
    const struct extent at = ptx_since(cursor, start);
    const enum figure figure = directive->figure;
    if (figure == FIGURE_MAX_THREADS || figure == FIGURE_BLOCK_X)
        figure_bound_threads(cursor->parse, kernel, sides, at);
    if (figure == FIGURE_BLOCK_X || figure == FIGURE_CLUSTER_X)
        figure_record_shape(cursor->parse, kernel, figure, sides, at);
    else if (figure != FIGURE_MAX_THREADS)
        figure_record(cursor->parse, kernel, figure, sides[0], at);
}

static void read_head_directive(struct ptx_cursor *cursor, struct kernel *kernel)
{
    const uint64_t start = cursor->token.at.offset;
    const struct span name = ptx_take(cursor);
    for (size_t i = 0; i < COUNT(launch_directives); i++)
        if (span_is(name, launch_directives[i].name)) {
            read_launch_directive(cursor, kernel, &launch_directives[i], start);
            return;
        }
    skip_brackets(cursor);
    while (cursor->token.class == PTX_NUMBER || cursor->token.class == PTX_STRING ||
           ptx_is(cursor, ","))
        ptx_take(cursor);
    if (span_is(name, ".pragma"))
        ptx_accept(cursor, ";");
}

/* The compiler of CUDA 3 and 4 ended no prototype with ';', and ptxas accepts that. */
static bool opens_statement(const struct ptx_cursor *cursor)
{
    static const char *const openers[] = {
        ".entry", ".func",  ".visible", ".extern", ".weak", ".common", ".shared",  ".global",
        ".const", ".local", ".tex",     ".reg",    ".file", ".loc",    ".section", ".alias"};
    return ptx_is_any(cursor, openers, COUNT(openers));
}

static void read_head(struct ptx_module *module, struct kernel *kernel)
{
    struct ptx_cursor *cursor = &module->cursor;
    ptx_take(cursor);
    if (ptx_accept(cursor, ".attribute"))
        skip_brackets(cursor);
    if (kernel->kind == KIND_FUNCTION)
        skip_results(cursor);
    if (!ptx_is_name(cursor))
        ptx_fault(cursor, cursor->token.at.offset, "the function has no name");
    kernel->name = ptx_take(cursor);
    ptx_read_parameters(module, kernel);
    while (cursor->token.class == PTX_DIRECTIVE && !opens_statement(cursor))
        read_head_directive(cursor, kernel);
}

struct ptx_function ptx_read_function(struct ptx_module *module, enum ptx_linkage linkage,
                                      struct kernel *kernel)
{
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t preprocessor_lines = cursor->preprocessor_lines;
    struct ptx_function function = {
        .anchor = cursor->token.at.offset,
        .role = ptx_is(cursor, ".entry") ? PTX_KERNEL : PTX_DEVICE_FUNCTION,
        .linkage = linkage,
        .follows_preprocessor_lines = preprocessor_lines > 0,
    };
    kernel_begin(kernel, function.role == PTX_KERNEL ? KIND_KERNEL : KIND_FUNCTION,
                 function.anchor);
    kernel->is_static = linkage == PTX_INTERNAL;
    read_head(module, kernel);
    function.name = kernel->name;
    /* A kernel that is not declared as another module's has more likely lost its body. */
    const bool is_bare_prototype =
        opens_statement(cursor) && (function.role != PTX_KERNEL || linkage == PTX_EXTERN);
    if (ptx_is(cursor, "{"))
        read_body(module, &function, kernel);
    else if (!ptx_is(cursor, ";") && !is_bare_prototype)
        ptx_fault(cursor, cursor->token.at.offset, "the function's body, or ';', is expected");

    function.has_preprocessor_lines = cursor->preprocessor_lines > preprocessor_lines;
    if (cursor->preprocessor_lines)
        diagnose(&kernel->diagnostics, PARTIAL, PTX_NOT_PREPROCESSED);
    if (function.has_preprocessor_lines) { /* what was read may be the sum of two branches */
        kernel->figures = figures_unknown();
        kernel->slots.count = 0;
    }
    if (!is_bare_prototype)
        ptx_seek(cursor, extent_end(function.body.size ? function.body : cursor->token.at));
    return function;
}

void ptx_reread_function(const struct ptx_module *module, const struct ptx_function *function,
                         struct kernel *kernel, struct ptx_locals *locals)
{
    const struct span text = span_slice(module->cursor.text, 0, extent_end(function->body));
    struct ptx_module again = {
        .cursor = ptx_cursor_at(module->cursor.parse, text, function->anchor), .sm = module->sm};
    again.cursor.preprocessor_lines = function->follows_preprocessor_lines;
    again.cursor.locals = locals;
    ptx_locals_begin(again.cursor.parse->scratch, locals);
    ptx_read_function(&again, function->linkage, kernel);
    ptx_locals_end(locals);
}
