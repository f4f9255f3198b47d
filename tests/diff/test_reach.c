/* `diff` sees a change in anything that a kernel reaches, and none in where things lie. */
#include "parsers/links.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

#define HERE "references/"

static const char *const machine_forms[] = {"sm_80.cubin",   "sm_120.cubin", "unlinked.cubin",
                                            "one-two.cubin", "gfx90a.co",    "unlinked.co",
                                            "two-one.co"};

/* Who reaches what, as the sources say. */
static const struct {
    const char *name, *kernels;
} users[] = {
    {"coeffs", "dispatch\nwork\n"},
    {"magic", "work\n"},
    {"hits", "both\nwork\n"},
    {"misses", "both\n"},
    {"hook", "dispatch\n"},
    {"bias", "amplify\nbend\nrecurse\n"},
    {"gains", "amplify\nindirect\nshift\n"},
    {"total", "recurse\n"},
    {".nv.constant2.scale", "scale\n"},
    {"_Z4leaff", "dispatch\nwork\n"},
    {"_Z6middlef", "work\n"},
    {"_Z3lowf", "both\nchoose\n"},
    {"_Z4highf", "both\n"},
    {"_Z6shrinkd", "amplify\nbend\n"},
    {"_Z5curved", "bend\n"},
    {"_Z10count_downi", "recurse\n"},
};

static const char *users_of(struct span name)
{
    for (size_t i = 0; i < COUNT(users); i++)
        if (span_is(name, users[i].name))
            return users[i].kernels;
    return NULL;
}

static const char *changes(int status, struct span old, struct span new, const char *options)
{
    return rows_of(status, "diff %s %s --sort name %s", write_temporary("old", old),
                   write_temporary("new", new), options);
}

static struct span patched(struct span bytes, const char *old, const char *new)
{
    const struct sample copy = sample_of(bytes);
    sample_patch(copy, span_of(old), span_of(new));
    return sample_bytes(copy);
}

#define MAY_READ " (which it may read)"

static const char *without_doubtful(const char *rows)
{
    const char *kept = "";
    for (struct span rest = span_of(rows); rest.size;) {
        const char *row = span_text(span_split(&rest, '\n'));
        if (!strstr(row, MAY_READ))
            kept = print("%s%s\n", kept, row);
    }
    return kept;
}

static const char *names_in(const char *rows)
{
    const char *names = "";
    for (struct span rest = span_of(rows); rest.size;)
        names = print("%s%s\n", names, span_text(span_until(span_split(&rest, '\n'), ',')));
    return names;
}

static void assert_has_lines(const char *text, const char *lines)
{
    for (struct span rest = span_of(lines); rest.size;)
        assert_contains(print("\n%s", text), print("\n%s\n", span_text(span_split(&rest, '\n'))));
}

/* The rows of `diff` after one bit of an extent has changed. */
static const char *after_flip(struct span bytes, struct extent within, uint64_t *seed)
{
    const struct sample copy = sample_of(bytes);
    const uint64_t offset = within.offset + next_random(seed) % within.size;
    copy.items[offset] ^= (uint8_t)(1 << next_random(seed) % 8);
    return changes(1, bytes, sample_bytes(copy), "--columns name,details");
}

TEST(any_changed_byte_of_data_is_found_in_the_kernels_that_reach_it)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(machine_forms); i++) {
        const struct span bytes = fixture(print(HERE "%s", machine_forms[i]));
        struct parse parse = parse_alone(bytes, test_arena());
        struct variables variables = {0};
        node_format(sample_open(sample_of(bytes)))->list_variables(&parse, &variables);
        size_t tried = 0;
        for (const struct variable *each = variables.items;
             each < variables.items + variables.count; each++) {
            const char *kernels = users_of(each->name);
            if (span_starts(each->value, SPAN("bad value")))
                kernels = "report\n";
            else if (span_starts(each->value, SPAN("another text")) ||
                     span_find(each->value, SPAN("\x8b\x08\0\0\xa1\x19")) != NOT_FOUND)
                kernels = "look_up\n";
            for (int round = 0; kernels && round < 3; round++, tried++) {
                const char *rows = after_flip(bytes, each->at, &seed);
                assert_has_lines(names_in(rows), kernels);
                assert_has_lines(kernels, names_in(without_doubtful(rows)));
            }
        }
        assert_true(tried >= 18);
    }
}

/* A changed address can take that of another function, and so reach further kernels. */
TEST(any_changed_byte_of_code_is_found_in_the_kernels_that_reach_it)
{
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(machine_forms); i++) {
        const struct span bytes = fixture(print(HERE "%s", machine_forms[i]));
        struct node *object = sample_open(sample_of(bytes));
        for (size_t k = 0; k < node_code_count(object); k++) {
            const struct node *code = node_child(object, k);
            const char *kernels = code->kind == KIND_KERNEL
                                      ? print("%s\n", span_text(node_name(code)))
                                      : users_of(node_name(code));
            for (int round = 0; kernels && round < 4; round++)
                assert_has_lines(names_in(after_flip(bytes, code->at, &seed)), kernels);
        }
    }
}

/* With no decoder, an indexed load could read any constant. Other kernels are still left alone. */
TEST(code_before_sm_70_is_followed_to_its_data_too)
{
    const struct span old = fixture(HERE "sm_60.cubin");
    assert_string_equal(changes(1, old, patched(old, "\xc0\x3f", "ab"), "--columns name"),
                        "dispatch\nwork\n");
    assert_string_equal(changes(1, old, patched(old, "value %d", "value %s"), "--columns name"),
                        "report\n");
}

TEST(a_callee_that_has_lost_its_symbol_still_counts)
{
    const struct span old = fixture(HERE "stripped.co");
    const struct span new = patched(old, "\xe0\x40", "\xf0\x40"); /* the 7 in `low` */
    const char *rows = changes(1, old, new, "--columns name,code,details");
    assert_contains(rows, "choose,callee,callee or other data that it may read\n");
    assert_lacks(rows, "plain");
}

TEST(link_order_is_no_change)
{
    static const char *const kinds[] = {"cubin", "co"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *old = print(HERE "one-two.%s", kinds[i]),
                   *new = print(HERE "two-one.%s", kinds[i]);
        assert_false(span_equal(fixture(old), fixture(new)));
        assert_string_equal(rows_of(0, "diff %s %s --functions", old, new), "");
        const char *snapshot = temporary_path("old.snap");
        out_of(0, gpudig("snapshot %s -o %s", old, snapshot));
        assert_string_equal(rows_of(0, "diff %s %s --functions", snapshot, new), "");
    }
}

#define WHAT "--columns name,code,details"

TEST(says_which_function_and_variable_an_address_now_leads_to)
{
    static const char *const pairs[] = {"unlinked.cubin " HERE "changed.cubin",
                                        "gfx90a.co " HERE "changed.co"};
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(rows_of(1, "diff " HERE "%s --sort name " WHAT, pairs[i]),
                            "choose,callee,callee low -> high\nwork,data,data hits -> misses\n");
}

TEST(a_mode_of_the_descriptor_is_a_change)
{
    const char *command = "diff " HERE "gfx90a.co " HERE "flushed.co --kernel plain " WHAT;
    assert_string_equal(rows_of(1, "%s", command), "plain,data,denorm_mode_32 3 -> 0\n");
}

TEST(a_snapshot_says_the_same_as_its_binary)
{
    for (size_t i = 0; i < COUNT(machine_forms); i++) {
        const struct span old = fixture(print(HERE "%s", machine_forms[i]));
        const struct span new =
            patched(patched(old, "value %d", "value %s"), "\xee\xff\xc0", "abc");
        const char *expected =
            "report,data,\"data \"\"bad value %d\\n\"\" -> \"\"bad value %s\\n\"\"\"\n"
            "work,data,data magic\n";
        const char *rows = changes(1, old, new, WHAT);
        assert_string_equal(without_doubtful(rows), expected);
        const char *snapshot = temporary_path("old.snap");
        out_of(0, gpudig("snapshot " HERE "%s -o %s", machine_forms[i], snapshot));
        assert_string_equal(changes(1, read_file(snapshot), new, WHAT), rows);
    }
}

TEST(ptx_is_followed_through_calls_pointers_and_initialisers)
{
    const struct span ptx = fixture(HERE "one.ptx");
    assert_string_equal(changes(1, ptx, patched(ptx, "= {0, 0, 192", "= {1, 0, 192"), WHAT),
                        "dispatch,data,data coeffs\nwork,data,data coeffs\n");
    assert_string_equal(changes(1, ptx, patched(ptx, "0f40E00000", "0f40F00000"), WHAT),
                        "both,callee,callee low\nchoose,callee,callee low\n");
    assert_contains(changes(1, ptx, patched(ptx, "hook = _Z4leaff", "hook = _Z4highf"), WHAT),
                    "dispatch,callee,");
}

TEST(a_snapshot_of_ptx_equals_its_text)
{
    const char *snapshot = temporary_path("ptx.snap");
    out_of(0, gpudig("snapshot " HERE "one.ptx -o %s", snapshot));
    const struct span new = patched(fixture(HERE "one.ptx"), "= {0, 0, 192", "= {1, 0, 192");
    assert_string_equal(changes(1, read_file(snapshot), new, "--columns name"), "dispatch\nwork\n");
}

TEST(a_table_counts_though_a_constant_in_the_index_leads_to_another)
{
    static const char *const forms[] = {HERE "far.cubin", HERE "far.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const struct span old = fixture(forms[i]), first = patched(old, "\xca\x42", "\xcb\x42"),
                          third = patched(old, "\xce\x42", "\xcf\x42");
        assert_string_equal(changes(1, old, third, "--kernel back_to_a_start " WHAT),
                            "back_to_a_start,data,data third" MAY_READ "\n");
        assert_contains(changes(1, old, third, "--kernel back_by_two " WHAT), "data third");
        assert_contains(changes(1, old, first, "--kernel ahead " WHAT), "data first");
        changes(0, old, first, "--kernel no_index");
        changes(0, old, third, "--kernel no_index");
    }
}

TEST(so_does_a_table_of_four_bytes)
{
    static const char *const forms[] = {HERE "small.cubin", HERE "small.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const struct sample new = sample_file(forms[i]);
        sample_patch(new, SPAN("tiny"), SPAN("TINY"));
        assert_contains(changes(1, fixture(forms[i]), sample_bytes(new), "--kernel back " WHAT),
                        "back,data,data small");
    }
}

TEST(so_do_a_string_and_a_table_of_functions)
{
    const struct span amd = fixture(HERE "tables.co"), nvidia = fixture(HERE "tables.cubin");
    assert_contains(changes(1, amd, patched(amd, "hijklmn", "HIJKLMN"), "--kernel spells " WHAT),
                    "HIJKLMN");
    assert_contains(
        changes(1, amd, patched(amd, "\x34\x12", "\x35\x12"), "--kernel copies_step " WHAT),
        "callee inc");
    const struct sample other = sample_of(nvidia);
    sample_patch(other, SPAN("\x68\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x08"),
                 SPAN("\x68\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x10"));
    assert_contains(changes(1, nvidia, sample_bytes(other), "--kernel copies_step " WHAT),
                    "data steps");
}

TEST(an_index_with_a_bound_reads_only_its_own_table)
{
    static const char *const forms[] = {HERE "tables.cubin", HERE "tables.co"};
    static const char *const readers[] = {"masked", "by_byte", "shifted"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        for (size_t table = 0; table < COUNT(readers); table++) {
            const struct sample new = sample_file(forms[i]);
            const uint8_t start[] = {(uint8_t)(101 + table), 0, 0, 0, 2};
            sample_patch(new, (struct span){start, sizeof start}, SPAN("other"));
            for (size_t k = 0; k < COUNT(readers); k++)
                changes(k == table, fixture(forms[i]), sample_bytes(new),
                        print("--kernel %s", readers[k]));
            changes(1, fixture(forms[i]), sample_bytes(new), "--kernel one_back");
        }
    }
}

TEST(neither_a_scaled_index_nor_a_skipped_round_gives_a_wrong_bound)
{
    const struct sample new = sample_file(HERE "scaled.co");
    sample_patch(new, SPAN("\x66\0\0\0\x02"), SPAN("other"));
    assert_string_equal(changes(1, fixture(HERE "scaled.co"), sample_bytes(new), "--columns name"),
                        "by_lane\nby_wave\npeeled\n");
}

TEST(tables_that_change_places_are_not_passed_in_silence)
{
    static const char *const kinds[] = {"cubin", "co"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *old = print(HERE "tables.%s", kinds[i]), *snapshot = temporary_path("old.snap");
        out_of(0, gpudig("snapshot %s -o %s", old, snapshot));
        const char *const forms[] = {old, snapshot};
        for (size_t k = 0; k < COUNT(forms); k++) {
            const char *diff = print("diff %s " HERE "swapped.%s --format csv", forms[k], kinds[i]);
            assert_contains(err_of(3, gpudig("%s --kernel copies_step", diff)),
                            "arrays have moved");
            out_of(0, gpudig("%s --kernel copies_step --where worse", diff));
            assert_lacks(err_of(0, gpudig("%s --kernel masked", diff)), "arrays have moved");
        }
    }
    assert_contains(err_of(0, gpudig("diff " HERE "one-two.co " HERE "two-one.co --format csv")),
                    "a different link order");
    assert_contains(err_of(3, gpudig("diff " HERE "linked.co " HERE
                                     "edited.co --kernel copies_step --format csv")),
                    "arrays have moved");
}

TEST(a_table_is_not_credited_with_the_users_of_the_next)
{
    static const char *const forms[] = {HERE "tables.cubin", HERE "tables.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_string_equal(
            rows_of(0, "data %s --where 'name == \"second\"' --columns used_by", forms[i]),
            "by_byte\n");
        assert_string_equal(
            rows_of(0, "data %s --where 'name == \"third\" && !defined(kernels)' --columns used_by",
                    forms[i]),
            "shifted\n");
        assert_contains(out_of(0, gpudig("disasm %s --kernel one_back", forms[i])),
                        "second+0x3fc or the array after it");
    }
}
/* Three kernels have the address of `second`, and one of them means `third` by it. */
TEST(a_kernel_that_may_mean_another_table_is_not_counted)
{
    static const char *const forms[] = {HERE "far.cubin", HERE "far.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *question =
            print("data %s --columns name --where 'name == \"second\" &&", forms[i]);
        assert_string_equal(rows_of(0, "%s kernels >= 1'", question), "second\n");
        assert_lacks(gpudig("%s kernels >= 2'", question).out, "second");
    }
}

TEST(a_whole_programs_pointers_to_functions_are_listed_or_unknown)
{
    const char *question =
        "data " HERE "pointers.cubin --sort name --columns name,points_to --where";
    assert_string_equal(rows_of(0, "%s 'space == \"global\" && defined(points_to)'", question),
                        "_ZTV5Shape,_ZN5Shape4areaEf _ZN5Shape4edgeEf\nlarge,\n");
    assert_string_equal(rows_of(0, "%s '!defined(points_to)'", question), "hook,\n");
}

TEST(a_relocation_without_a_symbol_ties_a_kernel_to_nothing_else)
{
    const struct span old = fixture(HERE "yield.cubin");
    assert_string_equal(changes(1, old, patched(old, "\xe0\x40", "\xf0\x40"), "--columns name"),
                        "other\n");
}

#define READS(name) ".entry k(.param .u64 p) { .reg .u64 a; mov.u64 a, " name "; ret; }\n"

TEST(the_number_of_a_literal_is_no_change)
{
    const struct span old = forge_ptx(".global .b8 $str[3] = {104, 105};\n" READS("$str"));
    const struct span new = forge_ptx(".global .b8 $str$12[3] = {104, 105};\n" READS("$str$12"));
    assert_string_equal(changes(0, old, new, WHAT), "");
}

TEST(a_change_anywhere_in_a_cycle_reaches_all_of_it)
{
    const struct span old = forge_ptx(".func b();\n.func a() { call b; }\n"
                                      ".func b() { call a; bra X; }\n.alias c, a;\n"
                                      ".entry k() { call c; }\n.entry other() { ret; }");
    assert_string_equal(changes(1, old, patched(old, "bra X", "bra Y"), WHAT),
                        "k,callee,callee b\n");
}

/* Another object may call the one, and the host may pass the other's address. */
TEST(what_no_kernel_beside_it_reaches_has_a_row_of_its_own)
{
    const struct span old = forge_ptx(".visible .global .u32 limit = 5;\n"
                                      ".visible .func f() { bra X; }\n.entry k() { ret; }");
    const struct span new = patched(patched(old, "= 5", "= 6"), "bra X", "bra Y");
    assert_string_equal(changes(1, old, new, "--columns name,change,code"),
                        "f,changed,\nlimit,changed,data\n");
    assert_string_equal(changes(0, old, new, "--kernel k"), "");
}

TEST(a_filter_keeps_it_for_a_kernel_that_is_still_to_be_linked)
{
    const struct span caller =
        forge_ptx(".extern .func f();\n.entry k() { call f; }\n.entry alone() { ret; }");
    const struct span callee = forge_ptx(".visible .func f() { bra X; }");
    const struct forged_entry first = {FORGED_PTX, 80, caller, CODEC_NONE, 0};
    const struct span old = FORGE_FATBIN(first, {FORGED_PTX, 80, callee, CODEC_NONE, 0});
    const struct span new = patched(old, "bra X", "bra Y");
    assert_string_equal(changes(1, old, new, "--kernel k --columns name"), "f\n");
    assert_string_equal(changes(0, old, new, "--kernel alone"), "");
}

TEST(copies_that_read_other_constants_are_not_identical)
{
    const struct span one = fixture(HERE "sm_80.cubin");
    const char *path = write_temporary("two", joined(one, patched(one, "\xee\xff\xc0", "abc")));
    assert_string_equal(
        rows_of(0, "size %s --by duplicate --where 'identical < 2' --columns name", path),
        "work\n");
}

/* ---- Renamed kernels ---- */

#define KERNEL(name, body) ".entry " name "(.param .u32 " name "_param_0) { " body " }\n"
#define CHANGE "--columns change,name"

TEST(the_same_code_under_another_name_is_renamed)
{
    const struct span old =
        forge_ptx(KERNEL("a", "bra A;") KERNEL("b", "bra B;") KERNEL("c", "bra C;"));
    const struct span new =
        forge_ptx(KERNEL("a", "bra A;") KERNEL("y", "bra B;") KERNEL("z", "bra Z;"));
    assert_string_equal(changes(1, old, new, CHANGE), "removed,c\nrenamed,y\nadded,z\n");
    assert_contains(changes(1, old, new, WHAT), "y,,was b\n");
}

TEST(a_rename_that_could_be_another_is_none)
{
    const struct span old = forge_ptx(KERNEL("a", "bra A;") KERNEL("b", "bra A;"));
    const struct span new = forge_ptx(KERNEL("y", "bra A;"));
    assert_string_equal(changes(1, old, new, CHANGE), "removed,a\nremoved,b\nadded,y\n");
}

TEST(the_only_kernel_of_a_family_or_an_image_is_paired_though_its_code_differs)
{
    assert_string_equal(
        changes(1, forge_ptx(KERNEL("a", "bra A;")), forge_ptx(KERNEL("b", "bra B;")), CHANGE),
        "renamed,b\n");
    const struct span old = forge_ptx(KERNEL("k", "ret;") KERNEL("_Z4gemmi", "bra A;"));
    const struct span new = forge_ptx(KERNEL("k", "ret;") KERNEL("_Z4gemmj", "bra B;"));
    assert_string_equal(changes(1, old, new, CHANGE), "renamed,_Z4gemmj\n");
}

TEST(a_pointer_to_a_constant_moves_with_it)
{
    static const unsigned targets[] = {75, 120};
    for (size_t i = 0; i < COUNT(targets); i++) {
        const char *old = print(HERE "passed-ab-%u.cubin", targets[i]),
                   *new = print(HERE "passed-ba-%u.cubin", targets[i]);
        assert_string_equal(rows_of(0, "diff %s %s --functions", old, new), "");
        const struct span whole = fixture(new);
        uint8_t *bytes =
            memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
        bytes[span_find(whole, SPAN("\0\0\x10\x41\0\0\0\x41"))] = 1; /* in the weights 9 and 8 */
        const struct span edited = {bytes, whole.size};
        assert_string_equal(rows_of(1, "diff %s %s --columns name,code", old,
                                    write_temporary("edited.cubin", edited)),
                            "passes,data\n");
    }
}

TEST(an_unlinked_call_does_not_hide_one_through_a_pointer)
{
    const char *diff =
        "diff " HERE "hidden.cubin " HERE "hidden-changed.cubin --where 'warnings_gained ~ \".\"'";
    out_of(0, gpudig("%s --kernel direct", diff));
    out_of(3, gpudig("%s --kernel hooked", diff));
}

TEST(a_call_through_a_pointer_does_not_hide_a_growing_stack)
{
    const char *const bodies[] = {"", "alloca.u64 b, a, 8;", "call f;"};
    const char *paths[COUNT(bodies)];
    for (size_t i = 0; i < COUNT(bodies); i++)
        paths[i] = write_temporary(
            print("%zu.ptx", i),
            forge_ptx(print(".func f() { .reg .b64 a, b; .local .b8 e[16]; %s ret; }\n"
                            ".entry k(.param .u64 p) { .reg .b64 a; ld.param.u64 a, [p];\n"
                            "proto: .callprototype ()_ (); call a, (), proto; call f; ret; }\n",
                            bodies[i])));
    out_of(0, gpudig("diff %s %s --where worse", paths[0], paths[0]));
    for (size_t i = 1; i < COUNT(bodies); i++)
        out_of(3, gpudig("diff %s %s --where worse", paths[0], paths[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(any_changed_byte_of_data_is_found_in_the_kernels_that_reach_it),
        SAMPLE_TEST(any_changed_byte_of_code_is_found_in_the_kernels_that_reach_it),
        SAMPLE_TEST(code_before_sm_70_is_followed_to_its_data_too),
        SAMPLE_TEST(a_callee_that_has_lost_its_symbol_still_counts),
        SAMPLE_TEST(link_order_is_no_change),
        SAMPLE_TEST(says_which_function_and_variable_an_address_now_leads_to),
        SAMPLE_TEST(a_mode_of_the_descriptor_is_a_change),
        SAMPLE_TEST(a_snapshot_says_the_same_as_its_binary),
        SAMPLE_TEST(ptx_is_followed_through_calls_pointers_and_initialisers),
        SAMPLE_TEST(a_snapshot_of_ptx_equals_its_text),
        SAMPLE_TEST(a_table_counts_though_a_constant_in_the_index_leads_to_another),
        SAMPLE_TEST(so_does_a_table_of_four_bytes),
        SAMPLE_TEST(a_relocation_without_a_symbol_ties_a_kernel_to_nothing_else),
        SAMPLE_TEST(the_number_of_a_literal_is_no_change),
        SAMPLE_TEST(a_change_anywhere_in_a_cycle_reaches_all_of_it),
        SAMPLE_TEST(what_no_kernel_beside_it_reaches_has_a_row_of_its_own),
        SAMPLE_TEST(a_filter_keeps_it_for_a_kernel_that_is_still_to_be_linked),
        SAMPLE_TEST(copies_that_read_other_constants_are_not_identical),
        SAMPLE_TEST(the_same_code_under_another_name_is_renamed),
        SAMPLE_TEST(a_rename_that_could_be_another_is_none),
        SAMPLE_TEST(the_only_kernel_of_a_family_or_an_image_is_paired_though_its_code_differs),
        SAMPLE_TEST(so_do_a_string_and_a_table_of_functions),
        SAMPLE_TEST(an_index_with_a_bound_reads_only_its_own_table),
        SAMPLE_TEST(neither_a_scaled_index_nor_a_skipped_round_gives_a_wrong_bound),
        SAMPLE_TEST(a_kernel_that_may_mean_another_table_is_not_counted),
        SAMPLE_TEST(tables_that_change_places_are_not_passed_in_silence),
        SAMPLE_TEST(a_table_is_not_credited_with_the_users_of_the_next),
        SAMPLE_TEST(a_whole_programs_pointers_to_functions_are_listed_or_unknown),
        cmocka_unit_test(a_pointer_to_a_constant_moves_with_it),
        cmocka_unit_test(a_call_through_a_pointer_does_not_hide_a_growing_stack),
        cmocka_unit_test(an_unlinked_call_does_not_hide_one_through_a_pointer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
