/*
 * An instruction set, such as NVIDIA's SASS: all that gpudig knows of one vendor's code. Each has a
 * folder here, and a line in registry.c. Other code calls through the struct, and never tests which
 * one it has.
 */
#ifndef SRC_ISA_ISA_H
#define SRC_ISA_ISA_H

#include "src/base/patterns.h"
#include "src/base/text.h"
#include "src/disasm/disassembly.h"
#include "src/isa/addresses.h"
#include "src/isa/instruction.h"
#include "src/isa/operands.h"

#define MAX_CODE_SIZE (256 * MIB)

/* What some mnemonics say of an instruction: a row for FIRST_FITTING. */
struct meaning {
    const char *patterns;
    enum op_class class;
    enum op_use use;
    enum op_flow flow;
    uint8_t marks; /* enum op_mark */
};

/* What `skim` can find in code without decoding it. */
enum code_sign { SIGN_ALLOCA = 1 << 0, SIGN_POINTER_CALL = 1 << 1 };

struct lowering;
struct operand_reader;

/* A member whose comment starts with "if" is optional: zero where that does not hold. */
struct isa {
    enum kind kind; /* of the objects that hold such code */

    /* ---- The built-in decoder, if there is one ---- */

    /* The tables for a target, such as "sm_90". NULL where not even lengths can be told. */
    const void *(*generation)(struct span target);
    /* If the size of a kernel's waves changes its operands: the tables for that size. */
    const void *(*for_wave)(const void *generation, uint64_t wave_size);
    /* Appends to `code`. See decode_instructions. */
    void (*decode)(const void *generation, struct span bytes, struct instructions *code);
    /*
     * If that is quicker without keeping them: sets zeroed counts to those of the instructions that
     * `decode` would give. Returns false for rare code that has to be decoded after all, as any
     * that calls through a pointer.
     */
    bool (*count)(const void *generation, struct span bytes, struct counts *counts);
    size_t (*opcode_count)(void);
    /* The mnemonic without modifiers; "unknown" for 0. */
    const char *(*opcode_name)(uint16_t opcode);
    /*
     * Reads the operands of one of the instructions that `decode` found in the bytes. Unless `text`
     * is NULL, adds the instruction to it as the vendor spells it, with a target as an offset in
     * hex. What the tables cannot spell is its mnemonic, if known, then "?" and the raw bits.
     */
    void (*read_operands)(const void *generation, struct span bytes,
                          const struct instruction *instruction, struct operands *operands,
                          struct text *text);
    struct span text_ending; /* if the vendor's listings end each instruction so: " ;" */
    /*
     * If an instruction can change what the operands of later ones mean: amends the operands, which
     * come in the order of the code. `mode` starts at 0, and is this function's to keep.
     */
    void (*follow_modes)(uint32_t *mode, const struct instruction *instruction,
                         struct operands *operands);
    uint16_t launch_registers; /* so many vector registers may hold a value when a kernel starts */
    /* By the calling convention. Arguments and results are among the first 64 vector registers. */
    struct register_run arguments, stack_pointer;
    /* If there is no stack pointer: the operand from which code makes a generic address of its
     * stack. */
    const char *stack_aperture;
    /* Adds "R2", "v4" or "vcc". */
    void (*print_register)(struct text *out, enum register_file file, uint16_t number);
    /* Adds the addresses that a kernel's bytes hold or call: for a target with no tables, some. */
    void (*find_addresses)(struct span target, struct span bytes, struct code_addresses *found);
    /* Zeroes the bits that only schedule the code, in a copy of its bytes. */
    void (*clear_schedule)(uint8_t *bytes, const struct instructions *code);
    /* If it has MARK_ADDRESS: zeroes the addresses likewise. Returns whether there are any. */
    bool (*clear_addresses)(uint8_t *bytes, const struct instructions *code);
    /* If instructions carry their schedule: that of one, in line with the heading and as wide. */
    const char *(*schedule_text)(struct arena *arena, struct span instruction);
    const char *schedule_heading;
    /* If they do: the cycles that the compiler has an instruction stall for. */
    uint8_t (*stall)(struct span instruction);
    /* If it has USE_SETMAXNREG: the number of registers that such an instruction asks for. */
    uint32_t (*register_limit)(struct span instruction);
    /* If a loop's test has a truer source line than its branch: the patterns of such mnemonics. */
    const char *loop_tests;
    /* If objects do not record them: the set of enum code_sign, found without decoding. */
    unsigned (*skim)(struct span target, struct span bytes);
    /* If its compilers inline paths for rare arguments: adds their ranges of `code`, in order. */
    void (*find_slow_paths)(struct arena *arena, struct span bytes, const struct instructions *code,
                            struct extents *paths);
    /* If they call functions for those: the patterns of their names. */
    const char *slow_functions;
    /*
     * If addresses can be followed: says what an instruction does, by the calls of lowering.h. The
     * reader's mode is as the instruction before it in the flow of control left it.
     */
    void (*lower)(struct lowering *lowering, struct operand_reader *reader,
                  const struct instruction *instruction);
    /* If registers hold values when a kernel starts: writes those. */
    void (*lower_launch)(struct lowering *lowering);
    const struct idioms *idioms; /* for `lint`; see idioms.h */
    bool has_varying_sizes;      /* so after an unknown instruction, the next may be misread */

    /* ---- The outside disassembler, and its text ---- */

    const struct disassembler *tool;
    /* Without guard and modifiers: "LDG" in "@P0 LDG.E R0, [R2]". */
    struct span (*mnemonic_in)(struct span text);
    const struct meaning *meanings; /* the first that fits decides */
    const char *stores;             /* the patterns of the mnemonics that store, and do not load */
    /* If registers are letters and a number: the letters, as in "R UR P". */
    const char *register_files;
    /* If operands may carry a hint for the scheduler: that, as ".reuse". */
    const char *operand_hint;
    /* If parameters are read from a bank of constants: the address in it, or UNKNOWN. */
    uint64_t (*parameter_address)(struct span text);

    /* ---- Line tables, if its objects have them ---- */

    const char *line_advice; /* the message for code that has none */
    /* If the code is compiled from PTX: the sections that lead back to it, and that hold it. */
    const char *ptx_lines_section, *ptx_text_section;
};

/* All of them, and then NULL. */
extern const struct isa *const instruction_sets[];
/* NULL for a kind of object whose code cannot be listed. */
const struct isa *isa_of(enum kind kind);

/* ---- Decoding. It takes any bytes, and needs no vendor's tool. ---- */

/* One generation of one instruction set. */
struct decoder {
    const struct isa *isa; /* NULL if there is no decoder */
    const void *generation;
};

struct decoder decoder_for(enum kind kind, struct span target);
/*
 * Replaces what `code` holds, and keeps its room. The bytes are one kernel's, and at most
 * MAX_CODE_SIZE. Those at the end that are too few become one unknown instruction. All that could
 * be a spill is marked as one, until settle_spills.
 */
void decode_instructions(struct decoder decoder, struct span bytes, struct instructions *code);

/* Reads the operands of one kernel's instructions, in their order. `mode` starts at 0. */
struct operand_reader {
    struct decoder decoder;
    struct span bytes;
    uint32_t mode;
};

/* See read_operands of struct isa. */
static inline void read_next_operands(struct operand_reader *reader,
                                      const struct instruction *instruction,
                                      struct operands *operands, struct text *text)
{
    const struct isa *isa = reader->decoder.isa;
    isa->read_operands(reader->decoder.generation, reader->bytes, instruction, operands, text);
    if (isa->follow_modes && operands->is_known)
        isa->follow_modes(&reader->mode, instruction, operands);
}

#define SPILLS_UNRECORDED "its compiler does not mark which stack accesses are spills"

/*
 * Narrows the marks of spills by what the compiler has recorded. Returns false if it has recorded
 * nothing that tells a spill from an access to a local array, so that they stay suspicions.
 */
bool settle_spills(struct instructions *code, const struct figures *figures,
                   const struct code_origin *origin);

/* ---- Opcodes. Files hold them by name, as their numbers change with the tables. ---- */

/* 0 if there is none. */
uint16_t opcode_named(const struct isa *isa, struct span name);
/* A hash of each opcode's name. */
const uint64_t *opcode_hashes(const struct isa *isa);
/* An instruction with the class, use and flow that its mnemonic implies, and no offset. */
struct instruction instruction_named(const struct isa *isa, struct span mnemonic, uint16_t opcode);

#endif
