#include "parsers/parser.h"

static const struct {
    const char *name;
    uint8_t concern;
    bool is_damage;
} inspections[] = {
    [COMPLETE] = {"complete", 0, false},  [PARTIAL] = {"partial", 1, false},
    [OPAQUE] = {"unsupported", 2, false}, [UNREAD] = {"unsupported", 3, false},
    [CAPACITY] = {"capacity", 4, true},   [MALFORMED] = {"malformed", 5, true},
};

const char *inspection_name(enum inspection inspection)
{
    return inspections[inspection].name;
}

bool inspection_is_damage(enum inspection inspection)
{
    return inspections[inspection].is_damage;
}

static bool is_worse(enum inspection a, enum inspection b)
{
    return inspections[a].concern > inspections[b].concern;
}

/* A full list still takes the reason for a worse verdict, in its last place. */
static bool has_room(const struct diagnostics *diagnostics, enum inspection inspection)
{
    return diagnostics->count < MAX_LIMITATIONS || is_worse(inspection, diagnostics->inspection);
}

void diagnose(struct diagnostics *diagnostics, enum inspection inspection, const char *text)
{
    if (!has_room(diagnostics, inspection))
        return;
    if (is_worse(inspection, diagnostics->inspection))
        diagnostics->inspection = inspection;
    for (size_t i = 0; i < diagnostics->count; i++)
        if (strcmp(diagnostics->limitations[i], text) == 0)
            return;
    if (diagnostics->count == MAX_LIMITATIONS)
        diagnostics->count--;
    diagnostics->limitations[diagnostics->count++] = text;
}

void report(struct parse *parse, struct diagnostics *diagnostics, enum inspection inspection,
            uint64_t offset, const char *format, ...)
{
    if (!has_room(diagnostics, inspection))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprint(parse->scratch, format, arguments);
    va_end(arguments);
    diagnose(diagnostics, inspection,
             arena_print(parse->scratch, "at 0x%" PRIx64 ": %s", add_capped(parse->base, offset),
                         cause));
}

bool parse_fits(struct parse *parse, struct diagnostics *diagnostics, const char *what,
                struct extent *at)
{
    if (span_has(parse->bytes, at->offset, at->size))
        return true;
    const uint64_t remain = span_from(parse->bytes, at->offset).size;
    report(parse, diagnostics, MALFORMED, at->offset,
           "%s needs %" PRIu64 " bytes, %" PRIu64 " remain", what, at->size, remain);
    *at = (struct extent){min_u64(at->offset, parse->bytes.size), remain};
    return false;
}

static int by_offset(const void *a, const void *b)
{
    return compare_u64(((const struct extent *)a)->offset, ((const struct extent *)b)->offset);
}

struct extents parse_gaps(struct parse *parse, struct extents *claimed)
{
    PUSH_IN(parse->scratch, claimed, ((struct extent){parse->bytes.size, 1}));
    sort_array(claimed->items, claimed->count, sizeof *claimed->items, by_offset);
    struct extents gaps = {0};
    uint64_t covered = 0;
    for (size_t i = 0; i < claimed->count && covered < parse->bytes.size; i++) {
        const uint64_t end = min_u64(claimed->items[i].offset, parse->bytes.size);
        if (end > covered && span_skip_zeros(span_slice(parse->bytes, 0, end), covered) < end)
            PUSH_IN(parse->scratch, &gaps, ((struct extent){covered, end - covered}));
        covered = max_u64(covered, extent_end(claimed->items[i]));
    }
    return gaps;
}

void report_gaps(struct parse *parse, struct extents *claimed)
{
    const struct extents gaps = parse_gaps(parse, claimed);
    for (size_t i = 0; i < gaps.count; i++)
        report(parse, &parse->diagnostics, MALFORMED, gaps.items[i].offset,
               "%" PRIu64 " bytes belong to none of its entries", gaps.items[i].size);
}

uint64_t parse_allowance(uint64_t size)
{
    return add_capped(UINT64_C(1) << 24, multiply_capped(size, 16));
}

bool parse_spend(struct parse *parse, uint64_t steps)
{
    if (parse->stopped)
        return false;
    if (atomic_load_explicit(parse->cancel, memory_order_relaxed)) {
        parse->stopped = true;
    } else if (steps > parse->effort) {
        parse->stopped = true;
        diagnose(&parse->diagnostics, CAPACITY,
                 "over the work limit: its tables refer to the same bytes again and again");
    } else if (parse->max_scratch && parse->scratch->total > parse->max_scratch) {
        parse->stopped = true;
        diagnose(&parse->diagnostics, CAPACITY,
                 "over the memory limit for nodes and names: it declares too many");
    } else {
        parse->effort -= steps;
    }
    return !parse->stopped;
}

struct span parse_string(struct parse *parse, struct span table, uint64_t offset)
{
    if (parse->stopped)
        return (struct span){0};
    const struct span text = span_until(span_from(table, offset), '\0');
    parse_spend(parse, text.size);
    return text;
}

bool emit_child(struct parse *parse, const struct child *child)
{
    if (parse_spend(parse, 1 + child->name.size + child->target.size))
        parse->services->add_child(parse, child);
    return !parse->stopped;
}

bool emit_kernel(struct parse *parse, const struct kernel *kernel)
{
    /* Comparisons hash the code, so kernels that all claim the same bytes pay for them. */
    if (parse_spend(parse, 1 + kernel->name.size + kernel->slots.count + kernel->code.size / 4))
        parse->services->add_kernel(parse, kernel);
    return !parse->stopped;
}

bool emit_damage(struct parse *parse, uint64_t offset, uint64_t end, const char *what)
{
    struct child gap = {.header = {offset, 0}, .at = {offset, end - offset}, .flags = CHILD_LEAF};
    report(parse, &gap.diagnostics, MALFORMED, offset, "%" PRIu64 " bytes %s", gap.at.size, what);
    return emit_child(parse, &gap);
}

void emit_data_group(struct parse *parse, const struct format *data)
{
    emit_child(parse, &(struct child){.kind = KIND_DATA,
                                      .format = data,
                                      .at = {0, parse->identity.size},
                                      .flags = CHILD_AUXILIARY});
}

void emit_variables(struct parse *parse, void (*list)(struct parse *, struct variables *))
{
    struct variables variables = {0};
    list(parse, &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        struct child child = {.kind = KIND_VARIABLE,
                              .header = {variable->anchor, 0},
                              .name = variable->name,
                              .flags = CHILD_LEAF,
                              .variable = variable};
        child.at = variable->at.size ? variable->at : child.header;
        if (variable->flags & VARIABLE_UNREAD)
            report(parse, &child.diagnostics, PARTIAL, child.at.offset,
                   "its initial value is truncated, or is not understood");
        if (!parse_spend(parse, min_u64(variable->value.size, MAX_VALUE_KEPT)) ||
            !emit_child(parse, &child))
            return;
    }
}

void kernel_begin(struct kernel *kernel, enum kind kind, uint64_t anchor)
{
    *kernel = (struct kernel){
        .kind = kind, .anchor = anchor, .figures = figures_unknown(), .slots = kernel->slots};
    kernel->slots.count = 0;
}

void kernel_set(struct kernel *kernel, enum figure which, uint64_t value)
{
    kernel->figures.of[which] = (uint32_t)min_u64(value, FIGURE_UNKNOWN);
    if (value >= FIGURE_UNKNOWN && value != UNKNOWN)
        diagnose(&kernel->diagnostics, PARTIAL, "a value of 2^32 - 1 or more is shown as unknown");
}

void parse_set_target(struct parse *parse, struct span target, bool agrees_with_wrapper)
{
    const struct span claimed = parse->identity.target;
    if (!claimed.size)
        parse->identity.target = target;
    else if (target.size && !agrees_with_wrapper)
        diagnose(&parse->diagnostics, COMPLETE,
                 arena_print(parse->scratch,
                             "its container gives the target as %.*s, but the code says %.*s",
                             SPAN_PRINT(claimed), SPAN_PRINT(target)));
}

void parse_measure(struct parse *parse, struct child *child)
{
    enum { MIN_USEFUL_START = 4096 };
    const uint64_t start = child->at.offset;
    /* A false hit may be followed to the end of the bytes, so a scan pays for that in advance. */
    struct stream_size size = {.status = STREAM_CANCELLED};
    if (!parse->by_scan || parse_spend(parse, span_from(parse->bytes, start).size / 64))
        size = parse->services->measure(parse, child->codec, start);
    if (size.status == STREAM_WHOLE) {
        child->at.size = size.stored;
        child->decoded_size = size.decoded;
        return;
    }
    child->at.size = span_from(parse->bytes, start).size;
    /* An archive that broke off still has members. */
    const bool has_start = size.status == STREAM_CORRUPT && size.decoded >= MIN_USEFUL_START &&
                           child->kind == KIND_FILE && !parse->by_scan;
    child->flags |= has_start ? CHILD_CUT_SHORT : CHILD_LEAF;
    if (has_start)
        child->decoded_size = size.decoded;
    if (size.status == STREAM_CANCELLED)
        parse->stopped = true;
    else if (size.complaint)
        report(parse, &child->diagnostics, CAPACITY, start, "%s", size.complaint);
    else if (size.status == STREAM_TOO_LARGE)
        report(parse, &child->diagnostics, CAPACITY, start,
               "the stream decodes to more than the limit for one object (--max-object), or for "
               "one pass over the file");
    else
        report(parse, &child->diagnostics, MALFORMED, start,
               "the compressed stream is corrupt or truncated");
}

bool delimit_broken(struct parse *parse, struct child *child, uint64_t header_size)
{
    if (!parse->by_scan)
        return false;
    const uint64_t start = child->header.offset;
    *child = (struct child){.kind = child->kind,
                            .header = {start, 0},
                            .at = {start, span_slice(parse->bytes, start, header_size).size},
                            .flags = CHILD_LEAF};
    report(parse, &child->diagnostics, MALFORMED, start,
           "its start is valid, but the rest is truncated or damaged");
    return true;
}

struct parse parse_alone(struct span bytes, struct arena *scratch)
{
    static const atomic_bool never;
    return (struct parse){.bytes = bytes,
                          .scratch = scratch,
                          .cancel = &never,
                          .effort = parse_allowance(bytes.size)};
}

static void keep_text(const char **text, keep_fn *keep, void *context)
{
    if (*text)
        *text = span_chars(keep(context, span_of(*text)));
}

void word_list_add(struct arena *arena, struct word_list *words, struct span word)
{
    if (words->count)
        PUSH_IN(arena, words, ' ');
    for (size_t i = 0; i < word.size; i++)
        PUSH_IN(arena, words, span_chars(word)[i]);
}

const char *word_list_text(struct arena *arena, struct word_list *words)
{
    PUSH_IN(arena, words, '\0');
    return words->items;
}

void identity_keep(struct identity *identity, keep_fn *keep, void *context)
{
    identity->name = keep(context, identity->name);
    identity->target = keep(context, identity->target);
    identity->refers_to = keep(context, identity->refers_to);
    keep_text(&identity->flavour, keep, context);
    keep_text(&identity->compiler, keep, context);
    keep_text(&identity->extensions, keep, context);
    keep_text(&identity->capabilities, keep, context);
    keep_text(&identity->imports, keep, context);
    keep_text(&identity->exports, keep, context);
    if (!identity->triton)
        return;
    struct triton_metadata triton;
    memcpy(&triton, identity->triton, sizeof triton); /* with its padding, which is read too */
    keep_text(&triton.kernel, keep, context);
    keep_text(&triton.configuration, keep, context);
    keep_text(&triton.hash, keep, context);
    const struct span bytes = {(const uint8_t *)&triton, sizeof triton};
    identity->triton = (const void *)keep(context, bytes).data;
}

void origin_add_mode(struct code_origin *origin, enum mode_group group, const char *name,
                     uint64_t value)
{
    struct span *modes = &origin->modes[group];
    if (value)
        *modes = span_of(arena_print(origin->arena, "%s%s%s=%" PRIu64, span_chars(*modes),
                                     modes->size ? " " : "", name, value));
}
