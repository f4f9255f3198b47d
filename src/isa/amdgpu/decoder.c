/*
 * Decodes AMD's machine code as far as counting needs: each instruction's length, which its
 * encoding and operands decide, its class, and where control goes from it.
 */
#include <stdlib.h>

#include "src/isa/amdgpu/tables.h"

enum {
    LANES = 64,
    TRAP_THAT_ENDS = 2,
    ADDRESS_REACH = 4, /* the instructions after s_getpc_b64 that may add to its result */
};

/* An address in the making: s_getpc_b64, and then an addition. */
struct far_address {
    enum { ADDRESS_NONE = 0, ADDRESS_BEGUN, ADDRESS_WHOLE } state;
    uint32_t sgpr;
    int64_t offset;
    /* Tensile first puts the distance in a register, and subtracts it if it is negative. */
    uint32_t distance_sgpr; /* SGPRS if there is none */
    int64_t distance;
    bool is_absolute;
};

struct walk {
    const struct amd_generation *generation;
    struct span bytes;
    struct far_address far;
    struct far_address far_at_target; /* of the last branch that was met while it was begun */
    int64_t target;
    size_t address_end; /* the index of the first instruction beyond ADDRESS_REACH */
    /* A bit for each four SGPRs: that accesses use, and that get a copy of s2 or s3. */
    uint32_t descriptors, copies;
    bool has_matrices, has_agpr_moves;
    bool holds_sgprs[VGPRS];
    VECTOR(size_t) lane_reads; /* judged last, since the write may stand further down */
};

static struct amd_match match_of(const struct walk *walk, const struct instruction *instruction)
{
    return amd_match(walk->generation, walk->bytes, instruction->offset,
                     bits_at(walk->bytes, instruction->offset));
}

/* ---- Length ---- */

static uint32_t literal_words(uint32_t level, uint32_t source)
{
    if (source == SOURCE_LONG_LITERAL && level == GFX1250)
        return 2;
    return source == SOURCE_LITERAL;
}

/* The words that follow an encoding's fixed part, such as a literal. */
static uint32_t further_words(uint32_t level, enum amd_format format, uint64_t bits)
{
    enum { DUAL_FMAAK = 1, DUAL_FMAMK = 2 };
    const uint32_t first = bit_field(bits, 0, 9), second = bit_field(bits, 32, 9);
    switch (format) {
    case FORMAT_SOP1:
        return literal_words(level, bit_field(bits, 0, 8));
    case FORMAT_SOP2:
    case FORMAT_SOPC:
        return (uint32_t)max_u64(literal_words(level, bit_field(bits, 0, 8)),
                                 literal_words(level, bit_field(bits, 8, 8)));
    case FORMAT_VOP1:
    case FORMAT_VOP2:
    case FORMAT_VOPC:
        if (is_dpp(level, first) || (level <= 10 && first == SOURCE_SDWA))
            return 1;
        return literal_words(level, first);
    case FORMAT_VOP3:
        return (level >= 11 && is_dpp(level, second)) ||
               (level >= 10 &&
                (second == SOURCE_LITERAL || bit_field(bits, 41, 9) == SOURCE_LITERAL ||
                 bit_field(bits, 50, 9) == SOURCE_LITERAL));
    case FORMAT_VOPD:
        return first == SOURCE_LITERAL || second == SOURCE_LITERAL ||
               bit_field(bits, 17, 5) == DUAL_FMAAK || bit_field(bits, 17, 5) == DUAL_FMAMK;
    case FORMAT_IMAGE: /* addresses that are not in a row */
        if (level < 10)
            return 0;
        return level == 10 ? bit_field(bits, 1, 2) : bit_field(bits, 0, 1);
    default:
        return 0;
    }
}

static uint8_t size_of(uint32_t level, struct amd_match match, uint64_t bits)
{
    if (match.opcode->quirk == QUIRK_LITERAL)
        return match.size + DWORD;
    if (match.opcode->quirk == QUIRK_LONG_LITERAL)
        return match.size + 2 * DWORD;
    return (uint8_t)(match.size + DWORD * further_words(level, match.format, bits));
}

/* ---- Memory ---- */

/* A spill's address is the same for every lane. */
static bool has_lane_address(const struct walk *walk, uint64_t bits)
{
    enum { NO_ADDRESS = 0x7f, NULL_REGISTER = 0x7d };
    switch (walk->generation->level) {
    case 9:
        return walk->generation->cdna >= 3 ? bit_field(bits, 13, 1)
                                           : bit_field(bits, 48, 7) == NO_ADDRESS;
    case 10:
        return bit_field(bits, 48, 7) == NULL_REGISTER;
    case 11:
        return bit_field(bits, 55, 1);
    default:
        return bit_field(bits, 49, 1);
    }
}

/* Such a load is no spill. From gfx940 on, it has an opcode of its own. */
static bool loads_scratch_to_lds(const struct walk *walk, uint64_t bits)
{
    return walk->generation->level <= 10 && walk->generation->cdna < 3 && bit_field(bits, 13, 1);
}

/* The first SGPR of a buffer access's descriptor, before gfx12. */
static uint32_t descriptor_of(uint64_t bits)
{
    return 4 * bit_field(bits, 48, 5);
}

static void read_memory(struct walk *walk, struct amd_match match, uint64_t bits,
                        struct instruction *instruction)
{
    if (match.format == FORMAT_BUFFER)
        walk->descriptors |= 1U << descriptor_of(bits) / 4;
    const bool has_lds_bit =
        match.opcode->quirk == QUIRK_MAY_LOAD_TO_LDS && walk->generation->level <= 10;
    if (has_lds_bit && bit_field(bits, match.format == FORMAT_BUFFER ? 16 : 13, 1))
        instruction->class = CLASS_ASYNC_COPY;
    else if (match.format == FORMAT_SCRATCH &&
             (has_lane_address(walk, bits) || loads_scratch_to_lds(walk, bits)))
        instruction->marks &= (uint8_t)~MARK_SPILL;
}

/* Amends which SGPRs hold a copy of some value. */
static void follow_copies(const struct walk *walk, const struct instruction *instruction,
                          bool holds[SGPRS])
{
    struct operands operands;
    amdgpu_read_operands(walk->generation, walk->bytes, instruction, &operands, NULL);
    const struct operand *from = &operands.items[1];
    const bool copies = operands.is_known &&
                        match_of(walk, instruction).opcode->quirk == QUIRK_COPY_SCALARS &&
                        from->kind == OPERAND_REGISTER && from->registers.file == REGISTERS_UNIFORM;
    for (const struct operand *to = operands.items; to < operands.items + operands.count; to++)
        if ((to->flags & OPERAND_WRITTEN) && to->registers.file == REGISTERS_UNIFORM)
            for (uint32_t i = 0; i < to->registers.count; i++)
                holds[to->registers.first + i] = copies && holds[from->registers.first + i];
}

/*
 * Before gfx940 and gfx11, the stack is a buffer. Code that has one starts with its descriptor in
 * s[0:3], may move that, and changes only the address in it. SGPRS if no access uses it.
 */
static uint32_t find_stack_descriptor(const struct walk *walk, const struct instructions *code)
{
    bool holds_last_word[SGPRS] = {[3] = true};
    for (size_t i = 0; i < code->count && memchr(holds_last_word, true, SGPRS); i++) {
        const uint32_t descriptor = descriptor_of(bits_at(walk->bytes, code->items[i].offset));
        if (code->items[i].width && match_of(walk, &code->items[i]).format == FORMAT_BUFFER &&
            holds_last_word[descriptor + 3])
            return descriptor;
        follow_copies(walk, &code->items[i], holds_last_word);
    }
    return SGPRS;
}

static void mark_stack_buffer(const struct walk *walk, struct instructions *code)
{
    const uint32_t descriptor = find_stack_descriptor(walk, code);
    for (size_t i = 0; i < code->count && descriptor < SGPRS; i++) {
        struct instruction *access = &code->items[i];
        if (!access->width || match_of(walk, access).format != FORMAT_BUFFER)
            continue;
        const uint64_t bits = bits_at(walk->bytes, access->offset);
        if (descriptor_of(bits) == descriptor) {
            const bool is_by_lane = bit_field(bits, 12, 2); /* offen and idxen */
            access->marks = is_by_lane || access->class == CLASS_ASYNC_COPY ? 0 : MARK_SPILL;
            access->class = CLASS_LOCAL;
        }
    }
}

/* Spilled SGPRs go to fixed lanes of a VGPR. */
static bool names_lane(uint64_t bits)
{
    return bit_field(bits, 41, 9) >= SOURCE_ZERO && bit_field(bits, 41, 9) < SOURCE_ZERO + LANES;
}

static void mark_lane_reads(const struct walk *walk, struct instructions *code)
{
    for (size_t i = 0; i < walk->lane_reads.count; i++) {
        struct instruction *read = &code->items[walk->lane_reads.items[i]];
        const uint32_t source = bit_field(bits_at(walk->bytes, read->offset), 32, 9);
        if (source >= SOURCE_FIRST_VGPR && walk->holds_sgprs[source - SOURCE_FIRST_VGPR])
            read->marks |= MARK_SPILL | MARK_SCALAR;
    }
}

/* Notes what may turn out to be a spill, or to move the stack's descriptor. */
static void note_move(struct walk *walk, enum amd_quirk quirk, uint64_t bits, size_t index,
                      struct instruction *instruction)
{
    if (quirk == QUIRK_MOVE_AGPR) {
        walk->has_agpr_moves = true;
        instruction->marks |= MARK_SPILL; /* unless it serves a matrix instruction */
    } else if (quirk == QUIRK_COPY_SCALARS && bit_field(bits, 0, 8) / 2 == 1) {
        walk->copies |= 1U << bit_field(bits, 16, 7) / 4;
    } else if (quirk == QUIRK_READ_LANE && names_lane(bits)) {
        PUSH(&walk->lane_reads, index);
    } else if (quirk == QUIRK_WRITE_LANE && names_lane(bits)) {
        walk->holds_sgprs[bit_field(bits, 0, 8)] = true;
        instruction->marks |= MARK_SPILL | MARK_SCALAR;
    }
}

/* ---- Control ---- */

/* Reads a scalar instruction's source. False if it is no constant that fits in 32 bits. */
static bool read_number(const struct walk *walk, const struct instruction *instruction,
                        uint32_t source, int64_t *number)
{
    const uint64_t literal = bits_at(walk->bytes, instruction->offset + DWORD);
    if (literal_words(walk->generation->level, source))
        *number = source == SOURCE_LITERAL ? (int32_t)literal : (int64_t)literal;
    else if (source >= SOURCE_ZERO && source < SOURCE_MINUS_ONE)
        *number = source - SOURCE_ZERO;
    else
        return false;
    return *number >= INT32_MIN && *number <= INT32_MAX;
}

static void read_flow(struct walk *walk, struct amd_match match, uint64_t bits,
                      struct instruction *instruction)
{
    const uint32_t next = instruction->offset + instruction->size;
    int64_t distance;
    if (instruction->flow == FLOW_TRAP) {
        if (bit_field(bits, 0, 16) != TRAP_THAT_ENDS)
            instruction->marks |= MARK_CONDITIONAL;
    } else if (match.opcode->quirk == QUIRK_ADD_TO_PC) {
        if (read_number(walk, instruction, bit_field(bits, 0, 8), &distance))
            instruction_aim(instruction, next + distance);
        if (instruction->marks & MARK_TARGET)
            instruction->flow = FLOW_BRANCH;
    } else if (match.opcode->quirk == QUIRK_GO_TO_REGISTER) {
        if (walk->far.state == ADDRESS_WHOLE && walk->far.sgpr == bit_field(bits, 0, 8))
            instruction_aim(instruction, walk->far.offset);
        if (instruction->flow == FLOW_END && (instruction->marks & MARK_TARGET))
            instruction->flow = FLOW_BRANCH;
    } else if (instruction->flow != FLOW_END) {
        instruction_aim(instruction, amdgpu_branch_target(instruction->offset, bits));
    }

    if (walk->far.state == ADDRESS_BEGUN && (instruction->marks & MARK_CONDITIONAL)) {
        walk->far_at_target = walk->far;
        walk->target = instruction->target;
    } else if (!instruction_goes_on(instruction) && next == walk->target) {
        walk->far = walk->far_at_target;
    } else if (instruction->flow != FLOW_CALL) { /* a callee leaves the next call's address alone */
        walk->far.state = ADDRESS_NONE;
    }
}

/* An address is s_getpc_b64's result plus a literal, which is added in two halves. */
static void mark_address(struct walk *walk, enum amd_quirk quirk, size_t index,
                         struct instruction *instruction)
{
    if (quirk == QUIRK_GET_PC)
        walk->address_end = index + 1 + ADDRESS_REACH;
    else if (index < walk->address_end && instruction->size > DWORD &&
             (quirk == QUIRK_ADD_LOW || quirk == QUIRK_ADD))
        instruction->marks |= MARK_ADDRESS;
}

/* For the instruction that writes the address's low half. False if the distance is unknown. */
static bool add_distance(struct walk *walk, enum amd_quirk quirk, uint64_t bits,
                         const struct instruction *instruction)
{
    struct far_address *far = &walk->far;
    const bool subtracts = quirk == QUIRK_SUBTRACT_LOW;
    const uint32_t first = bit_field(bits, 0, 8), second = bit_field(bits, 8, 8);
    if ((quirk != QUIRK_ADD_LOW && !subtracts) ||
        (first != far->sgpr && (subtracts || second != far->sgpr)))
        return false;
    const uint32_t term = first == far->sgpr ? second : first;
    int64_t distance = far->distance;
    if (term < SGPRS ? term != far->distance_sgpr
                     : !read_number(walk, instruction, term, &distance))
        return false;
    if (!distance) /* it awaits a relocation */
        return false;
    /* Where both ways are written out, the one that is not taken counts as the one that is. */
    const bool was_negated = term < SGPRS && far->is_absolute;
    far->offset += subtracts == was_negated ? distance : -distance;
    return true;
}

static void follow_far_address(struct walk *walk, struct amd_match match, uint64_t bits,
                               const struct instruction *instruction)
{
    struct far_address *far = &walk->far;
    const enum amd_quirk quirk = match.opcode->quirk;
    const uint32_t written = bit_field(bits, match.format == FORMAT_SMEM ? 6 : 16, 7);
    int64_t first, second;
    if (quirk == QUIRK_GET_PC) {
        *far = (struct far_address){ADDRESS_BEGUN, written, instruction->offset + DWORD,
                                    .distance_sgpr = SGPRS};
    } else if (!far->state || instruction->flow != FLOW_ON) {
        return;
    } else if (written == far->sgpr) {
        const bool is_whole =
            far->state == ADDRESS_BEGUN && add_distance(walk, quirk, bits, instruction);
        far->state = is_whole ? ADDRESS_WHOLE : ADDRESS_NONE;
    } else if (quirk == QUIRK_ADD &&
               read_number(walk, instruction, bit_field(bits, 0, 8), &first) &&
               read_number(walk, instruction, bit_field(bits, 8, 8), &second)) {
        far->distance_sgpr = written;
        far->distance = first + second;
        far->is_absolute = false;
    } else if (written == far->distance_sgpr) {
        far->is_absolute = quirk == QUIRK_ABSOLUTE && bit_field(bits, 0, 8) == written;
        if (!far->is_absolute)
            far->distance_sgpr = SGPRS;
    }
}

/* ---- The walk ---- */

static void read_second_half(const struct walk *walk, struct amd_match first, uint64_t bits,
                             struct instruction *pair)
{
    const struct instruction *second =
        &amd_second_half(walk->generation, first, bits).opcode->prototype;
    pair->second.opcode = second->opcode;
    pair->second.class = second->class;
    if (!second->opcode)
        pair->class = CLASS_UNKNOWN;
}

static struct instruction read_instruction(struct walk *walk, uint32_t offset, size_t index)
{
    const uint64_t bits = bits_at(walk->bytes, offset), left = walk->bytes.size - offset;
    const struct amd_match match = amd_match(walk->generation, walk->bytes, offset, bits);
    const uint8_t size = size_of(walk->generation->level, match, bits);
    if (!size || size > left)
        return (struct instruction){.offset = offset,
                                    .size = (uint8_t)(size ? left : min_u64(left, DWORD)),
                                    .marks = MARK_UNSIZED,
                                    .guard = GUARD_NONE};
    struct instruction instruction = match.opcode->prototype;
    instruction.offset = offset;
    instruction.size = size;

    if (instruction.flow != FLOW_ON)
        read_flow(walk, match, bits, &instruction);
    else if (instruction.width)
        read_memory(walk, match, bits, &instruction);
    else if (match.format == FORMAT_VOPD || match.format == FORMAT_VOPD3)
        read_second_half(walk, match, bits, &instruction);
    if (match.format == FORMAT_SOP1 || match.format == FORMAT_SOP2 || match.format == FORMAT_SMEM) {
        mark_address(walk, match.opcode->quirk, index, &instruction);
        follow_far_address(walk, match, bits, &instruction);
    }
    walk->has_matrices |= instruction.use == USE_MFMA;
    if (match.opcode->quirk)
        note_move(walk, match.opcode->quirk, bits, index, &instruction);
    return instruction;
}

static bool is_named(const struct instruction *instruction, const char *name)
{
    return strcmp(amdgpu_opcode_name(instruction->opcode), name) == 0;
}

/* A compiler fills the gap after a kernel with s_nop or s_code_end, and a linker with zeros. */
static void mark_padding(struct span bytes, struct instructions *code)
{
    size_t end = code->count;
    bool has_zeros = false;
    for (; end; end--) {
        const struct instruction *last = &code->items[end - 1];
        if (!span_uint(bytes, last->offset, min_u64(last->size, DWORD)))
            has_zeros = true;
        else if (!is_named(last, "s_nop") && !is_named(last, "s_code_end"))
            break;
    }
    /* Zeros that control can run into are code, and may be an instruction. */
    if (has_zeros && (!end || instruction_goes_on(&code->items[end - 1])))
        return;
    for (size_t i = end; i < code->count; i++) {
        code->items[i].class = CLASS_PADDING;
        code->items[i].marks = 0;
    }
}

void amdgpu_decode(const void *tables, struct span bytes, struct instructions *code)
{
    const struct amd_generation *generation = tables;
    struct walk walk = {.generation = generation, .bytes = bytes};
    for (uint32_t offset = 0; offset < bytes.size;) {
        const struct instruction instruction = read_instruction(&walk, offset, code->count);
        PUSH(code, instruction);
        offset += instruction.size;
    }
    if ((walk.descriptors & (walk.copies | 1)) && generation->level <= 10 && generation->cdna < 3)
        mark_stack_buffer(&walk, code);
    if (walk.has_agpr_moves && walk.has_matrices)
        amdgpu_acquit_matrix_moves(generation, bytes, code);
    mark_lane_reads(&walk, code);
    mark_padding(bytes, code);
    free(walk.lane_reads.items);
}

/* ---- For the hashes ---- */

bool amdgpu_clear_addresses(uint8_t *bytes, const struct instructions *code)
{
    bool has_any = false;
    for (const struct instruction *each = code->items; each != END_OF(code); each++) {
        if (each->marks & MARK_ADDRESS) {
            memset(bytes + each->offset + DWORD, 0, each->size - (size_t)DWORD);
            has_any = true;
        }
    }
    return has_any;
}

/* A wait has its counts in the low 16 bits of its word. */
void amdgpu_clear_schedule(uint8_t *bytes, const struct instructions *code)
{
    for (const struct instruction *each = code->items; each != END_OF(code); each++) {
        const bool waits =
            each->class == CLASS_WAIT || (each->class == CLASS_PADDING && is_named(each, "s_nop"));
        if (waits && each->size == DWORD)
            memset(bytes + each->offset, 0, DWORD / 2);
    }
}
