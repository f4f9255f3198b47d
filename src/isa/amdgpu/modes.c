/*
 * The state that changes what AMD's later instructions do: the mask of active lanes, the indexing
 * of registers on gfx9, and the high bits of their numbers on gfx1250. Compilers set each in
 * straight-line code, so it is followed in the order of the instructions.
 */
#include "src/isa/amdgpu/amdgpu.h"

enum { SCALAR_BANK = 106, VECTOR_BANK = 256 }; /* an index can reach to the end of either */

/* A mode has two high bits for each slot, and above those a bit for each slot that is indexed. */
enum { SLOT_DESTINATION = 3, SLOTS }; /* the sources come first */
enum { HIGH_BITS = 0xff, INDEXING_SHIFT = 8 };

enum mode_role {
    MODE_NONE = 0,
    MODE_SETS_HIGH_BITS,
    MODE_MAY_SET_HIGH_BITS, /* if they follow its two operands */
    MODE_SETS_INDEXING,
    MODE_ENDS_INDEXING,
    MODE_FIRST_IS_DESTINATION, /* even where it is only read */
    MODE_HAS_NO_ADDRESS,
    MODE_DUAL,
};

static const struct rule {
    const char *patterns;
    enum masking masking; /* if it writes exec, or tests it */
    enum mode_role role;
    uint8_t addresses; /* the most that an image takes. Before gfx10, it does not say how many */
} rules[] = {
    {"s_cbranch_execz", .masking = MASK_TESTED},
    {"s_and_saveexec_* v_cmpx_* s_and_b* s_andn2_b* s_and_not1_b* *_wrexec_*",
     .masking = MASK_NARROWED},
    {"s_xor_b* s_andn2_saveexec_* s_and_not1_saveexec_*", .masking = MASK_FLIPPED},
    {"s_or_b*", .masking = MASK_WIDENED},
    {"s_set_vgpr_msb", .role = MODE_SETS_HIGH_BITS},
    {"s_setreg_imm32_b32", .role = MODE_MAY_SET_HIGH_BITS},
    {"s_set_gpr_idx_on s_set_gpr_idx_mode", .role = MODE_SETS_INDEXING},
    {"s_set_gpr_idx_off", .role = MODE_ENDS_INDEXING},
    {"*buffer_* *_async_to_lds*", .role = MODE_FIRST_IS_DESTINATION},
    {"*_store_addtid_*", .role = MODE_HAS_NO_ADDRESS},
    {"v_dual_*", .role = MODE_DUAL},
    {"image_sample*_d image_sample*_d_* image_sample*_cd*", .addresses = 12},
    {"image_*_o image_*_c_* image_*_b_cl", .addresses = 7},
    {"image_*", .addresses = 4},
    {NULL, .masking = MASK_REPLACED},
};

static bool writes_exec(const struct operand *operand)
{
    return (operand->flags & OPERAND_WRITTEN) &&
           runs_overlap(operand->registers,
                        (struct register_run){REGISTERS_SPECIAL, SPECIAL_EXEC, 2});
}

/* The sources take their slots in the order of the text, whether or not they are registers. */
static void apply_mode(uint32_t mode, enum mode_role role, struct operands *operands)
{
    /* An address has the first slot, even where it is "off" or absent. */
    unsigned sources =
        role == MODE_HAS_NO_ADDRESS || (operands->count && operands->items[0].position);
    bool is_indexed = false;
    for (struct operand *next = operands->items; next < operands->items + operands->count; next++) {
        const bool is_vector =
            next->kind == OPERAND_REGISTER && next->registers.file == REGISTERS_VECTOR;
        /* Before any source, null is a result that is thrown away. */
        bool is_result =
            (next->flags & OPERAND_WRITTEN) || (next->kind == OPERAND_FIXED && !sources);
        if (next == operands->items)
            is_result |= role == MODE_FIRST_IS_DESTINATION;
        else if (is_vector)
            is_result &= role == MODE_DUAL;
        if (is_result)
            sources = 0;
        const unsigned slot = is_result ? SLOT_DESTINATION : sources++;
        if (!is_vector || (!is_result && slot >= SLOT_DESTINATION))
            continue;
        next->registers.first += (uint16_t)((mode >> 2 * slot & 3) * VECTOR_BANK);
        if (mode >> (INDEXING_SHIFT + slot) & 1) {
            next->flags |= OPERAND_INDEXED;
            is_indexed = true;
        }
    }
    if (is_indexed && operands->count < MAX_OPERANDS) { /* m0 holds the index */
        const uint8_t position = operands->items[operands->count - 1].position;
        operands->items[operands->count++] =
            (struct operand){.kind = OPERAND_REGISTER,
                             .flags = OPERAND_READ,
                             .position = position,
                             .registers = {REGISTERS_SPECIAL, SPECIAL_M0, 1}};
    }
}

static void extend_run(struct register_run *run, uint16_t longest)
{
    const uint16_t end = run->file == REGISTERS_UNIFORM ? SCALAR_BANK : VECTOR_BANK;
    if (run->file != REGISTERS_SPECIAL && run->first < end)
        run->count = (uint16_t)min_u64(longest, (uint64_t)end - run->first);
}

void amdgpu_follow_modes(uint32_t *mode, const struct instruction *instruction,
                         struct operands *operands)
{
    static _Atomic uint8_t memos[MAX_OPCODES];
    const uint16_t opcode = instruction->opcode;
    const struct rule *rule = FIRST_FITTING_ONCE(rules, amdgpu_opcode_name(opcode), &memos[opcode]);
    if (*mode)
        apply_mode(*mode, rule->role, operands);
    operands->masking = rule->masking == MASK_TESTED ? MASK_TESTED : MASK_KEPT;
    uint32_t immediate = 0;
    for (struct operand *next = operands->items; next < operands->items + operands->count; next++) {
        if (next->kind == OPERAND_IMMEDIATE)
            immediate = (uint32_t)next->value;
        else if (writes_exec(next))
            operands->masking = (uint8_t)rule->masking;
        else if (next->flags & OPERAND_INDEXED)
            extend_run(&next->registers, rule->addresses ? rule->addresses : VECTOR_BANK);
    }
    if (rule->role == MODE_SETS_HIGH_BITS ||
        (rule->role == MODE_MAY_SET_HIGH_BITS && operands->count > 2))
        *mode = immediate & HIGH_BITS;
    else if (rule->role == MODE_SETS_INDEXING)
        *mode = (immediate & ((1 << SLOTS) - 1)) << INDEXING_SHIFT;
    else if (rule->role == MODE_ENDS_INDEXING)
        *mode = 0;
}
