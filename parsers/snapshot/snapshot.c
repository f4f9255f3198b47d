#include "parsers/snapshot/snapshot.h"

#include "parsers/registry.h"

struct snapshot_header snapshot_header_of(struct parse *parse)
{
    struct reader r = parse_reader(parse, strlen(SNAPSHOT_MAGIC), "snapshot");
    const bool is_converted = field_hex(&r, "line_feed", 1) == '\r';
    struct snapshot_header header = {.version = field_uint(&r, "version", 4)};
    header.compression = field_uint(&r, "compression", 4);
    header.decoded_size = field_uint(&r, "decoded_size", 8);
    header.payload = span_from(parse->bytes, r.at);
    if (is_converted)
        report(parse, &parse->diagnostics, MALFORMED, strlen(SNAPSHOT_MAGIC),
               "the snapshot's line endings were converted: store and copy it as a binary file");
    else if (header.version > SNAPSHOT_VERSION)
        report(parse, &parse->diagnostics, MALFORMED, strlen(SNAPSHOT_MAGIC) + 1,
               "the snapshot has format version %" PRIu64 ", and needs a newer gpudig",
               header.version);
    else if (r.failed || !header.version || header.compression > SNAPSHOT_ZSTD)
        report(parse, &parse->diagnostics, MALFORMED, 0, "the snapshot's header is damaged");
    return header;
}

static void read_header(struct parse *parse)
{
    snapshot_header_of(parse);
}

const struct format snapshot_format = {
    .name = "snapshot",
    .kind = KIND_SNAPSHOT,
    .magic = SPAN_INIT(SNAPSHOT_MAGIC),
    .never_scanned = true,
    .expand = read_header,
    .describe = read_header,
};
