/* An object's variables: the `data` command, the export, and the nodes behind both. */
#include "tests/harness/command.h"
#include "tests/harness/sample.h"

#define CUBIN "data/data.fatbin --kind cubin"
#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"

static const char *module_with(const char *declarations)
{
    return write_temporary("module.ptx", span_of(print(HEAD "%s\n", declarations)));
}

TEST(a_cubin_has_its_constants_globals_strings_and_shared_memory)
{
    assert_string_equal(rows_of(0, "data " CUBIN " --where 'name !~ \"^.nv.constant\"' --sort name "
                                   "--columns name,space,size,value,used_by"),
                        "$str,global,6,n > 0,_Z4workPfi\n"
                        "$str$1,global,8,data.cu,_Z4workPfi\n"
                        "$str$2,global,20,bad value %d at %s\\x0a,_Z4workPfi\n"
                        ".nv.shared._Z4workPfi,shared,512,,_Z4workPfi\n"
                        "__unnamed_1,global,24,\"void work(float *, int)\",_Z4workPfi\n"
                        "banner,global,23,greeting-héllo-世界,_Z4workPfi\n"
                        "coeffs,constant,16,0000c03f000020400000604000009040,"
                        "_Z4workPfi _Z7rescalePf\n"
                        "counter,global,4,2a000000,_Z4workPfi\n"
                        "hook,global,8,0800000000000000,_Z4workPfi\n"
                        "magic,constant,4,eeffc000,_Z4workPfi\n");
}

TEST(every_form_of_one_source_gives_the_same_values_and_users)
{
    static const char *const forms[] = {"sm_80.cubin", "sm_120.cubin", "unlinked.cubin", "one.ptx",
                                        "gfx90a.co",   "unlinked.co",  "one-two.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *data = print("data references/%s", forms[i]);
        assert_string_equal(rows_of(0, "%s --where 'name == \"coeffs\"' --columns space,f32", data),
                            "constant,1.5 2.5 3.5 4.5\n");
        assert_string_equal(
            rows_of(0, "%s --where 'name == \"misses\"' --columns i32,used_by", data), "42,both\n");
        assert_string_equal(
            rows_of(0, "%s --kernel report --where is_string --columns value", data),
            "bad value %d\\x0a\n");
    }
}

TEST(a_pointer_is_shown_by_what_it_leads_to)
{
    static const char *const forms[] = {"unlinked.cubin", "one.ptx", "gfx90a.co"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *data = print("data references/%s --where 'name == \"hook\"'", forms[i]);
        assert_string_equal(rows_of(0, "%s --columns points_to", data), "_Z4leaff\n");
        assert_contains(out_of(0, gpudig("%s", data)), " leaf ");
    }
    assert_contains(out_of(0, gpudig("data " CUBIN " --where 'name == \".nv.constant4\"' "
                                     "--columns used_by,kernels --format jsonl")),
                    "{\"used_by\":null,\"kernels\":null}");
}

TEST(users_that_linking_may_add_make_a_bound)
{
    const char *row = "--where 'name == \"misses\"' --columns kernels";
    assert_string_equal(rows_of(0, "data references/one-two.cubin %s", row), "1\n");
    assert_string_equal(rows_of(0, "data references/unlinked.cubin %s", row), "\n");
}

TEST(what_a_kernel_only_might_use_is_a_doubt_and_no_use)
{
    /* `leaf` indexes a bank, and with no decoder for sm_50 that could give any constant. */
    assert_string_equal(
        rows_of(0, "data data/sm_50.cubin --where 'name == \"coeffs\"' --columns used_by,kernels"),
        "_Z7rescalePf,\n");

    enum { PROCESSOR = 48, GFX700 = 0x22 }; /* which has no decoder */
    const struct sample object = sample_file("references/gfx90a.co");
    sample_put(object, PROCESSOR, GFX700, 1);
    assert_string_equal(
        rows_of(0, "data %s --where 'name == \"misses\"' --columns i32,used_by,kernels",
                write_temporary("old.co", sample_bytes(object))),
        "42,,\n");
}

#define TABLE "--where 'name == \"table\"' --columns used_by,kernels"

TEST(the_start_of_a_table_may_be_among_the_literals)
{
    /* The index of `shifted` has no bound, so the count is only known to be at least 1. */
    assert_string_equal(rows_of(0, "data data/indexed.cubin " TABLE), "fixed shifted,\n");
    assert_contains(out_of(0, gpudig("disasm data/indexed.cubin --kernel shifted")), "// table\n");
}

TEST(the_listing_gives_a_literal_by_its_text_and_an_array_by_its_name)
{
    const char *listing = out_of(0, gpudig("disasm " CUBIN " --kernel work"));
    assert_contains(listing, "// \"n > 0\"\n");
    assert_contains(listing, "// banner\n");
}

TEST(an_address_before_a_table_may_be_meant_for_it)
{
    assert_string_equal(rows_of(0, "data data/indexed.co " TABLE), "fixed,\n");
    assert_string_equal(
        rows_of(0, "data data/indexed.co --where 'name == \"after\"' --columns kernels"), "\n");
    const struct sample object = sample_file("data/indexed.co");
    sample_patch(object, SPAN("\x50\x9a\x44"), SPAN("\x51\x9a\x44")); /* 1234.5f */
    assert_contains(out_of(1, gpudig("diff data/indexed.co %s --kernel shifted",
                                     write_temporary("changed.co", sample_bytes(object)))),
                    "data table");
}

TEST(a_debug_build_does_not_show_who_uses_shared_memory)
{
    assert_string_equal(rows_of(0, "data data/indexed-debug.cubin --where 'space == \"shared\"' "
                                   "--columns name,size,kernels"),
                        "sized_at_launch,,\n");
}

TEST(kernels_families_and_nodes_select_what_they_use)
{
    assert_string_equal(rows_of(0, "data " CUBIN " --kernel rescale --columns name"), "coeffs\n");
    assert_string_equal(rows_of(0, "data " CUBIN " --family rescale --columns name"), "coeffs\n");
    const char *kernel = rows_of(0, "kernels " CUBIN " --kernel rescale --columns id");
    const char *variable = rows_of(0, "data " CUBIN " --kernel rescale --columns id");
    const char *const ids[] = {kernel, variable};
    for (size_t i = 0; i < COUNT(ids); i++)
        assert_string_equal(rows_of(0, "data data/data.fatbin --node %.*s --columns name,kernels",
                                    (int)strlen(ids[i]) - 1, ids[i]),
                            "coeffs,2\n");
    assert_string_equal(
        rows_of(0, "data references/one.ptx --kernel leaf --functions --columns name"), "coeffs\n");
    assert_contains(err_of(0, gpudig("data data/sm_50.cubin --kernel work --format csv")),
                    "the selected code may use more");
    assert_contains(err_of(2, gpudig("data " CUBIN " --kernel nowhere")),
                    "no kernel's name contains");
}

TEST(what_has_no_data_to_list_says_so)
{
    const char *snapshot = temporary_path("data.snap");
    out_of(0, gpudig("snapshot data/data.fatbin -o %s", snapshot));
    assert_contains(out_of(3, GPUDIG("data", snapshot)), "a snapshot contains no data");
    assert_contains(out_of(0, GPUDIG("export", snapshot)), "\"data\":null");
    assert_contains(err_of(0, gpudig("data spirv/demo.spv --format csv")), "such as SPIR-V");
}

TEST(the_export_has_the_rows_and_a_variable_has_its_bytes)
{
    const char *json = out_of(0, gpudig("export data/data.fatbin --kernel rescale"));
    assert_contains(json, "\"data\":[{\"name\":\"coeffs\",\"demangled\":\"coeffs\",\"target\":"
                          "\"sm_80\",\"space\":\"constant\",\"size\":16,\"value\":\"0000c03f");
    assert_lacks(json, "banner");
    assert_contains(out_of(0, gpudig("export data/data.fatbin")), "\"name\":\"banner\"");
    const char *users = rows_of(0, "kernels " CUBIN " --columns id");
    assert_string_equal(users, "/o10/k7f8\n/o10/k840\n");
    assert_contains(out_of(0, gpudig("export data/data.fatbin --all")),
                    "\"user_ids\":[\"/o10/k7f8\",\"/o10/k840\"]");

    const char *id = rows_of(0, "data " CUBIN " --where 'name == \"$str\"' --columns id");
    const char *node = print("data/data.fatbin --node %.*s", (int)strlen(id) - 1, id);
    json = out_of(0, gpudig("export %s", node));
    assert_contains(json, "\"value\":\"n > 0\",\"used_by\":[\"_Z4workPfi\"]");
    assert_contains(json, "\"bytes\":\"6e203e203000\"");
    assert_string_equal(out_of(0, gpudig("extract %s", node)), "n > 0");
}

TEST(a_register_with_a_variable_s_name_is_no_use_of_it)
{
    const char *path =
        module_with(".global .u32 a; .global .u32 b;"
                    ".entry k() { { .reg .u32 a, b; mov.u32 a, b; } st.global.u32 [b], 1; }");
    assert_string_equal(rows_of(0, "data %s --kernel k --columns name", path), "b\n");
}

TEST(ptx_initialisers_become_bytes)
{
    const char *path =
        module_with(".const .s16 rows[][3] = {{1, -2}, {0x10}};\n"
                    ".global .v2 .f32 pair = {0f3F800000, -2.5e-1};\n"
                    ".global .f64 third = 0d3FD5555555555555, none;\n"
                    ".global .f32 long_half = 0.5"
                    "0000000000000000000000000000000000000000000000000000000000000000;\n"
                    ".global .u32 sum = 1 + 2;\n"
                    ".extern .global .u32 elsewhere;\n"
                    ".extern .shared .b8 dynamic[];");
    assert_string_equal(rows_of(0, "data %s --columns name,size,bytes", path),
                        "rows,12,0100feff0000100000000000\n"
                        "pair,8,0000803f000080be\n"
                        "third,8,555555555555d53f\n"
                        "none,8,0000000000000000\n"
                        "long_half,4,0000003f\n"
                        "sum,4,\n"
                        "elsewhere,4,\n"
                        "dynamic,,\n");
}

TEST(text_from_a_file_stays_text)
{
    /* "=|`\e[2J\xff"\n" */
    const char *path =
        module_with(".global .b8 $str[11] = {61, 124, 96, 27, 91, 50, 74, 255, 34, 10};");
    assert_contains(out_of(0, GPUDIG("data", path)), "\"=|`\\x1b[2J\\xff\\\"\\n\"");
    assert_contains(out_of(0, GPUDIG("tree", path, "--all")), "\"=|`\\x1b[2J\\xff\\\"\\n\"");
    assert_string_equal(rows_of(0, "data %s --columns value", path),
                        "\"'=|`\\x1b[2J\\xff\"\"\\x0a\"\n");
    assert_contains(out_of(0, GPUDIG("data", path, "--format", "markdown")),
                    "| `` \"=\\|`\\x1b[2J\\xff\\\"\\n\" `` |");
    const char *member = "\"value\":\"=|`\\u001b[2J\\ufffd\\\"\\u000a\","
                         "\"value_hex\":\"3d7c601b5b324aff220a\"";
    assert_contains(out_of(0, GPUDIG("data", path, "--format", "jsonl")), member);
    assert_contains(out_of(0, GPUDIG("export", path)), member);
}

TEST(a_vast_variable_costs_no_more_than_its_declaration)
{
    const char *path = module_with(".global .u64 vast[1099511627776] = {7};");
    const char *rows =
        out_of(0, run_capped(print("gpudig data %s --columns size,bytes --format csv", path)));
    assert_contains(rows, "8796093022208,070000");
    assert_true(strlen(rows) < 3 * MAX_VALUE_KEPT);
}

TEST(listing_an_object_reads_none_of_its_variables)
{
    struct node *root = sample_start(sample_file("references/sm_80.cubin"), settings_default());
    load_subtree(root, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
    assert_false(node_is_open(node_data(root)));
    assert_int_equal(node_tally(root, TALLY_UNOPENED), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cubin_has_its_constants_globals_strings_and_shared_memory),
        cmocka_unit_test(every_form_of_one_source_gives_the_same_values_and_users),
        cmocka_unit_test(a_pointer_is_shown_by_what_it_leads_to),
        cmocka_unit_test(users_that_linking_may_add_make_a_bound),
        SAMPLE_TEST(what_a_kernel_only_might_use_is_a_doubt_and_no_use),
        cmocka_unit_test(the_start_of_a_table_may_be_among_the_literals),
        cmocka_unit_test(the_listing_gives_a_literal_by_its_text_and_an_array_by_its_name),
        SAMPLE_TEST(an_address_before_a_table_may_be_meant_for_it),
        cmocka_unit_test(a_debug_build_does_not_show_who_uses_shared_memory),
        cmocka_unit_test(kernels_families_and_nodes_select_what_they_use),
        cmocka_unit_test(what_has_no_data_to_list_says_so),
        cmocka_unit_test(the_export_has_the_rows_and_a_variable_has_its_bytes),
        cmocka_unit_test(a_register_with_a_variable_s_name_is_no_use_of_it),
        cmocka_unit_test(ptx_initialisers_become_bytes),
        cmocka_unit_test(text_from_a_file_stays_text),
        cmocka_unit_test(a_vast_variable_costs_no_more_than_its_declaration),
        SAMPLE_TEST(listing_an_object_reads_none_of_its_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
