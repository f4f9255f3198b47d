#include "src/views/files.h"

#include <stdlib.h>

#include "src/codec/codec.h"
#include "src/engine/mapped_file.h"
#include "src/gpus/releases.h"
#include "src/oci/layers.h"
#include "src/profile/profile.h"
#include "src/size/rollup.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/programs.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"

/* ---- The columns that name a program ---- */

void add_program_columns(struct table *table)
{
    static const struct column columns[] = {CELL(PROGRAM_FILE, "file", NULL, COLUMN_TEXT),
                                            CELL(PROGRAM_MEMBER, "member", NULL, COLUMN_TEXT)};
    add_columns(table, columns, COUNT(columns));
}

/* "libx.so", or "libx.so (linux/arm64)" in an image of several platforms. */
static struct span program_label(struct arena *arena, const struct node *program, struct span path)
{
    const struct span platform = member_platform(program);
    if (platform.size && span_starts(path, platform))
        path = span_from(path, platform.size + 1);
    struct text label = {.arena = arena};
    text_add(&label, path_ending(path, 1));
    if (platform.size)
        text_print(&label, " (%.*s)", SPAN_PRINT(platform));
    return text_span(&label);
}

void add_program_row(struct table *table, struct node *object, struct value *cells, size_t count)
{
    struct node *program = program_of(object) ? program_of(object) : object;
    cells[PROGRAM_FILE] = string_value(node_file(program)->path);
    cells[PROGRAM_MEMBER] = text_value(program_member(&table->arena, object));
    const struct value path = cells[cells[PROGRAM_MEMBER].size ? PROGRAM_MEMBER : PROGRAM_FILE];
    cells[PROGRAM_LABEL] = text_value(program_label(&table->arena, program, value_span(path)));
    table_add_row(table, program, cells, count);
}

/* A row's label, and all the path that it is the end of. */
struct labelled_path {
    struct value *label;
    struct span path;
};

static size_t common_ending(struct span a, struct span b)
{
    size_t size = 0;
    while (size < min_u64(a.size, b.size) && a.data[a.size - size - 1] == b.data[b.size - size - 1])
        size++;
    return size;
}

static int by_label_and_ending(const void *left, const void *right)
{
    const struct labelled_path *a = left, *b = right;
    const int order = span_compare(value_span(*a->label), value_span(*b->label));
    const size_t common = common_ending(a->path, b->path);
    return order ? order
                 : span_byte(a->path, a->path.size - common - 1) -
                       span_byte(b->path, b->path.size - common - 1);
}

static size_t shared_with(const struct labelled_path *a, const struct labelled_path *b)
{
    return values_are_equal(*a->label, *b->label) ? common_ending(a->path, b->path) : 0;
}

/* Programs of one name get as many of their folders as tell them apart. */
static void lengthen_equal_labels(struct arena *arena, struct labelled_path *all, size_t count)
{
    sort_array(all, count, sizeof *all, by_label_and_ending);
    size_t with_previous = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct span path = all[first].path;
        while (end < count && !by_label_and_ending(&all[first], &all[end]))
            end++;
        const size_t with_next = end < count ? shared_with(&all[first], &all[end]) : 0;
        const size_t shared = max_u64(with_previous, with_next);
        with_previous = with_next;
        if (!shared)
            continue;
        size_t start = path.size - min_u64(shared + 1, path.size);
        while (start && !is_path_separator(path.data[start - 1]))
            start--;
        const struct span brief = value_span(*all[first].label);
        const struct span platform =
            span_ends(path, brief) ? SPAN("") : span_from(brief, span_find_last(brief, '(') - 1);
        const struct value label = string_value(arena_print(
            arena, "%.*s%.*s", SPAN_PRINT(span_from(path, start)), SPAN_PRINT(platform)));
        for (size_t i = first; i < end; i++)
            *all[i].label = label;
    }
}

void show_program(struct table *table)
{
    struct arena scratch = {0};
    struct labelled_path *all = arena_allocate(&scratch, table->rows.count, sizeof *all);
    bool has_members = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct value *cells = table_cells(table, i);
        const struct span member = value_span(cells[PROGRAM_MEMBER]);
        struct text path = {.arena = &scratch};
        text_add(&path, value_span(cells[PROGRAM_FILE]));
        text_put(&path, member.size ? "!" : "");
        text_add(&path, member);
        all[i] = (struct labelled_path){&cells[PROGRAM_LABEL], text_span(&path)};
        has_members |= member.size > 0;
    }
    lengthen_equal_labels(&table->arena, all, table->rows.count);
    arena_free(&scratch);
    static const struct column file = CELL(PROGRAM_LABEL, "file", "program", COLUMN_TEXT),
                               member = CELL(PROGRAM_LABEL, "member", "program", COLUMN_TEXT);
    PUSH_IN(&table->arena, &table->shown, has_members ? &member : &file);
}

struct labelled_program {
    const void *key;
    struct value label;
};

struct labelled_programs {
    struct labelled_program *items; /* by key */
    size_t count;
};

static struct value program_of_row(struct arena *arena, void *code, const struct column *column)
{
    (void)arena;
    const struct labelled_programs *programs = column->context;
    const void *key = program_key(((struct node *)code)->parent);
    const struct labelled_program *program =
        find_sorted(&key, programs->items, programs->count, sizeof *program, compare_pointers);
    return program ? program->label : (struct value){0};
}

static const struct labelled_programs *label_programs(struct arena *arena, const struct nodes *code,
                                                      struct groups groups)
{
    struct labelled_program *items = arena_allocate(arena, groups.count, sizeof *items);
    struct labelled_path *paths = arena_allocate(arena, groups.count, sizeof *paths);
    for (size_t i = 0; i < groups.count; i++) {
        struct node *object = group_first(code, groups.items[i])->parent;
        paths[i] = (struct labelled_path){&items[i].label, program_path(arena, object)};
        items[i] = (struct labelled_program){
            program_key(object), text_value(program_label(arena, object, paths[i].path))};
    }
    lengthen_equal_labels(arena, paths, groups.count);
    sort_array(items, groups.count, sizeof *items, compare_pointers);
    struct labelled_programs *programs = arena_allocate(arena, 1, sizeof *programs);
    *programs = (struct labelled_programs){items, groups.count};
    return programs;
}

void show_programs_of_namesakes(const struct task *task, struct table *table)
{
    struct arena arena = {0};
    struct nodes code = {0};
    bool has_several = false;
    for (const struct row *row = table->rows.items; row != END_OF(&table->rows); row++) {
        struct node *kernel = row->subject;
        if (!kernel || !kind_is_code(kernel->kind) || is_stand_in(kernel))
            continue;
        if (code.count && kernel->parent != code.items[code.count - 1]->parent)
            has_several |= program_key(kernel->parent) != program_key(code.items[0]->parent);
        PUSH_IN(&arena, &code, kernel);
    }
    if (has_several && code.count == table->rows.count &&
        group_nodes(task, &arena, &code, SAME_KERNEL).count <
            group_nodes(task, &arena, &code, SAME_KERNEL | ID_PROGRAM).count) {
        const struct groups programs = group_nodes(task, &arena, &code, ID_PROGRAM);
        struct column *label = arena_allocate(&table->arena, 1, sizeof *label);
        *label = (struct column){"file", "program", COLUMN_TEXT, .compute = program_of_row,
                                 .context = label_programs(&table->arena, &code, programs)};
        PUSH_IN(&table->arena, &table->shown, label);
    }
    arena_free(&arena);
}

struct value driver_value(uint32_t release)
{
    if (release == RELEASE_FUTURE)
        return at_least(release_driver(newest_release()) + 1,
                        "the GPU is newer than every driver that gpudig knows");
    return release ? number_value(release_driver(release)) : (struct value){0};
}

/* ---- What each program holds ---- */

enum { OBJECTS = PROGRAM_CELLS, KERNELS, STORED, DECODED, WHOLE, INSTALLED, ESTIMATED };
enum { TARGETS = ESTIMATED + 1, COMPILERS, COMPRESSION, FILE_CELLS };

static const struct column shared_columns[] = {
    CELL(OBJECTS, "objects", NULL, COLUMN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
    CELL(TARGETS, "targets", NULL, COLUMN_PROSE),
    CELL(COMPILERS, "compilers", NULL, COLUMN_PROSE),
    CELL(COMPRESSION, "compression", NULL, COLUMN_TEXT),
};

enum { MAX_WORDS = 16 };

struct words {
    struct span items[MAX_WORDS];
    size_t count;
    bool has_more;
};

static void add_word(struct words *words, const char *word)
{
    if (!word)
        return;
    for (size_t i = 0; i < words->count; i++)
        if (span_is(words->items[i], word))
            return;
    if (words->count < MAX_WORDS)
        words->items[words->count++] = span_of(word);
    else
        words->has_more = true;
}

static struct value words_value(struct arena *arena, struct words *words)
{
    sort_array(words->items, words->count, sizeof(struct span), compare_spans);
    struct text text = {.arena = arena};
    for (size_t i = 0; i < words->count; i++) {
        text_separate(&text, ", ");
        text_add(&text, words->items[i]);
    }
    text_put(&text, words->has_more ? " and more" : "");
    return text_value(text_span(&text));
}

struct value compilers_value(struct arena *arena, const struct nodes *objects)
{
    struct words compilers = {0};
    for (size_t i = 0; i < objects->count; i++)
        add_word(&compilers, image_of(objects->items[i]).compiler);
    return words_value(arena, &compilers);
}

static void add_program(const struct task *task, struct table *table, const struct rollup_row *row,
                        struct name_filter name_filter)
{
    struct arena *arena = &table->arena;
    const struct nodes *objects = &row->nodes;
    struct words codecs = {0};
    for (size_t i = 0; i < objects->count; i++)
        add_word(&codecs, codec_name(object_codec(objects->items[i])));
    struct node *program = program_of(objects->items[0]);
    struct value cells[FILE_CELLS] = {
        [OBJECTS] = number_value(objects->count),
        [KERNELS] = number_value(count_kernels(task, objects, name_filter)),
        [STORED] = number_value(row->bytes.stored),
        [DECODED] = decoded_value(row->bytes),
        [WHOLE] = number_value(program ? bytes_of(program).stored : row->bytes.stored),
        [INSTALLED] = number_value(program ? node_contents(program).at.size : row->bytes.installed),
        [ESTIMATED] = flag_value(row->bytes.estimated),
        [TARGETS] = string_value(image_list(arena, objects->items, objects->count)),
        [COMPILERS] = compilers_value(arena, objects),
        [COMPRESSION] = words_value(arena, &codecs),
    };
    add_program_row(table, objects->items[0], cells, FILE_CELLS);
}

static void add_programs(const struct task *task, const struct query *query, struct table *table)
{
    const struct nodes objects = select_objects(&query->selection);
    const struct rollup programs = roll_up(task, &table->arena, &objects, ID_PROGRAM);
    for (size_t i = 0; i < programs.count && !task_is_cancelled(task); i++)
        add_program(task, table, &programs.items[i], query->selection.name_filter);
    free(objects.items);
}

/* Returns whether any figure is an estimate. */
static bool note_programs(struct table *table, size_t programs)
{
    bool is_estimate = false;
    for (size_t i = 0; i < table->rows.count; i++)
        is_estimate |= table->rows.items[i].cells[ESTIMATED].number != 0;
    table_note(table, "%s with GPU code%s", format_count(&table->arena, programs, "program"),
               is_estimate
                   ? "; ~ marks an estimate: a compressed size is divided among its contents"
                   : "");
    return is_estimate;
}

static void add_share_column(struct table *table, uint16_t cell, const char *key,
                             const char *heading, bool is_estimate)
{
    heading = arena_print(&table->arena, "%s%s", is_estimate ? "~" : "", heading);
    table_add_column(table, (struct column)CELL(cell, key, heading, COLUMN_BYTES));
}

void fill_file_summaries(struct task *task, const struct query *query, struct table *table)
{
    add_program_columns(table);
    add_programs(task, query, table);
    add_share_column(table, STORED, "stored_bytes", "stored",
                     note_programs(table, table->rows.count));
    add_columns(table, shared_columns, COUNT(shared_columns));
    show_program(table);
    table_show(table, "objects,kernels,stored_bytes,decoded_bytes,compression,compilers,targets");
}

static void add_other_bytes(struct table *table, struct node *file, uint64_t stored,
                            bool is_estimate)
{
    const bool is_read = !file || !(node_tally(file, TALLY_UNOPENED) || has_unread_parts(file));
    struct value cells[FILE_CELLS] = {
        [WHOLE] = number_value(stored), [ESTIMATED] = flag_value(is_estimate)};
    cells[OBJECTS] = cells[STORED] = cells[DECODED] =
        is_read ? number_value(0) : unknown_value("not all of it was read");
    if (!file) {
        cells[PROGRAM_LABEL] = string_value("(archive headers)");
        table_add_row(table, NULL, cells, FILE_CELLS);
        return;
    }
    cells[INSTALLED] = number_value(node_decoded_size(file));
    add_program_row(table, file, cells, FILE_CELLS);
    if (file->kind == KIND_FILE && (file->flags & CHILD_AUXILIARY) && node_layer(file->parent)) {
        struct value *label = &table_cells(table, table->rows.count - 1)[PROGRAM_LABEL];
        *label = string_value(arena_print(&table->arena, "%.*s (deleted by a later layer)",
                                          SPAN_PRINT(value_span(*label))));
    }
}

/* Its GPU code may be a selection of the file's objects, which gets its part of their share. */
static void set_shares(struct value *cells, const struct file_share *file)
{
    cells[WHOLE] = number_value(file->stored);
    const uint64_t selected = (uint64_t)cells[STORED].number;
    if (cells[ESTIMATED].number)
        cells[STORED] = number_value(pro_rata(file->in_objects, selected, file->objects_by_size));
}

/* Adds the files without GPU code, so that the rows add up to the input. Returns its size. */
static uint64_t add_other_files(struct task *task, struct table *table, struct node *root,
                                bool is_whole)
{
    const struct file_shares files = file_shares_of(task, &table->arena, root);
    struct file_share *sorted = arena_allocate(&table->arena, files.count, sizeof *sorted);
    memcpy(sorted, files.items, files.count * sizeof *sorted);
    sort_array(sorted, files.count, sizeof *sorted, compare_pointers);
    bool *has_row = arena_allocate(&table->arena, files.count, sizeof *has_row);
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct file_share key = {.node = table->rows.items[i].subject};
        const struct file_share *file =
            find_sorted(&key, sorted, files.count, sizeof key, compare_pointers);
        if (file) {
            set_shares(table_cells(table, i), file);
            has_row[file - sorted] = true;
        }
    }
    uint64_t total = 0, of_archives = 0;
    bool is_estimate = false;
    for (const struct file_share *file = files.items; file != END_OF(&files); file++) {
        const struct file_share *twin =
            find_sorted(file, sorted, files.count, sizeof *file, compare_pointers);
        const uint64_t rest = file->stored - file->in_objects;
        total += file->stored;
        is_estimate |= bytes_of(file->node).estimated;
        if (has_row[twin - sorted] || !is_whole || table_is_cancelled(table))
            continue;
        if (node_is_package(file->node) || !node_is_program(file->node))
            of_archives += rest;
        else if (rest || (!file->stored && file->node->at.size)) /* a share may round to 0 */
            add_other_bytes(table, file->node, rest, bytes_of(file->node).estimated);
    }
    if (of_archives)
        add_other_bytes(table, NULL, of_archives, is_estimate);
    return total;
}

void fill_file_sizes(struct task *task, const struct query *query, struct table *table)
{
    static const struct column columns[] = {
        CELL(INSTALLED, "installed_bytes", "installed", COLUMN_BYTES),
        CELL(WHOLE, "share", NULL, COLUMN_BAR),
    };
    add_program_columns(table);
    add_programs(task, query, table);
    const size_t programs = table->rows.count;
    struct node *root = query->selection.root;
    const bool is_in_program = node_file(root) && !node_is_program(root) && !node_is_package(root);
    const uint64_t total =
        add_other_files(task, table, root, !is_in_program && selection_is_whole(&query->selection));
    const bool is_estimate = note_programs(table, programs);
    add_share_column(table, WHOLE, "stored_bytes", "stored", is_estimate);
    add_share_column(table, STORED, "gpu_bytes", "GPU code", is_estimate);
    add_columns(table, columns, COUNT(columns));
    add_columns(table, shared_columns, COUNT(shared_columns));
    table_show(table, "stored_bytes,share,gpu_bytes,installed_bytes");
    show_program(table);
    table_show(table, "compression,compilers");
    table_scale_bars(table, WHOLE);
    table->bar_total = max_u64(table->bar_total, total); /* with what is not selected */
    table_sort(table, "-stored_bytes");
}
