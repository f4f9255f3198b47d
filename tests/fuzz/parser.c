/* Calls every function of one format as the engine would, and checks what comes back. */
#include <stdlib.h>

#include "parsers/registry.h"
#include "parsers/scan.h"
#include "src/engine/codec.h"
#include "tests/fuzz/targets.h"

enum { MAX_OBJECT = 1 << 20, CHILDREN_DESCRIBED = 24, WINDOW = 512 };

struct declaration {
    enum kind kind;
    uint64_t anchor;
};

struct harness {
    struct parse parse;
    const struct format *format;
    struct arena scratch;
    struct codecs codecs;
    VECTOR(struct declaration) declared;
};

struct checking_sink {
    struct field_sink sink;
    struct span bytes;
};

static bool lies_within(struct span bytes, struct extent at)
{
    return span_has(bytes, at.offset, at.size);
}

static void check_findings(const struct findings *findings)
{
    REQUIRE(findings->count <= MAX_LIMITATIONS);
    REQUIRE(findings->inspection == COMPLETE || findings->count > 0);
    for (size_t i = 0; i < findings->count; i++)
        REQUIRE(strlen(findings->limitations[i]) > 0);
}

static void check_child(const struct parse *parse, const struct child *child)
{
    REQUIRE(child->kind < KIND_COUNT);
    REQUIRE(lies_within(parse->bytes, child->at));
    REQUIRE(lies_within(parse->bytes, child->header));
    touch(child->name);
    touch(child->target);
    check_findings(&child->findings);
}

static void add_child(struct parse *parse, const struct child *child)
{
    check_child(parse, child);
    PUSH(&((struct harness *)parse->engine)->declared,
         ((struct declaration){child->kind, child->header.offset}));
}

static void digest(void *context, struct span bytes)
{
    (void)context;
    touch(bytes);
}

static void add_kernel(struct parse *parse, const struct kernel *kernel)
{
    struct harness *harness = parse->engine;
    REQUIRE(kind_is_code(kernel->kind));
    REQUIRE(lies_within(parse->bytes, kernel->code));
    REQUIRE(kernel->anchor <= parse->bytes.size);
    touch(kernel->name);
    for (size_t i = 0; i < kernel->slots.count; i++) {
        touch(kernel->slots.items[i].name);
        touch(kernel->slots.items[i].type);
        touch(kernel->slots.items[i].usage);
    }
    check_findings(&kernel->findings);
    if (harness->format->normalise)
        harness->format->normalise(span_at(parse->bytes, kernel->code), digest, NULL);
    PUSH(&harness->declared, ((struct declaration){kernel->kind, kernel->anchor}));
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
    stream_measure(&((struct harness *)parse->engine)->codecs, &stream, parse->max_object);
    parse_spend(parse, stream.size.decoded);
    return stream.size;
}

static size_t peek_zstd(struct parse *parse, uint64_t offset, uint8_t *head, size_t capacity)
{
    return zstd_peek(&((struct harness *)parse->engine)->codecs, span_from(parse->bytes, offset),
                     head, capacity);
}

static void passed(struct parse *parse, uint64_t offset)
{
    (void)parse;
    (void)offset;
}

static void check_field(struct field_sink *sink, const struct field *field)
{
    REQUIRE(field->group && field->key);
    REQUIRE(!field->at.size || lies_within(((struct checking_sink *)sink)->bytes, field->at));
    touch(field->text);
    touch(span_of(field->meaning));
}

/* Each call to a parser starts afresh, so nothing from the last may be in use. */
static struct parse *begin(struct harness *harness, struct checking_sink *fields)
{
    static const atomic_bool never = false;
    static const struct parse_services services = {add_child, add_kernel, measure, peek_zstd,
                                                   passed};
    const struct span bytes = harness->parse.bytes;
    arena_free(&harness->scratch);
    harness->parse = (struct parse){
        .bytes = bytes,
        .scan = true,
        .max_object = MAX_OBJECT,
        .scratch = &harness->scratch,
        .cancel = &never,
        .services = &services,
        .engine = harness,
        .fields = fields ? &fields->sink : NULL,
        .effort = parse_allowance(bytes.size),
        .identity = {.kind = harness->format->kind, .size = bytes.size},
    };
    return &harness->parse;
}

static void delimit(struct harness *harness, bool by_scan)
{
    struct parse *parse = begin(harness, NULL);
    parse->by_scan = by_scan;
    struct child child;
    if (span_starts(parse->bytes, harness->format->magic) &&
        format_delimit(harness->format, parse, 0, &child)) {
        check_child(parse, &child);
        if (!harness->format->expand && !by_scan) /* a wrapper describes its own child */
            add_child(parse, &child);
    }
}

static void expand(struct harness *harness)
{
    struct parse *parse = begin(harness, NULL);
    harness->format->expand(parse);
    check_findings(&parse->findings);
    touch(parse->identity.name);
    touch(parse->identity.target);
    touch(span_of(parse->identity.flavour));
    REQUIRE(parse->identity.size <= parse->bytes.size);
}

static void describe(struct harness *harness)
{
    const struct format *format = harness->format;
    const struct span bytes = harness->parse.bytes;
    const struct extent windows[] = {
        {0, 0}, {0, bytes.size}, {bytes.size / 2, min_u64(WINDOW, bytes.size / 2)}};
    for (size_t i = 0; format->describe && i < COUNT(windows); i++)
        format->describe(begin(harness, &(struct checking_sink){{check_field, windows[i]}, bytes}));

    const size_t count = format->describe_child ? harness->declared.count : 0;
    for (size_t i = 0; i < count; i += 1 + count / CHILDREN_DESCRIBED) {
        const struct declaration child = harness->declared.items[i];
        struct checking_sink fields = {{.emit = check_field}, bytes};
        format->describe_child(begin(harness, &fields), child.kind, child.anchor);
    }
}

void fuzz_parser(const struct format *format, struct span input)
{
    struct harness harness = {.parse.bytes = input, .format = format};
    if (format->delimit) {
        delimit(&harness, true);
        delimit(&harness, false);
    }
    /* A container can name the format of its child, so a parser cannot rely on its probe. */
    const bool matches = format_matches(format, input);
    if (format->expand && (matches || span_starts(input, format->magic)))
        expand(&harness);
    if (matches)
        describe(&harness);
    free(harness.declared.items);
    codecs_free(&harness.codecs);
    arena_free(&harness.scratch);
}
