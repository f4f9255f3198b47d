#include "src/code/listing_all.h"

#include <pthread.h>

#include "src/code/listing_write.h"

/* A thread takes so much code at a time, so that small kernels do not each wait for their turn. */
enum { BATCH_BYTES = 128 << 10 };

/* The first thread that needs it opens it, and the last closes it. */
struct shared_object {
    pthread_mutex_t lock;
    size_t batches_left;
    bool is_open;
    struct listed_object object;
};

/* Some kernels of one object. */
struct batch {
    struct extent kernels;
    struct shared_object *shared;
};

struct writer {
    const struct listings_request *request;
    VECTOR(struct batch) batches;
    pthread_mutex_t lock; /* for the rest */
    struct arena *arena;
    struct listings_outcome outcome;
    size_t first_failure;
};

static void cut_batches(struct writer *writer)
{
    struct node *const *code = writer->request->code.items;
    struct shared_object *shared = NULL;
    uint64_t bytes = 0;
    for (size_t i = 0; i < writer->request->code.count; i++) {
        const bool starts_object = !shared || code[i]->parent != code[i - 1]->parent;
        if (starts_object) {
            shared = arena_allocate(writer->arena, 1, sizeof *shared);
            pthread_mutex_init(&shared->lock, NULL);
        }
        if (starts_object || bytes >= BATCH_BYTES) {
            PUSH_IN(writer->arena, &writer->batches, ((struct batch){{i, 0}, shared}));
            shared->batches_left++;
            bytes = 0;
        }
        writer->batches.items[writer->batches.count - 1].kernels.size++;
        bytes += code[i]->at.size;
    }
}

static void note_failure(struct writer *writer, size_t index, const char *error)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->outcome.failures++ || index < writer->first_failure) {
        writer->first_failure = index;
        writer->outcome.first_failure = writer->request->code.items[index];
        writer->outcome.first_error = arena_print(writer->arena, "%s", error);
    }
    pthread_mutex_unlock(&writer->lock);
}

static bool is_text(const struct table_format *format)
{
    return !format->add_rows;
}

static const char *separator_of(const struct table_format *format)
{
    return is_text(format) ? "\n" : format->separator;
}

static void add_listing(struct text *text, struct task *task, const struct table_format *format,
                        const struct listing *listing)
{
    text_separate(text, separator_of(format));
    if (is_text(format)) {
        listing_add_text(text, listing);
        return;
    }
    struct table *table = listing_table(task, listing, (struct extent){0, SIZE_MAX}, true);
    format->add_rows(text, table);
    table_free(table);
}

static void add_kernel(struct writer *writer, struct task *task, const struct listed_object *object,
                       size_t index, struct text *text)
{
    struct node *kernel = writer->request->code.items[index];
    const char *error;
    struct listing listing = {0};
    if (kind_is_text(node_kind(kernel->parent))) {
        text_separate(text, "\n");
        error = add_code_text(task, text, node_contents(kernel));
    } else {
        listing_make_in(task, object, kernel, &listing);
        if (listing.lines.count)
            add_listing(text, task, writer->request->format, &listing);
        error = listing.error;
    }
    if (error)
        note_failure(writer, index, error);
    listing_free(&listing);
}

static void format_batch(const void *context, size_t index, struct arena *scratch,
                         struct text *text)
{
    (void)scratch;
    struct writer *writer = *(struct writer *const *)context;
    const struct listings_request *request = writer->request;
    const struct batch *batch = &writer->batches.items[index];
    struct shared_object *shared = batch->shared;
    struct task task = task_begin(NULL);
    task.passing = true;
    pthread_mutex_lock(&shared->lock);
    if (!shared->is_open)
        listed_object_open(
            &task, request->code.items[batch->kernels.offset]->parent, &request->choice,
            is_text(request->format) ? LIST_SOURCE_TEXTS : LIST_FLOW, &shared->object);
    shared->is_open = true;
    pthread_mutex_unlock(&shared->lock);

    for (size_t i = batch->kernels.offset; i < extent_end(batch->kernels); i++)
        add_kernel(writer, &task, &shared->object, i, text);

    pthread_mutex_lock(&shared->lock);
    if (!--shared->batches_left)
        listed_object_close(&shared->object);
    pthread_mutex_unlock(&shared->lock);
    task_end(&task);
}

static void write_head(struct output *out, const struct table_format *format)
{
    struct task task = task_begin(NULL);
    struct table *table = listing_table(&task, &(struct listing){0}, (struct extent){0}, true);
    struct text head = {.arena = &table->arena};
    format->add_head(&head, table);
    output_drain(out, &head, false);
    table_free(table);
    task_end(&task);
}

struct listings_outcome write_all_listings(struct output *out, struct arena *arena,
                                           const struct listings_request *request)
{
    const struct table_format *format = request->format;
    struct writer writer = {.request = request, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena};
    struct writer *const context = &writer;
    cut_batches(&writer);
    if (format->add_head)
        write_head(out, format);
    writer.outcome.has_written = write_joined(out, request->threads, writer.batches.count,
                                              format_batch, &context, separator_of(format));
    if (!is_text(format)) {
        output_write(out, span_of(writer.outcome.has_written ? "\n" : ""));
        output_write(out, span_of(format->end));
    }
    /* If writing has failed, some batches were never begun. */
    for (size_t i = 0; i < writer.batches.count; i++) {
        struct shared_object *shared = writer.batches.items[i].shared;
        if (shared->is_open && shared->batches_left)
            listed_object_close(&shared->object);
        shared->batches_left = 0;
    }
    return writer.outcome;
}
