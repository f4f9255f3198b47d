#include "src/base/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "parsers/base/cancel.h"
#include "src/base/threads.h"

enum { LAZY_SIZE = 1 << 18 };

bool await_descriptor(int file, short events)
{
    enum { CANCEL_MILLISECONDS = 50 };
    if (errno != EAGAIN) /* another process may have made a pipe of ours non-blocking */
        return errno == EINTR;
    poll(&(struct pollfd){.fd = file, .events = events}, 1, CANCEL_MILLISECONDS);
    return true;
}

static bool output_is_open(struct output *out)
{
    if (!out->error && is_cancelled(out->cancel))
        out->error = ECANCELED;
    return !out->error;
}

bool output_write(struct output *out, struct span bytes)
{
    while (output_is_open(out) && bytes.size) {
        const ssize_t size = write(out->file, bytes.data, bytes.size);
        if (size >= 0) {
            bytes = span_from(bytes, (size_t)size);
            if (out->written)
                *out->written += (uint64_t)size;
        } else if (!await_descriptor(out->file, POLLOUT)) {
            out->error = errno;
        }
    }
    return !out->error;
}

bool output_drain(struct output *out, struct text *text, bool lazily)
{
    if (lazily && text->size < LAZY_SIZE)
        return !out->error;
    const struct span bytes = text_span(text);
    text->size = 0;
    return output_write(out, bytes);
}

/* ---- Many threads, one order ---- */

enum { ITEMS_PER_TURN = 128 };

struct ordered_writer {
    struct output *out;
    size_t count, items_per_turn;
    const char *separator; /* between turns; or NULL */
    bool has_written;
    format_item_fn *format;
    const void *context;
    atomic_size_t next_turn;
    atomic_bool failed;
    pthread_mutex_t lock;
    pthread_cond_t passed;
    size_t writing_turn;
};

static void write_in_turn(struct ordered_writer *writer, size_t turn, struct text *text)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->writing_turn != turn)
        pthread_cond_wait(&writer->passed, &writer->lock);
    if (writer->separator && writer->has_written && text->size)
        output_write(writer->out, span_of(writer->separator));
    writer->has_written |= text->size > 0;
    writer->failed = !output_drain(writer->out, text, false);
    writer->writing_turn++;
    pthread_cond_broadcast(&writer->passed);
    pthread_mutex_unlock(&writer->lock);
}

static void run_writer(void *context, size_t runner)
{
    (void)runner;
    struct ordered_writer *writer = context;
    struct arena scratch = {0};
    struct text text = {0};
    while (!writer->failed) {
        const size_t turn = writer->next_turn++, first = turn * writer->items_per_turn;
        if (first >= writer->count)
            break;
        for (size_t i = first; i < min_u64(first + writer->items_per_turn, writer->count); i++) {
            writer->format(writer->context, i, &scratch, &text);
            arena_reset(&scratch);
        }
        write_in_turn(writer, turn, &text);
    }
    text_free(&text);
    arena_free(&scratch);
}

static void run_writers(struct ordered_writer *writer, unsigned threads)
{
    writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    writer->passed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    parallel_for(threads, min_u64(threads, writer->count / writer->items_per_turn + 1), run_writer,
                 writer);
}

void write_in_order(struct output *out, unsigned threads, size_t count, format_item_fn *format,
                    const void *context)
{
    struct ordered_writer writer = {out, count, ITEMS_PER_TURN, .format = format,
                                    .context = context};
    run_writers(&writer, threads);
}

bool write_joined(struct output *out, unsigned threads, size_t count, format_item_fn *format,
                  const void *context, const char *separator)
{
    struct ordered_writer writer = {out, count, 1, separator, .format = format, .context = context};
    run_writers(&writer, threads);
    return writer.has_written;
}
