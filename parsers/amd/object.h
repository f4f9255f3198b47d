/* What the files that read an AMDGPU code object share. */
#ifndef PARSERS_AMD_OBJECT_H
#define PARSERS_AMD_OBJECT_H

#include "parsers/host/elf.h"

enum {
    OS_ABI_HSA = 64,
    SYMBOL_V2_KERNEL = 10,
    V2_HEADER_SIZE = 256,
    DESCRIPTOR_SIZE = 64,
};

#define DESCRIPTOR_SUFFIX ".kd"

struct named_symbol {
    struct span name;
    struct elf_symbol symbol;
    uint64_t row; /* its offset in the table */
    bool taken;   /* by a kernel that has been read */
};

struct code_object {
    struct parse *parse;
    struct elf elf;
    struct elf_symbols table;
    VECTOR(struct named_symbol) symbols; /* functions, kernels and descriptors */
    bool sorted;
    struct span target; /* as a note names it */
    unsigned version;

    /* The kernel being read. */
    struct kernel kernel;
    struct span descriptor_name;
    struct extent spills_at;
    /* The metadata from which slots were last read, and how many. */
    struct span previous_arguments;
    size_t previous_count;
};

static inline void object_begin_kernel(struct code_object *object, uint64_t anchor)
{
    kernel_begin(&object->kernel, KIND_KERNEL, anchor);
    object->descriptor_name = (struct span){0};
    object->spills_at = (struct extent){0};
}

/* ---- kernels.c ---- */

/* Lists the symbols. Sorting them pays when there is more than one kernel to find. */
void object_index_symbols(struct code_object *object, bool sorted);
/* Adds what the symbols and the descriptor say to the kernel that metadata has declared. */
void finish_declared_kernel(struct code_object *object);
/* Reads what a symbol defines as a function, or as a kernel that no metadata declares. */
void read_undeclared(struct code_object *object, struct named_symbol *symbol);
bool is_kernel_symbol(const struct named_symbol *symbol);
/* Emits the fields of the descriptors and the names of the code that the sink's window meets. */
void describe_symbols_in_window(struct code_object *object);

/* ---- target.c ---- */

/* 2 to 6 and beyond; 0 if the object is not for HSA. */
unsigned object_version(const struct elf *elf);
/* The processor with its features, as in "gfx90a:xnack-". Empty if it is unknown. */
struct span object_target(struct arena *arena, const struct elf *elf);
/* The processor in the "ISA version" note, which is all that the oldest objects have. */
struct span isa_note_target(struct arena *arena, struct span note);
bool target_agrees(const struct elf *elf, struct span target, struct span claimed);
void describe_target(struct parse *parse, const struct elf *elf);
/* Whether the processor is gfx10 or later, and so has wave32 and WGP mode. */
bool has_wave32(const struct elf *elf);
/* Whether AGPRs are allocated behind the VGPRs, in one register file. */
bool has_unified_registers(const struct elf *elf);

/* ---- descriptor.c ---- */

/* What the hardware is told about a kernel. UNKNOWN where the record does not say. */
struct descriptor {
    uint64_t shared, stack, parameter_bytes, wave_size, wgp_mode, registers, sgprs;
    uint64_t code_offset; /* v2: from the header to the first instruction */
};

struct descriptor read_descriptor(const struct elf *elf, uint64_t at, struct field_sink *sink);
struct descriptor read_v2_header(const struct elf *elf, uint64_t at, struct field_sink *sink);

/* ---- metadata.c and yaml.c ---- */

struct metadata_note;

/* Called with `object->kernel` filled from the declaration at `at`. False stops the walk. */
typedef bool kernel_visitor(struct code_object *object, const struct metadata_note *note,
                            struct extent at);

struct metadata_note {
    struct extent at;
    /* Visits each kernel, and shows no fields. */
    void (*walk)(struct code_object *object, const struct metadata_note *note,
                 kernel_visitor *visit);
    /* Reads and shows the one kernel that is declared at `anchor`. */
    void (*read_kernel)(struct code_object *object, struct extent note, uint64_t anchor);
};

struct metadata_note msgpack_note(struct extent at);
struct metadata_note yaml_note(struct extent at);

#endif
