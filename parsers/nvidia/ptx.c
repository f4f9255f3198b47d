/* PTX: NVIDIA's virtual instruction set, as text. This file reads a module as a whole. */

#include "parsers/nvidia/ptx_function.h"
#include "parsers/nvidia/ptx_links.h"
#include "parsers/nvidia/ptx_module.h"
#include "parsers/nvidia/ptx_shared.h"
#include "parsers/nvidia/ptx_syntax.h"
#include "parsers/nvidia/ptx_variables.h"
#include "parsers/parser.h"
#include "parsers/registry.h"
#include "parsers/triton/metadata.h"

#define PTX_MAGIC ".version"

/* ---- Recognition ---- */

static struct ptx_token significant_token(struct span text, uint64_t offset)
{
    struct ptx_token token = ptx_token_at(text, offset);
    while (token.class == PTX_COMMENT || token.class == PTX_PREPROCESSOR)
        token = ptx_token_at(text, extent_end(token.at));
    return token;
}

/* 100 x major + minor; 0 if it is no version. */
static uint32_t version_number(struct span spelling)
{
    uint64_t major, minor;
    if (!span_number(span_split(&spelling, '.'), 10, &major) ||
        !span_number(spelling, 10, &minor) || major > 99 || minor > 99)
        return 0;
    return (uint32_t)(100 * major + minor);
}

static bool starts_with_version(struct span bytes)
{
    const struct ptx_token first = significant_token(bytes, 0);
    return span_is(span_at(bytes, first.at), PTX_MAGIC) &&
           version_number(span_at(bytes, significant_token(bytes, extent_end(first.at)).at));
}

static bool is_utf16(struct span bytes)
{
    return span_starts(bytes, SPAN("\xff\xfe")) || span_starts(bytes, SPAN("\xfe\xff"));
}

/* PowerShell's `>` writes UTF-16. Such a file is recognised only to say why it is not read. */
static bool probe(struct span bytes)
{
    if (!is_utf16(bytes))
        return starts_with_version(bytes);
    uint8_t narrow[2048];
    struct span head = {narrow, 0};
    for (size_t at = bytes.data[0] == 0xff ? 2 : 3; at < bytes.size && head.size < sizeof narrow;
         at += 2)
        narrow[head.size++] = bytes.data[at];
    return starts_with_version(head);
}

/* ---- The head of the module ---- */

static struct span read_target(struct ptx_module *module)
{
    struct ptx_cursor *cursor = &module->cursor;
    struct span target = {0};
    do {
        const struct span word =
            cursor->token.class == PTX_WORD ? ptx_take(cursor) : (struct span){0};
        if (span_starts(word, SPAN("sm_")) || span_starts(word, SPAN("compute_")))
            target = word;
    } while (ptx_accept(cursor, ","));
    struct span digits = span_from(target, span_find_last(target, '_') + 1);
    digits.size -= digits.size && is_letter(digits.data[digits.size - 1]);
    uint64_t sm;
    if (!span_number(digits, 10, &sm) || sm > UINT16_MAX)
        return (struct span){0};
    module->sm = (uint32_t)sm;
    if (span_starts(target, SPAN("sm_")))
        return target;
    const struct span number = span_from(target, strlen("compute_"));
    return span_of(arena_print(cursor->parse->scratch, "sm_%.*s", SPAN_PRINT(number)));
}

static void open_module(struct parse *parse, struct ptx_module *module)
{
    *module = (struct ptx_module){.cursor = ptx_cursor_at(parse, span_trim_zeros(parse->bytes), 0),
                                  .lost_shared = UNKNOWN,
                                  .lost_text = UNKNOWN};
    struct ptx_cursor *cursor = &module->cursor;
    const struct reader r = parse_reader(parse, 0, "PTX header");
    parse->identity.size = cursor->text.size;
    if (is_utf16(cursor->text))
        ptx_fault(cursor, 0, "the text is UTF-16, and PTX is not: save it as UTF-8");
    if (ptx_accept(cursor, PTX_MAGIC))
        parse->identity.version = version_number(ptx_spelling(cursor));
    if (!parse->identity.version)
        ptx_fault(cursor, cursor->token.at.offset, "PTX must begin with .version and its number");
    show_text(&r, "version", ptx_take(cursor));

    const bool declared = ptx_accept(cursor, ".target");
    const uint64_t start = cursor->token.at.offset;
    const struct span target = declared ? read_target(module) : (struct span){0};
    if (!target.size)
        ptx_fault(cursor, start, "a .target that names an architecture is expected");
    show_text(&r, "target", span_at(cursor->text, ptx_since(cursor, start)));
    parse_set_target(parse, target, span_equal(target, parse->identity.target));
    if (ptx_accept(cursor, ".address_size")) {
        const struct extent at = cursor->token.at;
        const uint64_t bits = ptx_take_integer(cursor);
        if (bits != UNKNOWN)
            show_number(&r, "address_size", bits, at);
    }
}

/* ---- Statements ---- */

struct walk {
    struct ptx_module module;
    struct kernel kernel;
    struct word_list imports, exports;
};

static void note_linkage(struct walk *walk, enum ptx_linkage linkage, struct span name)
{
    if (linkage != PTX_INTERNAL && name.size)
        word_list_add(walk->module.cursor.parse->scratch,
                      linkage == PTX_EXTERN ? &walk->imports : &walk->exports, name);
}

static bool is_function(struct span spelling)
{
    return span_is(spelling, ".entry") || span_is(spelling, ".func");
}

static bool is_visible(struct span spelling)
{
    return span_is(spelling, ".visible") || span_is(spelling, ".weak") ||
           span_is(spelling, ".common");
}

static void read_function(struct walk *walk, enum ptx_linkage linkage)
{
    struct ptx_module *module = &walk->module;
    struct kernel *kernel = &walk->kernel;
    const struct ptx_function function = ptx_read_function(module, linkage, kernel);
    if (module->listed)
        return;
    if (function.role == PTX_DEVICE_FUNCTION || linkage == PTX_EXTERN)
        note_linkage(walk, linkage, function.name);
    if (!function.body.size) {
        module->awaits_definitions |= linkage != PTX_EXTERN;
    } else if (module->variables.count || module->awaits_definitions ||
               module->lost_shared != UNKNOWN) {
        PUSH_IN(module->cursor.parse->scratch, &module->functions, function);
    } else { /* nothing to come can matter */
        if (function.role == PTX_KERNEL && !function.has_preprocessor_lines) {
            kernel_set(kernel, FIGURE_SHARED, 0);
            kernel_set(kernel, FIGURE_DYNAMIC_SHARED, false);
        }
        emit_kernel(module->cursor.parse, kernel);
    }
}

/* Notes that a call of `name` leads to the functions named in the text taken since `start`. */
static void add_route(struct ptx_module *module, enum ptx_role role, struct span name,
                      uint64_t start)
{
    const struct ptx_function route = {
        .name = name, .body = ptx_since(&module->cursor, start), .role = role};
    if (!module->cursor.failed && name.size)
        PUSH_IN(module->cursor.parse->scratch, &module->functions, route);
}

/* An initialiser that starts with a name may list the targets of an indirect call. */
static void skip_initialiser(struct ptx_module *module, struct span variable)
{
    const uint64_t start = module->cursor.token.at.offset;
    const bool lists_names = significant_token(module->cursor.text, start + 1).class == PTX_WORD;
    ptx_skip_block(module);
    if (lists_names)
        add_route(module, PTX_CALL_TABLE, variable, start);
}

/* Notes the linkage of each variable that it declares. */
static void skip_statement(struct walk *walk, enum ptx_linkage linkage)
{
    struct ptx_module *module = &walk->module;
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t start = cursor->token.at.offset;
    const bool is_section = ptx_is(cursor, ".section");
    struct span variable = {0};
    while (!ptx_accept(cursor, ";") && !cursor->failed) {
        if (cursor->token.class == PTX_END || is_function(ptx_spelling(cursor))) {
            ptx_fault(cursor, start, "the statement does not end with ';'");
        } else if (ptx_is(cursor, "{") && is_section) {
            ptx_skip_block(module);
            break;
        } else if (ptx_is(cursor, "{")) {
            skip_initialiser(module, variable);
        } else if (ptx_accept(cursor, ",")) {
            variable = (struct span){0};
        } else if (ptx_is_name(cursor) && !variable.size) {
            variable = ptx_take(cursor);
            note_linkage(walk, linkage, variable);
        } else {
            ptx_take(cursor);
        }
    }
}

static void read_alias(struct walk *walk)
{
    struct ptx_module *module = &walk->module;
    struct ptx_cursor *cursor = &module->cursor;
    const struct span name = ptx_is_name(cursor) ? ptx_take(cursor) : (struct span){0};
    const uint64_t start = cursor->token.at.offset;
    skip_statement(walk, PTX_INTERNAL);
    add_route(module, PTX_ALIAS, name, start);
}

static void read_shared(struct walk *walk, enum ptx_linkage linkage)
{
    struct ptx_module *module = &walk->module;
    const size_t first = module->variables.count;
    ptx_read_shared(module, PTX_MODULE_SCOPE, linkage);
    for (size_t i = first; i < module->variables.count; i++)
        if (!module->variables.items[i].dynamic)
            note_linkage(walk, linkage, module->variables.items[i].name);
}

/* The text from `start` to the cursor was not understood. */
static void note_loss(struct ptx_module *module, uint64_t start)
{
    const struct ptx_cursor *cursor = &module->cursor;
    const struct span lost = span_from(span_slice(cursor->text, 0, cursor->token.at.offset), start);
    module->lost_text = min_u64(module->lost_text, start);
    if (span_find(lost, SPAN(".shared")) != NOT_FOUND)
        module->lost_shared = min_u64(module->lost_shared, start);
}

/* For a statement whose grammar we cannot know. */
static void skip_unknown(struct ptx_module *module)
{
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t start = cursor->token.at.offset;
    const struct span name = ptx_take(cursor);
    report(cursor->parse, &cursor->parse->diagnostics, PARTIAL, start,
           "the directive %.*s is not known", SPAN_PRINT(name));
    while (cursor->token.class != PTX_END && !ptx_accept(cursor, ";") &&
           !is_visible(ptx_spelling(cursor)) && !is_function(ptx_spelling(cursor)))
        ptx_take(cursor);
    note_loss(module, start);
}

static bool is_of_no_concern(const struct ptx_cursor *cursor)
{
    static const char *const names[] = {".global", ".const", ".pragma", ".section",
                                        ".local",  ".tex",   ".reg",    ";"};
    return ptx_is_any(cursor, names, COUNT(names));
}

static enum ptx_linkage read_linkage(struct ptx_cursor *cursor)
{
    enum ptx_linkage linkage = PTX_INTERNAL;
    while (is_visible(ptx_spelling(cursor)) || ptx_is(cursor, ".extern"))
        linkage = is_visible(ptx_take(cursor)) ? PTX_VISIBLE : PTX_EXTERN;
    return linkage;
}

static void read_statement(struct walk *walk)
{
    struct ptx_module *module = &walk->module;
    struct ptx_cursor *cursor = &module->cursor;
    const enum ptx_linkage linkage = read_linkage(cursor);
    module->has_data |= ptx_opens_variables(cursor);
    if (is_function(ptx_spelling(cursor))) {
        read_function(walk, linkage);
    } else if (ptx_accept(cursor, ".alias")) {
        read_alias(walk);
    } else if (module->listed && ptx_opens_variables(cursor)) {
        ptx_read_variables(module, 0, linkage);
    } else if (ptx_is(cursor, ".shared")) {
        read_shared(walk, linkage);
    } else if (ptx_is(cursor, ".file") || ptx_is(cursor, ".loc") || ptx_is(cursor, ".version") ||
               ptx_is(cursor, ".address_size")) {
        ptx_seek(cursor, ptx_skip_source_position(cursor->text, extent_end(cursor->token.at)));
    } else if (ptx_accept(cursor, ".target")) {
        read_target(module);
    } else if (is_of_no_concern(cursor)) {
        skip_statement(walk, linkage);
    } else if (cursor->token.class == PTX_DIRECTIVE) {
        skip_unknown(module);
    } else {
        ptx_fault(cursor, cursor->token.at.offset,
                  span_byte(ptx_spelling(cursor), 0) < 0x80 ? "a directive is expected"
                                                            : PTX_NOT_ASCII);
    }
}

/* Picks up the thread at the first function that starts at or after `offset`. */
static void recover(struct ptx_cursor *cursor, uint64_t offset)
{
    const struct span text = cursor->text;
    struct ptx_token token = ptx_token_at(text, offset), previous = token;
    while (token.class != PTX_END && !is_function(span_at(text, token.at)) &&
           parse_spend(cursor->parse, 1 + token.at.size)) {
        previous = token;
        token = ptx_token_at(text, extent_end(token.at));
    }
    cursor->failed = false;
    ptx_seek(cursor, (is_visible(span_at(text, previous.at)) ? previous : token).at.offset);
}

/* nvcc names its release in a comment at the top, which a fatbin's copy has lost. */
static const char *compiler_of(struct parse *parse)
{
    enum { HEAD_SIZE = 1024 };
    const struct span head = span_slice(parse->bytes, 0, HEAD_SIZE),
                      lead = SPAN("Cuda compilation tools, release ");
    const size_t at = span_find(head, lead);
    if (at == NOT_FOUND)
        return NULL;
    return arena_print(parse->scratch, "CUDA %.*s",
                       SPAN_PRINT(span_until(span_slice(head, at + lead.size, 8), ',')));
}

static void read_statements(struct walk *walk)
{
    struct ptx_module *module = &walk->module;
    struct ptx_cursor *cursor = &module->cursor;
    uint64_t start = 0; /* of the statement in hand */
    while (!cursor->parse->stopped && (cursor->failed || cursor->token.class != PTX_END)) {
        if (cursor->failed) {
            recover(cursor, cursor->fault_offset);
            note_loss(module, start);
            start = min_u64(cursor->fault_offset, cursor->token.at.offset);
        } else {
            start = cursor->token.at.offset;
            read_statement(walk);
        }
    }
}

static void list_variables(struct parse *parse, struct variables *variables)
{
    struct walk walk = {0};
    open_module(parse, &walk.module);
    walk.module.listed = variables;
    read_statements(&walk);
}

static void expand_data(struct parse *parse)
{
    emit_variables(parse, list_variables);
}

static const struct format data_format = {
    .name = "PTX data", .kind = KIND_DATA, .expand = expand_data};

/* Returns whether the module has variables too. */
static bool emit_code(struct parse *parse)
{
    struct walk walk = {0};
    open_module(parse, &walk.module);
    triton_read_metadata(parse);
    parse->identity.compiler = compiler_of(parse);
    read_statements(&walk);
    ptx_emit_waiting(&walk.module);
    parse->identity.imports = word_list_text(parse->scratch, &walk.imports);
    parse->identity.exports = word_list_text(parse->scratch, &walk.exports);
    return walk.module.has_data;
}

static void expand(struct parse *parse)
{
    if (emit_code(parse))
        emit_data_group(parse, &data_format);
}

static void describe(struct parse *parse)
{
    open_module(parse, &(struct ptx_module){0});
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    struct ptx_module module = {.cursor = ptx_cursor_at(parse, parse->bytes, anchor)};
    /* The size of the parameters can depend on the target. */
    struct parse quiet = *parse;
    struct ptx_module head;
    quiet.fields = NULL;
    open_module(&quiet, &head);
    module.sm = head.sm;
    ptx_read_function(&module, PTX_INTERNAL, &(struct kernel){0});
}

/* ---- Among other bytes ---- */

/* Whether binary data and then a compiler's banner stand before `offset`. A template has no
 * banner, and a document that quotes a module has no binary data. */
static bool follows_banner(struct span bytes, uint64_t offset)
{
    enum { MAX_BANNER_SIZE = 512 };
    uint64_t start = offset;
    while (start && is_text_byte(bytes.data[start - 1]))
        if (offset - --start > MAX_BANNER_SIZE)
            return false;
    const struct span lead = span_slice(bytes, start, offset - start);
    return start && (span_find(lead, SPAN("// Generated by NVIDIA NVVM")) != NOT_FOUND ||
                     span_find(lead, SPAN("// Generated by LLVM NVPTX")) != NOT_FOUND);
}

/* The text at `offset`, if binary data follows it or a compiler wrote it. The search
 * gives up at the next candidate, so that a document which quotes many modules is read only once.
 */
static struct span embedded_text(struct span bytes, uint64_t offset)
{
    const struct span rest = span_from(bytes, offset);
    size_t size = 1;
    for (; is_text_byte(span_byte(rest, size)); size++)
        if (rest.data[size] == '.' && span_starts(span_from(rest, size), SPAN(PTX_MAGIC)))
            return (struct span){0};
    if (size >= rest.size && !follows_banner(bytes, offset))
        return (struct span){0};
    /* An array has no NUL, and the data after it may pass for text a while. */
    const struct span text = span_slice(rest, 0, size);
    const size_t code_end = span_find_last(text, '}') + 1;
    const enum ptx_class after = significant_token(text, code_end).class;
    if (after == PTX_DIRECTIVE || (after == PTX_END && !span_byte(rest, size)))
        return text;
    return span_slice(text, 0, code_end);
}

struct trial {
    struct parse parse;
    bool has_code;
};

static void note_code(struct parse *parse, const struct kernel *kernel)
{
    (void)kernel;
    ((struct trial *)parse)->has_code = true;
}

/* Programs that generate PTX hold bare heads and templates, which are neither code nor damage. */
static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    static const struct parse_services services = {.add_kernel = note_code};
    const struct span text = embedded_text(parse->bytes, offset);
    if (!starts_with_version(text))
        return false;
    /* With parse_allowance's floor for each, many small candidates would add up to minutes. */
    enum { EFFORT_PER_BYTE = 64 };
    struct arena scratch = {0};
    struct trial trial = {.parse = {.bytes = text,
                                    .max_scratch = parse->max_scratch,
                                    .scratch = &scratch,
                                    .cancel = parse->cancel,
                                    .services = &services,
                                    .effort = EFFORT_PER_BYTE * (uint64_t)text.size}};
    emit_code(&trial.parse);
    arena_free(&scratch);
    child->at.size = text.size;
    if (trial.parse.diagnostics.inspection != MALFORMED)
        return trial.has_code;
    /* Only what breaks off counts, as a program may fill in a module that it has compiled. */
    return follows_banner(parse->bytes, offset) && span_find(text, SPAN(".entry")) != NOT_FOUND &&
           (span_count(text, '{') > span_count(text, '}') ||
            !span_ends(span_trim(text), SPAN("}")));
}

/* ---- A function's tokens, less all that changes with its surroundings or -g ---- */

/* Tokens are short, so they are passed on in batches. */
struct output {
    digest_fn *digest;
    void *context;
    size_t used;
    uint8_t batch[4096];
};

static void flush(struct output *out)
{
    out->digest(out->context, (struct span){out->batch, out->used});
    out->used = 0;
}

static inline void put_byte(struct output *out, uint8_t byte)
{
    if (out->used == sizeof out->batch)
        flush(out);
    out->batch[out->used++] = byte;
}

static void put(struct output *out, struct span bytes)
{
    if (bytes.size > sizeof out->batch - out->used)
        flush(out);
    if (bytes.size > sizeof out->batch) {
        out->digest(out->context, bytes);
    } else if (bytes.size) {
        memcpy(out->batch + out->used, bytes.data, bytes.size);
        out->used += bytes.size;
    }
}

static struct span skip_digits(struct span text)
{
    while (is_digit(span_byte(text, 0)))
        text = span_from(text, 1);
    return text;
}

static bool is_debug_label(struct span word)
{
    return span_starts(word, SPAN("$L__tmp")) || span_starts(word, SPAN("$L__func_"));
}

static void put_word(struct output *out, struct span word, struct span own_name)
{
    /* These go on with a number that counts through the whole module. */
    static const struct span numbered[] = {
        SPAN_INIT("$L__BB"),        SPAN_INIT("LBB"),        SPAN_INIT("BB"),
        SPAN_INIT("__local_depot"), SPAN_INIT("prototype_"), SPAN_INIT("$L_brx_"),
    };
    const bool is_opcode = word.data[0] >= 'a' && word.data[0] != 'p';
    for (size_t i = 0; i < COUNT(numbered) && !is_opcode; i++)
        if (span_starts(word, numbered[i])) {
            put(out, numbered[i]);
            put(out, skip_digits(span_from(word, numbered[i].size)));
            return;
        }
    /* Parameters and static variables repeat the function's name, which may hold a hash. */
    const size_t at =
        own_name.size && span_starts(word, SPAN("_Z")) ? span_find(word, own_name) : NOT_FOUND;
    if (at != NOT_FOUND) {
        put(out, span_slice(word, 0, at));
        word = span_from(word, at + own_name.size);
    }
    put(out, word);
}

static void ptx_normalise(struct span code, digest_fn *digest, void *context)
{
    struct output out = {.digest = digest, .context = context};
    struct span own_name = {0};
    for (uint64_t at = 0; at < code.size;) {
        out.used += ptx_copy_plain(code, &at, out.batch + out.used, sizeof out.batch - out.used);
        const struct ptx_token token = ptx_token_at(code, at);
        const struct span spelling = span_at(code, token.at);
        at = extent_end(token.at);
        if (token.class == PTX_COMMENT || token.class == PTX_END)
            continue;
        if (span_is(spelling, ".loc")) {
            at = ptx_skip_source_position(code, at);
        } else if (is_debug_label(spelling) && span_byte(code, at) == ':') {
            at++;
        } else {
            if (!own_name.size && span_starts(spelling, SPAN("_Z")))
                own_name = span_from(spelling, 2);
            if (token.class == PTX_WORD)
                put_word(&out, spelling, own_name);
            else
                put(&out, spelling);
            put_byte(&out, ' ');
        }
    }
    flush(&out);
}

/* ---- What a function's instructions come to ---- */

static bool contains_any(struct span word, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_find(word, span_of(parts[i])) != NOT_FOUND)
            return true;
    return false;
}

enum { MAX_OPERANDS_SIZE = 256, FOLLOWED_REGISTERS = 4096 };

/* An access that names no space may lead to any, and so gives WORK_UNSURE. */
static enum work work_of_access(struct span opcode, struct span operands)
{
    static const char *const accesses[] = {"ld",    "ldu",  "st",      "atom", "red",
                                           "cp",    "tex",  "tld4",    "suld", "sust",
                                           "sured", "wmma", "multimem"};
    static const char *const other_spaces[] = {".param", ".local", ".shared", ".const"};
    const struct span stem = span_until(opcode, '.');
    bool is_access = false;
    for (size_t i = 0; i < COUNT(accesses); i++)
        is_access |= span_is(stem, accesses[i]);
    if (!is_access)
        return WORK_NONE;
    if (span_find(opcode, SPAN(".global")) != NOT_FOUND)
        return WORK_DONE;
    if (contains_any(opcode, other_spaces, COUNT(other_spaces)) ||
        span_find(operands, SPAN("[%SP")) != NOT_FOUND)
        return WORK_NONE;
    return span_is(stem, "ld") || span_is(stem, "st") ? WORK_UNSURE : WORK_DONE;
}

/* Takes the text up to the next register like %rd7, and returns its number; or 0. */
static size_t next_wide_register(struct span *rest)
{
    const size_t at = span_find(*rest, SPAN("%rd"));
    *rest = span_from(*rest, at == NOT_FOUND ? rest->size : at + strlen("%rd"));
    uint64_t number;
    const struct span digits = span_slice(*rest, 0, rest->size - skip_digits(*rest).size);
    return span_number(digits, 10, &number) && number < FOLLOWED_REGISTERS ? number : 0;
}

/* Notes the registers that can hold a pointer which a kernel has been given. */
static void follow_parameters(bool *is_given, struct span opcode, struct span operands)
{
    const struct span stem = span_until(opcode, '.');
    const size_t written = next_wide_register(&operands);
    if (!written)
        return;
    is_given[written] |=
        span_starts(opcode, SPAN("ld.param.")) && span_find(operands, SPAN("_param_")) != NOT_FOUND;
    if (span_is(stem, "mov") || span_is(stem, "cvta") || span_is(stem, "add"))
        is_given[written] |= is_given[next_wide_register(&operands)];
}

/* Only there does code reach its stack by generic addresses that are not %SP itself. */
static bool is_debug_build(struct span module)
{
    enum { HEAD_SIZE = 1024 };
    const struct span head = span_slice(module, 0, HEAD_SIZE);
    const struct span target = span_until(span_from(head, span_find(head, SPAN(".target"))), '\n');
    return span_find(target, SPAN("debug")) != NOT_FOUND;
}

/* `rest` is the text after "call". */
static bool calls_any(struct span rest, const struct span *names)
{
    enum { MAX_LEAD_SIZE = 64 };
    const struct span lead = span_slice(rest, 0, MAX_LEAD_SIZE);
    const bool has_result = span_byte(span_trim(lead), 0) == '(';
    const size_t start = has_result ? span_until(lead, ',').size + 1 : 0;
    const struct span name = span_at(rest, ptx_token_at(rest, start).at);
    while (names->size && !span_equal(*names, name))
        names++;
    return names->size;
}

static enum work ptx_work(struct span module, struct span code, const struct span *trapping,
                          bool *calls)
{
    const struct span reporters[] = {SPAN("vprintf"), SPAN("__assertfail"), {0}};
    const bool is_debug = is_debug_build(module),
               is_kernel = span_find(span_until(code, '('), SPAN(".entry")) != NOT_FOUND;
    bool is_given[FOLLOWED_REGISTERS] = {false}, is_unsure = false;
    bool traps = false, ends_otherwise = false, is_guarded = false, follows_trap = false;
    for (struct ptx_token token = ptx_token_at(code, 0); token.class != PTX_END;
         token = ptx_token_at(code, extent_end(token.at))) {
        const struct span word = span_at(code, token.at),
                          rest = span_from(code, extent_end(token.at));
        if (token.class == PTX_PREPROCESSOR)
            return WORK_UNKNOWN;
        if (span_is(word, "@") || span_is(word, ";"))
            is_guarded = span_is(word, "@");
        if (token.class != PTX_WORD)
            continue;
        const struct span operands = span_until(span_slice(rest, 0, MAX_OPERANDS_SIZE), ';');
        const enum work work = work_of_access(word, operands);
        if (work != WORK_NONE) {
            struct span address =
                span_until(span_from(operands, span_find(operands, SPAN("["))), ']');
            if (work == WORK_DONE || !is_debug || is_given[next_wide_register(&address)])
                return WORK_DONE;
            is_unsure = true;
        } else if (is_debug && is_kernel) {
            follow_parameters(is_given, word, operands);
        }
        const bool is_call = span_is(span_until(word, '.'), "call");
        if (is_call && !calls_any(rest, reporters))
            *calls = true;
        const bool is_trap = span_is(word, "trap") || (is_call && calls_any(rest, trapping));
        if (is_trap && !is_guarded)
            traps = follows_trap = true;
        else if (span_is(span_until(word, '.'), "ret") || span_is(word, "exit"))
            ends_otherwise |= !follows_trap;
        else if (span_byte(rest, 0) == ':' && !is_debug_label(word))
            follows_trap = false;
    }
    if (traps && !ends_otherwise)
        return WORK_TRAPS;
    return is_unsure ? WORK_UNSURE : WORK_NONE;
}

const struct format ptx_format = {
    .name = "PTX",
    .kind = KIND_PTX,
    .magic = SPAN_INIT(PTX_MAGIC),
    .magic_is_optional = true,
    .probe = probe,
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_variables = list_variables,
    .list_links = ptx_list_links,
    .normalise = ptx_normalise,
    .work_of = ptx_work,
    .kernel_caveat = "PTX has virtual registers only: registers, stack, spills, barriers and "
                     "reserved shared memory are decided when it is compiled",
};
