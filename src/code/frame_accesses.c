#include "src/code/frame_accesses.h"

#include <stdlib.h>

#include "src/code/decode.h"

enum { VECTORS = 256, REGISTERS = VECTORS + 64, WORD = 4, MAX_SLOTS = 256, MAX_DEPTH = 24 };
enum { FREE_STEPS = 1 << 22 };

/* Where a word can have come from. Only a pointer's low word is followed. */
enum source { FROM_ELSEWHERE = 1 << 0, FROM_UNKNOWN = 1 << 1, FROM_STACK = 1 << 2 };

struct word_value {
    uint16_t sources; /* a set of enum source; empty if nothing has been written */
    uint16_t is_fixed;
    uint32_t number; /* if it is fixed. On the stack, it counts from the kernel's first pointer */
};

static const struct word_value anything = {.sources = FROM_ELSEWHERE},
                               untraced = {.sources = FROM_UNKNOWN},
                               zero = {FROM_ELSEWHERE, true, 0};

struct register_values {
    struct word_value of[REGISTERS];
};

/* All that has ever been stored in the frames that are alive. */
struct stack_values {
    struct stack_slot {
        uint32_t place;
        struct word_value value;
    } slots[MAX_SLOTS];
    uint32_t count;
    uint16_t all, unplaced, unplaced_pointers; /* sets of enum source */
};

/* One kernel's run, with each function followed anew from each call. */
struct stack_run {
    struct frame_follower *follower;
    struct decoder decoder;
    struct stack_values stack;
    unsigned depth;
    enum work work;
};

static void lose_track(struct stack_run *run)
{
    if (run->work != WORK_DONE)
        run->work = WORK_UNSURE;
}

/* ---- Values ---- */

static struct word_value either(struct word_value a, struct word_value b)
{
    if (!a.sources || !b.sources)
        return a.sources ? a : b;
    if (memcmp(&a, &b, sizeof a) == 0)
        return a;
    return (struct word_value){.sources = a.sources | b.sources};
}

/* A sum points to the stack if either term does. */
static struct word_value plus(struct word_value a, struct word_value b)
{
    const bool is_fixed = a.is_fixed && b.is_fixed;
    uint16_t sources = (uint16_t)max_u64(a.sources, b.sources);
    if (a.sources == FROM_STACK || b.sources == FROM_STACK)
        sources = FROM_STACK;
    return (struct word_value){sources, is_fixed, is_fixed ? a.number + b.number : 0};
}

/* NULL for a predicate and the like. */
static struct word_value *value_in(struct register_values *registers, struct register_run run,
                                   unsigned index)
{
    const unsigned number = run.first + index;
    if (run.file == REGISTERS_VECTOR && number < VECTORS)
        return &registers->of[number];
    if (run.file == REGISTERS_UNIFORM && VECTORS + number < REGISTERS)
        return &registers->of[VECTORS + number];
    return NULL;
}

static struct word_value operand_value(struct register_values *registers,
                                       const struct operand *operand)
{
    if (operand->kind == OPERAND_IMMEDIATE)
        return (struct word_value){FROM_ELSEWHERE, true, (uint32_t)operand->value};
    /* The constant that is added to the stack pointer makes a generic address of the same place. */
    if (operand->kind == OPERAND_FIXED || operand->kind == OPERAND_CONSTANT)
        return zero;
    const struct word_value *value =
        operand->kind == OPERAND_REGISTER ? value_in(registers, operand->registers, 0) : NULL;
    return value ? *value : anything;
}

static bool is_source(const struct operand *operand)
{
    const bool is_register = operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_FIXED;
    return operand->role == ROLE_VALUE && !(operand->flags & OPERAND_WRITTEN) &&
           (!is_register || operand->registers.file < REGISTERS_PREDICATE);
}

static struct word_value result_of(struct stack_run *run, const char *mnemonic,
                                   const struct operands *operands,
                                   struct register_values *registers)
{
    bool subtracts_stack = false;
    struct word_value sum = zero, choice = {0}, first = {0};
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        if (!is_source(each))
            continue;
        struct word_value value = operand_value(registers, each);
        if (each->flags & OPERAND_NEGATED) {
            subtracts_stack |= value.sources == FROM_STACK;
            value = anything;
        }
        first = first.sources ? first : value;
        sum = plus(sum, value);
        choice = either(choice, value);
    }
    /* Added to a pointer to the stack, the distance to something else would lead out of it. */
    if (subtracts_stack && sum.sources != FROM_STACK)
        lose_track(run);
    if (subtracts_stack)
        return anything;
    if (fits_any("MOV UMOV R2UR *IADD* LDC* ULDC", mnemonic))
        return sum;
    if (fits_any("IMAD UIMAD LEA ULEA", mnemonic)) /* the first is scaled */
        return memcmp(&first, &zero, sizeof zero) ? plus(sum, anything) : sum;
    if (fits_any("SEL USEL", mnemonic))
        return choice;
    return sum.sources & ~FROM_ELSEWHERE ? untraced : anything;
}

/* ---- The stack ---- */

static struct stack_slot *slot_at(struct stack_values *stack, uint32_t place)
{
    for (struct stack_slot *slot = stack->slots; slot < stack->slots + stack->count; slot++)
        if (slot->place == place)
            return slot;
    return NULL;
}

static bool is_placed(struct word_value address)
{
    return address.sources == FROM_STACK && address.is_fixed;
}

static void store_word(struct stack_values *stack, struct word_value address,
                       struct word_value value, bool may_be_pointer)
{
    stack->all |= value.sources;
    struct stack_slot *slot = is_placed(address) ? slot_at(stack, address.number) : NULL;
    if (slot) {
        slot->value = either(slot->value, value);
    } else if (is_placed(address) && stack->count < MAX_SLOTS) {
        stack->slots[stack->count++] = (struct stack_slot){address.number, value};
    } else {
        may_be_pointer |= value.sources & FROM_UNKNOWN; /* it may be copied piece by piece */
        stack->unplaced |= value.sources;
        stack->unplaced_pointers |= may_be_pointer ? value.sources : 0;
    }
}

static struct word_value load_word(struct stack_values *stack, struct word_value address)
{
    const struct stack_slot *slot = is_placed(address) ? slot_at(stack, address.number) : NULL;
    if (slot)
        return stack->unplaced_pointers & ~slot->value.sources ? untraced : slot->value;
    const uint16_t sources = is_placed(address) ? stack->unplaced : stack->all;
    return sources & ~FROM_ELSEWHERE ? untraced : anything;
}

/* The stack grows down. */
static void pop_frames(struct stack_values *stack, struct word_value stack_pointer)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stack->count; i++)
        if (!stack_pointer.is_fixed || (int32_t)(stack->slots[i].place - stack_pointer.number) >= 0)
            stack->slots[kept++] = stack->slots[i];
    memset(stack->slots + kept, 0, (stack->count - kept) * sizeof *stack->slots);
    stack->count = kept;
}

/* ---- Instructions ---- */

static struct word_value address_of(const struct operands *operands,
                                    struct register_values *registers)
{
    struct word_value address = zero;
    for (size_t i = 0; i < operands->count; i++)
        if (operands->items[i].role == ROLE_ADDRESS)
            address = plus(address, operand_value(registers, &operands->items[i]));
    return address;
}

static void execute(struct stack_run *run, const struct instruction *instruction,
                    const struct operands *operands, struct register_values *registers)
{
    const struct isa *isa = run->decoder.isa;
    const bool is_access = instruction->class == CLASS_GENERIC || instruction->class == CLASS_LOCAL;
    struct word_value address = address_of(operands, registers);
    if (instruction->marks & MARK_GLOBAL) {
        if (!is_access || (address.sources & FROM_ELSEWHERE))
            run->work = WORK_DONE;
        else if (address.sources != FROM_STACK)
            lose_track(run);
    }
    const struct word_value result =
        is_access ? anything
                  : result_of(run, isa->opcode_name(instruction->opcode), operands, registers);
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        for (unsigned i = 0; each->kind == OPERAND_REGISTER && i < each->registers.count; i++) {
            struct word_value *value = value_in(registers, each->registers, i);
            const struct word_value place =
                plus(address, (struct word_value){FROM_ELSEWHERE, true, WORD * i});
            if (value && is_access && is_source(each))
                store_word(&run->stack, place, *value, instruction->width > WORD && i % 2 == 0);
            if (!value || !(each->flags & OPERAND_WRITTEN))
                continue;
            struct word_value written = i ? anything : result;
            if (is_access)
                written = load_word(&run->stack, place);
            *value = instruction->guard == GUARD_NONE ? written : either(*value, written);
        }
    }
    /* A kernel sets it from a constant, and alloca aligns it. */
    struct word_value *stack_pointer = value_in(registers, isa->stack_pointer, 0);
    stack_pointer->sources = FROM_STACK;
}

/* ---- Functions ---- */

/* One call of a kernel or function. */
struct activation {
    struct arena arena;
    const struct node *node;
    struct span bytes;
    struct instructions code;
    struct register_values **arriving; /* for each instruction: by branches; or NULL */
    struct register_values returned;
    bool has_changed; /* what arrives at an instruction that has been passed */
};

static void follow_function(struct stack_run *run, const struct node *node, int64_t start,
                            struct register_values *registers);

static bool spend(struct stack_run *run, uint64_t steps)
{
    struct frame_follower *follower = run->follower;
    follower->steps += steps;
    if (follower->steps <= FREE_STEPS + follower->bytes.size && !task_is_cancelled(follower->task))
        return run->work != WORK_DONE;
    lose_track(run);
    return false;
}

/* Returns whether that has changed them. */
static bool merge(struct register_values *into, const struct register_values *more)
{
    const struct register_values before = *into;
    for (size_t i = 0; i < REGISTERS; i++)
        into->of[i] = either(into->of[i], more->of[i]);
    return memcmp(&before, into, sizeof before) != 0;
}

static void branch(struct stack_run *run, struct activation *call, size_t from, int64_t target,
                   const struct register_values *registers)
{
    enum { STEPS_OF_A_MERGE = 32 };
    const size_t index = instruction_index(&call->code, target);
    if (index == NOT_FOUND || !spend(run, STEPS_OF_A_MERGE)) {
        lose_track(run);
        return;
    }
    if (!call->arriving[index])
        call->arriving[index] = arena_allocate(&call->arena, 1, sizeof *registers);
    call->has_changed |= merge(call->arriving[index], registers) && index <= from;
}

static void follow_call(struct stack_run *run, const struct activation *call,
                        const struct instruction *instruction, struct register_values *registers)
{
    enum { RESULTS = 12 }; /* of the registers for arguments; the callee keeps the rest */
    const struct isa *isa = run->decoder.isa;
    const struct references *graph = run->follower->graph;
    const struct reference *reference =
        graph ? reference_at(graph, call->node->ordinal, instruction->offset) : NULL;
    const struct referent *callee = reference ? &graph->of[reference->to] : NULL;
    struct register_values after = *registers;
    if (callee && callee->kind == REFERENT_CODE && !(callee->flags & REFERENT_IS_IN_CALLER)) {
        follow_function(run, node_child(run->follower->object, reference->to), reference->addend,
                        &after);
    } else if (callee && (callee->flags & REFERENT_IS_DRIVERS)) {
        for (unsigned i = 0; i < RESULTS; i++)
            *value_in(&after, isa->arguments, i) = anything;
    } else if ((instruction->marks & MARK_TARGET) && instruction->target) {
        /* A function within its caller keeps to no convention. */
        follow_function(run, call->node, instruction->target, &after);
        *value_in(&after, isa->stack_pointer, 0) = *value_in(registers, isa->stack_pointer, 0);
        merge(registers, &after);
    } else {
        lose_track(run);
    }
    for (unsigned i = 0; i < RESULTS; i++) {
        struct word_value *result = value_in(registers, isa->arguments, i);
        const struct word_value returned = *value_in(&after, isa->arguments, i);
        *result = instruction->marks & MARK_CONDITIONAL ? either(*result, returned) : returned;
    }
    pop_frames(&run->stack, *value_in(registers, isa->stack_pointer, 0));
}

static void pass_through(struct stack_run *run, struct activation *call)
{
    struct operand_reader reader = {run->decoder, call->bytes, 0};
    struct register_values registers = {0};
    bool is_reached = false;
    for (size_t i = 0; i < call->code.count && spend(run, 1); i++) {
        const struct instruction *each = &call->code.items[i];
        if (call->arriving[i] && is_reached)
            merge(&registers, call->arriving[i]);
        else if (call->arriving[i])
            registers = *call->arriving[i];
        else if (!is_reached)
            continue;
        struct operands operands;
        read_next_operands(&reader, each, &operands, NULL);
        if (!operands.is_known || each->flow == FLOW_INDIRECT)
            lose_track(run);
        else if (each->flow == FLOW_CALL)
            follow_call(run, call, each, &registers);
        else if (each->flow == FLOW_BRANCH)
            branch(run, call, i, each->target, &registers);
        else if (each->flow == FLOW_END)
            merge(&call->returned, &registers);
        else
            execute(run, each, &operands, &registers);
        is_reached = instruction_goes_on(each);
    }
}

/* Leaves the registers as it returns them. */
static void follow_function(struct stack_run *run, const struct node *node, int64_t start,
                            struct register_values *registers)
{
    struct activation call = {.node = node, .bytes = code_in(run->follower->bytes, node)};
    if (run->depth == MAX_DEPTH || !kernel_has_usable_size(node) ||
        !spend(run, call.bytes.size / sizeof(struct instruction))) {
        lose_track(run);
        return;
    }
    run->depth++;
    decode_instructions(run->decoder, call.bytes, &call.code);
    call.arriving = arena_allocate(&call.arena, call.code.count, sizeof(struct register_values *));
    branch(run, &call, SIZE_MAX, start, registers);
    while (call.has_changed && spend(run, 1)) {
        const struct stack_values before = run->stack;
        call.has_changed = false;
        pass_through(run, &call);
        call.has_changed |= before.count != run->stack.count || before.all != run->stack.all ||
                            before.unplaced != run->stack.unplaced ||
                            before.unplaced_pointers != run->stack.unplaced_pointers ||
                            memcmp(before.slots, run->stack.slots, sizeof before.slots) != 0;
    }
    *registers = call.returned;
    free(call.code.items);
    arena_free(&call.arena);
    run->depth--;
}

/* For code whose stack cannot be followed: whether it makes generic addresses of that at all. */
static bool exposes_stack(struct stack_run *run, const struct node *kernel)
{
    struct operand_reader reader = {run->decoder, code_in(run->follower->bytes, kernel), 0};
    if (!spend(run, reader.bytes.size / WORD))
        return true;
    struct instructions code = {0};
    struct text text = {0};
    decode_instructions(run->decoder, reader.bytes, &code);
    bool exposes = false;
    for (size_t i = 0; i < code.count && !exposes; i++) {
        text.size = 0;
        read_next_operands(&reader, &code.items[i], &(struct operands){0}, &text);
        exposes =
            span_find(text_span(&text), span_of(run->decoder.isa->stack_aperture)) != NOT_FOUND;
    }
    text_free(&text);
    free(code.items);
    return exposes;
}

enum work follow_frames(struct frame_follower *follower, const struct node *kernel)
{
    struct stack_run run = {follower, decoder_for(node_kind(follower->object), node_target(kernel)),
                            .work = WORK_NONE};
    const struct figures *figures = node_figures(kernel);
    if (!figures->of[FIGURE_STACK] && !figure_known(figures, FIGURE_LEAST_STACK))
        return WORK_DONE;
    if (!run.decoder.isa->stack_pointer.count)
        return exposes_stack(&run, kernel) ? WORK_UNSURE : WORK_DONE;
    struct register_values registers;
    for (size_t i = 0; i < REGISTERS; i++)
        registers.of[i] = anything;
    follow_function(&run, kernel, 0, &registers);
    return run.work;
}
