/*
 * Tells spills into AGPRs from the moves that serve matrix instructions, which alone compute with
 * AGPRs. Instructions are joined in a web where one reads what another may have written. A move is
 * a spill if its web has no matrix instruction. A jump with no known target may join any two webs.
 */
#include "src/isa/amdgpu/tables.h"
#include "src/isa/flow.h"

struct agpr_use {
    uint32_t index, block;
    bool is_write;
};

/* What is known of a block, for the AGPR in hand. Instructions are numbered from 1 here. */
struct block_notes {
    VECTOR(uint32_t) predecessors;
    uint16_t agpr; /* plus 1; the rest is stale if that is another */
    uint32_t last_writer;
    uint32_t reader; /* one that wants the value with which the block starts */
};

enum web_trait { WEB_COMPUTES = 1 << 0, WEB_WRITES = 1 << 1, WEB_READS = 1 << 2 };

struct webs {
    struct arena arena;
    uint32_t *parent; /* for each instruction, as in union-find */
    uint8_t *traits;  /* enum web_trait; a root's are those of its web */
    struct block_notes *notes;
    VECTOR(uint32_t) pending;
    VECTOR(struct agpr_use) uses[VGPRS]; /* in order */
};

static void join(const struct webs *webs, uint32_t a, uint32_t b)
{
    a = set_root(webs->parent, a);
    b = set_root(webs->parent, b);
    webs->parent[b] = a;
    webs->traits[a] |= webs->traits[b];
}

static struct block_notes *notes_of(const struct webs *webs, uint32_t block, uint16_t agpr)
{
    struct block_notes *notes = &webs->notes[block];
    if (notes->agpr != agpr + 1) {
        notes->agpr = agpr + 1;
        notes->last_writer = notes->reader = 0;
    }
    return notes;
}

/* Joins a reader with the writers of the value with which its block starts. */
static void join_with_earlier(struct webs *webs, uint16_t agpr, struct agpr_use read)
{
    PUSH_IN(&webs->arena, &webs->pending, read.block);
    while (webs->pending.count) {
        struct block_notes *notes =
            notes_of(webs, webs->pending.items[--webs->pending.count], agpr);
        if (notes->reader) {
            join(webs, notes->reader - 1, read.index);
            continue;
        }
        notes->reader = read.index + 1;
        for (size_t i = 0; i < notes->predecessors.count; i++) {
            const uint32_t writer = notes_of(webs, notes->predecessors.items[i], agpr)->last_writer;
            if (writer)
                join(webs, writer - 1, read.index);
            else
                PUSH_IN(&webs->arena, &webs->pending, notes->predecessors.items[i]);
        }
    }
}

static void join_uses(struct webs *webs, uint16_t agpr)
{
    struct agpr_use *uses = webs->uses[agpr].items;
    size_t open = 0; /* the reads that no write precedes in their block move to the front */
    for (size_t i = 0; i < webs->uses[agpr].count; i++) {
        struct block_notes *notes = notes_of(webs, uses[i].block, agpr);
        if (uses[i].is_write)
            notes->last_writer = uses[i].index + 1;
        else if (notes->last_writer)
            join(webs, notes->last_writer - 1, uses[i].index);
        else
            uses[open++] = uses[i];
    }
    for (size_t i = 0; i < open; i++)
        join_with_earlier(webs, agpr, uses[i]);
}

static void add_uses(struct webs *webs, const struct operands *operands, struct agpr_use use)
{
    for (size_t i = 0; i < operands->count; i++) {
        const struct operand *operand = &operands->items[i];
        const struct register_run run = operand->registers;
        if (run.file != REGISTERS_ACCUMULATOR ||
            !(operand->flags & (use.is_write ? OPERAND_WRITTEN : OPERAND_READ)))
            continue;
        webs->traits[use.index] |= use.is_write ? WEB_WRITES : WEB_READS;
        for (size_t agpr = run.first; agpr < run.first + run.count; agpr++)
            PUSH_IN(&webs->arena, &webs->uses[agpr], use);
    }
}

/* Reading operands is slow, and an access says in one bit whether its data are in AGPRs. */
static bool may_use_agprs(const struct instruction *instruction, struct span bytes)
{
    enum { IN_SHARED_ACCESS = 25, IN_OTHER_ACCESS = 55, IN_IMAGE_ACCESS = 16 };
    if (instruction->use == USE_MFMA || spills_to_register(instruction))
        return true;
    if (class_group(instruction->class) != GROUP_MEMORY)
        return false;
    const uint64_t bits = bits_at(bytes, instruction->offset);
    if (instruction->class == CLASS_TEXTURE)
        return bit_field(bits, IN_IMAGE_ACCESS, 1);
    return bit_field(bits, IN_SHARED_ACCESS, 1) || bit_field(bits, IN_OTHER_ACCESS, 1);
}

/* An s_setpc whose target is not known, or NULL. One to s[30:31] returns, if no code is left over.
 */
static struct instruction *find_open_jump(const void *generation, struct span bytes,
                                          struct instructions *code, const struct blocks *blocks)
{
    enum { RETURN_ADDRESS = 30 };
    bool has_stranded = false;
    for (size_t i = 0; i < blocks->count; i++)
        has_stranded |= block_is_stranded(code, &blocks->items[i]);
    for (struct instruction *each = code->items; each != END_OF(code); each++) {
        const uint64_t bits = each->flow == FLOW_END ? bits_at(bytes, each->offset) : 0;
        if (bits &&
            amd_match(generation, bytes, each->offset, bits).opcode->quirk ==
                QUIRK_GO_TO_REGISTER &&
            (has_stranded || bit_field(bits, 0, 8) != RETURN_ADDRESS))
            return each;
    }
    return NULL;
}

void amdgpu_acquit_matrix_moves(const void *generation, struct span bytes,
                                struct instructions *code)
{
    struct webs webs = {0};
    const struct blocks blocks = find_blocks(&webs.arena, code, (struct jumps){0});
    webs.parent = arena_allocate(&webs.arena, code->count, sizeof *webs.parent);
    webs.traits = arena_allocate(&webs.arena, code->count, sizeof *webs.traits);
    webs.notes = arena_allocate(&webs.arena, blocks.count, sizeof *webs.notes);
    for (uint32_t number = 0; number < blocks.count; number++) {
        const struct block *block = &blocks.items[number];
        for (size_t i = 0; i < block->successors.count; i++)
            PUSH_IN(&webs.arena, &webs.notes[block->successors.items[i]].predecessors, number);
        for (uint32_t i = block->first; i < block->first + block->length; i++) {
            if (!may_use_agprs(&code->items[i], bytes))
                continue;
            struct operands operands;
            amdgpu_read_operands(generation, bytes, &code->items[i], &operands, NULL);
            if (!operands.is_known) /* which makes the count of spills a bound */
                code->items[i].class = CLASS_UNKNOWN;
            webs.parent[i] = i;
            webs.traits[i] = code->items[i].use == USE_MFMA ? WEB_COMPUTES : 0;
            add_uses(&webs, &operands, (struct agpr_use){i, number, .is_write = false});
            add_uses(&webs, &operands, (struct agpr_use){i, number, .is_write = true});
        }
    }
    for (unsigned agpr = 0; agpr < VGPRS; agpr++)
        join_uses(&webs, (uint16_t)agpr);
    struct instruction *open_jump = find_open_jump(generation, bytes, code, &blocks);
    for (uint32_t i = 0; i < code->count; i++) {
        if (!spills_to_register(&code->items[i]))
            continue;
        const uint8_t traits = webs.traits[set_root(webs.parent, i)];
        if (open_jump && !(traits & WEB_COMPUTES))
            open_jump->class = CLASS_UNKNOWN; /* as above */
        else if (traits != (WEB_WRITES | WEB_READS))
            code->items[i].marks &= (uint8_t)~MARK_SPILL;
    }
    arena_free(&webs.arena);
}
