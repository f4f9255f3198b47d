#include "src/dwarf/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "src/dwarf/line_program.h"

/* ---- What .debug_info adds: where paths start, and LLVM's inlined calls ---- */

/* Entries can share one long list of ranges. */
enum { MAX_NESTING = 256, MAX_RANGES = 1 << 24 };

struct range {
    uint64_t start, end;
    size_t order; /* an outer call comes first */
    const struct frame *call;
};

struct walk {
    struct line_programs *programs;
    const struct line_unit *unit;
    VECTOR(struct range) ranges;
    Dwarf_Off reached; /* entries only go forwards, whatever they say of their siblings */
};

static void note_damage(struct walk *walk)
{
    line_programs_fault(walk->programs, "the debug sections are damaged: %s", dwarf_errmsg(-1));
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

static const struct frame *add_call(struct walk *walk, Dwarf_Die *entry, const struct frame *caller)
{
    struct frame *call = arena_allocate(&walk->programs->table->arena, 1, sizeof *call);
    *call = (struct frame){
        line_unit_file(walk->programs, walk->unit, number_of(entry, DW_AT_call_file)),
        (uint32_t)number_of(entry, DW_AT_call_line), caller};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; walk->ranges.count < MAX_RANGES &&
                             (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        PUSH(&walk->ranges, ((struct range){start, max_u64(start, end), walk->ranges.count, call}));
    return call;
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, const struct frame *caller,
                          unsigned nesting)
{
    Dwarf_Die entry;
    int status = nesting < MAX_NESTING ? dwarf_child(parent, &entry) : 1;
    for (; !status && dwarf_dieoffset(&entry) > walk->reached;
         status = dwarf_siblingof(&entry, &entry)) {
        walk->reached = dwarf_dieoffset(&entry);
        const bool is_call = dwarf_tag(&entry) == DW_TAG_inlined_subroutine;
        walk_children(walk, &entry, is_call ? add_call(walk, &entry, caller) : caller, nesting + 1);
    }
    if (status < 0)
        note_damage(walk);
}

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return compare_u64(a->start, b->start);
    return compare_u64(a->order, b->order);
}

/* Many calls start or end at one address, where only the last row counts. */
static void add_scope(struct line_rows *scopes, uint64_t address, const struct frame *call)
{
    if (scopes->count && scopes->items[scopes->count - 1].address == address)
        scopes->count--;
    PUSH(scopes, ((struct line_row){address, {.caller = call}}));
}

/* Turns nested ranges into rows, each with the innermost call. */
static void flatten(struct walk *walk)
{
    struct line_rows *scopes = &walk->programs->table->scopes;
    sort_array(walk->ranges.items, walk->ranges.count, sizeof(struct range), by_start);
    VECTOR(struct range) open = {0};
    for (size_t i = 0; i <= walk->ranges.count; i++) {
        const uint64_t next = i < walk->ranges.count ? walk->ranges.items[i].start : UINT64_MAX;
        while (open.count && open.items[open.count - 1].end <= next) {
            const uint64_t end = open.items[--open.count].end;
            const struct frame *outer = open.count ? open.items[open.count - 1].call : NULL;
            add_scope(scopes, end, outer);
        }
        if (i == walk->ranges.count)
            break;
        struct range range = walk->ranges.items[i];
        if (open.count)
            range.end = min_u64(range.end, open.items[open.count - 1].end);
        PUSH(&open, range);
        add_scope(scopes, range.start, range.call);
    }
    free(open.items);
}

/* Asking libdw for a split unit would have it open whatever file the input names. */
static void read_unit(struct walk *walk, Dwarf_Die *root, uint8_t type)
{
    struct line_unit *unit = line_unit_at(walk->programs, number_of(root, DW_AT_stmt_list));
    if (!unit || !dwarf_hasattr(root, DW_AT_stmt_list))
        return;
    Dwarf_Attribute attribute;
    line_unit_set_folder(unit, dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute)));
    if (type == DW_UT_skeleton && !dwarf_haschildren(root) && !walk->programs->table->fault)
        walk->programs->table->fault =
            "the call sites of inlined code are unknown, because they are in a .dwo file: compile "
            "with -fsplit-dwarf-inlining, or without -gsplit-dwarf";
    walk->unit = unit;
    if (type == DW_UT_compile || type == DW_UT_skeleton)
        walk_children(walk, root, NULL, 0);
}

static void prepare_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* Gives the units their folders, and fills in the table's scopes. */
static void read_scopes(struct line_programs *programs)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_libelf);
    Elf *elf = elf_memory((char *)programs->image->bytes, programs->image->size);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    struct walk walk = {.programs = programs};
    int status = -1;
    if (dwarf) {
        dwarf_new_oom_handler(dwarf, (Dwarf_OOM)memory_exhausted);
        Dwarf_Die root;
        uint8_t type;
        for (Dwarf_CU *unit = NULL;
             (status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, NULL)) == 0;)
            read_unit(&walk, &root, type);
    }
    if (status < 0)
        note_damage(&walk);
    flatten(&walk);
    free(walk.ranges.items);
    dwarf_end(dwarf);
    elf_end(elf);
}

/* ---- The table ---- */

/* At one address the last row wins, so a sequence's end goes before the next one's start. */
static int in_table_order(const void *left, const void *right)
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
    sort_array(order, rows->count, sizeof(struct line_row *), in_table_order);
    struct line_row *sorted = allocate(rows->count, sizeof *sorted);
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = *order[i];
    free(order);
    free(rows->items);
    *rows = (struct line_rows){sorted, rows->count, rows->count};
}

static bool unpack_section(enum codec codec, struct span packed, uint8_t *room, size_t size)
{
    if (codec == CODEC_ZSTD)
        return ZSTD_decompress(room, size, packed.data, packed.size) == size;
    uLongf unpacked = size;
    return uncompress(room, &unpacked, packed.data, packed.size) == Z_OK && unpacked == size;
}

void line_table_read(struct line_table *table, struct span object, const char *section)
{
    struct arena scratch = {0};
    struct parse parse = parse_alone(object, &scratch);
    const struct debug_image image = debug_image_of(&parse, section, unpack_section);
    *table = (struct line_table){.fault = image.refusal,
                                 .is_unread = image.refusal != NULL,
                                 .has_file_offsets = image.has_file_offsets};
    if (image.bytes) {
        struct line_programs programs = {.image = &image, .table = table};
        line_programs_begin(&programs);
        if (image.has_entries)
            read_scopes(&programs);
        line_programs_run(&programs);
        line_programs_end(&programs);
        sort_rows(&table->rows);
    }
    arena_free(&scratch);
}

void line_table_free(struct line_table *table)
{
    free(table->rows.items);
    free(table->scopes.items);
    arena_free(&table->arena);
    *table = (struct line_table){0};
}

static int compare_with_row(const void *address, const void *row)
{
    return *(const uint64_t *)address < ((const struct line_row *)row)->address ? -1 : 1;
}

/* The last that starts at or before the address; NULL before the first. */
static const struct line_row *row_at(const struct line_rows *rows, uint64_t address)
{
    const size_t after =
        lower_bound(&address, rows->items, rows->count, sizeof *rows->items, compare_with_row);
    return after ? &rows->items[after - 1] : NULL;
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
