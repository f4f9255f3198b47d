#include "src/isa/sass/index_terms.h"

#include "src/isa/sass/tables.h"

/* Each search can take in all the code, so their number is limited. */
enum { MAX_SEARCHES = 512, MAX_DEPTH = 16 };

/* What one instruction writes. */
struct traced {
    bool is_begun, is_pointer;
    struct index_terms *terms; /* NULL until it is done, so for a way round a loop */
};

static const struct index_terms unknown, index_alone = {.is_known = true};

static const struct index_terms *written_by(struct index_tracer *tracer, size_t index, int depth);

static bool add_moves(struct index_terms *terms, const struct index_terms *more)
{
    for (size_t i = 0; i < more->move_count; i++) {
        bool is_new = true;
        for (size_t k = 0; k < terms->move_count; k++)
            is_new &= terms->moves[k] != more->moves[i];
        if (is_new && terms->move_count == MAX_MOVES)
            return false;
        if (is_new)
            terms->moves[terms->move_count++] = more->moves[i];
    }
    return true;
}

/* All ways to the instruction must agree on where the index starts. False if they are all loops. */
static bool read_register(struct index_tracer *tracer, size_t index, const struct operand *operand,
                          int depth, struct index_terms *terms)
{
    *terms = unknown;
    if (depth == MAX_DEPTH || tracer->values.flow->lacks_ways || tracer->searches++ >= MAX_SEARCHES)
        return true;
    struct arena scratch = {0};
    struct operand low = *operand;
    low.registers.count = 1;
    const struct found_instructions writers =
        find_writers(&scratch, tracer->values.flow, index, &low);
    size_t ways = 0;
    for (size_t i = 0; i < writers.count && (!ways || terms->is_known || terms->is_pointer); i++) {
        const struct index_terms *way = written_by(tracer, writers.items[i], depth + 1);
        if (!way)
            continue;
        if (!ways++)
            *terms = *way;
        const bool agrees = way->move_count ? terms->move_count && way->moved == terms->moved
                                            : !terms->move_count && way->sum == terms->sum;
        terms->is_known &= way->is_known && agrees && add_moves(terms, way);
        terms->falls |= way->falls;
        terms->is_pointer &= way->is_pointer;
        if (way->sum < terms->sum) /* the greater has been round a loop */
            terms->sum = way->sum;
    }
    arena_free(&scratch);
    return ways || !writers.count;
}

static bool add_term(struct index_tracer *tracer, size_t index, const struct operand *operand,
                     int depth, struct index_terms *sum)
{
    struct index_terms term = index_alone;
    if (operand->flags & OPERAND_NEGATED)
        term.falls = true;
    else if (operand->kind == OPERAND_IMMEDIATE)
        term = (struct index_terms){true, .sum = (int32_t)operand->value,
                                    .moved = operand->bank ? (uint32_t)operand->value : 0};
    else if (operand->kind == OPERAND_CONSTANT && operand->bank)
        term = unknown;
    else if (operand->kind == OPERAND_REGISTER &&
             !read_register(tracer, index, operand, depth, &term))
        return false;
    sum->is_known &= term.is_known && !(sum->moved && term.moved);
    sum->falls |= term.falls;
    sum->is_pointer |= term.is_pointer;
    sum->sum += term.sum;
    /* Beside another term, a 0 is where a counter starts. */
    if (term.moved)
        sum->move_count = 0;
    if (!sum->moved)
        sum->is_known &= add_moves(sum, &term);
    sum->moved |= term.moved;
    return true;
}

/* The sources of an instruction that are added as they are, with a bit for each; or -1. */
static int added_sources(const struct sass_parts *parts, const struct operand *const *sources,
                         size_t count, struct index_terms *terms)
{
    enum { AND_OF_FIRST_TWO = 0xc0 };
    const bool is_scaled = count == 3 && sources[1]->kind == OPERAND_IMMEDIATE;
    switch (parts->mnemonic) {
    case SASS_MOV:
    case SASS_UMOV:
    case SASS_R2UR:
        return 1;
    case SASS_IADD:
    case SASS_IADD3:
    case SASS_UIADD3:
    case SASS_VIADD:
        return 7;
    case SASS_LEA:
    case SASS_ULEA:
        terms->falls = count && (sources[0]->flags & OPERAND_NEGATED);
        return 2;
    case SASS_IMAD:
    case SASS_UIMAD:
        terms->falls = is_scaled && (int32_t)sources[1]->value < 0;
        return is_scaled && sources[1]->value == 1 ? 5 : 4;
    case SASS_HFMA2: /* -0 * 0 + x is another way to move a number */
        terms->sum = (int32_t)(parts->low >> 32);
        return count > 2 && sources[0]->kind == OPERAND_FIXED &&
                       sources[2]->kind == OPERAND_IMMEDIATE
                   ? 0
                   : -1;
    case SASS_LOP3:
    case SASS_ULOP3:
        return count > 3 && sources[3]->value == AND_OF_FIRST_TWO ? 0 : -1;
    case SASS_LDC:
    case SASS_ULDC:
    case SASS_LDCU:
        if (count && sources[0]->kind == OPERAND_IMMEDIATE)
            return 1;
        return count && sources[0]->kind == OPERAND_CONSTANT && !sources[0]->bank ? 0 : -1;
    case SASS_S2R:
    case SASS_S2UR:
    case SASS_SHF:
    case SASS_USHF:
    case SASS_PRMT:
    case SASS_SGXT:
    case SASS_F2I:
    case SASS_LDG:
    case SASS_LDS:
        return 0;
    default:
        return -1;
    }
}

/* Before sm_90, ptxas often puts a table's start among the literals. Each keeps its bank. */
static void make_literals_immediate(struct span literals, struct operands *operands)
{
    struct operand *const end = operands->items + operands->count;
    for (const struct operand *each = operands->items; each < end; each++)
        if (each->kind == OPERAND_REGISTER &&
            (each->role == ROLE_ADDRESS || each->registers.count > 1))
            return;
    for (struct operand *each = operands->items; each < end; each++) {
        const struct span literal = span_slice(literals, (uint64_t)each->value, sizeof(uint32_t));
        if (each->kind != OPERAND_CONSTANT || each->bank != LITERAL_BANK ||
            literal.size < sizeof(uint32_t))
            continue;
        each->kind = OPERAND_IMMEDIATE;
        each->value = (int64_t)span_uint(literal, 0, sizeof(uint32_t));
    }
}

static bool trace(struct index_tracer *tracer, size_t index, int depth, struct index_terms *terms)
{
    const struct instruction *instruction = &tracer->values.code.items[index];
    struct operands operands;
    struct sass_parts parts;
    sass_read_parts(tracer->values.decoder.generation, tracer->values.bytes, instruction, &operands,
                    &parts);
    make_literals_immediate(tracer->values.literals, &operands);
    const struct operand *sources[MAX_OPERANDS];
    size_t count = 0;
    for (const struct operand *each = operands.items; each < operands.items + operands.count;
         each++) {
        const bool is_register = each->kind == OPERAND_REGISTER || each->kind == OPERAND_FIXED;
        if (each->position && each->role != ROLE_GUARD && !(each->flags & OPERAND_WRITTEN) &&
            (!is_register || each->registers.file < REGISTERS_PREDICATE))
            sources[count++] = each;
    }
    *terms = index_alone;
    const int added = operands.is_known ? added_sources(&parts, sources, count, terms) : -1;
    terms->is_known = added >= 0;
    terms->is_pointer = tracer->traced[index].is_pointer;
    for (size_t i = 0; i < min_u64(count, 3) && added >= 0 &&
                       (terms->is_known || (tracer->has_pointers && !terms->is_pointer));
         i++)
        if (added >> i & 1 && !add_term(tracer, index, sources[i], depth, terms))
            return false;
    if ((parts.mnemonic == SASS_MOV || parts.mnemonic == SASS_UMOV) && count &&
        sources[0]->kind == OPERAND_IMMEDIATE && !sources[0]->bank &&
        sources[0]->value >> 32 == 0) {
        terms->moved = (uint32_t)sources[0]->value;
        terms->moves[terms->move_count++] = instruction->offset;
    }
    return true;
}

static const struct index_terms *written_by(struct index_tracer *tracer, size_t index, int depth)
{
    struct traced *traced = &tracer->traced[index];
    if (traced->is_begun)
        return traced->terms;
    traced->is_begun = true;
    struct index_terms terms;
    if (!trace(tracer, index, depth, &terms)) {
        traced->is_begun = false; /* from outside the loop it may yet be known */
        return NULL;
    }
    return traced->terms =
               memcpy(arena_allocate(&tracer->values.arena, 1, sizeof terms), &terms, sizeof terms);
}

static void read_code(struct index_tracer *tracer)
{
    value_tracer_read(&tracer->values);
    if (!tracer->traced)
        tracer->traced = arena_allocate(&tracer->values.arena, tracer->values.code.count,
                                        sizeof *tracer->traced);
}

struct index_terms trace_index(struct index_tracer *tracer, size_t offset)
{
    read_code(tracer);
    const size_t index = offset / SASS_SIZE;
    const struct operand *operands = effect_operands(tracer->values.flow, index);
    struct index_terms terms = unknown;
    for (size_t i = 0; i < tracer->values.flow->effects.items[index].count; i++)
        if (operands[i].role == ROLE_ADDRESS && operands[i].kind == OPERAND_REGISTER)
            read_register(tracer, index, &operands[i], 0, &terms);
    return terms;
}

static bool is_sum(const struct index_tracer *tracer, size_t index)
{
    const char *name =
        tracer->values.decoder.isa->opcode_name(tracer->values.code.items[index].opcode);
    return fits_any("IADD IADD3 UIADD3", name);
}

/* The first operand that an instruction writes, or NULL. */
static const struct operand *result_of(const struct data_flow *flow, size_t index)
{
    const struct operand *operands = effect_operands(flow, index);
    for (size_t i = 0; i < flow->effects.items[index].count; i++)
        if (operands[i].flags & OPERAND_WRITTEN)
            return &operands[i];
    return NULL;
}

struct index_terms trace_sum(struct index_tracer *tracer, size_t offset)
{
    read_code(tracer);
    if (tracer->values.flow->lacks_ways)
        return unknown;
    size_t index = offset / SASS_SIZE;
    const struct operand *written = result_of(tracer->values.flow, index);
    if (written && !is_sum(tracer, index) && tracer->searches++ < MAX_SEARCHES) {
        struct operand low = *written;
        low.registers.count = 1;
        struct arena scratch = {0};
        const struct found_instructions uses =
            find_next_uses(&scratch, tracer->values.flow, index, &low);
        if (uses.count == 1)
            index = uses.items[0];
        arena_free(&scratch);
    }
    const struct index_terms *terms = is_sum(tracer, index) ? written_by(tracer, index, 0) : NULL;
    return terms && (terms->move_count || terms->sum) ? *terms : unknown;
}

/* `value` is a register or a constant. */
static bool subtracts(const struct index_tracer *tracer, size_t index, const struct operand *value)
{
    struct operands operands;
    struct sass_parts parts;
    sass_read_parts(tracer->values.decoder.generation, tracer->values.bytes,
                    &tracer->values.code.items[index], &operands, &parts);
    size_t added = 0, subtracted = 0;
    for (const struct operand *each = operands.items; each < operands.items + operands.count;
         each++) {
        if (each->kind != value->kind || (each->flags & OPERAND_WRITTEN) ||
            (each->kind == OPERAND_REGISTER && !runs_overlap(each->registers, value->registers)))
            continue;
        if (each->flags & OPERAND_NEGATED)
            subtracted++;
        else
            added++;
    }
    return is_sum(tracer, index) && subtracted && !added;
}

/* Marks those that subtract what a register holds after an instruction. False if any does not. */
static bool mark_uses(struct index_tracer *tracer, size_t index, const struct operand *value)
{
    const struct data_flow *flow = tracer->values.flow;
    if (tracer->searches++ >= MAX_SEARCHES)
        return false;
    struct arena scratch = {0};
    const struct found_instructions uses = find_next_uses(&scratch, flow, index, value);
    bool are_all = !uses.is_unknown;
    for (size_t i = 0; i < uses.count && are_all; i++) {
        const size_t use = uses.items[i];
        are_all = subtracts(tracer, use, value);
        if (!are_all || tracer->traced[use].is_pointer)
            continue;
        tracer->has_pointers = tracer->traced[use].is_pointer = true;
        const struct operand *written = result_of(flow, use);
        if (!written || !runs_overlap(written->registers, value->registers))
            are_all = mark_uses(tracer, use, value);
    }
    arena_free(&scratch);
    return are_all;
}

bool mark_pointers(struct index_tracer *tracer, size_t offset)
{
    read_code(tracer);
    const size_t index = offset / SASS_SIZE;
    if (tracer->values.flow->lacks_ways)
        return false;
    if (subtracts(tracer, index, &(struct operand){.kind = OPERAND_CONSTANT})) {
        tracer->has_pointers = tracer->traced[index].is_pointer = true;
        return true;
    }
    const struct operand *written = result_of(tracer->values.flow, index);
    if (!written || is_sum(tracer, index))
        return false;
    struct operand low = *written;
    low.registers.count = 1;
    return mark_uses(tracer, index, &low);
}
