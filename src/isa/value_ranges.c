#include "src/isa/value_ranges.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MAX_DEPTH = 12, MAX_SOURCES = 3, MAX_USES = 64, MAX_SEARCHES = 128 };
/* A search can take in all the code, so a function has steps for some thousands of them. */
enum { MOST_STEPS = 1 << 24 };

/* The register equals a number from `low` to `high`, modulo 2^32. */
struct value_range {
    bool is_bounded;
    bool has_base; /* it counts from the address that is being followed */
    int64_t low, high;
};

static const struct value_range unbounded;

/* One question to a tracer. */
struct range_search {
    struct value_tracer *tracer;
    struct arena arena;
    unsigned searches;
};

void value_tracer_read(struct value_tracer *tracer)
{
    if (tracer->flow)
        return;
    decode_instructions(tracer->decoder, tracer->bytes, &tracer->code);
    tracer->flow = arena_allocate(&tracer->arena, 1, sizeof *tracer->flow);
    *tracer->flow = data_flow_begin(&tracer->arena, tracer->decoder.isa, &tracer->code);
    if (tracer->jumps)
        tracer->flow->jumps = *tracer->jumps;
    struct operand_reader reader = {tracer->decoder, tracer->bytes, 0};
    for (size_t i = 0; i < tracer->code.count; i++) {
        struct operands operands;
        read_next_operands(&reader, &tracer->code.items[i], &operands, NULL);
        data_flow_add(tracer->flow, &operands);
    }
    data_flow_finish(tracer->flow, false);
}

void value_tracer_free(struct value_tracer *tracer)
{
    free(tracer->code.items);
    arena_free(&tracer->arena);
}

static bool may_search(struct range_search *search)
{
    search->tracer->steps += search->tracer->code.count;
    return !search->tracer->flow->lacks_ways && search->searches++ < MAX_SEARCHES &&
           search->tracer->steps < MOST_STEPS;
}

/* ---- Arithmetic ---- */

static struct value_range between(int64_t low, int64_t high)
{
    if (low < INT32_MIN || high > INT32_MAX)
        return unbounded;
    return (struct value_range){true, false, low, high};
}

static struct value_range united(struct value_range a, struct value_range b)
{
    if (!a.is_bounded || !b.is_bounded)
        return unbounded;
    return between(a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high);
}

static struct value_range sum_of(struct value_range a, struct value_range b)
{
    if (!a.is_bounded || !b.is_bounded)
        return unbounded;
    struct value_range sum = between(a.low + b.low, a.high + b.high);
    sum.has_base = a.has_base || b.has_base;
    return sum;
}

static struct value_range scaled(struct value_range a, int64_t factor)
{
    if (!factor)
        return between(0, 0);
    if (!a.is_bounded)
        return unbounded;
    return united(between(a.low * factor, a.low * factor),
                  between(a.high * factor, a.high * factor));
}

static bool is_constant(struct value_range a)
{
    return a.is_bounded && a.low == a.high;
}

/* As an unsigned number. */
static uint64_t highest(struct value_range a)
{
    return a.is_bounded && a.low >= 0 ? (uint64_t)a.high : UINT32_MAX;
}

static struct value_range up_to(uint64_t high)
{
    return between(0, (int64_t)high);
}

static struct value_range apply(char operation, struct value_range a, struct value_range b)
{
    if (operation == '+')
        return sum_of(a, b);
    if (operation == 'u' && (a.has_base || b.has_base)) /* only this choice is followed */
        return a.has_base ? a : b;
    if (a.has_base || b.has_base)
        return unbounded;
    const bool has_count = is_constant(b) && b.low >= 0 && b.low < 32;
    switch (operation) {
    case 'u':
        return united(a, b);
    case '*':
        if (is_constant(a) && (!a.low || !is_constant(b)))
            return scaled(b, a.low);
        return is_constant(b) ? scaled(a, b.low) : unbounded;
    case '&':
    case 'm':
        return up_to(min_u64(highest(a), highest(b)));
    case '|':
        return up_to(highest(a) + highest(b));
    case '<':
        return has_count ? scaled(a, (int64_t)1 << b.low) : unbounded;
    case '>':
        return has_count ? up_to(highest(a) >> b.low) : unbounded;
    case 'f':
        return has_count ? up_to(((uint64_t)1 << b.low) - 1) : unbounded;
    default:
        return unbounded;
    }
}

/* ---- Backwards, from a register to what wrote it ---- */

/* An instruction with its rule. */
struct ruled {
    size_t index;
    struct operands operands;
    const char *formula; /* NULL if no rule fits */
    bool scales_index;   /* by the width of its access, as gfx1250 can */
    const struct operand *result, *sources[MAX_SOURCES];
};

static const char *formula_for(const struct range_rule *rule, struct arena *arena, struct span text)
{
    struct span rest = text, mnemonic = span_split(&rest, ' ');
    if (span_starts(mnemonic, SPAN("@")))
        mnemonic = span_split(&rest, ' ');
    const char *name = span_chars(arena_copy(arena, mnemonic));
    for (; rule->mnemonics; rule++)
        if (fits_any(rule->mnemonics, name) &&
            (!rule->text || fnmatch(rule->text, span_chars(text), 0) == 0))
            return rule->formula;
    return NULL;
}

static const struct ruled *read_ruled(struct range_search *search, size_t index)
{
    const struct value_tracer *tracer = search->tracer;
    struct ruled *ruled = arena_allocate(&search->arena, 1, sizeof *ruled);
    struct text text = {.arena = &search->arena};
    const struct operands *operands = &ruled->operands;
    ruled->index = index;
    read_next_operands(&(struct operand_reader){tracer->decoder, tracer->bytes, 0},
                       &tracer->code.items[index], &ruled->operands, &text);
    if (!operands->is_known)
        return ruled;
    ruled->formula = formula_for(tracer->rules, &search->arena, text_span(&text));
    ruled->scales_index = span_find(text_span(&text), SPAN("scale_offset")) != NOT_FOUND;
    size_t count = 0;
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        if (is_predicate_file(each->registers.file) || !each->text_size || each->role != ROLE_VALUE)
            continue;
        if (!(each->flags & OPERAND_WRITTEN) && count < MAX_SOURCES)
            ruled->sources[count++] = each;
        else if ((each->flags & OPERAND_WRITTEN) && !ruled->result)
            ruled->result = each;
    }
    if (ruled->result && (ruled->result->flags & (OPERAND_LOW | OPERAND_HIGH | OPERAND_INDEXED)))
        ruled->formula = NULL;
    return ruled;
}

static bool starts_alike(struct register_run a, struct register_run b)
{
    return a.file == b.file && a.first == b.first;
}

/* A register that holds the address which is being followed. */
struct based {
    struct register_run place;
    struct value_range range;
};

static struct value_range evaluate(struct range_search *search, const struct ruled *ruled,
                                   const struct based *based, int depth);

static struct value_range range_in_register(struct range_search *search, size_t index,
                                            struct operand operand, int depth)
{
    if (depth == MAX_DEPTH || (operand.flags & OPERAND_INDEXED) || !may_search(search))
        return unbounded;
    operand.registers.count = 1;
    const struct found_instructions writers =
        find_writers(&search->arena, search->tracer->flow, index, &operand);
    if (writers.count > MAX_USES)
        return unbounded;
    struct value_range all = unbounded;
    for (size_t i = 0; i < writers.count && !writers.may_be_given; i++) {
        const struct ruled *writer = read_ruled(search, writers.items[i]);
        if (!writer->result || !starts_alike(writer->result->registers, operand.registers))
            return unbounded;
        const struct value_range way = evaluate(search, writer, NULL, depth + 1);
        all = i ? united(all, way) : way;
        if (!all.is_bounded)
            break;
    }
    return all;
}

static struct value_range range_of_literal(const struct value_tracer *tracer, size_t index,
                                           const struct operand *operand)
{
    const struct span literal =
        span_slice(tracer->literals, (uint64_t)operand->value, sizeof(int32_t));
    /* A load may add an index. */
    if (operand->bank != LITERAL_BANK || literal.size < sizeof(int32_t) ||
        tracer->code.items[index].class == CLASS_CONSTANT)
        return unbounded;
    const int32_t value = (int32_t)span_uint(literal, 0, sizeof(int32_t));
    return between(value, value);
}

static struct value_range range_of(struct range_search *search, size_t index,
                                   const struct operand *operand, const struct based *based,
                                   int depth)
{
    struct value_range range = unbounded;
    if (!operand)
        return range;
    if (operand->kind == OPERAND_IMMEDIATE)
        return between((int32_t)operand->value, (int32_t)operand->value);
    if (operand->kind == OPERAND_CONSTANT)
        range = range_of_literal(search->tracer, index, operand);
    else if (operand->kind == OPERAND_FIXED)
        range = between(0, 0);
    else if (operand->kind == OPERAND_REGISTER && based &&
             starts_alike(operand->registers, based->place))
        range = based->range;
    else if (operand->kind == OPERAND_REGISTER && (operand->flags & OPERAND_HIGH))
        range = up_to(UINT16_MAX);
    else if (operand->kind == OPERAND_REGISTER)
        range = range_in_register(search, index, *operand, depth);
    if (operand->flags & OPERAND_LOW)
        range = up_to(min_u64(highest(range), UINT16_MAX));
    return operand->flags & OPERAND_NEGATED ? apply('*', range, between(-1, -1)) : range;
}

static struct value_range evaluate(struct range_search *search, const struct ruled *ruled,
                                   const struct based *based, int depth)
{
    enum { MOST_THREADS = 1024 };
    struct value_range stack[MAX_SOURCES + 1] = {0};
    size_t count = 0;
    for (const char *next = ruled->formula; next && *next; next++) {
        if (*next >= 'a' && *next < 'a' + MAX_SOURCES) {
            stack[count++] =
                range_of(search, ruled->index, ruled->sources[*next - 'a'], based, depth);
        } else if (*next == 'B' || *next == 'H') {
            stack[count++] = up_to(*next == 'B' ? UINT8_MAX : UINT16_MAX);
        } else if (*next == 'W') {
            const uint32_t offset = search->tracer->code.items[ruled->index].offset;
            const int32_t word = (int32_t)span_uint(search->tracer->bytes, offset + 4ULL, 4);
            stack[count++] = between(word, word);
        } else if (*next == 'T') {
            stack[count++] = up_to(MOST_THREADS - 1);
        } else if (count > 1) {
            count--;
            stack[count - 1] = apply(*next, stack[count - 1], stack[count]);
        }
    }
    return stack[0];
}

/* Returns whether it has a bound. */
static bool note_access(struct range_search *search, const struct ruled *access,
                        const struct based *based, struct address_reach *reach)
{
    const uint8_t width = search->tracer->code.items[access->index].width;
    if (!width && access->result) /* a load of constants, which fills its registers at most */
        reach->slack = (uint8_t)max_u64(reach->slack, 4U * access->result->registers.count - 1);
    struct value_range sum = between(0, 0);
    for (const struct operand *each = access->operands.items;
         each < access->operands.items + access->operands.count; each++) {
        if (each->role != ROLE_ADDRESS)
            continue;
        struct value_range term = range_of(search, access->index, each, based, 0);
        if (access->scales_index && each->kind == OPERAND_REGISTER && each->registers.count == 1)
            term = apply('*', term, width ? between(width, width) : unbounded);
        sum = sum_of(sum, term);
    }
    sum = sum_of(sum, up_to(width ? width - 1U : 0));
    if (sum.is_bounded && reach->is_bounded)
        sum = united(sum, between(reach->first, reach->last));
    reach->is_indexed |= !sum.is_bounded;
    if (sum.is_bounded) {
        reach->is_bounded = true;
        reach->first = (int32_t)sum.low;
        reach->last = (int32_t)sum.high;
    }
    return sum.is_bounded;
}

struct address_reach reach_of_index(struct value_tracer *tracer, uint32_t offset)
{
    value_tracer_read(tracer);
    struct range_search search = {.tracer = tracer};
    struct address_reach reach = {0};
    const size_t index = instruction_index(&tracer->code, offset);
    if (index != NOT_FOUND && tracer->flow->effects.items[index].is_known)
        note_access(&search, read_ruled(&search, index), NULL, &reach);
    reach.is_indexed = !reach.is_bounded;
    arena_free(&search.arena);
    return reach;
}

/* ---- Forwards, from an address to its uses ---- */

struct address_walk {
    struct range_search search;
    struct address_reach reach;
    uint32_t path[MAX_DEPTH]; /* the instructions that have made the value in hand */
    bool goes_round;
    bool is_anchored; /* some access with a bound is sure to be made, and so names the variable */
};

/* Whether the access follows straight on from `maker`, or a loop's first round makes it. */
static bool is_unconditional(const struct data_flow *flow, size_t maker, size_t index)
{
    const struct instructions *code = flow->code;
    size_t first = index;
    while (first && code->items[first - 1].flow == FLOW_ON &&
           !flow->effects.items[first - 1].masking)
        first--;
    if (first <= maker && maker < index)
        return true;
    size_t end = index;
    while (end + 1 < code->count && code->items[end].flow == FLOW_ON)
        end++;
    const struct instruction *back = &code->items[end];
    const size_t head =
        back->marks & MARK_TARGET ? instruction_index(code, back->target) : NOT_FOUND;
    return back->flow == FLOW_BRANCH && head >= first && head <= index;
}

static bool overwrites(const struct data_flow *flow, size_t index, struct register_run place)
{
    const struct operand *operands = effect_operands(flow, index);
    for (size_t i = 0; i < flow->effects.items[index].count; i++)
        if ((operands[i].flags & (OPERAND_WRITTEN | OPERAND_PARTIAL)) == OPERAND_WRITTEN &&
            runs_overlap(operands[i].registers, place))
            return place.file != REGISTERS_VECTOR || !flow->effects.items[index].guard;
    return false;
}

static void follow_address(struct address_walk *walk, size_t maker, struct based based, int depth);

static void follow_use(struct address_walk *walk, size_t index, const struct based *based,
                       int depth)
{
    const struct ruled *use = read_ruled(&walk->search, index);
    const struct instruction *instruction = &walk->search.tracer->code.items[index];
    bool is_accessed = false, is_value = false;
    for (const struct operand *each = use->operands.items;
         each < use->operands.items + use->operands.count; each++) {
        if (each->kind != OPERAND_REGISTER || !(each->flags & OPERAND_READ) ||
            !runs_overlap(each->registers, based->place))
            continue;
        is_accessed |= each->role == ROLE_ADDRESS;
        is_value |= each->role != ROLE_ADDRESS;
    }
    if (is_accessed && note_access(&walk->search, use, based, &walk->reach))
        walk->is_anchored |= is_unconditional(walk->search.tracer->flow, walk->path[0], index);
    if (is_accessed && !is_value)
        return;
    /* What is stored on the stack may be a spill, which is indexed when it has come back. */
    if (instruction->flow != FLOW_ON ||
        (instruction->is_store && instruction->class != CLASS_LOCAL)) {
        walk->reach.escapes = true;
        return;
    }
    if (use->formula && !*use->formula)
        return;
    const struct value_range result = evaluate(&walk->search, use, based, 0);
    if (result.is_bounded && result.has_base && use->result)
        follow_address(walk, index, (struct based){use->result->registers, result}, depth + 1);
    else
        walk->reach.is_indexed = true;
}

static void follow_address(struct address_walk *walk, size_t maker, struct based based, int depth)
{
    for (int i = 0; i < depth; i++) {
        if (walk->path[i] == maker) {
            walk->goes_round = true;
            return;
        }
    }
    if (depth == MAX_DEPTH) {
        walk->reach.is_indexed = true;
        return;
    }
    walk->path[depth] = (uint32_t)maker;
    based.place.count = 1;
    /* A search ends at the first reader on each way, so the next starts there. */
    uint32_t users[MAX_USES + 1] = {(uint32_t)maker};
    const struct data_flow *flow = walk->search.tracer->flow;
    for (size_t done = 0, count = 1; done < count; done++) {
        const struct operand operand = {.flags = done ? OPERAND_READ : OPERAND_WRITTEN,
                                        .registers = based.place};
        if (done && overwrites(flow, users[done], based.place))
            continue;
        if (!may_search(&walk->search)) {
            walk->reach.is_indexed = true;
            return;
        }
        const struct found_instructions next =
            find_next_uses(&walk->search.arena, flow, users[done], &operand);
        walk->reach.is_indexed |= next.is_unknown;
        for (size_t i = 0; i < next.count; i++) {
            size_t known = 1;
            while (known < count && users[known] != next.items[i])
                known++;
            walk->reach.is_indexed |= known == COUNT(users);
            if (known < count || known == COUNT(users))
                continue;
            users[count++] = next.items[i];
            follow_use(walk, next.items[i], &based, depth);
        }
    }
}

struct address_reach reach_of_address(struct value_tracer *tracer, uint32_t offset)
{
    value_tracer_read(tracer);
    struct address_walk walk = {.search = {.tracer = tracer}};
    const size_t index = instruction_index(&tracer->code, offset);
    const struct operand *made =
        index == NOT_FOUND ? NULL : read_ruled(&walk.search, index)->result;
    if (made)
        follow_address(&walk, index, (struct based){made->registers, {true, true, 0, 0}}, 0);
    arena_free(&walk.search.arena);
    /* A loop's first round, even if it is peeled, may lie outside the table if a test skips it. */
    walk.reach.is_indexed |= !made || walk.goes_round;
    walk.reach.is_bounded &= walk.is_anchored || !(walk.reach.is_indexed || walk.reach.escapes);
    return walk.reach;
}
