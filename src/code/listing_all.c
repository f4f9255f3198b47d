#include "src/code/listing_all.h"

#include "src/base/threads.h"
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
    struct table *gathered; /* copies of its rows, unless they are written as they come */
};

struct writer {
    const struct listings_request *request;
    VECTOR(struct batch) batches;
    size_t gathered_batches;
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
            PUSH_IN(writer->arena, &writer->batches, ((struct batch){{i, 0}, shared, NULL}));
            shared->batches_left++;
            bytes = 0;
        }
        writer->batches.items[writer->batches.count - 1].kernels.size++;
        bytes += code[i]->at.size;
    }
}

/* ---- Choosing rows ---- */

static void sort_and_cut(struct table *table, const struct row_choice *choice)
{
    if (choice->order)
        table_sort(table, choice->order);
    table->rows.count = min_u64(table->rows.count, choice->limit);
    if (choice->columns)
        table_choose(table, choice->columns);
}

struct undecided narrow_rows(struct table *table, const struct row_choice *choice)
{
    struct undecided undecided = {0};
    if (choice->where) {
        struct expr *where = expr_parse(span_of(choice->where), &table->columns);
        undecided = table_filter(table, where);
        expr_free(where);
    }
    sort_and_cut(table, choice);
    return undecided;
}

static struct table *empty_table(void)
{
    return listing_table(&(struct task){0}, NULL, (struct extent){0}, true);
}

/* ---- One batch ---- */

static void note_outcome(struct writer *writer, size_t index, const char *error, bool is_listed)
{
    pthread_mutex_lock(&writer->lock);
    writer->outcome.has_listed |= is_listed;
    if (error && (!writer->outcome.failures++ || index < writer->first_failure)) {
        writer->first_failure = index;
        writer->outcome.first_failure = writer->request->code.items[index];
        writer->outcome.first_error = arena_print(writer->arena, "%s", error);
    }
    pthread_mutex_unlock(&writer->lock);
}

static void note_undecided(struct writer *writer, struct undecided undecided)
{
    struct listings_outcome *outcome = &writer->outcome;
    pthread_mutex_lock(&writer->lock);
    for (const struct open_rows *open = undecided.items; undecided.count--; open++) {
        outcome->undecided += open->rows.count;
        if (!outcome->why_undecided || strcmp(open->reason, outcome->why_undecided) < 0)
            outcome->why_undecided = arena_print(writer->arena, "%s", open->reason);
    }
    pthread_mutex_unlock(&writer->lock);
}

static const char *separator_of(const struct listings_request *request)
{
    return request->wants_rows ? request->format->separator : "\n";
}

static void add_listing(struct writer *writer, struct task *task, const struct batch *batch,
                        const struct listing *listing, struct text *text)
{
    const struct listings_request *request = writer->request;
    if (!request->wants_rows) {
        text_separate(text, separator_of(request));
        listing_add_text(text, listing);
        return;
    }
    struct table *table = listing_table(task, listing, (struct extent){0, SIZE_MAX}, true);
    note_undecided(writer, narrow_rows(table, &request->rows));
    if (batch->gathered) {
        copy_listing_rows(batch->gathered, table);
    } else if (table->rows.count) {
        text_separate(text, separator_of(request));
        table_add_rows(text, request->format, table);
    }
    table_free(table);
}

static void add_kernel(struct writer *writer, struct task *task, const struct batch *batch,
                       size_t index, struct text *text)
{
    struct node *kernel = writer->request->code.items[index];
    if (kind_is_text(node_kind(kernel->parent))) {
        text_separate(text, "\n");
        const char *error = add_code_text(task, text, node_contents(kernel));
        note_outcome(writer, index, error, !error);
        return;
    }
    struct listing listing;
    listing_make_in(task, &batch->shared->object, kernel, &listing);
    if (listing.lines.count)
        add_listing(writer, task, batch, &listing, text);
    note_outcome(writer, index, listing.error, listing.lines.count);
    listing_free(&listing);
}

static void list_batch(struct writer *writer, const struct batch *batch, struct text *text)
{
    const struct listings_request *request = writer->request;
    struct shared_object *shared = batch->shared;
    struct task task = task_begin(NULL);
    task.passing = true;
    pthread_mutex_lock(&shared->lock);
    if (!shared->is_open)
        listed_object_open(&task, request->code.items[batch->kernels.offset]->parent,
                           &request->choice, request->wants_rows ? LIST_FLOW : LIST_SOURCE_TEXTS,
                           &shared->object);
    shared->is_open = true;
    pthread_mutex_unlock(&shared->lock);

    for (size_t i = batch->kernels.offset; i < extent_end(batch->kernels); i++)
        add_kernel(writer, &task, batch, i, text);

    pthread_mutex_lock(&shared->lock);
    if (!--shared->batches_left)
        listed_object_close(&shared->object);
    pthread_mutex_unlock(&shared->lock);
    task_end(&task);
}

/* ---- Writing them as they come ---- */

static void format_batch(const void *context, size_t index, struct arena *scratch,
                         struct text *text)
{
    (void)scratch;
    struct writer *writer = *(struct writer *const *)context;
    list_batch(writer, &writer->batches.items[index], text);
}

static void write_head(struct output *out, const struct listings_request *request)
{
    struct table *table = empty_table();
    sort_and_cut(table, &request->rows);
    struct text head = {.arena = &table->arena};
    request->format->add_head(&head, table);
    output_drain(out, &head, false);
    table_free(table);
}

static void write_as_they_come(struct output *out, struct writer *writer)
{
    const struct listings_request *request = writer->request;
    if (request->format->add_head)
        write_head(out, request);
    const bool has_written = write_joined(out, request->threads, writer->batches.count,
                                          format_batch, &writer, separator_of(request));
    if (request->wants_rows) {
        output_write(out, span_of(has_written ? "\n" : ""));
        output_write(out, span_of(request->format->end));
    }
}

/* ---- Gathering the rows first ---- */

static void gather_batch(void *context, size_t index)
{
    struct writer *writer = context;
    struct batch *batch = &writer->batches.items[writer->gathered_batches + index];
    batch->gathered = empty_table();
    list_batch(writer, batch, NULL);
}

/* A few batches for each thread at a time, so that a limit soon ends the work. */
static void gather_more(struct writer *writer, struct table *table)
{
    const unsigned threads = writer->request->threads;
    size_t count = min_u64(4 * (size_t)threads, writer->batches.count - writer->gathered_batches);
    parallel_for(threads, count, gather_batch, writer);
    while (count--) {
        struct table *rows = writer->batches.items[writer->gathered_batches++].gathered;
        copy_listing_rows(table, rows);
        table_free(rows);
    }
}

static void show_any_samples(struct table *table)
{
    const struct column *samples = column_named(&table->columns, SPAN("samples"));
    size_t row = 0;
    while (row < table->rows.count &&
           value_is_null(row_value(&table->arena, &table->rows.items[row], samples)))
        row++;
    if (row < table->rows.count) {
        table->shown.count = 0;
        table_show(table, "offset,samples,stall,loop_depth,line,text,remark,target,name");
    }
}

static void write_gathered(struct output *out, struct writer *writer)
{
    const struct row_choice *choice = &writer->request->rows;
    struct table *table = empty_table();
    while (writer->gathered_batches < writer->batches.count &&
           table->rows.count <= MAX_GATHERED_ROWS &&
           (choice->order || !writer->outcome.has_listed || table->rows.count < choice->limit)) {
        gather_more(writer, table);
        if (table->rows.count > min_u64(2 * choice->limit, MAX_GATHERED_ROWS) &&
            choice->limit <= MAX_GATHERED_ROWS) {
            struct table *best = empty_table();
            sort_and_cut(table, choice);
            copy_listing_rows(best, table);
            table_free(table);
            table = best;
        }
    }
    writer->outcome.has_too_many_rows = table->rows.count > MAX_GATHERED_ROWS;
    if (!writer->outcome.has_too_many_rows) {
        table->threads = writer->request->threads;
        show_any_samples(table);
        sort_and_cut(table, choice);
        table_write(out, writer->request->format, table, 0);
    }
    table_free(table);
}

struct listings_outcome write_all_listings(struct output *out, struct arena *arena,
                                           const struct listings_request *request)
{
    struct writer writer = {.request = request, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena};
    cut_batches(&writer);
    if (request->wants_rows &&
        (!request->format->add_row || request->rows.order || request->rows.limit < UINT32_MAX))
        write_gathered(out, &writer);
    else
        write_as_they_come(out, &writer);
    /* After a limit, or if writing has failed, some batches were never begun. */
    for (size_t i = 0; i < writer.batches.count; i++) {
        struct shared_object *shared = writer.batches.items[i].shared;
        if (shared->is_open && shared->batches_left)
            listed_object_close(&shared->object);
        shared->batches_left = 0;
    }
    return writer.outcome;
}
