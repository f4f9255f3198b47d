/* A loop as a unit: `mix --loop`, its outline, widths and stalls, and `diff --by loop`. */
#include "src/diff/loop_pairs.h"
#include "tests/harness/command.h"

#define TILED "mix loops/after.fatbin --kernel tiled"
#define DIFF "diff loops/before.fatbin loops/after.fatbin --target sm_90 --by loop"

/* ---- One loop ---- */

TEST(an_outline_goes_from_barrier_to_barrier)
{
    assert_string_equal(rows_of(0, TILED " --by loop --columns start,outline"),
                        "176,STG\n"
                        "400,\"LDG, STS, BAR, loop(2×LDS, MUFU), BAR\"\n"
                        "576,\"2×LDS, MUFU\"\n");
    assert_contains(
        rows_of(0, "mix loops/before.fatbin --target sm_90 --by loop --columns outline"),
        "\"LDG, 8×HMMA\"");
    assert_contains(rows_of(0, "mix loops/before.co --kernel tiled --by loop --columns outline"),
                    "ds_write_b128, s_barrier, loop(2×ds_read_b32)");
}

TEST(stalls_are_summed_where_instructions_record_them)
{
    assert_string_equal(rows_of(0, TILED " --by loop --columns stalls"), "27\n87\n26\n");
    assert_string_equal(
        rows_of(0, "mix loops/before.co --kernel unrolled --by loop --columns depth,stalls"),
        "1,\n");
}

TEST(every_table_of_mix_narrows_to_a_loop)
{
    assert_contains(rows_of(0, TILED " --loop 0x190"), "shared,3\n");
    assert_contains(rows_of(0, TILED " --loop 0x240"), "shared,2\n");
    assert_contains(rows_of(0, TILED " --loop 0x190 --by opcode"), "BAR,2\n");
    assert_lacks(rows_of(0, TILED " --loop 0x240 --by opcode"), "BAR");
    assert_string_equal(rows_of(0, TILED " --loop 0x190 --by width"),
                        "loads,128,1\nshared,128,1\nshared,32,2\n");
    assert_string_equal(rows_of(0, TILED " --loop 0x190 --by loop --columns start"), "400\n576\n");
    assert_string_equal(
        rows_of(0, "mix code/blur.cubin --loop 0x8e0 --by line --columns line,instructions"),
        "29,1\n31,3\n32,16\n35,193\n");
    assert_contains(out_of(0, gpudig(TILED " --loop 0x190")),
                    "the loop from 0x190 to 0x310: 25 instructions, stalled for 87 cycles\n");
}

/* Of rows that hold one number each. */
static uint64_t sum_of(const char *rows)
{
    uint64_t sum = 0, number;
    for (struct span rest = span_of(rows); rest.size; sum += number)
        assert_true(span_number(span_split(&rest, '\n'), 10, &number));
    return sum;
}

TEST(the_rows_of_a_loop_add_up_to_its_length)
{
    static const char *const kernels[] = {"code/blur.cubin --kernel blur",
                                          "code/blur.co --kernel blur"};
    for (size_t i = 0; i < COUNT(kernels); i++) {
        struct span loops =
            span_of(rows_of(0, "mix %s --by loop --columns start,instructions", kernels[i]));
        assert_true(loops.size > 0);
        for (uint64_t start, length; loops.size;) {
            assert_true(span_number(span_split(&loops, ','), 10, &start));
            assert_true(span_number(span_split(&loops, '\n'), 10, &length));
            const char *mix = print("mix %s --loop 0x%x", kernels[i], (unsigned)start);
            assert_int_equal(sum_of(rows_of(0, "%s --columns count", mix)), length);
            assert_int_equal(sum_of(rows_of(0, "%s --by opcode --columns count", mix)), length);
            assert_int_equal(sum_of(rows_of(0, "%s --by line --columns instructions", mix)),
                             length);
        }
    }
}

TEST(what_a_loop_calls_is_one_row_of_its_opcodes)
{
    const char *mix = "mix calls/linked.cubin --kernel fades_in_loop --loop 0xd0";
    assert_contains(rows_of(0, "%s --by opcode", mix), "(in callees),");
    assert_int_equal(sum_of(rows_of(0, "%s --by opcode --columns count", mix)),
                     sum_of(rows_of(0, "%s --columns count", mix)));
}

TEST(an_offset_must_name_one_loop)
{
    assert_contains(err_of(2, gpudig(TILED " --loop 0x200")),
                    "the loops of this kernel start at 0xb0, 0x190, 0x240");
    assert_contains(err_of(2, gpudig("mix loops/after.fatbin --kernel staged --loop 0x200")),
                    "this kernel has no loop");
    assert_contains(err_of(2, gpudig("mix loops/after.fatbin --loop 0x8")), "no selected kernel");
    assert_contains(err_of(2, gpudig("mix loops/before.fatbin loops/after.fatbin --kernel "
                                     "split_load --target sm_90 --loop 0x130")),
                    "2 kernels have a loop that starts at 0x130");
    assert_contains(err_of(2, gpudig(TILED " --loop 400")), "0x190 if you mean decimal");
}

/* ---- Two builds ---- */

TEST(loops_keep_their_partners_when_one_is_added_or_unrolled)
{
    assert_string_equal(
        rows_of(1, DIFF " --kernel tiled --columns change,old_start,new_start,gained,lost"),
        "added,,176,\"BRA, IMAD, ISETP, STG, VIADD\",\n"
        "changed,208,400,\"FMUL, MUFU\",\n"
        "changed,384,576,\"FMUL, MUFU\",\n");
    assert_string_equal(rows_of(1, "diff loops/after.co loops/before.co --by loop --kernel tiled "
                                   "--columns change,old_depth,new_depth"),
                        "removed,1,\nremoved,1,\nchanged,1,1\nchanged,2,2\n");
    assert_string_equal(rows_of(1, DIFF " --kernel split_load --columns gained,details"),
                        "3×LDG,loads 2×128 bit -> 1×128 + 4×32 bit\n");
    const char *text = out_of(1, gpudig(DIFF " --kernel unrolled"));
    assert_contains(text, "changed  0x80 -> 0x90  sm_90  unrolled\n  instr    12 -> 39\n");
}

TEST(filler_is_told_from_work)
{
    assert_contains(
        rows_of(0, "mix loops/before.fatbin --target sm_120 --kernel products --loop 0x110"),
        "filler,8\n");
    const char *rows = rows_of(1, "diff loops/before.fatbin --old-target sm_90 --new-target "
                                  "sm_120 --kernel products --by loop --columns details,gained");
    assert_contains(rows, "extra instructions");
    assert_contains(rows, "\"4×filler, ");
}

TEST(a_change_outside_the_loops_makes_no_row)
{
    assert_contains(out_of(0, gpudig(DIFF " --kernel split_store")),
                    "0 removed, 0 changed, 0 added");
    assert_contains(out_of(0, gpudig(DIFF " --kernel products")), "the same");
}

TEST(loops_that_are_not_known_do_not_pass)
{
    const char *snapshot = write_temporary("before.gpudig", SPAN(""));
    out_of(0, gpudig("snapshot loops/before.co -o '%s'", snapshot));
    assert_contains(out_of(3, gpudig("diff '%s' loops/after.co --by loop", snapshot)),
                    "cannot be compared");
#define PTX(body) SPAN(".version 8.0\n.target sm_90\n.visible .entry k()\n{\n" body "ret;\n}\n")
    assert_contains(out_of(3, gpudig("diff '%s' '%s' --by loop", write_temporary("a.ptx", PTX("")),
                                     write_temporary("b.ptx", PTX("L: bra L;\n")))),
                    "the only differences are in PTX");
}

static struct regions random_loops(uint64_t *seed, size_t count)
{
    struct regions loops = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct region loop = {.start = i, .depth = 1};
        for (size_t k = 0; k < 4; k++)
            loop.counts.of[CLASS_TENSOR + next_random(seed) % CLASS_TEXTURE] +=
                (uint32_t)(1 + next_random(seed) % 1000);
        PUSH_IN(test_arena(), &loops, loop);
    }
    return loops;
}

TEST(equal_loops_pair_in_any_order_and_none_is_lost)
{
    uint64_t seed = 24;
    for (int round = 0; round < 200; round++) {
        const struct regions old = random_loops(&seed, next_random(&seed) % 20);
        struct regions new = {0};
        for (size_t i = old.count; i--;)
            if (next_random(&seed) % 4)
                PUSH_IN(test_arena(), &new, old.items[i]);
        const struct loop_pairs pairs = pair_loops(test_arena(), &old, &new);
        assert_int_equal(pairs.count, old.count);
        for (size_t i = 0; i < new.count; i++)
            assert_int_equal(pairs.items[i].of[OLD]->start, pairs.items[i].of[NEW]->start);
    }
}

static struct region loop_of(uint32_t start, uint32_t loads, uint32_t products, uint8_t width)
{
    return (struct region){.start = start,
                           .depth = 1,
                           .counts = {.of = {[CLASS_GLOBAL_LOAD] = loads, [CLASS_FP32] = products},
                                      .widest_load = width}};
}

/* Partners have the same start. */
static void assert_partners(struct region old[2], struct region new[2])
{
    const struct loop_pairs pairs = pair_loops(test_arena(), &(struct regions){old, .count = 2},
                                               &(struct regions){new, .count = 2});
    assert_int_equal(pairs.count, 2);
    for (size_t i = 0; i < pairs.count; i++)
        assert_int_equal(pairs.items[i].of[OLD]->start, pairs.items[i].of[NEW]->start);
}

TEST(a_like_length_does_not_make_a_pair)
{
    /* Both are unrolled half as much. */
    assert_partners((struct region[]){loop_of(1, 32, 32, 8), loop_of(2, 48, 64, 8)},
                    (struct region[]){loop_of(1, 16, 16, 8), loop_of(2, 24, 32, 8)});
    /* Only the widths tell them apart. */
    assert_partners((struct region[]){loop_of(1, 4, 4, 16), loop_of(2, 2, 2, 4)},
                    (struct region[]){loop_of(2, 4, 4, 4), loop_of(1, 2, 2, 16)});
}

TEST(loops_of_like_classes_pair_by_their_opcodes)
{
    struct region sum = loop_of(1, 1, 1, 4), most = loop_of(2, 1, 1, 4);
    sum.body.mnemonics = (struct mnemonic_counts){&(struct mnemonic_count){"FADD", 1}, .count = 1};
    most.body.mnemonics =
        (struct mnemonic_counts){&(struct mnemonic_count){"FMNMX", 1}, .count = 1};
    assert_partners((struct region[]){sum, most}, (struct region[]){most, sum});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outline_goes_from_barrier_to_barrier),
        cmocka_unit_test(stalls_are_summed_where_instructions_record_them),
        cmocka_unit_test(every_table_of_mix_narrows_to_a_loop),
        cmocka_unit_test(the_rows_of_a_loop_add_up_to_its_length),
        cmocka_unit_test(what_a_loop_calls_is_one_row_of_its_opcodes),
        cmocka_unit_test(an_offset_must_name_one_loop),
        cmocka_unit_test(loops_keep_their_partners_when_one_is_added_or_unrolled),
        cmocka_unit_test(filler_is_told_from_work),
        cmocka_unit_test(a_change_outside_the_loops_makes_no_row),
        cmocka_unit_test(loops_that_are_not_known_do_not_pass),
        cmocka_unit_test(equal_loops_pair_in_any_order_and_none_is_lost),
        cmocka_unit_test(a_like_length_does_not_make_a_pair),
        cmocka_unit_test(loops_of_like_classes_pair_by_their_opcodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
