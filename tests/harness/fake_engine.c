#include "tests/harness/fake_engine.h"

#include "parsers/registry.h"
#include "parsers/scan.h"
#include "src/codec/codec.h"
#include "src/gpus/occupancy.h"
#include "tests/harness/require.h"

enum { MAX_OBJECT = 1 << 20, CHILDREN_DESCRIBED = 24, WINDOW = 512 };

/* Never freed, as making a context takes longer than most parses. */
static struct codecs codecs;

static bool lies_within(struct span bytes, struct extent at)
{
    return span_has(bytes, at.offset, at.size);
}

static void check_findings(const struct diagnostics *diagnostics)
{
    REQUIRE(diagnostics->count <= MAX_LIMITATIONS);
    REQUIRE(diagnostics->inspection == COMPLETE || diagnostics->count > 0);
    for (size_t i = 0; i < diagnostics->count; i++)
        REQUIRE(strlen(diagnostics->limitations[i]) > 0);
}

static void check_child(const struct parse *parse, const struct child *child)
{
    REQUIRE(child->kind < KIND_COUNT);
    REQUIRE(lies_within(parse->bytes, child->at));
    REQUIRE(lies_within(parse->bytes, child->header));
    touch(child->name);
    touch(child->target);
    check_findings(&child->diagnostics);
}

static void add_child(struct parse *parse, const struct child *child)
{
    struct parsed *parsed = parse->engine;
    check_child(parse, child);
    if (parsed->children.count == parsed->max_kept)
        return;
    struct child copy = *child;
    copy.name = arena_copy(parse->scratch, child->name);
    copy.target = arena_copy(parse->scratch, child->target);
    PUSH_IN(parse->scratch, &parsed->children, copy);
}

static void digest(void *context, struct span bytes)
{
    (void)context;
    touch(bytes);
}

static void check_kernel(const struct parsed *parsed, const struct kernel *kernel)
{
    const struct span bytes = parsed->parse.bytes;
    REQUIRE(kind_is_code(kernel->kind));
    REQUIRE(lies_within(bytes, kernel->code));
    REQUIRE(kernel->anchor <= bytes.size);
    touch(kernel->name);
    for (size_t i = 0; i < kernel->slots.count; i++) {
        touch(kernel->slots.items[i].name);
        touch(kernel->slots.items[i].type);
        touch(kernel->slots.items[i].usage);
    }
    check_findings(&kernel->diagnostics);
    if (parsed->format->normalise)
        parsed->format->normalise(span_at(bytes, kernel->code), digest, NULL);
}

static void add_kernel(struct parse *parse, const struct kernel *kernel)
{
    struct parsed *parsed = parse->engine;
    check_kernel(parsed, kernel);
    if (parsed->kernels.count == parsed->max_kept)
        return;
    struct kernel copy = *kernel;
    memset(&copy.slots, 0, sizeof copy.slots);
    for (size_t i = 0; i < kernel->slots.count; i++)
        PUSH_IN(parse->scratch, &copy.slots, kernel->slots.items[i]);
    PUSH_IN(parse->scratch, &parsed->kernels, copy);
}

static void add_field(struct field_sink *sink, const struct field *field)
{
    struct parsed *parsed = (struct parsed *)((char *)sink - offsetof(struct parsed, sink));
    REQUIRE(field->group && field->key);
    REQUIRE(!field->at.size || lies_within(parsed->parse.bytes, field->at));
    touch(field->text);
    touch(span_of(field->meaning));
    if (parsed->fields.count < parsed->max_kept)
        PUSH_IN(parsed->parse.scratch, &parsed->fields, *field);
}

static bool carry_on(void *context, uint64_t consumed)
{
    (void)context;
    (void)consumed;
    return true;
}

static struct stream_size measure(struct parse *parse, enum codec codec, uint64_t offset)
{
    REQUIRE(offset <= parse->bytes.size);
    struct stream stream = {
        .codec = codec, .input = span_from(parse->bytes, offset), .on_progress = carry_on};
    stream_measure(&codecs, &stream, parse->max_object);
    parse_spend(parse, stream.size.decoded);
    return stream.size;
}

static size_t peek(struct parse *parse, enum codec codec, uint64_t offset, uint8_t *head,
                   size_t capacity)
{
    return stream_peek(&codecs, codec, span_from(parse->bytes, offset), head, capacity);
}

static void passed(struct parse *parse, uint64_t offset)
{
    REQUIRE(offset <= parse->bytes.size);
}

struct parsed *parsed_begin(struct arena *arena, const struct format *format, struct span bytes)
{
    static const atomic_bool never = false;
    static const struct parse_services services = {.add_child = add_child,
                                                   .add_kernel = add_kernel,
                                                   .measure = measure,
                                                   .peek = peek,
                                                   .passed = passed};
    struct parsed *parsed = arena_allocate(arena, 1, sizeof *parsed);
    parsed->format = format;
    parsed->max_kept = SIZE_MAX;
    parsed->sink.emit = add_field;
    parsed->parse = (struct parse){
        .bytes = bytes,
        .scan = true,
        .max_object = MAX_OBJECT,
        .scratch = arena,
        .cancel = &never,
        .services = &services,
        .resident_waves = resident_waves,
        .engine = parsed,
        .effort = parse_allowance(bytes.size),
        .identity = {.kind = format ? format->kind : KIND_FILE, .size = bytes.size},
    };
    return parsed;
}

void parsed_expand(struct parsed *parsed)
{
    struct parse *parse = &parsed->parse;
    parsed->format->expand(parse);
    check_findings(&parse->diagnostics);
    touch(parse->identity.name);
    touch(parse->identity.target);
    touch(span_of(parse->identity.flavour));
    REQUIRE(parse->identity.size <= parse->bytes.size);
}

size_t parsed_delimit(struct parsed *parsed, bool by_scan)
{
    struct parse *parse = &parsed->parse;
    parse->by_scan = by_scan;
    if (parsed->format->never_probed)
        parse->identity.kind = KIND_SECTION;
    struct child child;
    if (!format_delimit(parsed->format, parse, 0, &child))
        return NOT_FOUND;
    add_child(parse, &child);
    return child.at.size;
}

static struct parsed *call_again(const struct parsed *node)
{
    struct parsed *parsed = parsed_begin(node->parse.scratch, node->format, node->parse.bytes);
    parsed->max_kept = node->max_kept;
    return parsed;
}

struct parsed *described(const struct parsed *node, struct extent window)
{
    struct parsed *parsed = call_again(node);
    parsed->sink.window = window;
    parsed->parse.fields = &parsed->sink;
    node->format->describe(&parsed->parse);
    return parsed;
}

struct parsed *described_child(const struct parsed *node, enum kind kind, uint64_t anchor)
{
    struct parsed *parsed = call_again(node);
    parsed->parse.fields = &parsed->sink;
    parsed->parse.origin = arena_allocate(parsed->parse.scratch, 1, sizeof(struct code_origin));
    parsed->parse.origin->arena = parsed->parse.scratch;
    node->format->describe_child(&parsed->parse, kind, anchor);
    return parsed;
}

static void describe_some_children(const struct parsed *node)
{
    if (!node->format->describe_child)
        return;
    for (size_t i = 0; i < node->children.count; i += 1 + node->children.count / CHILDREN_DESCRIBED)
        described_child(node, node->children.items[i].kind, node->children.items[i].header.offset);
    for (size_t i = 0; i < node->kernels.count; i += 1 + node->kernels.count / CHILDREN_DESCRIBED)
        described_child(node, node->kernels.items[i].kind, node->kernels.items[i].anchor);
}

static void check_symbols(struct parsed *program)
{
    const struct span bytes = program->parse.bytes;
    struct host_symbols symbols = {0};
    program->format->list_symbols(&program->parse, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct span name = symbols.items[i].name;
        REQUIRE(!name.size || span_has(bytes, (uint64_t)(name.data - bytes.data), name.size));
    }
}

void parsed_exercise(struct parsed *node)
{
    const struct format *format = node->format;
    const struct span bytes = node->parse.bytes;
    if (format->delimit && span_starts(bytes, format->magic)) {
        parsed_delimit(call_again(node), true);
        /* A wrapper has no `expand`: it is delimiting that gives its child. */
        parsed_delimit(format->expand ? call_again(node) : node, false);
    }
    if (format->expand)
        parsed_expand(node);
    const struct extent windows[] = {
        {0, 0}, {0, bytes.size}, {bytes.size / 2, min_u64(WINDOW, bytes.size / 2)}};
    for (size_t i = 0; format->describe && i < COUNT(windows); i++)
        described(node, windows[i]);
    describe_some_children(node);
    if (format->list_variables)
        emit_variables(&call_again(node)->parse, format->list_variables);
    if (format->list_symbols)
        check_symbols(call_again(node));
}
