#include "src/lines/line_table.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "parsers/elf/debug_image.h"
#include "src/lines/scopes.h"

/* The rows of one unit, which libdw has sorted by address. */
struct unit {
    struct dwarf_reading *reading;
    Dwarf_Lines *lines;
    size_t count;
    struct frame *frames; /* one for each */
    size_t sequence;      /* the first row of the one in hand */
};

/*
 * NVIDIA's rows name the row of their call, by its number in their own sequence. libdw takes that
 * for a number in the whole unit, which is right only for the first kernel.
 */
static const struct frame *caller_of(const struct unit *unit, Dwarf_Line *line, size_t index)
{
    const Dwarf_Line *context = dwarf_linecontext(unit->lines, line);
    if (!context || unit->count < 2)
        return NULL;
    const uintptr_t first = (uintptr_t)dwarf_onesrcline(unit->lines, 0);
    const size_t number =
        ((uintptr_t)context - first) / ((uintptr_t)dwarf_onesrcline(unit->lines, 1) - first);
    return unit->sequence + number < index ? &unit->frames[unit->sequence + number] : NULL;
}

static void read_row(struct unit *unit, size_t index)
{
    Dwarf_Line *line = dwarf_onesrcline(unit->lines, index);
    Dwarf_Addr address;
    Dwarf_Files *files;
    size_t file;
    int number;
    bool ends;
    if (dwarf_lineaddr(line, &address) || dwarf_lineno(line, &number) ||
        dwarf_lineendsequence(line, &ends))
        return;
    if (ends)
        unit->sequence = index + 1;
    else if (dwarf_line_file(line, &files, &file) == 0)
        unit->frames[index] =
            (struct frame){source_named(unit->reading, files, file),
                           number > 0 ? (uint32_t)number : 0, caller_of(unit, line, index)};
    PUSH(&unit->reading->table->rows, ((struct line_row){address, unit->frames[index]}));
}

static void read_rows(struct dwarf_reading *reading)
{
    Dwarf_CU *last = NULL;
    int status = 0;
    for (Dwarf_Off offset = 0, next = 0; !status; offset = next) {
        struct unit unit = {.reading = reading};
        status = dwarf_next_lines(reading->dwarf, offset, &next, &last, NULL, NULL, &unit.lines,
                                  &unit.count);
        if (status || next <= offset)
            break;
        unit.frames = arena_allocate(&reading->table->arena, unit.count, sizeof(struct frame));
        for (size_t i = 0; i < unit.count; i++)
            read_row(&unit, i);
    }
    if (status < 0)
        note_dwarf_fault(reading);
}

/* Of those at one address the last wins, so the end of a sequence goes before the start of the
 * next. */
static int by_address(const void *left, const void *right)
{
    const struct line_row *a = *(const struct line_row *const *)left,
                          *b = *(const struct line_row *const *)right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    if (!a->frame.file != !b->frame.file)
        return a->frame.file ? 1 : -1;
    return compare_u64((uintptr_t)a, (uintptr_t)b);
}

static void sort_rows(struct line_rows *rows)
{
    const struct line_row **order = allocate(rows->count, sizeof(struct line_row *));
    for (size_t i = 0; i < rows->count; i++)
        order[i] = &rows->items[i];
    sort_array(order, rows->count, sizeof(struct line_row *), by_address);
    struct line_row *sorted = allocate(rows->count, sizeof *sorted);
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = *order[i];
    free(order);
    free(rows->items);
    *rows = (struct line_rows){sorted, rows->count, rows->count};
}

static void prepare_libelf(void)
{
    elf_version(EV_CURRENT);
}

static void leave_to_arena(void *name)
{
    (void)name;
}

static void read_image(struct line_table *table, struct debug_image image)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_libelf);
    Elf *elf = elf_memory((char *)image.bytes, image.size);
    struct dwarf_reading reading = {.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL),
                                    .table = table};
    if (reading.dwarf) {
        dwarf_new_oom_handler(reading.dwarf, (Dwarf_OOM)memory_exhausted);
        read_rows(&reading);
        sort_rows(&table->rows);
        read_scopes(&reading);
    } else {
        note_dwarf_fault(&reading);
    }
    tdestroy(reading.names, leave_to_arena);
    dwarf_end(reading.dwarf);
    elf_end(elf);
}

void line_table_read(struct line_table *table, struct span object, enum line_target target)
{
    struct arena scratch = {0};
    struct parse parse = parse_alone(object, &scratch);
    const struct debug_image image =
        debug_image_of(&parse, target == LINES_OF_PTX ? ".nv_debug_line_sass" : ".debug_line");
    *table =
        (struct line_table){.fault = image.refusal, .has_file_offsets = image.has_file_offsets};
    if (image.bytes)
        read_image(table, image);
    arena_free(&scratch);
}

void line_table_free(struct line_table *table)
{
    free(table->rows.items);
    free(table->scopes.items);
    arena_free(&table->arena);
    *table = (struct line_table){0};
}

/* NULL before the first. */
static const struct line_row *row_at(const struct line_rows *rows, uint64_t address)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (rows->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &rows->items[low - 1] : NULL;
}

struct frame frame_at(const struct line_table *table, uint64_t address, uint64_t function)
{
    const struct line_row *row = row_at(&table->rows, address),
                          *scope = row_at(&table->scopes, address);
    if (!row || !row->frame.file || row->address < function)
        return (struct frame){0};
    struct frame frame = row->frame;
    if (scope && scope->frame.caller)
        frame.caller = scope->frame.caller;
    return frame;
}

struct frame outermost_frame(struct frame frame)
{
    for (size_t depth = 1; frame.caller && depth < MAX_INLINE_DEPTH; depth++)
        frame = *frame.caller;
    frame.caller = NULL;
    return frame.file && frame.line ? frame : (struct frame){0};
}

const char *source_base_name(const struct source_name *file)
{
    const char *name = file->path;
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return name;
}
