/*
 * The calls of NVIDIA's code, and its uses of constant banks. Few instructions have either, and
 * their low 12 bits tell which, so the rest are passed over without decoding them.
 */
#include "src/gpus/gpus.h"
#include "src/isa/sass/index_terms.h"
#include "src/isa/sass/tables.h"

enum {
    MOVE = 0x202,
    MOVE_IMMEDIATE = 0x802,
    CALL_ABSOLUTE_REGISTER = 0x343,
    CALL_ABSOLUTE = 0x943,
    BARRIER = 0xb1d,
    LOAD_CONSTANT = 0xb82, /* LDC */
    LOAD_UNIFORM = 0xab9,  /* ULDC */
    LOAD_UNIFORM_INDEXED = 0xabb,
    LOAD_UNIFORM_OF_SM_100 = 0x7ac, /* LDCU */

    MOST_STEPS_BACK = 4096,
};

static const struct range_rule range_rules[] = {
    {"MOV UMOV R2UR", .formula = "a"},
    {"HFMA2 HFMA2.MMA", "W", "*, -RZ, RZ, [0-9]*"}, /* another way to move a number */
    {"IADD3 UIADD3", .formula = "ab+c+"},
    {"IADD VIADD", .formula = "ab+"},
    {"IMAD.HI*", .formula = NULL},
    {"IMAD UIMAD IMAD.MOV IMAD.IADD IMAD.SHL IMAD.*U32 IMAD.WIDE UIMAD.WIDE", .formula = "ab*c+"},
    {"LEA ULEA", .formula = "ac<b+"},
    {"SHF.L.U32 USHF.L.U32", .formula = "ab<"},
    {"SHF.R.U32.HI USHF.R.U32.HI", .formula = "cb>"},
    {"LOP3.LUT ULOP3.LUT", "ab&", "*, 0xc0, !*PT"},
    {"LOP3.LUT ULOP3.LUT", "ab|", "*, 0xfc, !*PT"},
    {"SGXT.U32", .formula = "abf"},
    {"SEL USEL", .formula = "abu"},
    {"IMNMX.U32 VIMNMX.U32", "abm", "*, PT"},
    {"PRMT UPRMT", "B", "*, 0x777?, *RZ"},
    {"LD*.U8 LD*.U8.* ULDC.U8", .formula = "B"},
    {"LD*.U16 LD*.U16.* ULDC.U16", .formula = "H"},
    {"S2R", "T", "*SR_TID.[XYZ]"},
    {0},
};

struct scan {
    uint32_t sm;
    struct span bytes;
    struct code_addresses *found;
    uint64_t steps; /* that are left for looking back, so that time stays linear */
    struct index_tracer tracer;
    size_t last_load, last_move; /* of a slot whose index was found; many calls can share one */
};

static uint64_t mask(unsigned first, unsigned count)
{
    return ones(count) << first;
}

static void add(struct scan *scan, size_t offset, struct code_address address)
{
    address.offset = (uint32_t)offset;
    address.size = SASS_SIZE;
    PUSH_IN(scan->found->arena, scan->found, address);
}

/* ---- Constants ---- */

/* The nearest instruction before `offset` that moves or loads into a register; or NOT_FOUND. */
static size_t find_move(struct scan *scan, size_t offset, uint64_t number)
{
    for (size_t back = 0; offset && back < MOST_STEPS_BACK && scan->steps; back++, scan->steps--) {
        offset -= SASS_SIZE;
        const struct word word = word_at(scan->bytes, offset);
        const uint64_t opcode = word.low & OPCODE_MASK;
        if (offset && offset == scan->last_load && bits(word, 24, 8) == number &&
            bits(word, 16, 8) != number)
            return scan->last_move;
        if (bits(word, 16, 8) != number)
            continue;
        if (opcode == MOVE_IMMEDIATE || opcode == LOAD_CONSTANT)
            return offset;
        if (opcode == MOVE)
            number = bits(word, 32, 8);
    }
    return NOT_FOUND;
}

/* Where bank 0 keeps the generic address of the user's bank, from which any of it can be read. */
static uint64_t window_slot(uint32_t sm)
{
    if (sm >= 100)
        return 0x120;
    return sm >= 90 || sm < SASS_FIRST_SM ? 0xd0 : 0x50;
}

static bool is_indexed(const struct scan *scan, struct word word)
{
    const uint64_t index = bits(word, 24, 8);
    switch (word.low & OPCODE_MASK) {
    case LOAD_CONSTANT:
        return index != RZ;
    case LOAD_UNIFORM_INDEXED:
    case LOAD_UNIFORM_OF_SM_100:
        return index != (scan->sm >= 100 ? RZ : 63);
    default:
        return false;
    }
}

static bool is_load(uint64_t opcode)
{
    return opcode == LOAD_CONSTANT || opcode == LOAD_UNIFORM || opcode == LOAD_UNIFORM_INDEXED ||
           opcode == LOAD_UNIFORM_OF_SM_100;
}

/* Bits 9 to 11 say what the sources are. From sm_100 on, only loads can name a constant. */
static inline bool has_constant(const struct scan *scan, struct word word)
{
    const uint64_t opcode = word.low & OPCODE_MASK, form = opcode >> 9;
    if (form != 3 && form != 5)
        return false;
    return is_load(opcode) || (scan->sm < 100 && opcode != BARRIER && !bits(word, 91, 1));
}

/* ptxas loads the address of a function of the driver as `MOV R2, 0x8; LDC.64 R2, c[0x4][R2]`. */
static void read_slot_index(struct scan *scan, size_t offset, struct code_address *address)
{
    const struct word load = word_at(scan->bytes, offset);
    const size_t move = (load.low & OPCODE_MASK) == LOAD_CONSTANT
                            ? find_move(scan, offset, bits(load, 24, 8))
                            : NOT_FOUND;
    const struct word source = word_at(scan->bytes, move);
    struct index_terms terms = {true, .sum = (int64_t)bits(source, 32, 32), .move_count = 1,
                                .moves = {(uint32_t)move}};
    if ((source.low & OPCODE_MASK) != MOVE_IMMEDIATE) /* it is set far off, on another way */
        terms = trace_index(&scan->tracer, offset);
    if (!terms.is_known || !terms.move_count)
        return;
    address->kind = ADDRESS_IN_BANK;
    address->value += terms.sum;
    scan->last_load = offset;
    scan->last_move = terms.moves[0];
    for (size_t i = 0; i < terms.move_count; i++)
        add(scan, terms.moves[i],
            (struct code_address){.kind = ADDRESS_IN_BANK,
                                  .bank = ADDRESS_BANK,
                                  .value = address->value,
                                  .bits = {mask(32, 32)}});
}

/* The instructions that move the start of the table into a register refer to it too. */
static void aim_at_table(struct scan *scan, struct index_terms terms, struct address_reach reach,
                         struct code_address *address)
{
    const bool has_start = terms.move_count || terms.moved;
    if (!terms.is_known && reach.is_bounded) {
        terms = (struct index_terms){.is_known = true};
    } else if (!terms.is_known || (terms.falls && !has_start && !reach.is_bounded)) {
        address->kind = terms.is_pointer ? ADDRESS_BY_POINTER : ADDRESS_OF_BANK;
        return;
    }
    address->kind = ADDRESS_INDEXED;
    address->value = (int16_t)address->value + terms.sum;
    address->reach = reach;
    address->reach.first = (int32_t)(reach.first - terms.sum);
    address->reach.last = (int32_t)(reach.last - terms.sum);
    address->start = has_start ? terms.moved : UINT32_MAX;
    for (size_t i = 0; i < terms.move_count; i++) {
        struct code_address move = *address;
        move.kind = ADDRESS_OF_TABLE;
        move.bits[0] = mask(32, 32);
        add(scan, terms.moves[i], move);
    }
}

/* Shortly before it loads from the table of a switch, ptxas clamps the index to the last case. */
static uint16_t count_cases(const struct scan *scan, size_t offset)
{
    enum { REACH = 32 };
    static const uint16_t clamps[] = {0x446, 0x817, 0x848, 0x84a, 0x885}; /* with an immediate */
    for (size_t back = 1; back <= min_u64(REACH, offset / SASS_SIZE); back++) {
        const struct word word = word_at(scan->bytes, offset - back * SASS_SIZE);
        for (size_t i = 0; i < COUNT(clamps); i++)
            if ((word.low & OPCODE_MASK) == clamps[i] && bits(word, 32, 32) < UINT16_MAX)
                return (uint16_t)(bits(word, 32, 32) + 1);
    }
    return 0;
}

static void read_constant(struct scan *scan, size_t offset, struct word word)
{
    const uint64_t opcode = word.low & OPCODE_MASK;
    const unsigned first = opcode == LOAD_UNIFORM_OF_SM_100 ? 37 : 38;
    struct code_address address = {.kind = ADDRESS_IN_BANK,
                                   .bank = (uint8_t)bits(word, BANK_PLACE, BANK_BITS),
                                   .value = (int64_t)bits(word, first, 16)};
    if (address.bank == PARAMETER_BANK) {
        if ((uint64_t)address.value != window_slot(scan->sm) || is_indexed(scan, word))
            return;
        address = (struct code_address){.kind = ADDRESS_OF_BANK, .bank = USER_BANK};
        if (mark_pointers(&scan->tracer, offset))
            address.kind = ADDRESS_BY_POINTER;
        else
            aim_at_table(scan, trace_sum(&scan->tracer, offset),
                         (struct address_reach){.is_indexed = true}, &address);
        add(scan, offset, address);
        return;
    }
    if (is_load(opcode))
        address.width = access_width_in(word);
    address.bits[0] = mask(first, 16);
    if (is_indexed(scan, word)) {
        address.kind = ADDRESS_OF_BANK;
        if (address.bank == ADDRESS_BANK)
            read_slot_index(scan, offset, &address);
        else if (address.bank == USER_BANK)
            aim_at_table(scan, trace_index(&scan->tracer, offset),
                         reach_of_index(&scan->tracer.values, (uint32_t)offset), &address);
        else
            address.cases = count_cases(scan, offset);
    }
    add(scan, offset, address);
}

/* ---- Calls ---- */

static struct code_address relative_address(const struct scan *scan, size_t offset,
                                            struct word word)
{
    const uint64_t low_bits = scan->sm >= FIRST_SM_WITH_LONG_BRANCHES ? mask(16, 8) : 0;
    return (struct code_address){.is_call = true,
                                 .value = branch_target_in(word, scan->sm, (uint32_t)offset),
                                 .bits = {mask(34, 30) | low_bits, mask(0, 18)}};
}

static void read_call_by_register(struct scan *scan, size_t offset, struct word word)
{
    struct code_address call = {.kind = ADDRESS_FROM_ANYWHERE, .is_call = true};
    const size_t load = (word.low & OPCODE_MASK) == CALL_ABSOLUTE_REGISTER
                            ? find_move(scan, offset, bits(word, 24, 8))
                            : NOT_FOUND;
    const struct word source = word_at(scan->bytes, load);
    if (load != NOT_FOUND && (source.low & OPCODE_MASK) == LOAD_CONSTANT &&
        bits(source, BANK_PLACE, BANK_BITS) == ADDRESS_BANK) {
        call.kind = ADDRESS_FROM_EARLIER;
        call.value = (int64_t)load;
        if (scan->found->wants_only_calls)
            read_constant(scan, load, source);
    }
    add(scan, offset, call);
}

/* ---- sm_50 to sm_62 ---- */

static bool may_have_old_constant(uint64_t top_byte)
{
    return top_byte == 0x02 || top_byte == 0x18 || top_byte == 0x1a ||
           (top_byte >= 0x40 && top_byte <= 0x53 && top_byte != 0x50) ||
           (top_byte >= 0x60 && top_byte <= 0x7f);
}

/*
 * There are no tables for these, but their constants too have fixed places. Other instructions can
 * look the same, so this finds more than there are. Every fourth word is a schedule.
 */
static void find_old_constants(struct scan *scan)
{
    enum { WORD = 8, LOAD = 0xef9 };
    for (size_t offset = 0; offset + WORD <= scan->bytes.size; offset += WORD) {
        const struct word word = {span_uint(scan->bytes, offset, WORD), 0};
        struct code_address address = {.kind = ADDRESS_IN_BANK};
        if ((scan->found->start + offset) % (4 * WORD) == 0)
            continue;
        if (bits(word, 52, 12) == LOAD) {
            address.bank = (uint8_t)bits(word, 36, BANK_BITS);
            address.value = (int64_t)bits(word, 20, 16);
            address.width = 16;
            if (bits(word, 8, 8) != RZ)
                address.kind = ADDRESS_OF_BANK;
        } else if (may_have_old_constant(bits(word, 56, 8))) {
            address.bank = (uint8_t)bits(word, 34, BANK_BITS);
            address.value = 4 * (int64_t)bits(word, 20, 14);
        }
        if (address.bank == PARAMETER_BANK && (uint64_t)address.value == window_slot(scan->sm))
            address = (struct code_address){.kind = ADDRESS_OF_BANK, .bank = USER_BANK};
        if (address.bank == USER_BANK || address.bank == ADDRESS_BANK) {
            add(scan, offset, address);
            scan->found->items[scan->found->count - 1].size = WORD;
        }
    }
}

/* ---- The scan ---- */

static int by_offset(const void *a, const void *b)
{
    return compare_u64(((const struct code_address *)a)->offset,
                       ((const struct code_address *)b)->offset);
}

/* Nearly all instructions fail this quick test: most that name a constant read a parameter. */
static inline bool may_hold_address(uint64_t low, uint64_t window)
{
    enum { CONSTANT_FORMS = 1 << 3 | 1 << 5, CALL_BITS = 0x1f8, CALLS = 0x140 };
    if ((low & CALL_BITS) == CALLS)
        return true;
    const struct word word = {low, 0};
    return (CONSTANT_FORMS >> bits(word, 9, 3) & 1) &&
           (bits(word, BANK_PLACE, BANK_BITS) != PARAMETER_BANK || bits(word, 38, 16) == window ||
            bits(word, 37, 16) == window);
}

void sass_find_addresses(struct span target, struct span bytes, struct code_addresses *found)
{
    struct scan scan = {
        gpu_from_target(target).sm, bytes, found, MOST_STEPS_BACK + 4 * (uint64_t)bytes.size,
        .tracer.values = {decoder_for(KIND_CUBIN, target), bytes, .rules = range_rules,
                          .literals = found->literals, .jumps = found->jumps}};
    const bool wants_constants = !found->wants_only_calls && found->has_banks;
    if (!scan.tracer.values.decoder.isa) {
        if (wants_constants)
            find_old_constants(&scan);
        return;
    }
    const uint64_t window = window_slot(scan.sm);
    for (size_t offset = 0;; offset += SASS_SIZE) {
        if (!wants_constants && offset % SASS_GLANCE == 0)
            offset = sass_skip_plain(bytes, offset);
        if (!span_has(bytes, offset, SASS_SIZE))
            break;
        const uint64_t low = span_uint((struct span){bytes.data + offset, 8}, 0, 8),
                       opcode = low & OPCODE_MASK;
        if (!may_hold_address(low, window))
            continue;
        if (opcode == CALL_RELATIVE)
            add(&scan, offset, relative_address(&scan, offset, word_at(bytes, offset)));
        else if (opcode == CALL_ABSOLUTE)
            add(&scan, offset, (struct code_address){.kind = ADDRESS_ABSOLUTE, .is_call = true});
        else if (opcode == CALL_ABSOLUTE_REGISTER || opcode == CALL_RELATIVE_REGISTER)
            read_call_by_register(&scan, offset, word_at(bytes, offset));
        else if (wants_constants && has_constant(&scan, word_at(bytes, offset)))
            read_constant(&scan, offset, word_at(bytes, offset));
    }
    found->wants_jumps = scan.tracer.values.flow && scan.tracer.values.flow->lacks_ways;
    value_tracer_free(&scan.tracer.values);
    sort_array(found->items, found->count, sizeof *found->items, by_offset);
}
