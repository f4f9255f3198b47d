#include "parsers/nvidia/ncu_report.h"

#include "parsers/registry.h"
#include "parsers/scan.h"

enum { KNOWN_VERSION = 7, LENGTH_SIZE = 4, MAX_FIRST_NAMES = 1 << 14 };

/* The numbers of the fields, message by message. */
enum { HEADER_VERSION = 1 };
enum {
    BLOCK_MODULES = 1,
    BLOCK_LAUNCHES = 2,
    BLOCK_STRINGS = 4,
    BLOCK_PAYLOAD_SIZE = 5,
    BLOCK_PROCESS = 6,
    BLOCK_RANGES = 7,
    BLOCK_COMMAND_LISTS = 8,
    BLOCK_GRAPHS = 9,
};
enum { PROCESS_ID = 1 };
enum { LIST_ITEM = 1 }; /* of strings, of source files and of placements */
enum { MODULE_REFERENCE = 1, MODULE_CUBIN = 4, MODULE_SOURCES = 8, MODULE_PLACEMENTS = 9 };
enum { SOURCE_PATH = 1, SOURCE_TEXT = 2 };
enum { PLACEMENT_NAME = 1, PLACEMENT_ADDRESS = 2, PLACEMENT_SYMBOL = 3 };
enum {
    LAUNCH_NAME = 5,
    LAUNCH_GRID = 10,
    LAUNCH_BLOCK = 11,
    LAUNCH_METRIC = 13,
    LAUNCH_MODULE = 15
};
enum { METRIC_NAME = 1, METRIC_VALUE = 2, METRIC_INSTANCE = 3 };
enum { INSTANCE_ID = 1, INSTANCE_VALUE = 2 };
enum { VALUE_FLOAT = 2, VALUE_DOUBLE = 3, VALUE_U32 = 4, VALUE_U64 = 5 };

/* ---- Protobuf ---- */

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

struct wire_field {
    uint64_t number; /* 0 if there is no such field */
    uint64_t value;
    struct span bytes; /* of a text or a message */
};

static struct reader message_reader(struct span message)
{
    return reader_at(message, 0, NULL, NULL);
}

/* False at the end, and where the reader fails. */
static inline bool next_field(struct reader *r, struct wire_field *field)
{
    if (r->at >= r->bytes.size)
        return false;
    const uint64_t tag = read_varint(r);
    *field = (struct wire_field){.number = tag >> 3};
    switch (tag & 7) {
    case WIRE_VARINT:
        field->value = read_varint(r);
        break;
    case WIRE_64_BITS:
        field->value = read_uint(r, 8);
        break;
    case WIRE_BYTES:
        field->bytes = read_bytes(r, read_varint(r));
        break;
    case WIRE_32_BITS:
        field->value = read_uint(r, 4);
        break;
    default:
        r->failed = true;
    }
    r->failed |= !field->number;
    return !r->failed;
}

static inline bool next_numbered(struct reader *r, uint64_t number, struct wire_field *field)
{
    while (next_field(r, field))
        if (field->number == number)
            return true;
    return false;
}

static inline struct wire_field field_of(struct span message, uint64_t number)
{
    struct reader r = message_reader(message);
    struct wire_field field;
    return next_numbered(&r, number, &field) ? field : (struct wire_field){0};
}

static bool is_sound(struct span message)
{
    struct reader r = message_reader(message);
    struct wire_field field;
    while (next_field(&r, &field))
        continue;
    return !r.failed;
}

/* ---- Metrics ---- */

static uint64_t rounded(double number)
{
    if (number >= 0 && number <= (double)MAX_EXACT_INTEGER)
        return (uint64_t)(number + 0.5);
    return UNKNOWN;
}

/* One metric is a float in some versions, and an integer in others. */
static inline uint64_t count_in(struct span value)
{
    struct reader r = message_reader(value);
    struct wire_field field;
    if (!next_field(&r, &field))
        return UNKNOWN;
    switch (field.number) {
    case VALUE_FLOAT:
        return rounded(float_of_bits((uint32_t)field.value));
    case VALUE_DOUBLE:
        return rounded(double_of_bits(field.value));
    case VALUE_U32:
    case VALUE_U64:
        return field.value;
    default:
        return UNKNOWN;
    }
}

bool ncu_next_metric(struct reader *launch, struct ncu_metric *metric)
{
    struct wire_field field;
    if (!next_numbered(launch, LAUNCH_METRIC, &field))
        return false;
    const struct wire_field name = field_of(field.bytes, METRIC_NAME);
    *metric = (struct ncu_metric){name.number ? name.value : UNKNOWN, field.bytes};
    return true;
}

uint64_t ncu_metric_value(struct ncu_metric metric)
{
    return count_in(field_of(metric.message, METRIC_VALUE).bytes);
}

bool ncu_next_instance(struct reader *metric, struct ncu_instance *instance)
{
    struct wire_field field;
    if (!next_numbered(metric, METRIC_INSTANCE, &field))
        return false;
    instance->id = count_in(field_of(field.bytes, INSTANCE_ID).bytes);
    instance->value = count_in(field_of(field.bytes, INSTANCE_VALUE).bytes);
    metric->failed = instance->id == UNKNOWN || instance->value == UNKNOWN;
    return !metric->failed;
}

/* ---- Records ---- */

/* A reference names a module only within its process. */
struct module_key {
    uint64_t process, reference;
};

/* A record that is, or names, a module. */
struct mention {
    struct module_key key;
    struct span module; /* its message; empty for a launch */
    size_t launch;      /* else NOT_FOUND */
    size_t order;
};

struct indexer {
    struct parse *parse;
    struct ncu_report report;
    VECTOR(struct mention) mentions;
    uint64_t process;       /* of the block in hand */
    uint64_t other_results; /* of ranges, command lists and graphs */
};

static struct extent extent_of(const struct parse *parse, struct span part)
{
    if (!part.data)
        return (struct extent){0};
    return (struct extent){(uint64_t)(part.data - parse->bytes.data), part.size};
}

static struct span read_record(struct reader *r)
{
    return read_bytes(r, read_uint(r, LENGTH_SIZE));
}

static void add_child(struct indexer *indexer, struct child child)
{
    PUSH_IN(indexer->parse->scratch, &indexer->report.children, child);
}

static void add_mention(struct indexer *indexer, struct span module, size_t launch)
{
    const struct mention mention = {{indexer->process, field_of(module, MODULE_REFERENCE).value},
                                    module,
                                    launch,
                                    indexer->mentions.count};
    PUSH_IN(indexer->parse->scratch, &indexer->mentions, mention);
}

static bool read_sources(struct indexer *indexer, struct span list)
{
    struct reader r = message_reader(list);
    for (struct wire_field file;
         next_numbered(&r, LIST_ITEM, &file) && parse_spend(indexer->parse, 1);) {
        const struct extent text =
            extent_of(indexer->parse, field_of(file.bytes, SOURCE_TEXT).bytes);
        r.failed = !is_sound(file.bytes);
        if (text.size)
            add_child(indexer, (struct child){.kind = KIND_SOURCE,
                                              .header = {text.offset, 0},
                                              .at = text,
                                              .name = field_of(file.bytes, SOURCE_PATH).bytes,
                                              .flags = CHILD_LEAF});
    }
    return !r.failed;
}

/* What stands before any damage is kept. */
static bool read_module(struct indexer *indexer, struct span module)
{
    const struct extent cubin = extent_of(indexer->parse, field_of(module, MODULE_CUBIN).bytes);
    if (cubin.size)
        add_child(indexer,
                  (struct child){.kind = KIND_CUBIN, .header = {cubin.offset, 0}, .at = cubin});
    add_mention(indexer, module, NOT_FOUND);
    return read_sources(indexer, field_of(module, MODULE_SOURCES).bytes) && is_sound(module);
}

static void read_sides(struct span message, uint64_t sides[3])
{
    for (uint64_t i = 0; i < 3; i++) {
        const struct wire_field side = field_of(message, 1 + i);
        sides[i] = side.number ? side.value : UNKNOWN;
    }
}

static struct ncu_launch launch_in(struct span message)
{
    struct ncu_launch launch = {.message = message, .name = field_of(message, LAUNCH_NAME).bytes};
    read_sides(field_of(message, LAUNCH_GRID).bytes, launch.grid);
    read_sides(field_of(message, LAUNCH_BLOCK).bytes, launch.block);
    return launch;
}

void ncu_passed(struct parse *parse, const struct ncu_launch *launch)
{
    if (parse->services)
        parse->services->passed(parse, extent_end(extent_of(parse, launch->message)));
}

static bool read_launch(struct indexer *indexer, struct span message)
{
    const struct ncu_launch launch = launch_in(message);
    if (!launch.name.size || !is_sound(message))
        return false;
    const struct extent at = extent_of(indexer->parse, message);
    add_child(indexer, (struct child){.kind = KIND_LAUNCH,
                                      .header = {at.offset - LENGTH_SIZE, LENGTH_SIZE},
                                      .at = at,
                                      .name = launch.name,
                                      .flags = CHILD_LEAF});
    add_mention(indexer, field_of(message, LAUNCH_MODULE).bytes, indexer->report.launches.count);
    PUSH_IN(indexer->parse->scratch, &indexer->report.launches, launch);
    ncu_passed(indexer->parse, &launch);
    return true;
}

static void read_records(struct indexer *indexer, struct reader *payload, uint64_t count,
                         const char *noun, bool (*read)(struct indexer *, struct span))
{
    struct parse *parse = indexer->parse;
    for (; count && !payload->failed && parse_spend(parse, 16); count--) {
        const uint64_t offset = payload->at;
        const struct span message = read_record(payload);
        if (payload->failed)
            report(parse, &parse->diagnostics, MALFORMED, offset,
                   "a %s runs past the end of its block", noun);
        else if (!read(indexer, message))
            report(parse, &parse->diagnostics, MALFORMED, offset, "the record of a %s is invalid",
                   noun);
    }
}

/* ---- Blocks ---- */

/* The tables add up, and a launch may use a name of a later one. */
static bool read_metric_names(struct indexer *indexer, struct span header)
{
    struct reader r = message_reader(field_of(header, BLOCK_STRINGS).bytes);
    for (struct wire_field name;
         next_numbered(&r, LIST_ITEM, &name) && parse_spend(indexer->parse, 1);)
        PUSH_IN(indexer->parse->scratch, &indexer->report.metric_names, name.bytes);
    return !r.failed;
}

/* False if the next block cannot be found. */
static bool read_block(struct indexer *indexer, struct reader *file)
{
    struct parse *parse = indexer->parse;
    const uint64_t start = file->at;
    const struct span header = read_record(file);
    const struct wire_field size = field_of(header, BLOCK_PAYLOAD_SIZE);
    if (file->failed || !header.size || !is_sound(header) || !read_metric_names(indexer, header)) {
        report(parse, &parse->diagnostics, MALFORMED, start, "the header of a block is %s",
               file->failed ? "truncated" : "invalid");
        indexer->report.unread_from = start;
        return false;
    }
    struct extent at = {file->at, size.value};
    const bool is_whole = parse_fits(parse, &parse->diagnostics, "a block", &at);
    file->at = extent_end(at);

    struct reader payload = reader_at(span_slice(parse->bytes, 0, file->at), at.offset, NULL, NULL);
    indexer->process = field_of(field_of(header, BLOCK_PROCESS).bytes, PROCESS_ID).value;
    read_records(indexer, &payload, field_of(header, BLOCK_MODULES).value, "module", read_module);
    read_records(indexer, &payload, field_of(header, BLOCK_LAUNCHES).value, "launch", read_launch);
    uint64_t others = 0;
    for (uint64_t number = BLOCK_RANGES; number <= BLOCK_GRAPHS; number++)
        others = add_capped(others, field_of(header, number).value);
    indexer->other_results = add_capped(indexer->other_results, others);
    if (!payload.failed && !others && payload.at < file->at)
        report(parse, &parse->diagnostics, UNREAD, payload.at,
               "%" PRIu64 " bytes of a block are neither a module nor a launch",
               file->at - payload.at);
    if (!is_whole)
        indexer->report.unread_from = payload.at;
    return is_whole;
}

/* False if it is not of the version that we know. */
static bool read_file_header(struct parse *parse, struct reader *file)
{
    field_text(file, "magic", sizeof NCU_REPORT_MAGIC - 1);
    const struct span header = read_record(file);
    const struct wire_field version = field_of(header, HEADER_VERSION);
    if (!version.number) {
        report(parse, &parse->diagnostics, MALFORMED, 0, "the report's header is %s",
               file->failed ? "truncated" : "invalid");
        return false;
    }
    show_number(file, "version", version.value, extent_of(parse, header));
    if (version.value != KNOWN_VERSION)
        report(parse, &parse->diagnostics, UNREAD, 0,
               "the launches of a report of version %" PRIu64 " are not read", version.value);
    return version.value == KNOWN_VERSION;
}

/* ---- Joining launches to modules ---- */

static int compare_keys(const struct mention *a, const struct mention *b)
{
    if (a->key.process != b->key.process)
        return compare_u64(a->key.process, b->key.process);
    return compare_u64(a->key.reference, b->key.reference);
}

static int by_key_and_order(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    const int order = compare_keys(a, b);
    return order ? order : compare_u64(a->order, b->order);
}

static void add_placements(struct parse *parse, struct ncu_module *module, struct span list)
{
    struct reader r = message_reader(list);
    for (struct wire_field item; next_numbered(&r, LIST_ITEM, &item) && parse_spend(parse, 1);)
        PUSH_IN(parse->scratch, &module->placements,
                ((struct ncu_placement){field_of(item.bytes, PLACEMENT_NAME).bytes,
                                        field_of(item.bytes, PLACEMENT_ADDRESS).value,
                                        field_of(item.bytes, PLACEMENT_SYMBOL).value}));
}

/* A second cubin under one reference is a new module, for the launches after it. */
static void join_modules(struct indexer *indexer)
{
    struct parse *parse = indexer->parse;
    struct ncu_report *ncu = &indexer->report;
    struct mention *mentions = indexer->mentions.items;
    const size_t count = indexer->mentions.count;
    if (!mentions)
        return;
    sort_array(mentions, count, sizeof *mentions, by_key_and_order);
    RESERVE_IN(parse->scratch, &ncu->modules, count); /* so none moves */
    struct ncu_module *module = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct span message = mentions[i].module;
        struct extent cubin = {0};
        if (mentions[i].launch == NOT_FOUND)
            cubin = extent_of(parse, field_of(message, MODULE_CUBIN).bytes);
        if (!module || compare_keys(&mentions[i - 1], &mentions[i]) ||
            (cubin.size && module->cubin.size)) {
            module = &ncu->modules.items[ncu->modules.count++];
            *module = (struct ncu_module){0};
        }
        if (cubin.size)
            module->cubin = cubin;
        add_placements(parse, module, field_of(message, MODULE_PLACEMENTS).bytes);
        if (mentions[i].launch != NOT_FOUND)
            ncu->launches.items[mentions[i].launch].module = module;
    }
}

struct ncu_report ncu_report_read(struct parse *parse)
{
    struct indexer indexer = {.parse = parse};
    struct reader file = reader_at(parse->bytes, 0, NULL, NULL);
    if (!read_file_header(parse, &file))
        return (struct ncu_report){.unread_from = 1};
    while (file.at < parse->bytes.size && parse_spend(parse, 16) && read_block(&indexer, &file))
        continue;
    join_modules(&indexer);
    if (indexer.other_results)
        diagnose(&parse->diagnostics, UNREAD,
                 "the results of ranges and graphs are not read: profile with --replay-mode kernel "
                 "and --graph-profiling node");
    else if (!indexer.report.launches.count && parse->diagnostics.inspection == COMPLETE)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
               "the report ends before its first launch");
    return indexer.report;
}

/* ---- The format ---- */

static void report_missing_code(struct parse *parse, const struct ncu_report *ncu)
{
    const struct ncu_launch *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < ncu->launches.count; i++)
        if (!ncu->launches.items[i].module->cubin.size && !count++)
            first = &ncu->launches.items[i];
    if (first)
        report(parse, &parse->diagnostics, UNREAD, extent_of(parse, first->message).offset,
               "the code of %zu of its %zu launches is not in the report: profile with "
               "--import-sass on, or open the program with --profile",
               count, ncu->launches.count);
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "Nsight Compute report";
    const struct ncu_report ncu = ncu_report_read(parse);
    if (!inspection_is_damage(parse->diagnostics.inspection))
        report_missing_code(parse, &ncu);
    for (size_t i = 0; i < ncu.children.count; i++)
        if (!emit_child(parse, &ncu.children.items[i]))
            return;
    if (ncu.unread_from)
        scan_from(parse, ncu.unread_from);
}

static void describe(struct parse *parse)
{
    struct reader file = parse_reader(parse, 0, "report");
    read_file_header(parse, &file);
}

/* The first launch brings the names of the metrics, so this need not walk the whole report. */
static struct ncu_report read_first_names(struct parse *parse)
{
    struct indexer indexer = {.parse = parse};
    struct reader file = reader_at(parse->bytes, sizeof NCU_REPORT_MAGIC - 1, NULL, NULL);
    parse->effort = min_u64(parse->effort, MAX_FIRST_NAMES);
    read_record(&file);
    for (uint64_t launches = 0; !launches && !file.failed && parse_spend(parse, 16);) {
        const struct span header = read_record(&file);
        read_metric_names(&indexer, header);
        read_bytes(&file, field_of(header, BLOCK_PAYLOAD_SIZE).value);
        launches = field_of(header, BLOCK_LAUNCHES).value;
    }
    return indexer.report;
}

const char *const ncu_figure_metrics[NCU_FIGURES] = {
    [NCU_TIME_NS] = "gpu__time_duration.sum",
    [NCU_REGISTERS] = "launch__registers_per_thread",
    [NCU_STATIC_SHARED] = "launch__shared_mem_per_block_static",
    [NCU_DYNAMIC_SHARED] = "launch__shared_mem_per_block_dynamic",
    [NCU_SM_MAJOR] = "device__attribute_compute_capability_major",
    [NCU_SM_MINOR] = "device__attribute_compute_capability_minor",
};

static void describe_metric(const struct reader *r, const struct parse *parse, struct span name,
                            struct ncu_metric metric)
{
    static const char *const keys[NCU_FIGURES] = {
        [NCU_TIME_NS] = "time_ns",
        [NCU_REGISTERS] = "registers",
        [NCU_STATIC_SHARED] = "static_shared_bytes",
        [NCU_DYNAMIC_SHARED] = "dynamic_shared_bytes",
    };
    for (size_t i = 0; i < NCU_FIGURES; i++)
        if (keys[i] && span_is(name, ncu_figure_metrics[i]) && ncu_metric_value(metric) != UNKNOWN)
            show_number(r, keys[i], ncu_metric_value(metric), extent_of(parse, metric.message));
}

static void describe_sides(const struct reader *r, const struct parse *parse, const char *key,
                           struct span message)
{
    uint64_t sides[3];
    read_sides(message, sides);
    if (sides[0] == UNKNOWN || sides[1] == UNKNOWN || sides[2] == UNKNOWN)
        return;
    const char *text = arena_print(parse->scratch, "%" PRIu64 ",%" PRIu64 ",%" PRIu64, sides[0],
                                   sides[1], sides[2]);
    reader_report(r, (struct field){.key = key,
                                    .type = FIELD_TEXT,
                                    .text = span_of(text),
                                    .at = extent_of(parse, message)});
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    if (kind != KIND_LAUNCH)
        return;
    struct reader r = parse_reader(parse, anchor, "launch");
    const struct span message = read_bytes(&r, field_uint(&r, "size", LENGTH_SIZE));
    describe_sides(&r, parse, "grid", field_of(message, LAUNCH_GRID).bytes);
    describe_sides(&r, parse, "block", field_of(message, LAUNCH_BLOCK).bytes);
    const struct ncu_report names = read_first_names(parse);
    struct reader metrics = message_reader(message);
    for (struct ncu_metric metric; ncu_next_metric(&metrics, &metric);)
        if (metric.name < names.metric_names.count)
            describe_metric(&r, parse, names.metric_names.items[metric.name], metric);
}

const struct format ncu_report_format = {
    .name = "ncu report",
    .kind = KIND_NCU_REPORT,
    .magic = SPAN_INIT(NCU_REPORT_MAGIC),
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
};
