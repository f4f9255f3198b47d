/*
 * Which operands of a SASS instruction are read and written, and how many registers each spans:
 * "LDG.E.64 R2, [R4.64]" writes R2 and R3, and reads R4 and R5. The text names only the first
 * register of each, so the rest follows from the mnemonic and its modifiers, by the rules here.
 * contrib/instructions/compare-registers checks them against nvdisasm.
 */
#include <pthread.h>
#include <stdlib.h>

#include "src/isa/sass/tables.h"

enum {
    MAX_VALUES = 8,
    MAX_ADDRESSES = 2,
    LAST_REGISTER = 254,
    /* The places of operands in the word. */
    PLACE_D = 16,
    PLACE_A = 24,
    PLACE_B = 32,
    PLACE_C = 64,
    PLACE_CHANNELS = 72,
    PLACE_FIRST_FLAG = 81, /* a predicate here or in the next is a result */
    PLACE_SECOND_FLAG = 84,
};

/* ---- What modifiers say ---- */

struct traits {
    uint8_t registers; /* that a value of this type fills, if more than one: 2 for .64 and .F16x4 */
    uint8_t dimensions; /* of a texture or tensor, without its layers */
    uint8_t layers;     /* 1 for an array of those */
    uint8_t repeats;    /* .x8 */
    uint16_t m, n, k;   /* of a matrix product: .16816, .64x128x16 */
};

static struct traits traits_of[SASS_MODIFIERS];

static struct traits traits_in(const char *name)
{
    static const struct {
        const char *patterns;
        struct traits traits;
    } named[] = {
        {"64 [SUF]64 F32x2* *F16x4 E?M?x8", {.registers = 2}},
        {"128 256 F32x4 *F16x8 E?M?x16", {.registers = 4}},
        {"1D", {.dimensions = 1}},
        {"2D", {.dimensions = 2}},
        {"3D CUBE", {.dimensions = 3}},
        {"4D", {.dimensions = 4}},
        {"5D", {.dimensions = 5}},
        {"ARRAY_1D 1D_ARRAY", {.dimensions = 1, .layers = 1}},
        {"ARRAY_2D 2D_ARRAY", {.dimensions = 2, .layers = 1}},
        {"ARRAY_CUBE", {.dimensions = 3, .layers = 1}},
        {NULL, {0}},
    };
    struct traits traits = FIRST_FITTING(named, name)->traits;
    char *rest;
    if (fits_any("x[0-9]*", name)) {
        traits.repeats = (uint8_t)strtoul(name + 1, NULL, 10);
    } else if (fits_any("[0-9]*x*[0-9]x[0-9]*", name)) {
        traits.m = (uint16_t)strtoul(name, &rest, 10);
        traits.n = (uint16_t)strtoul(rest + 1, &rest, 10);
        traits.k = (uint16_t)strtoul(rest + 1, NULL, 10);
    } else if (fits_any("88[0-9]* 168[0-9]*", name)) {
        traits.m = name[0] == '8' ? 8 : 16;
        traits.n = 8;
        traits.k = (uint16_t)strtoul(strchr(name + 1, '8') + 1, NULL, 10);
    }
    return traits;
}

/* The traits of all its modifiers. No two of them say different things of the same trait. */
static struct traits traits_of_all(const struct sass_parts *parts)
{
    struct traits all = {0};
    for (size_t i = 0; i < parts->modifier_count; i++) {
        const struct traits *one = &traits_of[parts->modifiers[i]];
        all.registers |= one->registers;
        all.dimensions |= one->dimensions;
        all.layers |= one->layers;
        all.repeats |= one->repeats;
        all.m |= one->m;
        all.n |= one->n;
        all.k |= one->k;
    }
    return all;
}

/* ---- Spans ---- */

/*
 * How many registers each operand spans, where 0 stands for the usual. Values are the operands that
 * are neither predicates nor addresses nor descriptors, in the order of the text.
 */
struct spans {
    uint8_t values[MAX_VALUES];
    uint8_t addresses[MAX_ADDRESSES];
    uint8_t results; /* so many of the first values are written, unless an address precedes them */
};

typedef void span_fn(const struct sass_parts *parts, struct spans *spans);

static void all_values(struct spans *spans, unsigned registers)
{
    memset(spans->values, (int)registers, sizeof spans->values);
}

static void pairs(const struct sass_parts *parts, struct spans *spans)
{
    (void)parts;
    all_values(spans, 2);
}

static void typed(const struct sass_parts *parts, struct spans *spans)
{
    all_values(spans, traits_of_all(parts).registers);
    if (sass_has(parts, MOD_256))
        spans->results = 2;
}

static void typed_source(const struct sass_parts *parts, struct spans *spans)
{
    spans->values[1] = traits_of_all(parts).registers;
}

/* The sources have their types as suffixes. */
static void packed_floats(const struct sass_parts *parts, struct spans *spans)
{
    (void)parts;
    spans->values[0] = 2;
}

static void system_value(const struct sass_parts *parts, struct spans *spans)
{
    spans->values[0] = sass_has(parts, MOD_32) ? 1 : 2;
}

/* What is added to the product has 64 bits, even where only the high half is kept. */
static void multiplication(const struct sass_parts *parts, struct spans *spans)
{
    if (sass_has(parts, MOD_WIDE))
        spans->values[0] = spans->values[3] = 2;
    else if (sass_has(parts, MOD_HI))
        spans->values[3] = 2;
}

static void conversion(const struct sass_parts *parts, struct spans *spans)
{
    const bool makes_float = parts->mnemonic == SASS_I2F;
    if (sass_has(parts, MOD_F64))
        spans->values[makes_float ? 0 : 1] = 2;
    if (sass_has(parts, MOD_S64) || sass_has(parts, MOD_U64))
        spans->values[makes_float ? 1 : 0] = 2;
}

/* F2F.F64.F32 names the result's type first. */
static void float_conversion(const struct sass_parts *parts, struct spans *spans)
{
    const size_t first = parts->modifiers[0] == MOD_FTZ;
    for (size_t i = 0; i < 2 && first + i < parts->modifier_count; i++)
        spans->values[i] = traits_of[parts->modifiers[first + i]].registers;
}

/* The first address is in shared memory, whatever .E says. */
static void copy_to_shared(const struct sass_parts *parts, struct spans *spans)
{
    (void)parts;
    spans->addresses[0] = 1;
}

/* The state of a barrier in memory has 64 bits. */
static void memory_barrier(const struct sass_parts *parts, struct spans *spans)
{
    if (sass_has(parts, MOD_EXCH))
        all_values(spans, 2);
    else if (sass_has(parts, MOD_ARRIVE))
        spans->values[0] = 2;
}

static void matrix_access(const struct sass_parts *parts, struct spans *spans)
{
    uint8_t registers = sass_has(parts, MOD_MT1616) || sass_has(parts, MOD_U4TO8) ? 2 : 1;
    if (sass_has(parts, MOD_2))
        registers *= 2;
    else if (sass_has(parts, MOD_4))
        registers *= 4;
    spans->values[0] = registers;
}

/* LDTM.STAT has another result first: the least or the greatest of those that it loads. */
static void tensor_memory_access(const struct sass_parts *parts, struct spans *spans)
{
    unsigned registers = (unsigned)max_u64(traits_of_all(parts).repeats, 1);
    if (sass_has(parts, MOD_16dp128bit))
        registers *= 2;
    else if (sass_has(parts, MOD_16dp256bit))
        registers *= 4;
    const bool has_statistic = sass_has(parts, MOD_STAT);
    spans->values[has_statistic] = (uint8_t)min_u64(registers, UINT8_MAX);
    spans->results += has_statistic;
}

/* ---- Matrix products: D = A * B + C, each spread evenly over the threads ---- */

static unsigned factor_bits(const struct sass_parts *parts)
{
    switch (parts->mnemonic) {
    case SASS_BMMA:
        return 1;
    case SASS_OMMA:
        return 4;
    case SASS_IMMA:
        return sass_has(parts, MOD_S4) || sass_has(parts, MOD_U4) ? 4 : 8;
    case SASS_QMMA:
        return 8;
    case SASS_DMMA:
        return 64;
    default:
        return sass_has(parts, MOD_TF32) ? 32 : 16;
    }
}

static unsigned sum_bits(const struct sass_parts *parts)
{
    if (parts->mnemonic == SASS_DMMA)
        return 64;
    return sass_has(parts, MOD_F16) ? 16 : 32;
}

static void warp_product(const struct sass_parts *parts, struct spans *spans)
{
    enum { WARP_BITS = 32 * 32 };
    /* Volta takes several steps for one product, each on pairs. */
    if (parts->mnemonic == SASS_HMMA && sass_has(parts, MOD_884)) {
        all_values(spans, 2);
        return;
    }
    const struct traits shape = traits_of_all(parts);
    const unsigned width = factor_bits(parts), is_sparse = sass_has(parts, MOD_SP);
    spans->values[0] = (uint8_t)(sum_bits(parts) * shape.m * shape.n / WARP_BITS);
    spans->values[1] = (uint8_t)((width * shape.m * shape.k / WARP_BITS) >> is_sparse);
    spans->values[2] = (uint8_t)(width * shape.n * shape.k / WARP_BITS);
    spans->values[3] = spans->values[0];
    if (is_sparse && sass_has(parts, MOD_SF))
        spans->values[4] = 2; /* where A is not zero, and its scales */
}

/* B is in shared memory, and A too unless registers stand before the descriptors. */
static void warp_group_product(const struct sass_parts *parts, struct spans *spans)
{
    enum { GROUP_BITS = 128 * 32, A_REGISTERS = 4 };
    const struct traits shape = traits_of_all(parts);
    const size_t second = parts->places[0] == PLACE_D ? 1 : 2; /* after a guard, if any */
    const bool has_a = parts->brackets[second] == BRACKET_NONE;
    spans->values[0] = (uint8_t)(sum_bits(parts) * shape.m * shape.n / GROUP_BITS);
    spans->values[1] = A_REGISTERS;
    spans->values[1 + has_a] = spans->values[0];
}

/* All is in memory, but for a mask of lanes or of columns. */
static void tensor_memory_product(const struct sass_parts *parts, struct spans *spans)
{
    if (sass_has(parts, MOD_WS))
        spans->values[0] = 2;
    else
        spans->values[0] = sass_has(parts, MOD_2CTA) ? 8 : 4;
}

/* ---- Copies by the tensor memory accelerator, whose "addresses" are lists of arguments ---- */

static void bulk_copy(const struct sass_parts *parts, struct spans *spans)
{
    spans->addresses[0] = 2;
    if (parts->modifier_count > 1 && parts->modifiers[1] == MOD_G)
        spans->addresses[1] = 2;
}

/* The coordinates follow a place in shared memory, and for a load a barrier. */
static void tensor_copy(const struct sass_parts *parts, struct spans *spans)
{
    unsigned registers = traits_of_all(parts).dimensions;
    if (sass_has(parts, MOD_GATHER4) || sass_has(parts, MOD_SCATTER4))
        registers += 3; /* more rows */
    if (parts->mnemonic != SASS_UTMAPF)
        registers += parts->mnemonic == SASS_UTMALDG ? 2 : 1;
    spans->addresses[0] = (uint8_t)registers;
    spans->addresses[1] = 2;
}

/* ---- Surfaces and textures ---- */

static void surface_access(const struct sass_parts *parts, struct spans *spans)
{
    const struct traits traits = traits_of_all(parts);
    spans->addresses[0] = traits.dimensions + traits.layers;
    spans->values[0] = traits.registers;
    if (sass_has(parts, MOD_P) && !sass_has(parts, MOD_R))
        spans->values[0] = sass_has(parts, MOD_RG) ? 2 : 4;
}

/* The registers of coordinates, and of what else a lookup takes. */
static void texture_arguments(const struct sass_parts *parts, struct traits shape, unsigned *a,
                              unsigned *b)
{
    static const uint16_t extras[] = {MOD_LL, MOD_AOFFI, MOD_DC, MOD_MS};
    unsigned handles = 0;
    for (size_t i = 0; i < parts->modifier_count; i++)
        handles += parts->modifiers[i] == MOD_B;
    /* TLD4 names a channel too, which may be blue. */
    if (parts->mnemonic == SASS_TLD4 && !sass_has(parts, MOD_R) && !sass_has(parts, MOD_G) &&
        !sass_has(parts, MOD_A))
        handles--;
    *a = shape.dimensions + shape.layers;
    *b = handles;
    for (size_t i = 0; i < COUNT(extras); i++)
        *b += sass_has(parts, extras[i]);
    if (parts->mnemonic == SASS_TXD) {
        *a += *b;
        *b = 2 * shape.dimensions;
    } else if (parts->mnemonic == SASS_TXQ) {
        *a = 1 + handles;
    } else if (sass_has(parts, MOD_SCR)) {
        const unsigned all = *a + *b;
        *a = (all + 1) / 2;
        *b = all / 2;
    }
}

/* A texture instruction's operands vary in number, so each is told by its place in the word. */
static void span_texture(const struct sass_parts *parts, struct operands *operands)
{
    struct traits shape = {0};
    for (size_t i = 0; i < operands->count; i++)
        if (traits_of[parts->suffixes[i]].dimensions)
            shape = traits_of[parts->suffixes[i]];
    unsigned a, b;
    texture_arguments(parts, shape, &a, &b);
    const uint64_t mask = bits((struct word){parts->low, parts->high}, PLACE_CHANNELS, 4);
    const unsigned channels = (unsigned)__builtin_popcountll(mask);
    const unsigned for_a_register = sass_has(parts, MOD_F16) ? 2 : 1;
    const unsigned first = (unsigned)min_u64(channels, 2);
    /* From sm_120 on, a lookup by integers takes no sampler. */
    const unsigned handle = parts->mnemonic == SASS_TLD && parts->sm >= 120 ? 1 : 2;
    for (size_t i = 0; i < operands->count; i++) {
        struct register_run *run = &operands->items[i].registers;
        unsigned count = 1;
        if (run->file == REGISTERS_UNIFORM)
            count = handle;
        else if (parts->places[i] == PLACE_D)
            count = first / for_a_register;
        else if (parts->places[i] == PLACE_C)
            count = (channels - first) / for_a_register;
        else if (parts->places[i] == PLACE_A)
            count = a;
        else if (parts->places[i] == PLACE_B)
            count = b;
        if (operands->items[i].kind == OPERAND_REGISTER)
            run->count = (uint16_t)max_u64(count, 1);
    }
}

/* ---- The rules ---- */

/* The first that fits decides. An instruction that none fits is not known. */
static const struct rule {
    const char *patterns;
    uint8_t results;
    span_fn *spans;
} rules[] = {
    {"IMAD UIMAD", 1, multiplication},
    {"MOV UMOV SEL USEL IADD UIADD3 IMNMX UIMNMX FRND LDC LDCU ULDC", 1, typed},
    {"LD LD[GSL] LDGMC ST ST[GSL] STAS ATOM ATOM[GS] RED REDG REDAS UREDGR USTGR", 1, typed},
    {"ISETP UISETP", 0, typed},
    {"MATCH", 1, typed_source},
    {"DADD DMUL DFMA LEPC", 1, pairs},
    {"DSETP CALL RET BRX BRXU", 0, pairs},
    {"FADD2 FMUL2 FFMA2", 1, packed_floats},
    {"CS2R CS2UR", 1, system_value},
    {"I2F F2I", 1, conversion},
    {"F2F", 1, float_conversion},
    {"LDGSTS", 0, copy_to_shared},
    {"SYNCS", 1, memory_barrier},
    {"LDSM STSM MOVM", 1, matrix_access},
    {"LDTM STTM", 1, tensor_memory_access},
    {"[BDHIOQ]MMA", 1, warp_product},
    {"[BHIQ]GMMA", 1, warp_group_product},
    {"UTC[HIOQ]MMA", 0, tensor_memory_product},
    {"UBLKCP UBLKRED UBLKPF UTMACCTL", 0, bulk_copy},
    {"UTMALDG UTMASTG UTMAREDG UTMAPF", 0, tensor_copy},
    {"SULD SUST SURED", 1, surface_access},
    {"TEX TLD TLD4 TXD TXQ", 2, NULL},
    /* Those of single registers, with a result and without. */
    {"FADD FMUL FFMA FHADD FHFMA FMNMX FMNMX3 FSEL FSET FSWZADD MUFU HADD2 HMUL2 HFMA2 HMNMX2 "
     "HSET2 VHMNMX F2FP F2IP I2FP I2I I2IP IABS IADD3 IDP LEA LOP3 SHF SGXT BMSK BREV FLO POPC "
     "PRMT VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX VIMNMX3 UFADD UFMUL UFFMA UFMNMX UFSEL UFSET "
     "UFRND UF2F UF2FP UF2I UF2IP UI2F UI2FP UI2I UI2IP UIABS ULEA ULOP3 USHF USGXT UBMSK UBREV "
     "UFLO UPOPC UPRMT UVIADD UVIMNMX S2R S2UR B2R P2R UP2UR R2UR BMOV BSSY RPCMOV SHFL VOTE VOTEU "
     "ELECT REDUX CREDUX QSPC UTCATOMSWS",
     1, NULL},
    {"FSETP UFSETP HSETP2 FCHK PLOP3 UPLOP3 R2P UR2UP BRA BREAK BSYNC BPT EXIT YIELD NOP WARPSYNC "
     "ENDCOLLECTIVE BAR DEPBAR LDGDEPBAR MEMBAR ERRBAR CGAERRBAR FENCE UCGABAR_* WARPGROUP ARRIVES "
     "NANOSLEEP PMTRIG CCTL CCTLL ACQBULK PREEXIT USETMAXREG UVIRTCOUNT UGETNEXTWORKID UMEMSETS "
     "UTMACMDFLUSH UTCBAR UTCCP UTCSHIFT",
     0, NULL},
    {NULL, 0, NULL},
};

static const struct rule *rule_of[SASS_MNEMONICS];

static void prepare(void)
{
    for (enum sass_mnemonic each = SASS_UNKNOWN; each < SASS_MNEMONICS; each++)
        rule_of[each] = FIRST_FITTING(rules, sass_mnemonic_name(each));
    for (enum sass_modifier each = MOD_NONE + 1; each < SASS_MODIFIERS; each++)
        traits_of[each] = traits_in(sass_modifier_name(each));
}

/* ---- Applying them ---- */

static unsigned address_span(const struct sass_parts *parts, size_t index, unsigned ruled)
{
    if (ruled)
        return ruled;
    if (parts->suffixes[index] == MOD_U32)
        return 1;
    return parts->suffixes[index] == MOD_64 || sass_has(parts, MOD_E) ? 2 : 1;
}

static unsigned descriptor_span(const struct sass_parts *parts, size_t index, uint16_t first)
{
    switch (parts->brackets[index]) {
    case BRACKET_CX:
        return 2;
    case BRACKET_DESC: /* LDGSTS may have its shared address as the first of the pair */
        return first % 2 ? 1 : 2;
    case BRACKET_GDESC: /* on Hopper, those of A and B together */
        return parts->sm < 100 ? 4 : 2;
    case BRACKET_TMEM: /* the last has the scales of A and B */
        return index && parts->brackets[index - 1] == BRACKET_IDESC ? 2 : 1;
    default:
        return 1;
    }
}

static void apply(const struct sass_parts *parts, const struct spans *spans,
                  struct operands *operands)
{
    size_t values = 0, addresses = 0, results = spans->results;
    for (size_t i = 0; i < operands->count; i++) {
        struct operand *item = &operands->items[i];
        const enum sass_bracket bracket = parts->brackets[i];
        const bool is_last_term = i + 1 == operands->count || item[1].position != item->position;
        bool is_result = false;
        unsigned count = 1;
        if (is_predicate_file(item->registers.file)) {
            is_result =
                parts->places[i] == PLACE_FIRST_FLAG || parts->places[i] == PLACE_SECOND_FLAG;
            count = item->registers.count;
        } else if (bracket == BRACKET_NONE) {
            is_result = values < results;
            count = spans->values[values++ % MAX_VALUES] | traits_of[parts->suffixes[i]].registers;
        } else if (bracket == BRACKET_CONSTANT) {
            values += is_last_term;
        } else if (bracket == BRACKET_ADDRESS) {
            count = address_span(parts, i, spans->addresses[addresses % MAX_ADDRESSES]);
            addresses += is_last_term;
            results = 0;
        } else {
            count = descriptor_span(parts, i, item->registers.first);
            results = 0;
        }
        if (item->kind == OPERAND_REGISTER)
            item->registers.count = (uint16_t)max_u64(count, 1);
        item->flags |= is_result ? OPERAND_WRITTEN : OPERAND_READ;
    }
}

/* "P2R R0, PR, RZ, 0x6" reads P1 and P2. Predicates that are apart become operands of their own. */
static void apply_mask(struct operands *operands, struct operand *all)
{
    const struct operand *last = &operands->items[operands->count - 1];
    if (last->kind != OPERAND_IMMEDIATE)
        return;
    uint64_t mask = (uint64_t)last->value & ones(all->registers.count);
    struct operand *next = all;
    if (!mask)
        all->kind = OPERAND_FIXED;
    while (mask) {
        const unsigned first = (unsigned)__builtin_ctzll(mask);
        const unsigned count = (unsigned)__builtin_ctzll(~(mask >> first));
        next->registers.first = (uint16_t)first;
        next->registers.count = (uint16_t)count;
        mask &= ~ones(first + count);
        if (mask) {
            next = &operands->items[operands->count++];
            *next = *all;
            next->text_size = 0;
        }
    }
}

/* An access of 256 bits may end with a mask of its eight words. Each half packs those it has. */
static void pack_halves(const struct sass_parts *parts, struct operands *operands)
{
    const struct operand *mask = &operands->items[operands->count - 1];
    if (mask->kind != OPERAND_IMMEDIATE || mask->role != ROLE_VALUE)
        return;
    const unsigned upper = parts->mnemonic == SASS_LDG ? PLACE_C : PLACE_D;
    for (size_t i = 0; i < operands->count; i++) {
        struct operand *item = &operands->items[i];
        if (item->kind != OPERAND_REGISTER || item->role != ROLE_VALUE ||
            is_predicate_file(item->registers.file))
            continue;
        const uint64_t half = (uint64_t)mask->value >> (parts->places[i] == upper ? 4 : 0);
        item->registers.count = (uint16_t)__builtin_popcountll(half & 0xf);
        if (!item->registers.count)
            item->kind = OPERAND_FIXED;
    }
}

static void apply_exceptions(const struct sass_parts *parts, struct operands *operands)
{
    struct operand *first = &operands->items[operands->items[0].role == ROLE_GUARD];
    struct operand *last = &operands->items[operands->count - 1];
    switch (parts->mnemonic) {
    case SASS_R2P:
    case SASS_UR2UP:
        first->flags = OPERAND_WRITTEN;
        apply_mask(operands, first);
        break;
    case SASS_P2R:
    case SASS_UP2UR:
        apply_mask(operands, first + 1);
        break;
    case SASS_MOV: /* a third operand picks lanes */
        if (last - first > 1 && last->kind == OPERAND_IMMEDIATE)
            first->flags |= OPERAND_PARTIAL;
        break;
    case SASS_LDG:
    case SASS_STG:
        pack_halves(parts, operands);
        break;
    case SASS_BMOV:
        if (sass_has(parts, MOD_CLEAR))
            last->flags |= OPERAND_WRITTEN;
        break;
    case SASS_BREAK:
        last->flags |= OPERAND_WRITTEN | OPERAND_PARTIAL;
        break;
    case SASS_TEX:
    case SASS_TLD:
    case SASS_TLD4:
    case SASS_TXD:
    case SASS_TXQ:
        span_texture(parts, operands);
        break;
    default:
        break;
    }
}

bool sass_find_uses(const struct sass_parts *parts, struct operands *operands)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    const struct rule *rule = rule_of[parts->mnemonic];
    if (!rule->patterns)
        return false;
    if (!operands->count)
        return true;
    struct spans spans = {.results = rule->results};
    if (rule->spans)
        rule->spans(parts, &spans);
    apply(parts, &spans, operands);
    apply_exceptions(parts, operands);
    for (const struct operand *item = operands->items; item < operands->items + operands->count;
         item++)
        if (item->kind == OPERAND_REGISTER &&
            item->registers.first + item->registers.count > LAST_REGISTER + 1)
            return false;
    return true;
}
