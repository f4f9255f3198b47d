/* What NVIDIA's compilers make of alloca, rare arguments and divisions, which no record tells. */
#include "src/isa/idioms.h"
#include "src/gpus/gpus.h"
#include "src/isa/sass/tables.h"

enum {
    GUARD_MASK = 0xf000,
    ALIGN_STACK = 0x01010812, /* the first 32 bits of LOP3 R1, R1, mask */
    CALL_RELATIVE_UNIFORM = 0xd44,
    FSETP_WITH_IMMEDIATE = 0x80b,
    STACK_POINTER = 1,
    R1_FROM_R1 = 0x0101,
};

static uint32_t word_of(struct span bytes, size_t offset)
{
    return (uint32_t)span_uint(bytes, offset, 4);
}

/*
 * R1 is the stack pointer, and alloca aligns it after it has taken its bytes. So does a function
 * that aligns its frame, but that has subtracted an immediate.
 */
static bool aligns_for_alloca(struct span bytes, size_t offset)
{
    enum { MOST_STEPS_BACK = 64, OPERATION_MASK = 0x1ff, FORM_MASK = 0xe00, OF_IMMEDIATE = 0x800 };
    enum { IADD3 = 0x10, LEA = 0x11, IMAD = 0x24, IADD = 0x35, VIADD = 0x36 };
    for (size_t steps = 0; offset && steps < MOST_STEPS_BACK; steps++) {
        offset -= SASS_SIZE;
        const uint32_t head = word_of(bytes, offset), operation = head & OPERATION_MASK;
        if ((head >> 16 & 0xff) != STACK_POINTER)
            continue;
        if (operation == IADD3 || operation == IADD || operation == VIADD)
            return (head & FORM_MASK) != OF_IMMEDIATE || head >> 24 != STACK_POINTER;
        if (operation == LEA || operation == IMAD)
            return true;
    }
    return true;
}

static inline void fetch_ahead(struct span bytes, size_t offset)
{
    enum { CACHE_LINE = 64, AHEAD = 2048 };
    if (!span_has(bytes, offset, AHEAD + SASS_GLANCE))
        return;
#pragma GCC unroll 4
    for (size_t line = 0; line < SASS_GLANCE; line += CACHE_LINE)
        __builtin_prefetch(bytes.data + offset + AHEAD + line);
}

/* The compiler maps these onto the machine's vector registers. */
typedef uint32_t four_heads __attribute__((vector_size(16)));
typedef int16_t old_pair __attribute__((vector_size(16)));

/* Skips each SASS_GLANCE bytes in which no word of sm_52 to sm_62 sets R1 from R1. */
static size_t skip_old_plain(struct span bytes, size_t offset)
{
    for (; span_has(bytes, offset, SASS_GLANCE); offset += SASS_GLANCE) {
        fetch_ahead(bytes, offset);
        old_pair hits = {0}, pair;
#pragma GCC unroll 16
        for (size_t at = 0; at < SASS_GLANCE; at += sizeof pair) {
            memcpy(&pair, bytes.data + offset + at, sizeof pair);
            hits |= pair == R1_FROM_R1;
        }
        if (hits[0] | hits[4])
            break;
    }
    return offset;
}

/* As aligns_for_alloca, for sm_52 to sm_62. A word has 64 bits, and every fourth is a schedule. */
static bool has_old_alloca(struct span bytes)
{
    enum { WORD = 8, IADD32I = 0x1c0, LOP32I_AND = 0x040 };
    bool has_fixed_frame = false;
    for (size_t offset = 0;; offset += WORD) {
        if (offset % SASS_GLANCE == 0)
            offset = skip_old_plain(bytes, offset);
        if (!span_has(bytes, offset, WORD))
            return false;
        const uint64_t word = span_uint(bytes, offset, WORD);
        if ((word & 0xffff) != R1_FROM_R1 || offset % (4 * (size_t)WORD) == 0)
            continue;
        if (word >> 52 == LOP32I_AND && !has_fixed_frame)
            return true;
        has_fixed_frame = word >> 52 == IADD32I;
    }
}

bool sass_calls_by_pointer(uint32_t head)
{
    const uint32_t opcode = head & OPCODE_MASK;
    return opcode == CALL_RELATIVE_REGISTER || opcode == CALL_RELATIVE_UNIFORM;
}

/* The first 32 bits of four instructions. */
static inline four_heads four_heads_at(const uint8_t *code)
{
    const size_t step = SASS_SIZE;
    const struct span four = {code, 4 * step};
    return (four_heads){word_of(four, 0), word_of(four, step), word_of(four, 2 * step),
                        word_of(four, 3 * step)};
}

/* A plain listing passes over all code here, so the test has no branch for each instruction. */
size_t sass_skip_plain(struct span bytes, size_t offset)
{
    enum { OPERATION_MASK = 0x1fe, FIRST_CALL = 0x143, FOUR = 4 * SASS_SIZE };
    for (; span_has(bytes, offset, SASS_GLANCE); offset += SASS_GLANCE) {
        fetch_ahead(bytes, offset);
        four_heads hits = {0};
#pragma GCC unroll 4
        for (size_t at = 0; at < SASS_GLANCE; at += FOUR) {
            const four_heads heads = four_heads_at(bytes.data + offset + at);
            hits |= (four_heads)(((heads - FIRST_CALL) & OPERATION_MASK) == 0) |
                    (four_heads)(heads >> 16 == R1_FROM_R1);
        }
        uint64_t halves[2];
        memcpy(halves, &hits, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return offset;
}

unsigned sass_skim(struct span target, struct span bytes)
{
    if (gpu_from_target(target).sm < SASS_FIRST_SM)
        return has_old_alloca(bytes) ? SIGN_ALLOCA : 0;
    unsigned signs = 0;
    for (size_t offset = 0;; offset += SASS_SIZE) {
        if (offset % SASS_GLANCE == 0)
            offset = sass_skip_plain(bytes, offset);
        if (!span_has(bytes, offset, SASS_SIZE))
            return signs;
        const uint32_t head = word_of(bytes, offset);
        if (sass_calls_by_pointer(head))
            signs |= SIGN_POINTER_CALL;
        else if ((head & ~(uint32_t)GUARD_MASK) == ALIGN_STACK && aligns_for_alloca(bytes, offset))
            signs |= SIGN_ALLOCA;
    }
}

/*
 * sinf, cosf and tanf reduce an argument of 105615 or more by the method of Payne and Hanek: a loop
 * over a table of the bits of 2/pi, and at last a conversion to fp64, a product, and a conversion
 * back. It is always inlined, and a branch leads round it.
 */
enum { LARGE_ARGUMENT = 0x47ce4780, LONGEST_REDUCTION = 256, TABLE_WORDS = 6 };

static bool tests_for_large_argument(struct span bytes)
{
    for (size_t offset = 0; offset < bytes.size; offset += SASS_SIZE)
        if (word_of(bytes, offset + 4) == LARGE_ARGUMENT &&
            (word_of(bytes, offset) & OPCODE_MASK) == FSETP_WITH_IMMEDIATE)
            return true;
    return false;
}

/* The branch that leads round a reduction whose product is at that index, or NULL. */
static const struct instruction *way_round(const struct instructions *code, size_t product)
{
    bool has_loop = false, reads_table = false;
    size_t fp64_ops = 0;
    for (size_t i = product; i-- && product - i < LONGEST_REDUCTION && fp64_ops <= 1;) {
        const struct instruction *each = &code->items[i];
        const bool branches = each->flow == FLOW_BRANCH && (each->marks & MARK_TARGET);
        if (branches && each->target > (int64_t)code->items[product].offset)
            return has_loop && reads_table ? each : NULL;
        has_loop |= branches && each->target <= (int64_t)each->offset;
        reads_table |= each->class == CLASS_GLOBAL_LOAD || each->class == CLASS_CONSTANT;
        fp64_ops += each->use == USE_FP64;
    }
    return NULL;
}

/*
 * If the result is not used, the loop and its stores to local memory are left. This is the branch
 * round such a loop that ends at that index, or NULL. The loop sets the top bit of the mantissa.
 */
static const struct instruction *way_round_remnant(struct span bytes,
                                                   const struct instructions *code, size_t last)
{
    enum { LONGEST_REMNANT = 48 * SASS_SIZE, LONGEST_TAIL = 4 };
    const struct instruction *end = &code->items[last];
    if (last + 1 == code->count || end->flow != FLOW_BRANCH || end->target > (int64_t)end->offset ||
        end->target + LONGEST_REMNANT < (int64_t)end->offset)
        return NULL;
    const struct instruction *branch = way_round(code, last + 1);
    if (!branch || end->offset - branch->offset > LONGEST_REMNANT)
        return NULL;
    bool ends_soon = false;
    for (size_t i = last + 1; i < code->count && i <= last + LONGEST_TAIL; i++)
        ends_soon |= code->items[i].offset == (uint32_t)branch->target ||
                     !instruction_goes_on(&code->items[i]);
    bool sets_top_bit = false, counts_words = false;
    for (const struct instruction *each = branch; each < end; each++) {
        const uint32_t immediate = word_of(bytes, each->offset + 4);
        sets_top_bit |= immediate == 1U << 31;
        counts_words |= immediate == TABLE_WORDS;
    }
    return ends_soon && sets_top_bit && counts_words ? branch : NULL;
}

void sass_find_slow_paths(struct arena *arena, struct span bytes, const struct instructions *code,
                          struct extents *paths)
{
    for (size_t i = 0; i < code->count; i++) {
        const bool is_product = code->items[i].use == USE_FP64 &&
                                strcmp(sass_opcode_name(code->items[i].opcode), "DMUL") == 0;
        const struct instruction *branch =
            is_product ? way_round(code, i) : way_round_remnant(bytes, code, i);
        if (!branch)
            continue;
        if (!paths->count && !tests_for_large_argument(bytes))
            return;
        if (!is_product) /* on to what follows the loop */
            i++;
        while (i + 1 < code->count && code->items[i].flow == FLOW_ON &&
               code->items[i + 1].offset != (uint32_t)branch->target)
            i++;
        const size_t first = (size_t)(branch + 1 - code->items);
        PUSH_IN(arena, paths, ((struct extent){first, i + 1 - first}));
    }
}

static enum idiom idiom_of(const void *generation, struct span bytes,
                           const struct instruction *instruction)
{
    struct operands operands;
    struct sass_parts parts;
    sass_read_parts(generation, bytes, instruction, &operands, &parts);
    if (!operands.is_known)
        return IDIOM_NONE;
    switch (parts.mnemonic) {
    case SASS_MUFU:
        return instruction->use == USE_DIVISION ? IDIOM_RECIPROCAL : IDIOM_NONE;
    case SASS_IMAD:
    case SASS_UIMAD:
        if (sass_has(&parts, MOD_HI) || sass_has(&parts, MOD_WIDE))
            return IDIOM_HIGH_PRODUCT;
        return parts.modifier_count ? IDIOM_NONE : IDIOM_LOW_PRODUCT;
    case SASS_LOP3:
    case SASS_ULOP3:
        return IDIOM_BITWISE;
    case SASS_F2F:
        return IDIOM_FLOAT_TO_FLOAT;
    case SASS_LDG:
    case SASS_LD:
    case SASS_STG:
    case SASS_ST:
        if (sass_has(&parts, MOD_CONSTANT))
            return IDIOM_READ_ONLY;
        return sass_has(&parts, MOD_STRONG) || sass_has(&parts, MOD_MMIO) ? IDIOM_VOLATILE
                                                                          : IDIOM_NONE;
    case SASS_WARPGROUP:
        return sass_has(&parts, MOD_DEPBAR) && !operands.items[operands.count - 1].value
                   ? IDIOM_AWAITS_TENSOR
                   : IDIOM_NONE;
    default:
        return IDIOM_NONE;
    }
}

const struct idioms sass_idioms = {
    .idiom_of = idiom_of,
    .runtime_functions = "*__cuda_sm[0-9]*",
    .long_divisions = "*__cuda_sm*_div_[su]64 *__cuda_sm*_rem_[su]64",
    .short_divisions = "*__cuda_sm*_div_[su]16 *__cuda_sm*_rem_[su]16",
    .shows_restrict = true,
    .stack = "local memory",
    .shared_memory = "shared memory",
    .warp = "warp",
    .more_registers = "relax __launch_bounds__ or -maxrregcount",
    .most_registers = 254, /* ptxas may leave the last one unused */
    .debug_section = ".nv_debug_info_reg_sass",
};
