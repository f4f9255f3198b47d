/*
 * Usage: decode TARGET FILE
 * What the built-in decoder makes of bare machine code, for contrib/instructions/compare-sass. A
 * line has the offset, size, mnemonic, class, width, text and target, with tabs between them.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/isa/isa.h"

static void print_instruction(struct arena *arena, struct decoder decoder, struct span bytes,
                              const struct instruction *instruction)
{
    const struct isa *isa = decoder.isa;
    struct text text = {.arena = arena};
    struct operands operands;
    isa->read_operands(decoder.generation, bytes, instruction, &operands, &text);
    printf("%" PRIu32 "\t%d\t%s\t%s\t%d\t%s\t%s\n", instruction->offset, instruction->size,
           isa->opcode_name(instruction->opcode), class_name(instruction->class),
           instruction->width, span_chars(text_span(&text)),
           instruction->marks & MARK_TARGET ? arena_print(arena, "%" PRId32, instruction->target)
                                            : "");
}

int main(int count, char **arguments)
{
    const int file = count == 3 ? open(arguments[2], O_RDONLY | O_CLOEXEC) : -1;
    const off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    if (size <= 0 || (uint64_t)size > MAX_CODE_SIZE) {
        fputs("Usage: decode TARGET FILE\n", stderr);
        return EXIT_FAILURE;
    }
    const struct span target = span_of(arguments[1]);
    const struct span bytes = {mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0),
                               (size_t)size};
    struct decoder decoder = {0};
    for (const struct isa *const *isa = instruction_sets; *isa && !decoder.isa; isa++)
        decoder = decoder_for((*isa)->kind, target);
    if (bytes.data == MAP_FAILED || !decoder.isa) {
        fprintf(stderr, "cannot decode %s for %s\n", arguments[2], arguments[1]);
        return EXIT_FAILURE;
    }
    struct arena arena = {0};
    struct instructions code = {0};
    decode_instructions(decoder, bytes, &code);
    for (size_t i = 0; i < code.count; i++) {
        print_instruction(&arena, decoder, bytes, &code.items[i]);
        arena_reset(&arena);
    }
    arena_free(&arena);
    free(code.items);
    return EXIT_SUCCESS;
}
