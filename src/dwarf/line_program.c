#include "src/dwarf/line_program.h"

#include <dwarf.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>

/* Vendors' extensions. */
enum { LNE_NVIDIA_INLINED_CALL = 0x90, LNCT_LLVM_SOURCE = 0x2001 };

/* A folder or a file. It is read in full only when a row names it. */
struct line_entry {
    uint64_t offset; /* in its unit */
    const struct source_name *name;
};

struct entry_table {
    struct span format;  /* pairs of a content type and a form */
    size_t first, count; /* in the `entries` of all units */
};

struct line_unit {
    uint64_t offset;
    struct span bytes, program; /* all after its length; and after its header */
    uint8_t version, offset_size, instruction_size, line_range, opcode_base;
    int line_base;
    struct span operand_counts; /* of the standard opcodes */
    struct entry_table folders, files;
    const char *compile_folder;
};

void line_programs_fault(struct line_programs *programs, const char *format, ...)
{
    if (programs->table->is_unread)
        return;
    programs->table->is_unread = true;
    va_list arguments;
    va_start(arguments, format);
    programs->table->fault = arena_vprint(&programs->table->arena, format, arguments);
    va_end(arguments);
}

static void note_damage(struct line_programs *programs, const struct line_unit *unit,
                        const char *cause)
{
    line_programs_fault(programs,
                        "the debug sections are damaged: the line table at 0x%" PRIx64 " %s",
                        unit->offset, cause);
}

static bool has_room(struct line_programs *programs)
{
    const size_t count =
        programs->table->rows.count + programs->entries.count + programs->units.count;
    if (count < MAX_LINE_ROWS && programs->path_bytes < MAX_PATH_BYTES)
        return true;
    line_programs_fault(
        programs, "the line table is over the limit of 8,388,608 rows, or of 64 MiB of paths");
    return false;
}

/* ---- Folders and files ---- */

/* Its texts are not yet cut at their NUL: many entries may share a long one, and most go unused. */
struct entry_fields {
    struct span path, text;
    uint64_t folder, changed, size, md5_prefix;
};

struct form_value {
    uint64_t number;
    struct span bytes;
};

static struct form_value read_form(const struct debug_image *image, const struct line_unit *unit,
                                   struct reader *r, uint64_t form)
{
    switch (form) {
    case DW_FORM_string:
        return (struct form_value){
            .bytes = read_bytes(r, span_until(span_from(r->bytes, r->at), '\0').size + 1)};
    case DW_FORM_strp:
        return (struct form_value){.bytes =
                                       span_from(image->strings, read_uint(r, unit->offset_size))};
    case DW_FORM_line_strp:
        return (struct form_value){
            .bytes = span_from(image->line_strings, read_uint(r, unit->offset_size))};
    case DW_FORM_block:
        return (struct form_value){.bytes = read_bytes(r, read_varint(r))};
    case DW_FORM_data16:
        return (struct form_value){.bytes = read_bytes(r, 16)};
    case DW_FORM_udata:
        return (struct form_value){.number = read_varint(r)};
    case DW_FORM_data1:
        return (struct form_value){.number = read_uint(r, 1)};
    case DW_FORM_data2:
        return (struct form_value){.number = read_uint(r, 2)};
    case DW_FORM_data4:
        return (struct form_value){.number = read_uint(r, 4)};
    case DW_FORM_data8:
        return (struct form_value){.number = read_uint(r, 8)};
    default:
        r->failed = true;
        return (struct form_value){0};
    }
}

static struct entry_fields read_entry(const struct debug_image *image, const struct line_unit *unit,
                                      const struct entry_table *table, struct reader *r)
{
    struct entry_fields fields = {0};
    r->failed |= !table->format.size;
    for (struct reader format = reader_at(table->format, 0, NULL, NULL);
         format.at < format.bytes.size && !r->failed;) {
        const uint64_t type = read_varint(&format);
        const struct form_value value = read_form(image, unit, r, read_varint(&format));
        if (type == DW_LNCT_path)
            fields.path = value.bytes;
        else if (type == DW_LNCT_directory_index)
            fields.folder = value.number;
        else if (type == DW_LNCT_timestamp)
            fields.changed = value.number;
        else if (type == DW_LNCT_size)
            fields.size = value.number;
        else if (type == DW_LNCT_MD5)
            fields.md5_prefix = span_uint(value.bytes, 0, 8);
        else if (type == LNCT_LLVM_SOURCE)
            fields.text = value.bytes;
    }
    return fields;
}

/* Before version 5 the format is fixed, and the table ends with an empty name. */
static struct entry_table read_entry_table(struct line_programs *programs,
                                           const struct line_unit *unit, struct reader *r,
                                           struct span old_format)
{
    struct entry_table table = {old_format, programs->entries.count, 0};
    uint64_t count = UINT64_MAX;
    if (unit->version >= 5) {
        const uint64_t pairs = read_uint(r, 1), start = r->at;
        for (uint64_t i = 0; i < 2 * pairs; i++)
            read_varint(r);
        table.format = span_slice(r->bytes, start, r->at - start);
        count = read_varint(r);
    }
    for (; table.count < count && !r->failed && has_room(programs); table.count++) {
        if (unit->version < 5 && !span_byte(r->bytes, r->at)) {
            read_uint(r, 1);
            break;
        }
        PUSH(&programs->entries, ((struct line_entry){.offset = r->at}));
        read_entry(programs->image, unit, &table, r);
    }
    return table;
}

/* NULL if there is no such entry. Before version 5 they count from 1. */
static struct line_entry *entry_at(const struct line_programs *programs,
                                   const struct line_unit *unit, const struct entry_table *table,
                                   uint64_t index)
{
    index -= unit->version < 5;
    return index < table->count ? &programs->entries.items[table->first + index] : NULL;
}

static struct entry_fields fields_of(struct line_programs *programs, const struct line_unit *unit,
                                     const struct entry_table *table, uint64_t index)
{
    const struct line_entry *entry = entry_at(programs, unit, table, index);
    if (!entry)
        return (struct entry_fields){0};
    struct reader r = reader_at(unit->bytes, entry->offset, NULL, NULL);
    struct entry_fields fields = read_entry(programs->image, unit, table, &r);
    fields.path = span_until(span_slice(fields.path, 0, PATH_MAX), '\0');
    programs->path_bytes += r.at - entry->offset;
    return fields;
}

/* It may have been built on Windows. */
static bool is_absolute(struct span path)
{
    const uint8_t first = span_byte(path, 0);
    return first == '/' || first == '\\' || (is_letter(first) && span_byte(path, 1) == ':');
}

static struct span path_within(struct arena *arena, struct span folder, struct span path)
{
    if (!folder.size || is_absolute(path))
        return path;
    while (span_starts(path, SPAN("./")))
        path = span_from(path, 2);
    if (!path.size || span_is(path, "."))
        return folder;
    return span_of(arena_print(arena, "%.*s%s%.*s", (int)folder.size, span_chars(folder),
                               span_ends(folder, SPAN("/")) ? "" : "/", (int)path.size,
                               span_chars(path)));
}

static const char *full_path(struct line_programs *programs, const struct line_unit *unit,
                             const struct entry_fields *file)
{
    struct arena *arena = &programs->table->arena;
    struct span folder = fields_of(programs, unit, &unit->folders, 0).path;
    if (!folder.size && unit->compile_folder)
        folder = (struct span){(const uint8_t *)unit->compile_folder,
                               strnlen(unit->compile_folder, PATH_MAX)};
    if (file->folder)
        folder = path_within(arena, folder,
                             fields_of(programs, unit, &unit->folders, file->folder).path);
    const struct span path = arena_copy(arena, path_within(arena, folder, file->path));
    programs->path_bytes += folder.size + path.size + sizeof(struct source_name);
    return span_chars(path);
}

static struct span embedded_text(struct line_programs *programs, struct span text)
{
    if (programs->text_bytes > MAX_PATH_BYTES)
        return (struct span){0};
    text = span_until(text, '\0');
    programs->text_bytes += text.size;
    return span_trim(text).size ? arena_copy(&programs->table->arena, text) : (struct span){0};
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct source_name *)a)->path, ((const struct source_name *)b)->path);
}

const struct source_name *line_unit_file(struct line_programs *programs,
                                         const struct line_unit *unit, uint64_t index)
{
    /* The rows of a cubin that lead to its own PTX name no file. */
    static const struct source_name unnamed = {.path = "???"};
    struct line_entry *entry = entry_at(programs, unit, &unit->files, index);
    if (!entry)
        return index ? NULL : &unnamed;
    if (entry->name || !has_room(programs))
        return entry->name;
    const struct entry_fields file = fields_of(programs, unit, &unit->files, index);
    struct source_name *name = arena_allocate(&programs->table->arena, 1, sizeof *name);
    *name = (struct source_name){.path = full_path(programs, unit, &file),
                                 .size = file.size,
                                 .changed = file.changed,
                                 .md5_prefix = file.md5_prefix};
    entry->name = *(struct source_name **)must_have(tsearch(name, &programs->names, by_path));
    if (entry->name == name)
        name->text = embedded_text(programs, file.text);
    return entry->name;
}

/* ---- Units ---- */

/* Returns NULL, or what is wrong with it. */
static const char *read_header(struct line_programs *programs, struct line_unit *unit)
{
    static const uint8_t old_format[] = {DW_LNCT_path,  DW_FORM_string,    DW_LNCT_directory_index,
                                         DW_FORM_udata, DW_LNCT_timestamp, DW_FORM_udata,
                                         DW_LNCT_size,  DW_FORM_udata};
    struct reader r = reader_at(unit->bytes, 0, NULL, NULL);
    const uint64_t version = read_uint(&r, 2);
    if (version < 2 || version > 5)
        return "has an unknown version";
    unit->version = (uint8_t)version;
    if (version >= 5)
        read_bytes(&r, 2); /* the sizes of an address and of a segment */
    const uint64_t header_size = read_uint(&r, unit->offset_size);
    if (!span_has(unit->bytes, r.at, header_size))
        return "is shorter than its own header";
    unit->program = span_from(unit->bytes, r.at + header_size);
    r.bytes.size = r.at + header_size;
    unit->instruction_size = (uint8_t)read_uint(&r, 1);
    read_bytes(&r, version >= 4 ? 2 : 1); /* operations in an instruction, and default_is_stmt */
    unit->line_base = (int)(read_uint(&r, 1) ^ 0x80) - 0x80;
    unit->line_range = (uint8_t)read_uint(&r, 1);
    unit->opcode_base = (uint8_t)read_uint(&r, 1);
    unit->operand_counts = read_bytes(&r, (uint64_t)unit->opcode_base - 1);
    unit->folders = read_entry_table(programs, unit, &r, (struct span){old_format, 2});
    unit->files =
        read_entry_table(programs, unit, &r, (struct span){old_format, sizeof old_format});
    return r.failed || !unit->line_range ? "has a header that cannot be read" : NULL;
}

void line_programs_begin(struct line_programs *programs)
{
    struct reader r = reader_at(programs->image->lines, 0, NULL, NULL);
    while (!r.failed && span_skip_zeros(r.bytes, r.at) < r.bytes.size && has_room(programs)) {
        struct line_unit unit = {.offset = r.at, .offset_size = 4};
        uint64_t size = read_uint(&r, 4);
        if (size == UINT32_MAX) {
            unit.offset_size = 8;
            size = read_uint(&r, 8);
        }
        unit.bytes = read_bytes(&r, size);
        const char *cause = r.failed ? "is truncated" : read_header(programs, &unit);
        if (cause)
            note_damage(programs, &unit, cause);
        else
            PUSH(&programs->units, unit);
        if (!size) /* what follows is no unit */
            break;
    }
}

static int by_offset(const void *offset, const void *unit)
{
    return compare_u64(*(const uint64_t *)offset, ((const struct line_unit *)unit)->offset);
}

struct line_unit *line_unit_at(const struct line_programs *programs, uint64_t offset)
{
    struct line_unit *units = programs->units.items;
    const size_t count = programs->units.count,
                 index = lower_bound(&offset, units, count, sizeof *units, by_offset);
    return index < count && units[index].offset == offset ? &units[index] : NULL;
}

void line_unit_set_folder(struct line_unit *unit, const char *folder)
{
    unit->compile_folder = folder;
}

/* ---- Rows ---- */

/* DWARF's state machine, with only the registers that we show. */
struct machine {
    struct line_programs *programs;
    const struct line_unit *unit;
    uint64_t address, file;
    uint32_t line;
    size_t sequence;            /* the first row of the one in hand */
    uint64_t call;              /* NVIDIA's: the number in the sequence of the call's row, or 0 */
    const struct frame *caller; /* that row's, once it is needed */
};

static struct machine machine_begin(struct line_programs *programs, const struct line_unit *unit)
{
    return (struct machine){programs, unit, .file = 1, .line = 1,
                            .sequence = programs->table->rows.count};
}

static void add_row(struct machine *m)
{
    struct line_table *table = m->programs->table;
    if (m->call && !m->caller && m->call <= table->rows.count - m->sequence) {
        struct frame *caller = arena_allocate(&table->arena, 1, sizeof *caller);
        *caller = table->rows.items[m->sequence + m->call - 1].frame;
        m->caller = caller;
    }
    const struct frame frame = {line_unit_file(m->programs, m->unit, m->file),
                                m->line <= INT32_MAX ? m->line : 0, m->caller};
    if (!frame.file)
        note_damage(m->programs, m->unit, "names a file that it does not list");
    PUSH(&table->rows, ((struct line_row){m->address, frame}));
}

static void end_sequence(struct machine *m)
{
    PUSH(&m->programs->table->rows, ((struct line_row){.address = m->address}));
    *m = machine_begin(m->programs, m->unit);
}

static void run_extended(struct machine *m, struct span instruction)
{
    struct reader r = reader_at(instruction, 0, NULL, NULL);
    const uint64_t opcode = read_uint(&r, 1);
    if (opcode == DW_LNE_end_sequence) {
        end_sequence(m);
    } else if (opcode == DW_LNE_set_address) {
        m->address = read_uint(&r, instruction.size == 5 ? 4 : 8);
    } else if (opcode == LNE_NVIDIA_INLINED_CALL) {
        m->call = read_varint(&r);
        m->caller = NULL;
    }
}

/* Signed LEB128, in two's complement. */
static uint64_t read_signed_varint(struct reader *r)
{
    const uint64_t start = r->at, value = read_varint(r), bits = 7 * (r->at - start);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static void run_instruction(struct machine *m, struct reader *r)
{
    const struct line_unit *unit = m->unit;
    const unsigned opcode = (unsigned)read_uint(r, 1);
    if (opcode >= unit->opcode_base) {
        const unsigned special = opcode - unit->opcode_base;
        m->address += (uint64_t)(special / unit->line_range) * unit->instruction_size;
        m->line += (uint32_t)unit->line_base + special % unit->line_range;
        add_row(m);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(m, read_bytes(r, read_varint(r)));
        break;
    case DW_LNS_copy:
        add_row(m);
        break;
    case DW_LNS_advance_pc:
        m->address += read_varint(r) * unit->instruction_size;
        break;
    case DW_LNS_advance_line:
        m->line += (uint32_t)read_signed_varint(r);
        break;
    case DW_LNS_set_file:
        m->file = read_varint(r);
        break;
    case DW_LNS_const_add_pc:
        m->address +=
            (uint64_t)((255U - unit->opcode_base) / unit->line_range) * unit->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        m->address += read_uint(r, 2);
        break;
    default:
        for (unsigned i = 0; i < span_byte(unit->operand_counts, opcode - 1); i++)
            read_varint(r);
    }
}

void line_programs_run(struct line_programs *programs)
{
    for (size_t i = 0; i < programs->units.count; i++) {
        const struct line_unit *unit = &programs->units.items[i];
        struct machine machine = machine_begin(programs, unit);
        struct reader r = reader_at(unit->program, 0, NULL, NULL);
        while (r.at < r.bytes.size && !r.failed && has_room(programs))
            run_instruction(&machine, &r);
        const bool is_open = machine.sequence < programs->table->rows.count;
        if (r.failed || is_open)
            note_damage(programs, unit, "ends in the middle of its program");
        if (is_open) /* or its last line would hold for all the code after it */
            programs->table->rows.items[programs->table->rows.count - 1].frame = (struct frame){0};
    }
    if (!has_room(programs))
        programs->table->rows.count = 0;
}

static void leave_to_arena(void *name)
{
    (void)name;
}

void line_programs_end(struct line_programs *programs)
{
    tdestroy(programs->names, leave_to_arena);
    free(programs->units.items);
    free(programs->entries.items);
}
