/* AMDGPU code objects, versions 1 to 6. Reading one touches no instruction. */
#include "parsers/amd/kernels.h"
#include "parsers/amd/metadata.h"
#include "parsers/amd/object.h"
#include "parsers/amd/target.h"
#include "parsers/amd/variables.h"
#include "parsers/elf/relocations.h"
#include "parsers/elf/tables.h"
#include "parsers/registry.h"
#include "parsers/triton/metadata.h"

enum {
    NOTE_VERSION = 1,
    NOTE_ISA = 3,
    NOTE_YAML = 10,
    NOTE_MSGPACK = 32,
    NEWEST_VERSION = 6,
};

struct metadata_notes {
    VECTOR(struct metadata_note) list;
};

static void take_note(struct code_object *object, const struct elf_note *note,
                      struct metadata_notes *notes)
{
    struct arena *scratch = object->parse->scratch;
    const struct span content = span_at(object->elf.bytes, note->content);
    if (span_is(note->owner, "AMDGPU") && note->type == NOTE_MSGPACK)
        PUSH_IN(scratch, &notes->list, msgpack_note(note->content));
    if (!span_is(note->owner, "AMD"))
        return;
    if (note->type == NOTE_YAML)
        PUSH_IN(scratch, &notes->list, yaml_note(note->content));
    else if (note->type == NOTE_ISA)
        object->target = isa_note_target(scratch, content);
    else if (note->type == NOTE_VERSION && object->version == 2 && span_uint(content, 0, 4) == 1)
        object->version = 1;
}

static void collect_notes(struct code_object *object, struct extent rest,
                          struct metadata_notes *notes)
{
    struct parse *parse = object->parse;
    struct elf_note note;
    while (elf_next_note(&object->elf, &rest, &note, NULL) &&
           parse_spend(parse, 64 + note.content.size))
        take_note(object, &note, notes);
    if (rest.size && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, rest.offset, "a note is truncated");
}

/* Linking without LTO leaves one note for each input. */
static struct metadata_notes list_notes(struct code_object *object)
{
    const struct elf *elf = &object->elf;
    struct metadata_notes notes = {0};
    for (uint64_t i = 1; i < elf->section_count; i++) {
        const struct elf_section section = elf_section(elf, i, NULL);
        if (section.type == SECTION_NOTE)
            collect_notes(object, section.at, &notes);
    }
    for (uint64_t i = 0; !elf->section_count && i < elf_segment_count(elf); i++) {
        const struct elf_segment segment = elf_segment(elf, i, NULL);
        if (segment.type == SEGMENT_NOTE)
            collect_notes(object, segment.at, &notes);
    }
    return notes;
}

static int by_offset(const void *left, const void *right)
{
    const struct extent a = ((const struct metadata_note *)left)->at;
    const struct extent b = ((const struct metadata_note *)right)->at;
    return a.offset != b.offset ? compare_u64(a.offset, b.offset) : compare_u64(a.size, b.size);
}

/* Sections can overlap, but a kernel must be declared only once. */
static struct metadata_notes find_notes(struct code_object *object)
{
    struct metadata_notes notes = list_notes(object);
    struct metadata_note *items = notes.list.items;
    sort_array(items, notes.list.count, sizeof *items, by_offset);
    size_t kept = 0;
    for (size_t i = 0; i < notes.list.count; i++) {
        if (kept && items[i].at.offset < extent_end(items[kept - 1].at))
            report(object->parse, &object->parse->diagnostics, MALFORMED, items[i].at.offset,
                   "two metadata notes overlap");
        else
            items[kept++] = items[i];
    }
    notes.list.count = kept;
    return notes;
}

static bool open_object(struct code_object *object, struct parse *parse, bool for_all_kernels)
{
    *object = (struct code_object){.parse = parse};
    if (!elf_open(&object->elf, parse))
        return false;
    object->version = object_version(&object->elf);
    object_index_symbols(object, for_all_kernels);
    return true;
}

static bool emit_declared(struct code_object *object, const struct metadata_note *note,
                          struct extent at)
{
    (void)note, (void)at;
    finish_declared_kernel(object);
    return emit_kernel(object->parse, &object->kernel);
}

static int by_row(const void *a, const void *b)
{
    return compare_u64((*(struct named_symbol *const *)a)->row,
                       (*(struct named_symbol *const *)b)->row);
}

/* Emits the kernels or the functions that no metadata has taken, in the symbol table's order. */
static void emit_undeclared(struct code_object *object, bool kernels)
{
    VECTOR(struct named_symbol *) left = {0};
    for (size_t i = 0; i < object->symbols.count; i++) {
        struct named_symbol *symbol = &object->symbols.items[i];
        if (!symbol->taken && is_kernel_symbol(symbol) == kernels)
            PUSH_IN(object->parse->scratch, &left, symbol);
    }
    sort_array(left.items, left.count, sizeof(struct named_symbol *), by_row);
    /* Assembly may come with no metadata at all, but a note without the list has lost it. */
    if (kernels && left.count && object->lacks_kernel_list)
        report(object->parse, &object->parse->diagnostics, MALFORMED, left.items[0]->row,
               "the symbol table has kernels, but the metadata has no list of them");
    for (size_t i = 0; i < left.count && !object->parse->stopped; i++) {
        read_undeclared(object, left.items[i]);
        emit_kernel(object->parse, &object->kernel);
    }
}

/* "22.1.0", from a comment such as "AMD clang version 22.1.0 (...)". Empty if there is none. */
static struct span clang_version(const struct code_object *object)
{
    const struct span comment = elf_named_bytes(&object->elf, SPAN(".comment")),
                      lead = SPAN("clang version ");
    const size_t at = span_find(comment, lead);
    if (at == NOT_FOUND)
        return (struct span){0};
    return span_until(span_until(span_from(comment, at + lead.size), '\0'), ' ');
}

static void identify(const struct code_object *object)
{
    struct parse *parse = object->parse;
    const unsigned version = object->version;
    parse->identity.version = version;
    const struct span clang = clang_version(object);
    if (clang.size)
        parse->identity.compiler = arena_print(parse->scratch, "clang %.*s", SPAN_PRINT(clang));
    parse->identity.is_unlinked = object->elf.type == ELF_RELOCATABLE;
    parse->identity.flavour =
        version ? arena_print(parse->scratch, "code object v%u", version) : "code object";
    if (!version)
        diagnose(&parse->diagnostics, PARTIAL,
                 "it is not an HSA code object (it may be for PAL or Mesa), so its metadata is not "
                 "read");
    else if (version > NEWEST_VERSION)
        diagnose(&parse->diagnostics, PARTIAL,
                 "its code object version is newer than 6, and is read as version 6");

    struct span target = object_target(parse->scratch, &object->elf);
    if (!target.size)
        target = object->target;
    else if (object->target.size &&
             !span_equal(span_until(target, ':'), span_until(span_until(object->target, ':'), '+')))
        diagnose(&parse->diagnostics, COMPLETE,
                 arena_print(parse->scratch,
                             "the loader uses the ELF header's target, but a note says %.*s",
                             SPAN_PRINT(object->target)));
    if (!target.size && !parse->identity.target.size)
        report(parse, &parse->diagnostics, PARTIAL, 0, "processor 0x%02" PRIx32 " is unknown",
               object->elf.flags & 0xff);
    parse_set_target(parse, target, target_agrees(&object->elf, target, parse->identity.target));
}

static void expand_data(struct parse *parse)
{
    emit_variables(parse, amdgpu_list_variables);
}

static const struct format data_format = {
    .name = "AMDGPU data", .kind = KIND_DATA, .expand = expand_data};

static void expand(struct parse *parse)
{
    struct code_object object;
    if (!open_object(&object, parse, true))
        return;
    span_number(span_until(clang_version(&object), '.'), 10, &object.llvm_release);
    const struct metadata_notes notes = find_notes(&object);
    for (size_t i = 0; i < notes.list.count && !parse->stopped; i++)
        notes.list.items[i].walk(&object, &notes.list.items[i], emit_declared);
    emit_undeclared(&object, true); /* first, because they take their code's symbols */
    emit_undeclared(&object, false);
    triton_read_metadata(parse);
    identify(&object);
    emit_data_group(parse, &data_format);
    elf_emit_tables(parse, &object.elf, &object.table);
}

/* ---- Describing ---- */

static bool show_in_window(struct code_object *object, const struct metadata_note *note,
                           struct extent at)
{
    const struct extent window = object->parse->fields->window;
    if (extents_meet(at, window)) {
        const struct reader r = parse_reader(object->parse, 0, "metadata");
        show_region(&r, "kernel", object->kernel.name, at);
        note->read_kernel(object, note->at, at.offset);
    }
    return extent_end(at) < extent_end(window) && parse_spend(object->parse, 1);
}

static void describe(struct parse *parse)
{
    struct code_object object;
    if (!elf_read_header(&object.elf, parse->bytes, parse->fields))
        return;
    describe_target(parse, &object.elf);
    const struct extent window = parse->fields->window;
    if (!window.size || !open_object(&object, parse, false))
        return;
    elf_describe_window(parse, &object.elf);
    describe_symbols_in_window(&object);
    const struct metadata_notes notes = find_notes(&object);
    for (size_t i = 0; i < notes.list.count; i++)
        if (extents_meet(notes.list.items[i].at, window))
            notes.list.items[i].walk(&object, &notes.list.items[i], show_in_window);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    struct code_object object;
    if (!kind_is_code(kind) || !open_object(&object, parse, false))
        return;
    const struct metadata_notes notes = find_notes(&object);
    for (size_t i = 0; i < notes.list.count; i++) {
        const struct metadata_note *note = &notes.list.items[i];
        if (extent_holds(note->at, anchor)) {
            note->read_kernel(&object, note->at, anchor);
            finish_declared_kernel(&object);
            return;
        }
    }
    for (size_t i = 0; i < object.symbols.count; i++)
        if (object.symbols.items[i].row == anchor)
            read_undeclared(&object, &object.symbols.items[i]);
}

static bool probe(struct span bytes)
{
    return elf_machine(bytes) == ELF_MACHINE_AMDGPU;
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    return elf_delimit(parse, offset, ELF_MACHINE_AMDGPU, child);
}

const struct format amdgpu_format = {
    .name = "AMDGPU",
    .kind = KIND_AMDGPU,
    .magic = SPAN_INIT(ELF_MAGIC),
    .probe = probe,
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_variables = amdgpu_list_variables,
    .list_links = elf_list_links,
    .kernel_caveat = "AMD metadata shows dynamic LDS only if the kernel has an argument for it, "
                     "and counts AGPRs only on GPUs that have them",
};
