#include "parsers/triton/metadata.h"

#include <inttypes.h>
#include <jansson.h>

#define MAX_JSON_SIZE (16 * MIB)
#define MAX_RECORD_SIZE MIB /* real ones take 2 KiB */

/* UNKNOWN unless it is a count that a launch could have. */
static uint64_t count_in(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    const double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number > INT32_MAX || number > (int32_t)number)
        return UNKNOWN;
    return (uint64_t)number;
}

static const char *text_in(struct arena *arena, const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? arena_print(arena, "%s", text) : NULL;
}

static const char *configuration_of(struct arena *arena, const json_t *record)
{
    const uint64_t stages = count_in(record, "num_stages"), blocks = count_in(record, "num_ctas");
    return arena_print(
        arena, "warps=%" PRIu64 "%s%s shared=%" PRIu64, count_in(record, "num_warps"),
        stages == UNKNOWN ? "" : arena_print(arena, " stages=%" PRIu64, stages),
        blocks == UNKNOWN || blocks == 1 ? "" : arena_print(arena, " ctas=%" PRIu64, blocks),
        count_in(record, "shared"));
}

static bool has(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    return value && !json_is_null(value);
}

/* No one key is needed, so that a record which has lost one is still known for what it is. */
static bool is_tritons(const json_t *record)
{
    if (has(record, "num_warps"))
        return has(record, "shared") || has(record, "name");
    return has(record, "shared") && (has(record, "num_stages") || has(record, "warp_size"));
}

static uint64_t warp_size_of(const struct parse *parse, const json_t *record)
{
    const json_t *target = json_object_get(record, "target");
    if (has(record, "warp_size"))
        return count_in(record, "warp_size");
    if (has(target, "warp_size"))
        return count_in(target, "warp_size");
    return parse->identity.kind == KIND_AMDGPU ? 64 : 32; /* Triton 2 does not say */
}

/* Returns NULL, or the key that is missing or wrong. */
static const char *take_record(struct parse *parse, const json_t *record)
{
    const char *kernel = text_in(parse->scratch, record, "name");
    const uint64_t lanes = warp_size_of(parse, record);
    const uint64_t threads = multiply_capped(count_in(record, "num_warps"), lanes);
    const uint64_t shared = count_in(record, "shared");
    const uint64_t columns = has(record, "tmem_size") ? count_in(record, "tmem_size") : 0;
    if (!kernel)
        return "name";
    if (!lanes || lanes == UNKNOWN)
        return "warp_size";
    if (!threads || threads > INT32_MAX)
        return "num_warps";
    if (shared == UNKNOWN)
        return "shared";
    if (columns == UNKNOWN)
        return "tmem_size";
    const char *hash = text_in(parse->scratch, record, "hash");
    struct triton_metadata *triton = arena_allocate(parse->scratch, 1, sizeof *triton);
    *triton = (struct triton_metadata){.kernel = kernel,
                                       .threads = (uint32_t)threads,
                                       .shared_bytes = (uint32_t)shared,
                                       .tensor_columns = (uint32_t)columns,
                                       .configuration = configuration_of(parse->scratch, record),
                                       .hash = hash ? hash : ""};
    parse->identity.triton = triton;
    return NULL;
}

static void note_unused(struct parse *parse, enum inspection inspection, const char *cause)
{
    const char *state = inspection == MALFORMED ? "is damaged" : "is not used";
    diagnose(&parse->diagnostics, inspection,
             arena_print(parse->scratch, "the .json beside it %s: %s", state, cause));
}

static void read_record(struct parse *parse, struct span text)
{
    const struct span mark = SPAN("\xef\xbb\xbf");
    if (span_starts(text, mark))
        text = span_from(text, mark.size);
    json_error_t error;
    json_t *record = json_loadb(span_chars(text), text.size,
                                JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    const char *wrong_key = is_tritons(record) ? take_record(parse, record) : NULL;
    if (!record)
        note_unused(parse, MALFORMED,
                    arena_print(parse->scratch, "line %d: %s", error.line, error.text));
    else if (!is_tritons(record))
        note_unused(parse, COMPLETE, "it is not Triton metadata");
    else if (wrong_key)
        note_unused(parse, MALFORMED,
                    arena_print(parse->scratch,
                                "\"%s\" is missing, or is not a value that Triton writes",
                                wrong_key));
    json_decref(record);
}

void triton_read_metadata(struct parse *parse)
{
    if (!parse->services->read_beside)
        return;
    const struct small_file file = parse->services->read_beside(parse, ".json", MAX_JSON_SIZE);
    if (!file.exists)
        return;
    if (file.error)
        note_unused(parse, UNREAD, file.error);
    else if (file.bytes.size <= MAX_RECORD_SIZE)
        read_record(parse, file.bytes);
    else if (span_find(file.bytes, SPAN("\"num_warps\"")) == NOT_FOUND)
        note_unused(parse, COMPLETE, "it is not Triton metadata");
    else
        note_unused(parse, CAPACITY, "it is over the limit of 1 MiB");
}
