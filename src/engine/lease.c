#include "src/engine/lease.h"

#include "src/engine/cache.h"
#include "src/engine/unpacking.h"

struct decoding {
    const struct task *task;
    const struct lease *stored;
    struct unpacking *unpacking;
};

PRINTF_LIKE(5, 6)
static bool refuse(struct task *task, struct lease *lease, enum inspection inspection,
                   const struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(&task->scratch, format, arguments);
    va_end(arguments);
    if (!node_is_file(node))
        text = arena_print(&task->scratch, "at 0x%" PRIx64 ": %s", node->at.offset, text);
    lease->inspection = inspection;
    lease->refusal = span_chars(store_name(node->document->store, span_of(text))->text);
    return false;
}

static bool on_progress(void *context, uint64_t consumed)
{
    const struct decoding *decoding = context;
    lease_passed(decoding->stored, consumed);
    if (decoding->unpacking)
        decoding->unpacking->consumed += consumed;
    return !task_is_cancelled(decoding->task);
}

static bool on_output(void *context, struct span bytes)
{
    return unpacking_add(((struct decoding *)context)->unpacking, bytes);
}

bool node_is_spooled(const struct node *node)
{
    return node->kind == KIND_FILE && codec_can_flow(node->branch.codec) &&
           (node->branch.decoded_size > SPOOL_MEMORY || (node->flags & CHILD_CUT_SHORT));
}

/* Returns NULL, or why there is no room. */
static const char *decode_to_spool(struct task *task, struct stream *stream, struct lease *lease)
{
    struct node *node = lease->space;
    const uint64_t claim = node->branch.decoded_size;
    struct unpacking unpacking;
    unpacking_begin(&unpacking, task, node, (struct extent){UNKNOWN, stream->input.size}, claim);
    unpacking.takes_crc = node->branch.checksum == CHECKSUM_CRC32;
    ((struct decoding *)stream->context)->unpacking = &unpacking;
    stream->on_output = on_output;
    stream->goes_on = true;
    stream_measure(&task->codecs, stream, claim);
    unpacking_flush(&unpacking);
    lease->matches_crc = unpacking.takes_crc && unpacking.crc == node->branch.checksum_value;
    if ((node->flags & CHILD_CUT_SHORT) && unpacking.spool.size == claim)
        stream->size = (struct stream_size){STREAM_WHOLE, stream->size.stored, claim, NULL};
    const struct mapping mapping =
        stream->size.status == STREAM_WHOLE ? spool_finish(&unpacking.spool) : (struct mapping){0};
    if (mapping.bytes)
        cache_take(node->document->cache, lease->buffer, mapping);
    const char *complaint =
        unpacking.spool.error ? spool_complaint(&task->scratch, &unpacking.spool) : NULL;
    unpacking_end(&unpacking, mapping.bytes ? node : NULL);
    ((struct decoding *)stream->context)->unpacking = NULL;
    return complaint;
}

static bool decode(struct task *task, const struct lease *stored, struct lease *lease)
{
    const struct node *node = lease->space;
    const uint64_t claim = node->branch.decoded_size;
    const char *codec = codec_name(node->branch.codec);
    struct stream stream = {.codec = node->branch.codec,
                            .input = stored->bytes,
                            .on_progress = on_progress,
                            .context = &(struct decoding){task, stored, NULL}};
    const char *complaint = NULL;
    if (node_is_spooled(node))
        complaint = decode_to_spool(task, &stream, lease);
    else
        stream_decode(&task->codecs, &stream, lease->buffer->bytes, claim);
    if (complaint)
        return refuse(task, lease, CAPACITY, node, "%s", complaint);
    if (stream.size.status == STREAM_CANCELLED)
        return false;
    if (stream.size.status == STREAM_CORRUPT)
        return refuse(task, lease, MALFORMED, node, "the %s data does not decode: %s", codec,
                      stream.cause);
    if (stream.size.status == STREAM_TOO_LARGE)
        return refuse(task, lease, MALFORMED, node,
                      "the %s data decodes to more than the %" PRIu64 " bytes claimed", codec,
                      claim);
    lease->shortfall = claim - stream.size.decoded;
    if (lease->shortfall)
        return refuse(task, lease, MALFORMED, node,
                      "the %s data decodes to %" PRIu64 " bytes, but %" PRIu64 " are claimed",
                      codec, stream.size.decoded, claim);
    return true;
}

static bool pin_decoded(struct task *task, const struct lease *stored, struct lease *lease)
{
    struct node *node = lease->space;
    const struct document *document = node->document;
    /* A container that is decoded a second time is kept, or each object would decode it again. */
    const bool is_revisited = document->settings.revisits || node_is_open(node);
    const bool keep = !task->passing || (is_revisited && !kind_is_object(node->kind));
    const uint64_t size = node->branch.decoded_size;
    switch (cache_pin(document->cache, &node->branch.buffer,
                      node_is_spooled(node) ? CACHE_NO_ROOM : size, keep, task->cancel,
                      &lease->buffer)) {
    case CACHE_CANCELLED:
        return false;
    case CACHE_NO_MEMORY:
        return refuse(task, lease, CAPACITY, node, "there is no memory to decode %" PRIu64 " bytes",
                      size);
    case CACHE_FILL: {
        const bool decoded = decode(task, stored, lease);
        cache_filled(document->cache, lease->buffer, decoded);
        return decoded;
    }
    case CACHE_HIT:
        break;
    }
    return true;
}

static bool lease_decoded(struct task *task, struct node *node, struct lease *lease)
{
    const uint64_t size = node->branch.decoded_size, limit = node->document->settings.max_object;
    if (node_is_open(node) && !node_was_read(node)) {
        const struct diagnostics *diagnostics = node_diagnostics(node);
        lease->inspection = diagnostics->inspection;
        lease->refusal = diagnostics->count ? diagnostics->limitations[diagnostics->count - 1]
                                            : "it is not decoded";
        return false;
    }
    if (size > limit)
        return refuse(task, lease, CAPACITY, node,
                      "it claims %" PRIu64 " bytes, over the limit of %" PRIu64
                      " for one object (--max-object)",
                      size, limit);
    if (size > codec_max_size(node->branch.codec))
        return refuse(task, lease, CAPACITY, node,
                      "it claims %" PRIu64 " bytes, over the limit of %" PRIu64 " for %s data",
                      size, codec_max_size(node->branch.codec), codec_name(node->branch.codec));
    struct lease stored;
    if (!lease_begin(task, node_stored(node), &stored)) {
        *lease = stored;
        return false;
    }
    const bool pinned = pin_decoded(task, &stored, lease);
    lease_end(&stored);
    if (pinned)
        lease->bytes = (struct span){lease->buffer->bytes, size};
    return pinned;
}

bool lease_if_cached(struct node *space, struct lease *lease)
{
    *lease = (struct lease){.space = space};
    if (!space)
        return false;
    if (node_is_file(space)) {
        lease->refusal = mapped_file_acquire(space->branch.file, &lease->bytes);
        return !lease->refusal;
    }
    lease->buffer = cache_hold(space->document->cache, &space->branch.buffer);
    if (lease->buffer)
        lease->bytes = (struct span){lease->buffer->bytes, space->branch.decoded_size};
    return lease->buffer != NULL;
}

bool lease_begin(struct task *task, struct place place, struct lease *lease)
{
    if (!lease_if_cached(place.space, lease)) {
        if (!place.space) {
            lease->inspection = OPAQUE;
            lease->refusal = "it has no bytes of its own";
            return false;
        }
        if (lease->refusal)
            return refuse(task, lease, MALFORMED, place.space, "cannot be read: %s",
                          lease->refusal);
        if (!lease_decoded(task, place.space, lease))
            return false;
    }
    lease->bytes = span_at(lease->bytes, place.at);
    return true;
}

void lease_keep_for_next(const struct lease *lease)
{
    if (lease->buffer)
        cache_await_reader(lease->space->document->cache, lease->buffer);
}

void lease_end(struct lease *lease)
{
    if (lease->buffer)
        cache_unpin(lease->space->document->cache, lease->buffer);
    else
        mapped_file_release(lease->space->branch.file);
}

void lease_passed(const struct lease *lease, uint64_t size)
{
    /* The explorer stays open beside other work, so it gives up a little speed to be smaller. */
    const uint64_t resident =
        lease->space->document->settings.browsing ? RESIDENT_PAGES / 2 : RESIDENT_PAGES;
    if (lease->buffer)
        buffer_touch(lease->buffer, size, resident);
    else
        mapped_file_touch(lease->space->branch.file, size, resident);
}
