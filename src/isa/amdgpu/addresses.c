/*
 * The addresses that AMD's code makes. Each starts as s_getpc_b64, gets a distance added, and may
 * then be copied, or lead to a slot that is loaded. So this follows the scalar registers through
 * the code, from its start to its end.
 */
#include "src/isa/amdgpu/amdgpu.h"

#include <stdlib.h>

#include "src/isa/amdgpu/tables.h"
#include "src/isa/value_ranges.h"

/* What an instruction does to scalar registers. */
enum scalar_effect {
    GETS_PC,
    ADDS,
    ADDS_CARRY,
    SUBTRACTS,
    MOVES,
    JUMPS,
    CALLS,
    LOADS_POINTER,
    LOADS,
    READS_LANE,
    READS_FIRST_LANE,
    KEEPS,
    WRITES,
    NO_EFFECT
};

static enum scalar_effect effect_of(uint16_t opcode)
{
    static const struct {
        const char *patterns;
        enum scalar_effect effect;
    } rows[] = {
        {"s_getpc_b64 s_get_pc_i64", GETS_PC},
        {"s_add_[iu]32 s_add_co_[iu]32 s_add_nc_u64", ADDS},
        {"s_addc_u32 s_add_co_ci_u32", ADDS_CARRY},
        {"s_sub_u32 s_sub_co_u32", SUBTRACTS},
        {"s_mov_b32 s_mov_b64", MOVES},
        {"s_setpc_b64 s_set_pc_i64", JUMPS},
        {"s_swappc_b64 s_swap_pc_i64", CALLS},
        {"s_load_dwordx2 s_load_b64", LOADS_POINTER},
        {"s_load_* s_buffer_load_*", LOADS},
        {"v_readlane_b32", READS_LANE},
        {"v_readfirstlane_b32", READS_FIRST_LANE},
        {"s_cmp* s_bitcmp* s_setreg* s_wait* s_*store*", KEEPS},
        {"s_*", WRITES},
        {NULL, NO_EFFECT},
    };
    static _Atomic uint8_t memos[MAX_OPCODES];
    return FIRST_FITTING_ONCE(rows, amdgpu_opcode_name(opcode), &memos[opcode])->effect;
}

enum { SOP1 = 0x17d, SOPC = 0x17e, SOPP = 0x17f }; /* the top nine bits */

/* What a register holds. A pair goes by its low half. */
struct held {
    enum { HOLDS_ANYTHING = 0, HOLDS_NUMBER, HOLDS_PC, HOLDS_ADDRESS, HOLDS_LOADED } kind;
    int64_t value;  /* an address counts from the start of the code */
    uint32_t since; /* the offset of the instruction that wrote it */
    size_t maker;   /* of an address: the index of its struct code_address */
};

struct scan {
    struct decoder decoder;
    struct span bytes;
    struct code_addresses *found;
    struct held sgprs[SGPRS + 1];
    const struct instructions *code;
    const struct instruction *instruction;
    uint32_t word; /* its first */
};

static void add(struct scan *scan, struct code_address address)
{
    address.offset = scan->instruction->offset;
    address.size = scan->instruction->size;
    PUSH_IN(scan->found->arena, scan->found, address);
}

static void assign(struct scan *scan, uint32_t number, struct held held)
{
    held.since = scan->instruction->offset;
    scan->sgprs[number % SGPRS] = held;
}

static struct held source(const struct scan *scan, unsigned first_bit)
{
    const uint32_t code = bit_field(scan->word, first_bit, 8),
                   after = scan->instruction->offset + DWORD;
    if (code < SGPRS)
        return scan->sgprs[code];
    if (code < SOURCE_MINUS_ONE)
        return (struct held){HOLDS_NUMBER, .value = code - SOURCE_ZERO};
    if (code == SOURCE_LITERAL)
        return (struct held){HOLDS_NUMBER, .value = (int32_t)span_uint(scan->bytes, after, DWORD)};
    if (code == SOURCE_LONG_LITERAL)
        return (struct held){HOLDS_NUMBER, .value = (int64_t)span_uint(scan->bytes, after, 8)};
    return (struct held){0};
}

static bool is_within(const struct scan *scan, int64_t offset)
{
    return offset > 0 && (uint64_t)offset < scan->bytes.size;
}

/* With the bits of the literal, if there is one. */
static void add_distance(struct scan *scan, int64_t value)
{
    const uint8_t size = scan->instruction->size;
    add(scan, (struct code_address){.value = value,
                                    .bits = {size > DWORD ? UINT64_MAX << 32 : 0,
                                             size > 2 * DWORD ? UINT32_MAX : 0}});
}

static struct held sum(struct scan *scan, bool subtracts)
{
    struct held base = source(scan, 0), term = source(scan, 8);
    if (base.kind == HOLDS_NUMBER && !subtracts) {
        base = term;
        term = source(scan, 0);
    }
    if (term.kind != HOLDS_NUMBER || (base.kind != HOLDS_NUMBER && base.kind != HOLDS_PC))
        return (struct held){0};
    const uint64_t distance = subtracts ? -(uint64_t)term.value : (uint64_t)term.value;
    base.value = (int64_t)((uint64_t)base.value + distance);
    if (base.kind == HOLDS_PC) {
        base.kind = HOLDS_ADDRESS;
        base.maker = scan->found->count;
        add_distance(scan, base.value);
    }
    return base;
}

/* The high half of a distance only repeats its sign. Any other stays a part of the code. */
static void add_high_half(struct scan *scan, uint32_t written)
{
    const struct held low = scan->sgprs[written & ~1U];
    if (low.kind != HOLDS_ADDRESS || low.maker + 1 != scan->found->count ||
        bit_field(scan->word, 8, 8) != SOURCE_LITERAL || !(written & 1))
        return;
    const int32_t low_half = (int32_t)span_uint(scan->bytes, low.since + DWORD, DWORD);
    if (source(scan, 8).value == -(int64_t)(low_half < 0))
        add_distance(scan, low.value);
}

static void go_to_register(struct scan *scan, bool is_call)
{
    const struct held target = source(scan, 0);
    if (target.kind != HOLDS_ADDRESS && target.kind != HOLDS_LOADED) {
        if (is_call)
            add(scan, (struct code_address){.kind = ADDRESS_FROM_ANYWHERE, .is_call = true});
        return;
    }
    struct code_address *maker = &scan->found->items[target.maker];
    for (size_t i = target.maker; i < min_u64(target.maker + 2, scan->found->count); i++)
        scan->found->items[i].is_only_called |= scan->found->items[i].value == maker->value;
    add(scan, (struct code_address){.kind = ADDRESS_FROM_EARLIER,
                                    .is_call = true,
                                    .is_loaded = target.kind == HOLDS_LOADED,
                                    .value = maker->offset});
}

static void load(struct scan *scan, bool is_pointer)
{
    struct held loaded = scan->sgprs[2 * bit_field(scan->word, 0, 6)];
    if (is_pointer && loaded.kind == HOLDS_ADDRESS)
        loaded.kind = HOLDS_LOADED;
    else
        loaded = (struct held){0};
    assign(scan, bit_field(scan->word, 6, 7), loaded);
}

static void follow(struct scan *scan)
{
    const struct instruction *instruction = scan->instruction;
    const uint32_t written = bit_field(scan->word, 16, 7), top = scan->word >> 23;
    const enum scalar_effect effect = effect_of(instruction->opcode);
    if (effect != JUMPS && effect != CALLS && instruction->flow != FLOW_ON &&
        (instruction->marks & MARK_TARGET) && instruction->target &&
        !is_within(scan, instruction->target))
        add(scan, (struct code_address){
                      .is_call = true, .value = instruction->target, .bits = {UINT16_MAX}});
    switch (effect) {
    case GETS_PC:
        assign(scan, written, (struct held){HOLDS_PC, .value = instruction->offset + DWORD});
        break;
    case ADDS:
    case SUBTRACTS:
        assign(scan, written, sum(scan, effect == SUBTRACTS));
        break;
    case ADDS_CARRY:
        add_high_half(scan, written);
        assign(scan, written, (struct held){0});
        break;
    case MOVES:
        assign(scan, written, source(scan, 0));
        break;
    case JUMPS:
    case CALLS:
        go_to_register(scan, effect == CALLS);
        break;
    case LOADS_POINTER:
    case LOADS:
        load(scan, effect == LOADS_POINTER);
        break;
    case READS_LANE:
    case READS_FIRST_LANE:
        assign(scan, bit_field(scan->word, effect == READS_LANE ? 0 : 17, 7), (struct held){0});
        break;
    case WRITES:
        if (scan->word >> 30 == 2 && top != SOPC && top != SOPP)
            assign(scan, written, (struct held){0});
        break;
    default:
        break;
    }
}

/*
 * A branch from `from` lands here, so what was written since then is only one of two values. A
 * choice among a kernel's own subroutines leads nowhere else, whichever it is.
 */
static void join(struct scan *scan, uint32_t from)
{
    for (struct held *held = scan->sgprs; held < scan->sgprs + SGPRS; held++)
        if (held->since > from && !(held->kind == HOLDS_ADDRESS && is_within(scan, held->value)))
            held->kind = HOLDS_ANYTHING;
}

/* ---- What is added to an address ---- */

static const struct range_rule range_rules[] = {
    {"v_cmp* s_cmp*", .formula = ""},
    {"v_lshlrev_b32_sdwa", "Ba<", "*dst_sel:DWORD*src0_sel:DWORD src1_sel:BYTE_?"},
    {"*_sdwa *_dpp v_dual_*", .formula = NULL},
    {"[sv]_mov_b32* [sv]_mov_b64* v_readfirstlane_b32", .formula = "a"},
    {"[sv]_add_[iu]32* [sv]_add_co_[iu]32* [sv]_add_nc_u32* [sv]_add_nc_u64*", .formula = "ab+"},
    {"v_pk_mov_b32", "a", "*op_sel:?0,1?"},
    {"v_add3_u32", .formula = "ab+c+"},
    {"v_lshl_add_u32 v_lshl_add_u64", .formula = "ab<c+"},
    {"v_add_lshl_u32", .formula = "ab+c<"},
    {"v_lshl_or_b32", .formula = "ab<c|"},
    {"v_lshlrev_b32* v_lshlrev_b64*", .formula = "ba<"},
    {"s_lshl_b32 s_lshl_b64", .formula = "ab<"},
    {"v_lshrrev_b32*", .formula = "ba>"},
    {"s_lshr_b32", .formula = "ab>"},
    {"[sv]_and_b32* s_and_b64", .formula = "ab&"},
    {"[sv]_or_b32*", .formula = "ab|"},
    {"v_bfe_u32", .formula = "acf"},
    {"[sv]_min_u32*", .formula = "abm"},
    {"s_mul_i32 v_mul_lo_u32", .formula = "ab*"},
    {"v_mad_u64_u32 v_mad_co_u64_u32", .formula = "ab*c+"},
    {"v_cndmask_b32* s_cselect_b32 s_cselect_b64", .formula = "abu"},
    {"*_load_ubyte *_load_u8 ds_read_u8", .formula = "B"},
    {"*_load_ushort *_load_u16 ds_read_u16", .formula = "H"},
    {0},
};

/* The two halves of an address stand in a row, and the first is followed. */
static void find_reaches(const struct scan *scan)
{
    struct value_tracer tracer = {scan->decoder, scan->bytes, .rules = range_rules};
    for (size_t i = 0; i < scan->found->count; i++) {
        struct code_address *address = &scan->found->items[i];
        if (address->kind != ADDRESS_RELATIVE || address->is_call || address->is_only_called)
            continue;
        const size_t index = instruction_index(scan->code, address->offset);
        if (i && effect_of(scan->code->items[index].opcode) == ADDS_CARRY)
            address->reach = address[-1].reach;
        else
            address->reach = reach_of_address(&tracer, address->offset);
    }
    value_tracer_free(&tracer);
}

/* ---- Passing over code that holds no address ---- */

enum lead { LEAD_NOT_ASKED = 0, LEADS_ON, LEADS_TO_TARGET, LEADS_ANYWHERE };

static enum lead lead_of(const struct scan *scan, uint32_t word)
{
    const uint8_t bytes[DWORD] = {0, (uint8_t)(word >> 8), (uint8_t)(word >> 16),
                                  (uint8_t)(word >> 24)};
    struct instructions code = {0};
    decode_instructions(scan->decoder, (struct span){bytes, DWORD}, &code);
    const struct instruction instruction = code.items[0];
    free(code.items);
    const enum scalar_effect effect = effect_of(instruction.opcode);
    if (effect == JUMPS || effect == CALLS || (effect == GETS_PC && !scan->found->wants_only_calls))
        return LEADS_ANYWHERE;
    if (word >> 23 == SOP1)
        return instruction.flow == FLOW_ON ? LEADS_ON : LEADS_ANYWHERE;
    return instruction.marks & MARK_TARGET ? LEADS_TO_TARGET : LEADS_ON;
}

/* Takes every word for an instruction, and decodes each scalar opcode just once. */
static bool may_lead_out(const struct scan *scan)
{
    enum { SOPK = 0xb /* the top four bits */ };
    uint8_t of_sop1[256] = {0}, of_sopp[128] = {0}, of_sopk[32] = {0};
    for (size_t offset = 0; offset + DWORD <= scan->bytes.size; offset += DWORD) {
        if (scan->bytes.data[offset + DWORD - 1] >> 4 != SOPK)
            continue;
        const uint32_t word = (uint32_t)span_uint(scan->bytes, offset, DWORD), top = word >> 23;
        uint8_t *lead = &of_sopk[top % 32];
        uint32_t opcode = top << 23;
        if (top == SOP1) {
            lead = &of_sop1[bit_field(word, 8, 8)];
            opcode |= word & 0xff00;
        } else if (top == SOPP) {
            lead = &of_sopp[bit_field(word, 16, 7)];
            opcode |= word & 0xff0000;
        }
        if (!*lead)
            *lead = (uint8_t)lead_of(scan, opcode);
        if (*lead == LEADS_ANYWHERE ||
            (*lead == LEADS_TO_TARGET &&
             !is_within(scan, amdgpu_branch_target((uint32_t)offset, word))))
            return true;
    }
    return false;
}

void amdgpu_find_addresses(struct span target, struct span bytes, struct code_addresses *found)
{
    const struct decoder decoder = decoder_for(KIND_AMDGPU, target);
    struct scan scan = {.decoder = decoder, .bytes = bytes, .found = found};
    if (!decoder.isa || !may_lead_out(&scan))
        return;
    struct instructions code = {0};
    decode_instructions(decoder, bytes, &code);
    /* For each word: 1 + the offset of the first branch to it. */
    uint32_t *const branched_from = allocate(bytes.size / DWORD + 1, sizeof *branched_from);
    for (const struct instruction *each = code.items; each != END_OF(&code); each++) {
        if (branched_from[each->offset / DWORD] && found->count)
            join(&scan, branched_from[each->offset / DWORD] - 1);
        if (each->flow == FLOW_BRANCH && is_within(&scan, each->target) &&
            !branched_from[each->target / DWORD])
            branched_from[each->target / DWORD] = 1 + each->offset;
        if (effect_of(each->opcode) == NO_EFFECT)
            continue;
        scan.instruction = each;
        scan.word = (uint32_t)span_uint(bytes, each->offset, DWORD);
        follow(&scan);
    }
    scan.code = &code;
    if (!found->wants_only_calls)
        find_reaches(&scan);
    free(branched_from);
    free(code.items);
}
