#include "src/code/frame_accesses.h"

/* This is for stubs, which are short and use few registers. */
enum { MAX_INSTRUCTIONS = 4096, FOLLOWED_REGISTERS = 64 };

bool may_stay_in_frame(const struct counts *counts)
{
    return counts->of[CLASS_GENERIC] && !counts->of[CLASS_GLOBAL_LOAD] &&
           !counts->of[CLASS_GLOBAL_STORE] && counts_total(counts) <= MAX_INSTRUCTIONS;
}

/* A set of vector registers has a bit for each that is followed. */
static uint64_t set_of(struct register_run run)
{
    uint64_t set = 0;
    for (unsigned i = run.first; i < run.first + run.count && i < FOLLOWED_REGISTERS; i++)
        set |= (uint64_t)1 << i;
    return run.file == REGISTERS_VECTOR ? set : 0;
}

/* The low half of an address tells where it came from. */
static uint64_t low_half(struct register_run run)
{
    return set_of((struct register_run){run.file, run.first, 1});
}

static bool addresses_frame(const struct operands *operands, uint64_t pointers)
{
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++)
        if (each->kind == OPERAND_REGISTER && each->role == ROLE_ADDRESS &&
            (low_half(each->registers) & pointers))
            return true;
    return false;
}

/* Copies and sums of a pointer into the frame are such, unless a predicate makes a choice. */
static uint64_t pointers_after(const struct instruction *instruction,
                               const struct operands *operands, uint64_t pointers)
{
    uint64_t written = 0, results = 0;
    bool reads_pointer = false, chooses = false;
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        if (each->kind != OPERAND_REGISTER)
            continue;
        if (each->flags & OPERAND_WRITTEN) {
            written |= set_of(each->registers);
            results |= low_half(each->registers);
        }
        if (each->flags & OPERAND_READ) {
            reads_pointer |= (low_half(each->registers) & pointers) != 0;
            chooses |= each->registers.file == REGISTERS_PREDICATE ||
                       each->registers.file == REGISTERS_UNIFORM_PREDICATE ||
                       (each->flags & OPERAND_NEGATED);
        }
    }
    const bool derives = instruction->class == CLASS_MOVE || instruction->class == CLASS_INTEGER;
    return (pointers & ~written) | (derives && reads_pointer && !chooses ? results : 0);
}

/* `spoilt` has, for each instruction, the registers that some branch to it brings no pointer in. */
static bool follow_pointers(struct operand_reader reader, const struct instructions *code,
                            uint64_t *spoilt)
{
    const struct isa *isa = reader.decoder.isa;
    const uint64_t stack_pointer = set_of(isa->stack_pointer);
    uint64_t pointers = 0;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *each = &code->items[i];
        if (each->class == CLASS_PADDING)
            continue;
        struct operands operands;
        read_next_operands(&reader, each, &operands, NULL);
        pointers = (pointers & ~spoilt[i]) | stack_pointer;
        if (!operands.is_known || each->flow == FLOW_INDIRECT)
            return false;
        if ((each->marks & MARK_GLOBAL) &&
            (each->class != CLASS_GENERIC || !addresses_frame(&operands, pointers)))
            return false;
        pointers = pointers_after(each, &operands, pointers);
        if (each->flow == FLOW_CALL)
            pointers &= ~set_of(isa->arguments);
        if (each->flow != FLOW_ON && (each->marks & MARK_TARGET)) {
            const size_t target = instruction_index(code, each->target);
            /* One pass cannot follow a loop. */
            if (target < i && each->flow == FLOW_BRANCH)
                return false;
            if (target != NOT_FOUND)
                spoilt[target] |= ~pointers;
        }
    }
    return true;
}

bool stays_in_frame(struct decoder decoder, struct span bytes, const struct instructions *code)
{
    if (!set_of(decoder.isa->stack_pointer))
        return false;
    struct arena arena = {0};
    const bool stays = follow_pointers((struct operand_reader){decoder, bytes, 0}, code,
                                       arena_allocate(&arena, code->count, sizeof(uint64_t)));
    arena_free(&arena);
    return stays;
}
