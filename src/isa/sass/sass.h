/* What the files of SASS, NVIDIA's machine code, share. See isa.h for what each function does. */
#ifndef SRC_ISA_SASS_SASS_H
#define SRC_ISA_SASS_SASS_H

#include "src/isa/isa.h"

/* From this generation on, an instruction is one 128-bit word. The decoder knows no older one. */
enum { SASS_FIRST_SM = 70, SASS_SIZE = 16 };

extern const struct isa sass_isa;

const void *sass_generation(struct span target);
void sass_decode(const void *tables, struct span bytes, struct instructions *code);
void sass_read_operands(const void *generation, struct span bytes,
                        const struct instruction *instruction, struct operands *operands,
                        struct text *text);
void sass_print_register(struct text *out, enum register_file file, uint16_t number);
size_t sass_opcode_count(void);
const char *sass_opcode_name(uint16_t opcode);
void sass_find_addresses(struct span target, struct span bytes, struct code_addresses *found);
void sass_clear_schedule(uint8_t *bytes, const struct instructions *code);
const char *sass_schedule_text(struct arena *arena, struct span instruction);
uint8_t sass_stall(struct span instruction);
bool sass_count(const void *tables, struct span bytes, struct counts *counts);
uint32_t sass_register_limit(struct span instruction);
/* Skips so many bytes at a time, until an instruction may call or adjust the stack pointer. */
enum { SASS_GLANCE = 256 };
size_t sass_skip_plain(struct span bytes, size_t offset);
unsigned sass_skim(struct span target, struct span bytes);
bool sass_calls_by_pointer(uint32_t head);
void sass_find_slow_paths(struct arena *arena, struct span bytes, const struct instructions *code,
                          struct extents *paths);
extern const struct idioms sass_idioms;
void sass_lower(struct lowering *lowering, struct operand_reader *reader,
                const struct instruction *instruction);

#endif
