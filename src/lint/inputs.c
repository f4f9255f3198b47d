#include "src/lint/inputs.h"

#include "parsers/base/cancel.h"

/* Predicates and special registers hold nothing that a rule follows. */
enum { FILE_SIZE = 256, PLACES = (REGISTERS_UNIFORM + 1) * FILE_SIZE, NO_PLACE = PLACES };
/* Beyond so many branches that wait for their targets, those start with nothing known. */
enum { MAX_PATHS = 1024 };

/* What is known at the end of one way through the code. */
struct path {
    uint32_t writers[PLACES + 1];
    uint8_t
        is_mixed[PLACES + 1]; /* another way here has another writer; a bool would not vectorise */
    uint32_t calls;           /* which leave registers that are not known */
    uint32_t doubted;         /* writers before this one may have been replaced on the way */
    struct path *next_spare;
};

struct tracer {
    struct arena *arena;
    const struct decoded_kernel *decoded;
    const struct blocks *blocks;
    struct inputs *all;
    uint16_t (*places)[ALL_INPUTS]; /* that each instruction reads */
    struct path now, **waiting, *spare;
    size_t path_count;
};

static uint16_t place_of_register(uint8_t file, unsigned number)
{
    return file <= REGISTERS_UNIFORM && number < FILE_SIZE ? (uint16_t)(file * FILE_SIZE + number)
                                                           : NO_PLACE;
}

static void write_run(struct tracer *tracer, struct register_run run, uint32_t writer)
{
    for (unsigned i = 0; i < run.count; i++) {
        const uint16_t place = place_of_register(run.file, run.first + i);
        tracer->now.writers[place] = writer;
        tracer->now.is_mixed[place] = false;
    }
    tracer->now.writers[NO_PLACE] = NO_WRITER;
}

static void read_inputs(struct tracer *tracer, uint32_t index, const struct operands *operands)
{
    struct inputs *inputs = &tracer->all[index];
    uint16_t *places = tracer->places[index];
    size_t values = 0, addresses = VALUE_INPUTS;
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        const bool is_register = each->kind == OPERAND_REGISTER;
        if (each->role == ROLE_GUARD || each->role == ROLE_DESCRIPTOR ||
            (each->kind <= OPERAND_FIXED &&
             (each->registers.file > REGISTERS_UNIFORM || !(each->flags & OPERAND_READ))))
            continue;
        inputs->reads_outside |= each->kind == OPERAND_CONSTANT || each->kind == OPERAND_SYSTEM;
        const uint16_t place =
            is_register ? place_of_register(each->registers.file, each->registers.first) : NO_PLACE;
        if (each->role == ROLE_ADDRESS) {
            inputs->has_mixed_address |= tracer->now.is_mixed[place];
            if (is_register && addresses < ALL_INPUTS)
                places[addresses++] = place;
            continue;
        }
        inputs->reads_mixed |= tracer->now.is_mixed[place];
        if (each->kind == OPERAND_IMMEDIATE && !inputs->immediate)
            inputs->immediate = (uint32_t)each->value;
        inputs->reads_pair |= is_register && each->registers.count > 1;
        const bool is_unwritten = is_register && tracer->now.writers[place] == NO_WRITER;
        inputs->reads_unwritten |= is_unwritten || tracer->now.writers[place] < tracer->now.doubted;
        inputs->reads_outside |= is_unwritten && tracer->decoded->kernel->kind == KIND_KERNEL &&
                                 place < tracer->decoded->decoder.isa->launch_registers;
        if (values < VALUE_INPUTS)
            places[values++] = place;
        /* A wide store may be of a struct, whose last member is unlike its first. */
        if (is_register && each->registers.count > 2 && values < VALUE_INPUTS &&
            tracer->decoded->code.items[index].is_store)
            places[values++] = place_of_register(
                each->registers.file, each->registers.first + each->registers.count - 1U);
    }
}

/* Whether it computes from registers. A constant does not tell whether it stands for a double. */
static bool computes(const struct tracer *tracer, uint32_t writer)
{
    for (size_t i = 0; writer != NO_WRITER && i < ALL_INPUTS; i++)
        if (tracer->places[writer][i] != NO_PLACE)
            return true;
    return false;
}

static void trace_instruction(struct tracer *tracer, uint32_t index,
                              const struct operands *operands)
{
    const struct isa *isa = tracer->decoded->decoder.isa;
    const struct instruction *instruction = &tracer->decoded->code.items[index];
    struct inputs *inputs = &tracer->all[index];
    const bool acts = operands->is_known && instruction->class != CLASS_FILLER;
    for (size_t i = 0; i < ALL_INPUTS; i++)
        tracer->places[index][i] = NO_PLACE;
    inputs->is_unknown = !operands->is_known && instruction->class != CLASS_PADDING;
    if (acts)
        read_inputs(tracer, index, operands);
    for (size_t i = 0; i < ALL_INPUTS; i++)
        inputs->from[i] = tracer->now.writers[tracer->places[index][i]];
    for (size_t i = 0; acts && i < operands->count; i++) {
        const struct operand *each = &operands->items[i];
        if (each->kind != OPERAND_REGISTER || !(each->flags & OPERAND_WRITTEN) ||
            each->registers.file > REGISTERS_UNIFORM)
            continue;
        if (instruction->guard == GUARD_NONE || !tracer->decoded->counts.of[CLASS_FP64] ||
            computes(tracer, index))
            write_run(tracer, each->registers, index);
        inputs->writes_pair |= each->registers.count > 1;
        inputs->writes_stack_pointer |= runs_overlap(each->registers, isa->stack_pointer);
    }
    if (instruction->flow == FLOW_CALL && !(instruction->marks & MARK_TARGET))
        write_run(tracer, isa->arguments, NO_WRITER);
}

/* ---- From block to block ---- */

/* Of two ways to a block, the one with fewer calls is followed, but not to a mere constant. */
static void join_paths(const struct tracer *tracer, struct path *restrict into,
                       const struct path *restrict other)
{
    if (tracer->decoded->counts.of[CLASS_LOCAL])
        for (size_t i = 0; i < PLACES; i++)
            into->is_mixed[i] |= other->is_mixed[i] | (into->writers[i] != other->writers[i]);
    const bool takes_other = other->calls < into->calls;
    const bool has_fp64 = tracer->decoded->counts.of[CLASS_FP64];
    for (size_t i = 0; (takes_other || has_fp64) && i < PLACES; i++) {
        if (into->writers[i] == other->writers[i])
            continue;
        const int gain = computes(tracer, other->writers[i]) - computes(tracer, into->writers[i]);
        if (gain > 0 || (!gain && takes_other))
            into->writers[i] = other->writers[i];
    }
    if (takes_other)
        into->calls = other->calls;
    into->doubted = (uint32_t)min_u64(into->doubted, other->doubted);
}

static void leave_for(struct tracer *tracer, uint32_t block)
{
    struct path **path = &tracer->waiting[block];
    if (*path) {
        join_paths(tracer, *path, &tracer->now);
        return;
    }
    if (tracer->spare) {
        *path = tracer->spare;
        tracer->spare = tracer->spare->next_spare;
    } else if (tracer->path_count++ < MAX_PATHS) {
        *path = arena_allocate(tracer->arena, 1, sizeof **path);
    }
    if (*path)
        **path = tracer->now;
}

/* LLVM often puts the end of a loop's body first, and enters the loop by a jump over it. */
static bool is_jumped_over(const struct blocks *blocks, uint32_t block)
{
    return block && blocks->items[block - 1].successors.count == 1 &&
           blocks->items[block - 1].successors.items[0] > block;
}

static void enter(struct tracer *tracer, uint32_t block, bool falls_through)
{
    struct path *path = tracer->waiting[block];
    if (path && falls_through) {
        join_paths(tracer, &tracer->now, path);
    } else if (path) {
        tracer->now = *path;
    } else if (!falls_through && is_jumped_over(tracer->blocks, block)) {
        tracer->now.doubted = tracer->blocks->items[block].first;
    } else if (!falls_through) {
        memset(tracer->now.writers, 0xff, sizeof tracer->now.writers);
        memset(tracer->now.is_mixed, 0, sizeof tracer->now.is_mixed);
    }
    if (path) {
        path->next_spare = tracer->spare;
        tracer->spare = path;
    }
}

/* At the end of a loop: what it reads from before it, but writes itself, is from its last round. */
static void carry_round(struct tracer *tracer, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        for (size_t k = 0; k < ALL_INPUTS; k++) {
            const uint32_t last = tracer->now.writers[tracer->places[i][k]];
            uint32_t *from = &tracer->all[i].from[k];
            if (last != NO_WRITER && last >= i && (*from < first || *from == NO_WRITER))
                *from = last;
        }
    }
}

/*
 * Whether a block that branches back ends a round. If its loop goes on after it, the branch may be
 * for lanes that are on their way out, whose registers hold anything.
 */
static bool ends_round(const struct decoded_kernel *decoded, uint32_t block)
{
    const struct loops *loops = &decoded->loops;
    if (loop_of_block(loops, block) == NO_LOOP)
        return false;
    return !instruction_goes_on(block_end(&decoded->code, &loops->blocks.items[block])) ||
           block + 1 == loops->blocks.count ||
           loops->innermost[block + 1] != loops->innermost[block];
}

struct inputs *find_inputs(struct arena *arena, const struct decoded_kernel *decoded,
                           struct span bytes, const struct blocks *blocks,
                           const atomic_bool *cancel)
{
    const struct instructions *code = &decoded->code;
    struct tracer tracer = {arena,
                            decoded,
                            blocks,
                            arena_allocate(arena, code->count, sizeof *tracer.all),
                            arena_allocate(arena, code->count, sizeof *tracer.places),
                            .waiting = arena_allocate(arena, blocks->count, sizeof(struct path *))};
    struct operand_reader reader = {decoded->decoder, bytes, 0};
    struct operands operands;
    bool falls_through = false;
    uint32_t carried_up_to = 0;
    for (uint32_t b = 0; b < blocks->count; b++) {
        const struct block *block = &blocks->items[b];
        const uint32_t end = block->first + block->length;
        enter(&tracer, b, falls_through);
        for (uint32_t i = block->first; i < end; i++) {
            if (is_cancelled(cancel))
                return tracer.all;
            read_next_operands(&reader, &code->items[i], &operands, NULL);
            trace_instruction(&tracer, i, &operands);
        }
        tracer.now.calls += code->items[end - 1].flow == FLOW_CALL;
        falls_through = false;
        for (size_t i = 0; i < block->successors.count; i++) {
            const uint32_t next = block->successors.items[i];
            if (next == b + 1) {
                falls_through = true;
            } else if (next > b) {
                leave_for(&tracer, next);
            } else if (ends_round(decoded, b) && blocks->items[next].first >= carried_up_to) {
                carry_round(&tracer, blocks->items[next].first, end);
                carried_up_to = end;
            }
        }
    }
    return tracer.all;
}
