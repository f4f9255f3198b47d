/* What a diff says of the code. */
#include <stdlib.h>

#include "src/diff/listing_diff.h"
#include "src/isa/code_hashes.h"
#include "src/names/names.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define BLUR "code/blur.cubin code/blur-fixed.cubin"

static uint64_t seed = 15;

static size_t draw(size_t bound)
{
    return next_random(&seed) % bound;
}

static struct span code_of(const char *file)
{
    const struct result result = gpudig("extract %s --kernel blur", file);
    return (struct span){(const uint8_t *)result.out, result.out_size};
}

static struct code_hashes shape_for(const struct isa *isa, const char *target, struct span bytes,
                                    struct instructions *code)
{
    decode_instructions(decoder_for(isa->kind, span_of(target)), bytes, code);
    return code_hashes_of(test_arena(), isa, bytes, code);
}

static bool are_unlike(const struct isa *isa, const struct instruction *a,
                       const struct instruction *b)
{
    return a->size == b->size && a->class != CLASS_PADDING && b->class != CLASS_PADDING &&
           a->class != CLASS_OTHER && b->class != CLASS_OTHER && a->flow == FLOW_ON &&
           b->flow == FLOW_ON &&
           strcmp(isa->opcode_name(a->opcode), isa->opcode_name(b->opcode)) != 0;
}

/* Makes one change of the wanted kind. False if these two instructions do not allow it. */
static bool alter(const struct isa *isa, enum code_change wanted, uint8_t *copy, struct span bytes,
                  const struct instruction *a, const struct instruction *b)
{
    if (!are_unlike(isa, a, b))
        return false;
    if (wanted == CODE_SCHEDULING) {
        copy[a->offset + (isa->kind == KIND_CUBIN ? 14 : 0)] ^= 2;
        return isa->kind == KIND_CUBIN || a->class == CLASS_WAIT;
    }
    if (wanted == CODE_OPERANDS) { /* the register that it writes */
        copy[a->offset + 2] ^= 2;
        return isa->kind == KIND_CUBIN || (a->class == CLASS_MOVE && a->size == 4);
    }
    memcpy(copy + a->offset, bytes.data + b->offset, a->size);
    if (wanted == CODE_ORDER)
        memcpy(copy + b->offset, bytes.data + a->offset, a->size);
    return true;
}

static void check_changes(const char *file, const struct isa *isa, const char *target)
{
    static const enum code_change kinds[] = {CODE_SCHEDULING, CODE_OPERANDS, CODE_ORDER,
                                             CODE_INSTRUCTIONS};
    const struct span bytes = code_of(file);
    struct instructions code = {0}, other = {0};
    const struct code_hashes before = shape_for(isa, target, bytes, &code);
    uint8_t *copy = arena_allocate(test_arena(), bytes.size, 1);
    for (size_t done = 0, tries = 0; done < 400; tries++) {
        assert_true(tries < 1000000);
        const enum code_change wanted = kinds[done % COUNT(kinds)];
        memcpy(copy, bytes.data, bytes.size);
        const struct instruction *a = &code.items[draw(code.count)];
        if (!alter(isa, wanted, copy, bytes, a, &code.items[draw(code.count)]))
            continue;
        const struct code_hashes after =
            shape_for(isa, target, (struct span){copy, bytes.size}, &other);
        assert_int_equal(change_between(&before, &after), wanted);
        done++;
    }
    free(code.items);
    free(other.items);
}

TEST(a_change_to_one_instruction_has_the_right_kind)
{
    check_changes("code/blur.cubin", isa_of(KIND_CUBIN), "sm_90");
    check_changes("code/blur.co", isa_of(KIND_AMDGPU), "gfx942");
}

TEST(any_changed_bit_of_a_kernel_is_found)
{
    const struct span file = fixture("code/blur.cubin"), code = code_of("code/blur.cubin");
    const size_t start = span_find(file, code);
    uint8_t *copy = arena_allocate(test_arena(), file.size, 1);
    for (size_t i = 0; i < 24; i++) {
        memcpy(copy, file.data, file.size);
        copy[start + draw(code.size)] ^= (uint8_t)(1 << draw(8));
        const char *path = write_temporary("changed.cubin", (struct span){copy, file.size});
        assert_string_equal(rows_of(1, "diff code/blur.cubin %s --columns name", path), "blur\n");
    }
}

TEST(other_lines_order_and_compression_are_no_change)
{
    assert_string_equal(rows_of(0, "diff snapshots/calls.co snapshots/calls-moved.co"), "");
    const struct span cubin = fixture("code/blur.cubin");
    const char *plain =
        write_temporary("plain", FORGE_FATBIN({FORGED_CUBIN, 90, cubin, CODEC_NONE, 0}));
    const char *packed =
        write_temporary("packed", FORGE_FATBIN({FORGED_CUBIN, 90, cubin, CODEC_ZSTD, 0}));
    assert_string_equal(rows_of(0, "diff %s %s", plain, packed), "");
}

TEST(rows_say_what_matters_and_make_a_gate)
{
    assert_string_equal(
        rows_of(1, "diff " BLUR " --columns name,code,new_loop_spills,new_fp64_ops"),
        "blur,instructions,0,0\n");
    assert_string_equal(rows_of(0, "diff " BLUR " --where 'new_loop_spills > old_loop_spills'"),
                        "");
    assert_contains(rows_of(1, "diff code/blur-fixed.cubin code/blur.cubin --where worse"),
                    "loop_spills 0 -> ");
}

TEST(a_lost_target_is_one_line)
{
    assert_contains(rows_of(1, "diff nvidia/demo.so nvidia/tiny.fatbin --by target "
                               "--columns name,removed,new_stored_bytes,details"),
                    "\nsm_80,9,0,its target was removed\n");
    assert_string_equal(rows_of(1, "diff " BLUR " --by file --columns name,changed"),
                        "blur-fixed.cubin,1\n");
    assert_string_equal(rows_of(1, "diff " BLUR " --by family --columns name,changed"), "blur,1\n");
}

TEST(two_targets_of_one_file_are_compared)
{
    assert_string_equal(rows_of(1, "diff nvidia/demo.so --old-target sm_80 --new-target sm_90a "
                                   "--kind cubin --kernel axpy --columns change,target,code"),
                        "changed,sm_90a,instructions\n");
    assert_contains(err_of(2, gpudig("diff nvidia/demo.so")), "a path is missing");
}

static const char *ptx_with(const char *name, const char *entries)
{
    return write_temporary(name, span_of(print(".version 8.2\n.target sm_80\n%s", entries)));
}

TEST(long_pairs_with_long_long_unless_that_is_ambiguous)
{
    const char *unix_build = ptx_with("unix.ptx", ".entry _Z1flm() { ret; }\n");
    const char *windows = ptx_with("windows.ptx", ".entry _Z1fxy() { ret; }\n");
    const char *both = ptx_with("both.ptx", ".entry _Z1fxy() { ret; }\n.entry _Z1fxm() { ret; }\n");
    assert_lacks(gpudig("diff %s %s --format csv", unix_build, windows).out, "removed");
    assert_int_equal(count_of(rows_of(1, "diff %s %s", unix_build, both), "\n"), 3);
    assert_span_equal(name_without_long_long(test_arena(), SPAN("f<2ull, 3ll>(long long, all)")),
                      "f<2ul, 3l>(long, all)");
}

TEST(a_listing_ignores_labels_and_register_numbers)
{
    const char *old = ptx_with("old.ptx", ".entry k() {\nmov.u32 %r1, 1;\n$L__BB0_1:\n"
                                          "bra $L__BB0_1;\nadd.u32 %r2, %r1, 2;\n}\n");
    const char *new = ptx_with("new.ptx", ".entry k() {\nmov.u32 %r7, 1;\n$L__BB3_4:\n"
                                          "bra $L__BB3_4;\nsub.u32 %r2, %r7, 2;\n}\n");
    const char *listing = out_of(1, gpudig("diff %s %s --listing", old, new));
    assert_contains(listing, "// 1 line removed, 1 added\n");
    assert_contains(listing, "  add.u32 %r2, %r1, 2;\n+ ");
    assert_contains(out_of(1, gpudig("diff %s %s --listing --registers", old, new)),
                    "2 lines removed");
}

TEST(alignment_finds_a_long_insertion_among_many_items)
{
    enum { ITEMS = 100000, INSERTED = 5000, AT = 30000 };
    uint64_t *new = arena_allocate(test_arena(), ITEMS + INSERTED, sizeof *new);
    uint64_t *old = arena_allocate(test_arena(), ITEMS, sizeof *old);
    for (size_t i = 0; i < ITEMS + INSERTED; i++)
        new[i] = draw(40);
    for (size_t i = 0; i < ITEMS; i++)
        old[i] = i % 1000 == 500 ? 40 : new[i < AT ? i : i + INSERTED];
    struct task task = task_begin(NULL);
    const struct steps steps = align_lines(&task, test_arena(), (struct line_hashes){old, ITEMS},
                                           (struct line_hashes){new, ITEMS + INSERTED});
    task_end(&task);
    size_t equal = 0;
    for (const struct step *step = steps.items; step < steps.items + steps.count; step++)
        equal += step->old != NO_ITEM && step->new != NO_ITEM &&old[step->old] == new[step->new];
    assert_int_equal(equal, ITEMS - ITEMS / 1000);
    assert_int_equal(steps.count, 2 * ITEMS + INSERTED - equal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_one_instruction_has_the_right_kind),
        cmocka_unit_test(any_changed_bit_of_a_kernel_is_found),
        cmocka_unit_test(other_lines_order_and_compression_are_no_change),
        cmocka_unit_test(rows_say_what_matters_and_make_a_gate),
        cmocka_unit_test(a_lost_target_is_one_line),
        cmocka_unit_test(two_targets_of_one_file_are_compared),
        cmocka_unit_test(long_pairs_with_long_long_unless_that_is_ambiguous),
        cmocka_unit_test(a_listing_ignores_labels_and_register_numbers),
        cmocka_unit_test(alignment_finds_a_long_insertion_among_many_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
