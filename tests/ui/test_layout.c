/* The first screen's answer, the rows that panes take, whole words, and rows that differ. */
#include "src/views/registry.h"
#include "tests/harness/forge_tar.h"
#include "tests/harness/screen.h"

TEST(a_file_opens_on_the_answer)
{
    SCREEN_OPEN(80, 24, FIXTURE("nvidia/demo.so"));
    const char *details = pane_text(PANE_DETAIL);
    assert_contains(details, "holds      36 kernels in 4 code objects");
    assert_contains(details,
                    "runs on    sm_80 to sm_103 (not sm_87, sm_88, sm_101) with driver 580;");
    assert_contains(details, "by JIT on  sm_101, ");
    assert_contains(details, "not on     sm_50 to sm_75");
    assert_contains(details, "bytes      38.4 K: host code and data 54%, sm_100f 16%");
    assert_hidden("magic");
    press("\tzG");
    assert_shown("ELF header");
}

TEST(the_answer_says_which_kernels_are_lacking)
{
    SCREEN_OPEN(160, 50, FIXTURE("nvidia/demo.so"));
    assert_hidden("lacks");
    SCREEN_OPEN(160, 50, "assets/libdemo.so");
    assert_shown("lacks      1 of 10 kernels on sm_100 to sm_121 ");
    assert_hidden("caution");
}

TEST(the_answer_is_not_taken_as_sure_beside_damage)
{
    out_of(0,
           run_shell("head -c 20000 tests/fixtures/nvidia/demo.so > %s", temporary_path("cut.so")));
    SCREEN_OPEN(160, 50, temporary_path("cut.so"));
    assert_shown("caution    not all of it could be read");

    SCREEN_OPEN(160, 50, FIXTURE("unusual/newer-entries.fatbin"));
    assert_shown("holds      an unknown number of kernels");
    assert_shown("caution    not all of it could be read");
    assert_contains(strstr(pane_text(PANE_DETAIL), "unknown on"), "\n not read   ");
}

TEST(code_for_no_particular_gpu_says_why)
{
    SCREEN_OPEN(160, 50, FIXTURE("spirv/shaders.o"));
    assert_shown("GPUs       its SPIR-V is for Vulkan or OpenCL");
    assert_hidden("unknown on");
}

TEST(each_answer_leads_to_its_view)
{
    static const struct {
        const char *label;
        const struct view *view;
    } lines[] = {{"runs on", &support_view}, {"bytes  ", &size_view}};
    SCREEN_OPEN(80, 24, FIXTURE("nvidia/demo.so"));
    press("\t" ENTER);
    assert_ptr_equal(position()->view, &kernels_view);
    for (size_t i = 0; i < COUNT(lines); i++) {
        press("[");
        walk_to(lines[i].label);
        press(ENTER);
        assert_ptr_equal(position()->view, lines[i].view);
    }
}

TEST(a_gpu_that_is_named_gets_its_verdict)
{
    SCREEN_OPEN(80, 24, FIXTURE("nvidia/demo.so"), "--gpu", "A100");
    press("1");
    assert_shown("verdict    it runs on A100 with driver 580 or later");
    press("u" CLEAR "A30" ENTER);
    assert_shown("it runs on A30 ");
    press("u" CLEAR "T4" ENTER);
    assert_shown("verdict    it does not run on T4: ");
    press("u" CLEAR "A100 535" ENTER);
    assert_shown("verdict    it does not run on A100: ");
}

TEST(programs_that_fare_alike_share_their_lines)
{
    out_of(
        0,
        run_shell(
            "mkdir %s && cd tests/fixtures && for n in a b; do cp nvidia/demo.so %s/$n.so; done && "
            "cp amd/demo.co host/calls-nvrtc.so %s",
            temporary_path("lib"), temporary_path("lib"), temporary_path("lib")));
    SCREEN_OPEN(160, 50, temporary_path("lib"));
    const char *details = pane_text(PANE_DETAIL);
    assert_contains(
        details,
        "a.so, b.so\n runs on    sm_80 to sm_103 (not sm_87, sm_88, sm_101) with driver 580;");
    assert_contains(details, "demo.co\n runs on    gfx");
    assert_contains(details, "compiles   kernels at run time, with NVRTC");
    walk_to("demo.co");
    assert_contains(pane_text(PANE_DETAIL), "runs on    gfx");
    assert_lacks(pane_text(PANE_DETAIL), "sm_80 to sm_103");
}

TEST(the_bytes_take_the_rows_that_the_details_leave)
{
    SCREEN_OPEN(160, 50, FIXTURE("nvidia/demo.so"), "--kernel", "gemm");
    assert_shown("more lines");
    assert_int_equal(pane_rect(PANE_HEX).height, 4);
    press("x");
    assert_in_range(pane_rect(PANE_HEX).height, 23, 50);

    SCREEN_OPEN(160, 50, FIXTURE("nvidia/demo.so"));
    press("j");
    assert_hidden("more lines");
    assert_in_range(pane_rect(PANE_HEX).height, 10, 50);
    assert_string_not_equal(strrchr(pane_text(PANE_DETAIL), '\n') - 1, "\n\n");
}

TEST(an_empty_source_pane_takes_no_rows)
{
    static const int sizes[][2] = {{80, 24}, {160, 50}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        SCREEN_OPEN(sizes[i][0], sizes[i][1], FIXTURE("nvidia/spill-after.cubin"), "--kernel",
                    "mix");
        press("d");
        assert_int_equal(pane_rect(PANE_SOURCE).height, 0);
        assert_int_equal(pane_rect(PANE_LISTING).height, sizes[i][1] - 4);
        assert_contains(screen_row(sizes[i][1] - 2), "-lineinfo");
        press("\t");
        assert_int_equal(position()->focus, PANE_LOOPS);
    }
}

/* Takes the next run of letters off the text. */
static struct span next_word(struct span *text)
{
    while (text->size && !is_letter(text->data[0]))
        *text = span_from(*text, 1);
    size_t size = 0;
    while (is_letter(span_byte(*text, size)))
        size++;
    const struct span word = span_slice(*text, 0, size);
    *text = span_from(*text, size);
    return word;
}

static bool has_word(struct span text, struct span word)
{
    while (text.size)
        if (span_equal(next_word(&text), word))
            return true;
    return false;
}

TEST(no_word_is_cut_at_any_width)
{
    static const struct {
        const char *keys;
        enum pane_id pane;
    } scenes[] = {{"gz", PANE_TREE},    {"g\tz", PANE_DETAIL}, {"\tz", PANE_DETAIL},
                  {"dz", PANE_LISTING}, {"4", PANE_TABLE},     {"3", PANE_TABLE}};
    for (size_t i = 0; i < COUNT(scenes); i++) {
        SCREEN_OPEN(400, 500, FIXTURE("nvidia/spill-after.cubin"), "--kernel", "mix");
        press(scenes[i].keys);
        const struct span whole = span_of(print("%s the rest", screen_text()));
        for (int columns = 50; columns < 90; columns += 3) {
            resize(columns, 24);
            for (struct span rest = span_of(pane_text(scenes[i].pane)); rest.size;) {
                const struct span word = next_word(&rest);
                if (word.size && !has_word(whole, word))
                    fail_msg("%.*s is cut in:\n%s", SPAN_PRINT(word), screen_text());
            }
        }
    }
}

TEST(a_long_message_below_a_table_ends_with_a_whole_word)
{
    SCREEN_OPEN(160, 30, "assets/libdemo.so");
    press("8");
    assert_shown("sets the real block size)");
}

TEST(the_column_that_sorts_the_rows_is_the_last_to_go)
{
    SCREEN_OPEN(50, 24, FIXTURE("nvidia/demo.so"));
    press("2");
    assert_shown("more columns");
    assert_shown("code↓");
}

TEST(a_target_that_all_rows_share_gives_its_room_to_the_names)
{
    SCREEN_OPEN(80, 24, FIXTURE("nvidia/demo.so"), "--gpu", "A100");
    press("2");
    assert_shown("kernel (sm_80 cubin)");
    assert_hidden("target");
    press("uall" ENTER);
    assert_shown("target");
    resize(160, 50);
    press("uA100" ENTER);
    assert_shown("target  in ");
}

TEST(a_long_message_takes_the_rows_that_a_short_table_leaves)
{
    SCREEN_OPEN(80, 24, "assets/libdemo.so");
    press("8");
    assert_shown("block size);");
    press("fstride" ENTER);
    assert_shown("no kernel here has that in its name");
    press("frule ~ \"local\"" ENTER);
    assert_shown("row 1 of 2");
}

TEST(notes_that_do_not_fit_are_counted)
{
    SCREEN_OPEN(80, 14, "assets/libdemo.so");
    press("8");
    assert_shown("(1 more note: e exports all)");
    press(print("e%s" ENTER, temporary_path("lint.txt")));
    assert_contains(out_of(0, run_shell("cat %s", temporary_path("lint.txt"))), "access pattern");
    resize(80, 24);
    assert_hidden("more note");
}

TEST(a_path_fills_a_wide_screen)
{
    SCREEN_OPEN(80, 24, FIXTURE("references/one.ptx"));
    const struct span path = span_of(print("%0100d/%0240d/end", 0, 0));
    assert_span_equal(clip_path(test_arena(), path, 250), print("…/%0240d/end", 0));
}

TEST(the_key_bar_offers_to_write_a_variable)
{
    SCREEN_OPEN(80, 24, FIXTURE("references/one.ptx"));
    assert_hidden("w write");
    press("/\"magic\"" ENTER);
    assert_contains(screen_row(23), "x bytes  w write");
}

TEST(an_archive_is_not_named_after_the_kernels_of_one_file)
{
    const struct span tar = TAR({"lib/a.cubin", .bytes = fixture("nvidia/demo.cubin")});
    out_of(0, run_shell("gzip %s", write_temporary("a.tar", tar)));
    SCREEN_OPEN(80, 24, temporary_path("a.tar.gz"));
    assert_shown("tar 9 kernels");
}

TEST(ptx_wraps_between_words)
{
    const struct span ptx =
        forge_ptx(".entry k() {\nmov.b32 %first_of_two_registers, %second_of_two_registers;\n}");
    SCREEN_OPEN(60, 24, write_temporary("long.ptx", ptx));
    press("t");
    assert_contains(pane_text(PANE_TEXT), "mov.b32 %first_of_two_registers,\n");
    assert_contains(pane_text(PANE_TEXT), " %second_of_two_registers;\n");
}

TEST(the_flag_for_source_lines_is_never_cut_off)
{
    for (int columns = 60; columns < 140; columns += 4) {
        SCREEN_OPEN(columns, 24, FIXTURE("nvidia/spill-after.cubin"), "--kernel", "mix");
        press("d");
        assert_contains(screen_row(22), "compile with nvcc -lineinfo");
    }
}

static void assert_rows_differ(enum pane_id pane, const char *mark, size_t least)
{
    VECTOR(struct span) rows = {0};
    for (struct span rest = span_of(pane_text(pane)); rest.size;) {
        struct span row = span_split(&rest, '\n');
        if (span_find(row, span_of(mark)) == NOT_FOUND)
            continue;
        row = span_from(row, span_find(row, span_of(mark)));
        for (size_t i = 0; i < rows.count; i++)
            if (span_equal(rows.items[i], row))
                fail_msg("%.*s stands twice in:\n%s", SPAN_PRINT(row), screen_text());
        PUSH_IN(test_arena(), &rows, row);
    }
    assert_in_range(rows.count, least, 100);
}

/* Twelve flags that count up, amid long arguments: rows that are 16 apart differ only in one. */
static const char *many_instances(void)
{
    struct text ptx = {.arena = test_arena()};
    for (unsigned instance = 0; instance < 64; instance++) {
        text_put(&ptx, ".entry _Z24a_rather_generic_kernel_I");
        for (unsigned flag = 0; flag < 12; flag++)
            text_print(&ptx, "12SomeLongTypeLb%uE", instance >> flag / 2 & 1);
        text_put(&ptx, "Evv() { ret; }\n");
    }
    return write_temporary("many.ptx", forge_ptx(span_chars(text_span(&ptx))));
}

TEST(instances_of_one_template_never_read_the_same)
{
    SCREEN_OPEN(60, 50, many_instances());
    press("z");
    assert_rows_differ(PANE_TREE, "a_", 40);
    press("2");
    assert_rows_differ(PANE_TABLE, "a_", 35);
}

TEST(rows_that_differ_only_out_of_sight_are_numbered)
{
    const struct span fatbin =
        FORGE_FATBIN({FORGED_PTX, 80, .payload = forge_ptx(".entry k() { ret; }")},
                     {FORGED_PTX, 80, .payload = forge_ptx(".entry k() { ret; }")});
    SCREEN_OPEN(80, 24, write_temporary("twins.fatbin", fatbin));
    press("gz");
    assert_shown("1 kernel #1");
    assert_shown("1 kernel #2");
    press("3b");
    assert_rows_differ(PANE_TABLE, "PTX  k #", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(a_file_opens_on_the_answer),
        SCREEN_TEST(the_answer_says_which_kernels_are_lacking),
        SCREEN_TEST(the_answer_is_not_taken_as_sure_beside_damage),
        SCREEN_TEST(code_for_no_particular_gpu_says_why),
        SCREEN_TEST(each_answer_leads_to_its_view),
        SCREEN_TEST(a_gpu_that_is_named_gets_its_verdict),
        SCREEN_TEST(programs_that_fare_alike_share_their_lines),
        SCREEN_TEST(the_bytes_take_the_rows_that_the_details_leave),
        SCREEN_TEST(an_empty_source_pane_takes_no_rows),
        SCREEN_TEST(no_word_is_cut_at_any_width),
        SCREEN_TEST(a_long_message_below_a_table_ends_with_a_whole_word),
        SCREEN_TEST(the_column_that_sorts_the_rows_is_the_last_to_go),
        SCREEN_TEST(a_target_that_all_rows_share_gives_its_room_to_the_names),
        SCREEN_TEST(a_long_message_takes_the_rows_that_a_short_table_leaves),
        SCREEN_TEST(notes_that_do_not_fit_are_counted),
        SCREEN_TEST(a_path_fills_a_wide_screen),
        SCREEN_TEST(the_key_bar_offers_to_write_a_variable),
        SCREEN_TEST(an_archive_is_not_named_after_the_kernels_of_one_file),
        SCREEN_TEST(ptx_wraps_between_words),
        SCREEN_TEST(the_flag_for_source_lines_is_never_cut_off),
        SCREEN_TEST(instances_of_one_template_never_read_the_same),
        SCREEN_TEST(rows_that_differ_only_out_of_sight_are_numbered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
