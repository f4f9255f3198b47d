/* A cubin's sections and records, joined to the functions that they are about. */
#ifndef PARSERS_NVIDIA_CUBIN_H
#define PARSERS_NVIDIA_CUBIN_H

#include "parsers/elf/elf.h"

/* In a symbol's `other`. */
enum { SYMBOL_IS_KERNEL = 0x10, SYMBOL_IS_SHARED = 0x40, SYMBOL_IS_CONSTANT = 0x80 };

enum section_role {
    ROLE_OTHER = 0,
    ROLE_INFO,
    ROLE_SHARED,
    ROLE_LOCAL,
    ROLE_CONSTANT,
    ROLE_RELOCATIONS,
    ROLE_RELOCATIONS_WITH_ADDENDS
};

struct cubin_section {
    struct extent at;
    /* The sections about one function form a list that starts at its code. 0 ends it. */
    uint32_t first, next;
    enum section_role role;
    uint32_t bank;
    uint32_t largest_frame; /* of the functions in it */
    bool has_callee_frame;  /* one of them is no kernel, and has a frame */
    /* By the unwinding table: of the function at its start, and the largest of those behind. */
    uint32_t outer_frame, inner_frame;
    /* Likewise: the offsets of the instructions that save a caller's register, or restore it. */
    VECTOR(uint32_t) saves;
};

/* Where the module's records keep a symbol's figures; 0 where there is none. */
struct symbol_records {
    uint64_t registers, frame, stack;
    bool calls_by_pointer;
};

struct cubin {
    struct parse *parse;
    struct elf elf;
    struct elf_symbols symbols;
    uint32_t sm;        /* 0 if unknown */
    bool marks_spills;  /* its toolkit annotates spill instructions */
    bool has_unwinding; /* from sm_70 on */
    bool records_lost;  /* so the lack of a record does not mean zero */
    struct cubin_section *sections;
    struct symbol_records *records;
};

/* How much of a kernel's section of shared memory is the driver's. The linker adds that share, at
 * the start, from Hopper on. */
static inline uint64_t cubin_reserved_shared(const struct cubin *cubin, uint64_t section_size)
{
    enum { RESERVED_BYTES = 1024, FIRST_SM_TO_RESERVE = 90 };
    const bool reserves = cubin->sm >= FIRST_SM_TO_RESERVE && cubin->elf.type != ELF_RELOCATABLE &&
                          section_size >= RESERVED_BYTES;
    return reserves ? RESERVED_BYTES : 0;
}

/* Reads the function that a symbol names, and describes it if the parse has a sink. False if the
 * symbol is something else. */
bool cubin_read_function(const struct cubin *cubin, uint64_t index, struct kernel *kernel);

#endif
