/* The findings that `diff` says came and went, between binaries and through snapshots. */
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

#include "src/code/fingerprints.h"
#include "src/isa/code_hashes.h"
#include "src/lint/tallies.h"
#include "src/tree/select.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/forge_tar.h"

#define GOOD "findings/good.cubin"
#define WORSE "findings/worse.cubin"
#define MOVED "findings/moved.cubin"
#define NO_LINES "findings/no-lines.cubin"
#define OLD_SNAPSHOT "findings/worse-version-1.snap"
#define LISTS "name,worse,warnings_gained,warnings_lost,notes_gained,notes_lost"

static const char *snapshot_of(const char *name, const char *binary)
{
    const char *path = temporary_path(name);
    out_of(0, gpudig("snapshot %s -o %s", binary, path));
    return path;
}

static const char *cell(const char *old, const char *new, const char *kernel, const char *key)
{
    return rows_of(1, "diff %s %s --kernel %s --columns %s", old, new, kernel, key);
}

TEST(a_new_warning_is_worse_and_a_mended_one_is_lost)
{
    static const struct {
        const char *kernel, *rule;
    } edits[] = {{"first_conflict", "bank-conflict"}, {"second_conflict", "bank-conflict"},
                 {"aliased", "serial-loads"},         {"indexed", "local-array"},
                 {"copied", "narrow-access"},         {"multiplied", "serial-wgmma"}};
    for (size_t i = 0; i < COUNT(edits); i++) {
        const char *kernel = edits[i].kernel, *rule = edits[i].rule;
        assert_string_equal(cell(GOOD, WORSE, kernel, "worse"), "true\n");
        assert_contains(cell(GOOD, WORSE, kernel, "warnings_gained"), rule);
        assert_contains(cell(GOOD, WORSE, kernel, "details"), print("%s warnings ", rule));
        assert_contains(cell(WORSE, GOOD, kernel, "warnings_lost"), rule);
        assert_lacks(cell(WORSE, GOOD, kernel, "warnings_gained"), rule);
    }
    assert_contains(cell(GOOD, WORSE, "second_conflict", "details"),
                    "bank-conflict warnings 1 -> 2");
    assert_string_equal(rows_of(1, "diff " GOOD " " WORSE " --by target --columns worse"), "7\n");
    assert_string_equal(rows_of(0, "diff " WORSE " " GOOD " --kernel _conflict --where worse"), "");
    assert_string_equal(rows_of(0, "diff " GOOD " " GOOD " --where worse"), "");
}

TEST(a_wider_conflict_is_worse_and_a_narrower_one_is_still_there)
{
    assert_string_equal(cell(GOOD, WORSE, "wider", LISTS),
                        "wider_conflict,true,bank-conflict,,,\n");
    assert_contains(cell(GOOD, WORSE, "wider", "details"), "a costlier bank-conflict warning");
    assert_string_equal(cell(WORSE, GOOD, "wider", LISTS), "wider_conflict,false,,,,\n");
}

TEST(moved_code_unrolling_and_a_line_table_are_no_change)
{
    static const char *const pairs[] = {WORSE " " MOVED, MOVED " " WORSE};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        const char *rows = rows_of(1, "diff %s --columns " LISTS, pairs[i]);
        assert_true(count_of(rows, "\n") >= 5);
        assert_int_equal(count_of(rows, ",false,,,,\n"), count_of(rows, "\n"));
    }
    out_of(0, gpudig("diff " NO_LINES " " WORSE " --where worse"));
    out_of(0, gpudig("diff " NO_LINES " " MOVED));
    /* Without lines, more instructions with a flaw might as well be a second flaw. */
    assert_contains(out_of(3, gpudig("diff " WORSE " " NO_LINES " --where worse")), "-lineinfo");
}

TEST(further_flaws_are_worse_without_line_tables_for_both_vendors)
{
    static const char *const endings[] = {"cubin", "co"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        const char *before = print("findings/before.%s", endings[i]),
                   *after = print("findings/after.%s", endings[i]);
        const char *const olds[] = {before, snapshot_of("before.snap", before)};
        for (size_t k = 0; k < COUNT(olds); k++)
            assert_string_equal(
                rows_of(1, "diff %s %s --sort name --columns name,worse,warnings_gained", olds[k],
                        after),
                "added_slow,true,uncoalesced\nadded_sound,false,\ninto_loop,true,uncoalesced\n"
                "lightened,false,\nsecond_flaw,true,uncoalesced\n");
        assert_contains(cell(before, after, "second_flaw", "details"), "on 1 -> 2 accesses");
        assert_contains(cell(before, after, "into_loop", "details"), "at loop depth 0 -> 1");
        out_of(0, gpudig("lint %s --kernel lightened", before));
        out_of(1, gpudig("lint %s --kernel lightened", after));
    }
}

TEST(unrolling_a_loop_of_load_and_store_adds_no_flaw)
{
    const char *rolled = "findings/rolled.cubin", *unrolled = "findings/unrolled.cubin";
    out_of(0, gpudig("lint %s", rolled));
    out_of(1, gpudig("lint %s", unrolled));
    assert_string_equal(cell(rolled, unrolled, "copy", "worse"), "false\n");
    assert_string_equal(cell(snapshot_of("rolled.snap", rolled), unrolled, "copy", "worse"),
                        "false\n");
    assert_string_equal(cell(rolled, "findings/two-loops.cubin", "copy", "worse"), "true\n");
}

TEST(the_warnings_of_a_new_target_are_not_new)
{
    out_of(0, gpudig("diff findings/after.cubin findings/after.co --kind amdgpu --where worse"));
}

static const struct tallies *all_tallies(struct node *root, bool shares, size_t *count)
{
    struct task task = task_begin(NULL);
    const struct nodes code = select_code(&task, &(struct selection){.root = root});
    struct tallies *all = arena_allocate(test_arena(), code.count, sizeof *all);
    for (size_t i = 0; shares && i < code.count; i++)
        node_derive(&task, code.items[i]->parent, &all_fingerprints);
    tally_findings(&task, &code);
    for (size_t i = 0; i < code.count; i++)
        all[i] = tallies_of(code.items[i]);
    *count = code.count;
    free(code.items);
    task_end(&task);
    return all;
}

static uint64_t hash_of_tallies(bool shares)
{
    static const char *const paths[] = {WORSE,
                                        "findings/after.cubin",
                                        "findings/after.co",
                                        "lint/examples.fatbin",
                                        "lint/cases.fatbin",
                                        "lint/callees.fatbin"};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT(paths); i++) {
        size_t count;
        const struct tallies *all = all_tallies(sample_open_file(paths[i]), shares, &count);
        for (size_t k = 0; k < count; k++)
            hash = mix_bytes(hash, (struct span){(const uint8_t *)all[k].of, sizeof all[k].of});
    }
    return hash;
}

TEST(copies_of_code_get_the_tallies_that_linting_each_would_give)
{
    assert_int_equal(hash_of_tallies(true), hash_of_tallies(false));
}

TEST(copies_with_and_without_lines_keep_their_own_tallies)
{
    const struct span tar =
        TAR({"a.cubin", .bytes = fixture(MOVED)}, {"b.cubin", .bytes = fixture(NO_LINES)});
    size_t count, with_lines = 0;
    const struct tallies *shared = all_tallies(sample_open(sample_of(tar)), true, &count),
                         *own = all_tallies(sample_open(sample_of(tar)), false, &count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(shared[i].has_lines, own[i].has_lines);
        with_lines += own[i].has_lines;
    }
    assert_in_range(with_lines, 1, count / 2);
}

TEST(changed_code_that_lint_cannot_judge_in_full_does_not_pass)
{
    static const char *const pairs[] = {
        "calls/pointer-0.9.co calls/pointer-0.9f.co",
        "calls/debug.fatbin --old-target sm_80 --new-target sm_75 --kernel in_callee"};
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_contains(out_of(1, gpudig("diff %s --format jsonl", pairs[i])),
                        "\"warnings_gained\":null");
    out_of(0, gpudig("diff calls/pointer-0.9.co calls/pointer-0.9.co --where worse"));
    out_of(0, gpudig("diff calls/debug.fatbin calls/debug.fatbin --where worse"));
}

TEST(other_findings_take_another_revision_of_the_rules)
{
    static const uint64_t by_revision[] = {[1] = 0xbdc774561df43da0};
    const uint64_t hash = hash_of_tallies(false);
    if (RULES_REVISION != COUNT(by_revision) - 1 || hash != by_revision[RULES_REVISION])
        fail_msg("The findings now hash to 0x%016" PRIx64 ". If the rules have changed, raise "
                 "RULES_REVISION and add that hash. Replace the last one only if just the fixtures "
                 "have changed, or no release has that revision.",
                 hash);
}

TEST(a_warning_that_an_unknown_address_may_hide_is_neither_new_nor_mended)
{
    const char *plain = "findings/plain.cubin", *hidden = "findings/hidden.cubin";
    assert_contains(
        out_of(3, gpudig("diff %s %s --where worse", snapshot_of("hidden.snap", hidden), plain)),
        "access patterns are unknown");
    assert_contains(out_of(1, gpudig("diff %s %s --format jsonl", plain, hidden)),
                    "\"warnings_gained\":\"\",\"warnings_lost\":null");
}

TEST(findings_are_for_the_block_that_is_given)
{
    /* With x always 0, all lanes read one word. */
    assert_string_equal(cell(GOOD, WORSE, "first_conflict --block 1,32", "worse"), "false\n");
    const struct result result = gpudig("diff %s " WORSE " --kernel first --block 32 --where worse",
                                        snapshot_of("good.snap", GOOD));
    assert_contains(out_of(3, result), "--block cannot change");
}

TEST(a_snapshot_stands_for_either_build)
{
    const char *good = snapshot_of("good.snap", GOOD), *worse = snapshot_of("worse.snap", WORSE),
               *copy = snapshot_of("copy.snap", good);
    const char *const pairs[][2] = {{good, WORSE}, {GOOD, worse}, {good, worse}, {copy, WORSE}};
    const char *expected = rows_of(1, "diff " GOOD " " WORSE " --columns details," LISTS);
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(
            rows_of(1, "diff %s %s --columns details," LISTS, pairs[i][0], pairs[i][1]), expected);
}

/* The figures of `aliased` leave no doubt, so only its findings can. */
TEST(version_1_cannot_vouch_for_findings)
{
    assert_string_equal(cell(OLD_SNAPSHOT, MOVED, "aliased", "worse,warnings_gained"), ",\n");
    assert_contains(
        out_of(3, gpudig("diff " OLD_SNAPSHOT " " MOVED " --kernel aliased --where worse")),
        "different lint rules: make a new one");
    out_of(3, gpudig("diff " GOOD " " OLD_SNAPSHOT " --kernel aliased --where worse"));
    /* A build with no warning has no new one, and the same code has the same findings. */
    assert_string_equal(cell(OLD_SNAPSHOT, GOOD, "aliased", "worse"), "false\n");
    out_of(0, gpudig("diff " OLD_SNAPSHOT " " WORSE " --where worse"));
}

/* Writes a snapshot with its payload plain, and its findings marked as of that revision of the
 * rules. */
static const char *with_revision(const char *snapshot, uint8_t revision)
{
    enum { HEADER = 24 };
    const struct span stored = read_file(snapshot);
    const size_t size = span_uint(stored, 16, 8);
    struct sample file = sample_of(span_slice(stored, 0, HEADER));
    sample_put(file, 12, 0, 4);
    sample_add_zeros(&file, size);
    assert_int_equal(
        ZSTD_decompress(file.items + HEADER, size, stored.data + HEADER, stored.size - HEADER),
        size);
    /* The section's size, the mark of an entry, and its size come first. */
    sample_put(file, sample_find(file, SPAN("\010findings")) + 9 + 3, revision, 1);
    return write_temporary("changed.snap", sample_bytes(file));
}

TEST(findings_by_other_rules_are_unknown)
{
    const char *good = snapshot_of("good.snap", GOOD);
    out_of(1, gpudig("diff %s " WORSE " --kernel first_conflict --where worse",
                     with_revision(good, RULES_REVISION)));
    assert_contains(out_of(3, gpudig("diff %s " WORSE " --kernel first_conflict --where worse",
                                     with_revision(good, RULES_REVISION + 1))),
                    "different lint rules");
}

TEST(only_the_kernels_that_are_asked_for_are_linted)
{
    struct node *root = sample_open_file(WORSE);
    struct node *kernels[] = {sample_node(root, KIND_KERNEL, 0), sample_node(root, KIND_KERNEL, 1)};
    struct task task = task_begin(NULL);
    for (size_t i = 0; i < COUNT(kernels); i++) {
        assert_non_null(tallies_of(kernels[i]).refusal);
        tally_findings(&task, &(struct nodes){kernels + i, 1, 1});
        assert_null(tallies_of(kernels[i]).refusal);
        assert_null(tallies_of(kernels[0]).refusal);
    }
    task_end(&task);
}

TEST(lint_of_a_snapshot_asks_for_the_binary)
{
    const char *const snapshots[] = {snapshot_of("good.snap", GOOD), OLD_SNAPSHOT};
    for (size_t i = 0; i < COUNT(snapshots); i++) {
        assert_contains(out_of(3, gpudig("lint %s", snapshots[i])), "a snapshot contains no code");
        out_of(3, gpudig("lint %s --by rule", snapshots[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_warning_is_worse_and_a_mended_one_is_lost),
        cmocka_unit_test(a_wider_conflict_is_worse_and_a_narrower_one_is_still_there),
        cmocka_unit_test(moved_code_unrolling_and_a_line_table_are_no_change),
        cmocka_unit_test(further_flaws_are_worse_without_line_tables_for_both_vendors),
        cmocka_unit_test(unrolling_a_loop_of_load_and_store_adds_no_flaw),
        cmocka_unit_test(the_warnings_of_a_new_target_are_not_new),
        cmocka_unit_test_teardown(copies_of_code_get_the_tallies_that_linting_each_would_give,
                                  sample_teardown),
        cmocka_unit_test_teardown(copies_with_and_without_lines_keep_their_own_tallies,
                                  sample_teardown),
        cmocka_unit_test(changed_code_that_lint_cannot_judge_in_full_does_not_pass),
        cmocka_unit_test_teardown(other_findings_take_another_revision_of_the_rules,
                                  sample_teardown),
        cmocka_unit_test(a_warning_that_an_unknown_address_may_hide_is_neither_new_nor_mended),
        cmocka_unit_test(findings_are_for_the_block_that_is_given),
        cmocka_unit_test(a_snapshot_stands_for_either_build),
        cmocka_unit_test(version_1_cannot_vouch_for_findings),
        cmocka_unit_test(findings_by_other_rules_are_unknown),
        cmocka_unit_test_teardown(only_the_kernels_that_are_asked_for_are_linted, sample_teardown),
        cmocka_unit_test(lint_of_a_snapshot_asks_for_the_binary),
    };
    return cmocka_run_group_tests_name("finding changes", tests, NULL, NULL);
}
