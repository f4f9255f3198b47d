/* The built-in decoders, and all that is worked out from their instructions. */
#include <stdlib.h>

#include "src/isa/data_flow.h"
#include "src/isa/flow.h"
#include "tests/fuzz/targets.h"
#include "tests/harness/require.h"

static void check_loops(const struct instructions *code, const struct counts *all)
{
    struct arena arena = {0};
    const struct blocks blocks = find_blocks(&arena, code);
    REQUIRE(!always_traps(code, &blocks) || (all->uses >> USE_TRAP & 1));
    const struct loops loops = find_loops(&arena, code);
    for (size_t i = 0; i < loops.count; i++) {
        const struct loop *loop = &loops.items[i];
        REQUIRE(loop->start <= loop->end && instruction_index(code, loop->end) != NOT_FOUND);
        REQUIRE(loop->depth == (loop->parent == NO_LOOP ? 1 : loops.items[loop->parent].depth + 1));
        REQUIRE(loop->parent == NO_LOOP || loop->parent < i);
    }
    const struct counts inside = counts_in_loops(&loops);
    REQUIRE(counts_total(&inside) <= counts_total(all));
    arena_free(&arena);
}

static void check_found(struct found_instructions found, const struct instructions *code)
{
    for (size_t i = 0; i < found.count; i++)
        REQUIRE(found.items[i] < code->count);
}

/* An unknown instruction is taken to do nothing, or there would seldom be a count. */
static void check_data_flow(struct operand_reader reader, const struct instructions *code)
{
    enum { SEARCHES = 4 };
    struct arena arena = {0};
    struct data_flow flow = data_flow_begin(&arena, reader.decoder.isa, code);
    for (size_t i = 0; i < code->count; i++) {
        struct operands operands;
        read_next_operands(&reader, &code->items[i], &operands, NULL);
        if (!operands.is_known)
            operands = (struct operands){.is_known = true};
        data_flow_add(&flow, &operands);
    }
    data_flow_finish(&flow, code->count % 2);
    const struct liveness live = count_live_registers(&flow, NULL);
    for (size_t i = 0; !live.refusal && i < code->count; i++)
        REQUIRE(live.counts[i] <= live.counts[live.peak]);
    for (size_t i = 0; i < code->count; i += code->count / SEARCHES + 1) {
        check_found(find_awaited(&arena, &flow, i), code);
        for (size_t k = 0; k < flow.effects.items[i].count; k++) {
            check_found(find_writers(&arena, &flow, i, effect_operands(&flow, i) + k), code);
            check_found(find_next_uses(&arena, &flow, i, effect_operands(&flow, i) + k), code);
        }
    }
    arena_free(&arena);
}

void fuzz_instructions(struct span input)
{
    static const char *const targets[] = {"sm_75",  "sm_90",   "sm_100",  "sm_130", "gfx906",
                                          "gfx950", "gfx1030", "gfx1100", "gfx1201"};
    struct instructions code = {0};
    for (size_t i = 0; i < COUNT(targets); i++) {
        const struct decoder decoder =
            decoder_for(*targets[i] == 's' ? KIND_CUBIN : KIND_AMDGPU, span_of(targets[i]));
        decode_instructions(decoder, input, &code);
        uint64_t offset = 0;
        for (size_t k = 0; k < code.count; k++) {
            REQUIRE(code.items[k].offset == offset &&
                    *decoder.isa->opcode_name(code.items[k].opcode));
            offset += code.items[k].size;
        }
        REQUIRE(offset == input.size);
        if (!code.count)
            continue;
        struct counts counts = {0};
        counts_add_run(&counts, code.items, code.count);
        check_loops(&code, &counts);
        check_data_flow((struct operand_reader){decoder, input, 0}, &code);
    }
    free(code.items);
}
