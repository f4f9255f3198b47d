/* The current GPU: where it comes from, and how searches, code and tables follow it. */
#include <sys/stat.h>

#include "src/support/gpu_code.h"
#include "tests/harness/forge.h"
#include "tests/harness/screen.h"
#include "ui/model/code_view.h"
#include "ui/model/copies.h"

#define DEMO FIXTURE("nvidia/demo.so")
#define STUBS FIXTURE("calls/stubs.fatbin")
#define EXAMPLES FIXTURE("lint/examples.fatbin")
#define PASTE(text) "\033[200~" text "\033[201~"

#define assert_target(target) assert_span_equal(node_target(position()->node), target)
#define assert_gpu(label) assert_true(span_ends(span_trim(span_of(screen_row(0))), SPAN(" " label)))

static uint64_t cursor_offset(void)
{
    return position()->cursor - position()->node->at.offset;
}

/* ---- The default ---- */

/* Working or stub kernels, which pass for those of another target. */
static struct forged_entry cubin_as(uint32_t sm, bool works)
{
    enum { SM_IN_ELF_FLAGS = 49 };
    struct document *document = explore_path(STUBS, NULL);
    const struct sample cubin = sample_of(bytes_at(
        node_contents(find_node(document->root, KIND_CUBIN, NULL, works ? "sm_80" : "sm_75"))));
    document_close(document);
    sample_put(cubin, SM_IN_ELF_FLAGS, sm, 1);
    return (struct forged_entry){FORGED_CUBIN, sm, .payload = sample_bytes(cubin)};
}

/* It is asked before anything is opened, and again after. */
static const char *default_of(struct span input)
{
    struct document *document = open_bytes(input, NULL);
    struct task task = task_begin(NULL);
    const struct gpu early = default_gpu(&task, document->root);
    load_subtree(document->root, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
    assert_string_equal(default_gpu(&task, document->root).name, early.name);
    task_end(&task);
    document_close(document);
    return print("%s", early.name);
}

TEST(the_default_is_the_newest_with_working_code_for_most_kernels)
{
    assert_string_equal(default_of(fixture("nvidia/demo.so")), "sm_100");
    assert_string_equal(default_of(fixture("amd/demo.hipfb")), "gfx1100");
    assert_string_equal(default_of(joined(fixture("amd/demo.hipfb"), fixture("code/kinds.fatbin"))),
                        "sm_120");
    assert_string_equal(default_of(FORGE_FATBIN(cubin_as(80, true), cubin_as(86, true))), "sm_86");
    assert_string_equal(default_of(FORGE_FATBIN(cubin_as(80, true), cubin_as(86, false))), "sm_80");
    const struct span old = FORGE_FATBIN(cubin_as(80, true));
    assert_string_equal(default_of(joined(repeated(old, 3), FORGE_FATBIN(cubin_as(89, true)))),
                        "sm_80");
}

TEST(ptx_counts_only_without_machine_code_and_shaders_name_no_gpu)
{
    const struct span ptx = FORGE_FATBIN({FORGED_PTX, 80, .payload = forge_kernel("k")});
    assert_string_equal(default_of(ptx), "sm_80");
    assert_string_equal(default_of(joined(ptx, FORGE_FATBIN(cubin_as(75, false)))), "sm_75");
    assert_string_equal(default_of(fixture("spirv/shaders.o")), "");
    SCREEN_OPEN(80, 24, FIXTURE("spirv/shaders.o"));
    assert_gpu("Lint");
    press("2");
    assert_contains(screen_row(1), " Kernels ─");
}

TEST(the_start_at_a_kernel_yields_to_a_user_who_has_moved)
{
    struct model *model = &SCREEN_OPEN(80, 24, DEMO, "--kernel", "axpy")->model;
    struct node *kernel = position()->node;
    press("g");
    start_at_kernel(model, kernel);
    select_node(&model->navigation, kernel->parent);
    press("");
    assert_ptr_equal(position()->node, kernel->parent);
}

TEST(a_search_before_anything_is_read_lands_on_the_same_copy)
{
    SCREEN_OPEN(80, 24, DEMO, "--kernel", "axpy");
    assert_target("sm_100f");
    assert_gpu("sm_100");
    SCREEN_OPEN(80, 24, FIXTURE("nvidia/tiny.fatbin"), "--gpu", "H100");
    assert_int_equal(node_kind(position()->node->parent), KIND_PTX);
}

/* ---- Naming and choosing ---- */

TEST(it_is_shown_as_it_was_typed)
{
    SCREEN_OPEN(80, 24, DEMO, "--gpu", "H100", "--driver", "580");
    assert_gpu("H100 580");
    assert_null(position()->view);
    press("4");
    assert_shown("Will it run on H100 580?");
    static const char *const typed[][2] = {{"RTX 4090", "RTX 4090"},
                                           {"535", "RTX 4090 535"},
                                           {"T4, driver 12.2", "T4 12.2"},
                                           {"8.6", "8.6"},
                                           {"sm_9\t", "sm_90"},
                                           {"ALL", "ALL"},
                                           {"", "sm_100"}};
    resize(160, 50);
    for (size_t i = 0; i < COUNT(typed); i++) {
        press(print("u" CLEAR "%s" ENTER, typed[i][0]));
        assert_contains(screen_row(0), print("GPU: %s\n", typed[i][1]));
    }
    click_on("GPU: sm_100");
    assert_shown("sm_80, sm_90, sm_100, all");
    press("T4 new" ENTER);
    assert_shown("expected a driver");
    press(CLEAR "MI300X 535" ENTER);
    assert_shown("only for an NVIDIA GPU");
}

TEST(the_verdict_follows_the_host_of_the_gpu)
{
    SCREEN_OPEN(160, 50, DEMO, "--gpu", "H100");
    assert_shown("it runs on H100");
    press("u" CLEAR "GH200" ENTER);
    assert_shown("it does not run on GH200");
}

TEST(going_to_a_target_chooses_its_gpu)
{
    SCREEN_OPEN(80, 24, DEMO, "--gpu", "RTX 4090", "--kernel", "axpy");
    assert_target("sm_80");
    press("c");
    assert_gpu("sm_90");
    press("/reduce" ENTER);
    assert_target("sm_90a");
    press("C");
    assert_gpu("RTX 4090");
    press("/sm_100f" ENTER);
    assert_gpu("sm_100");
    press("3");
    walk_to("sm_90a");
    press(ENTER);
    assert_gpu("sm_90");
    press("uall" ENTER "1/axpy" ENTER "c");
    assert_gpu("all");

    SCREEN_OPEN(80, 24, DEMO);
    walk_to("cubin sm_80");
    press(ENTER);
    assert_gpu("sm_80");
    press("g\t");
    walk_to("sm_90a   cubin");
    press(ENTER);
    assert_gpu("sm_90");
}

TEST(d_shows_the_selected_copy_unless_a_gpu_is_named)
{
    SCREEN_OPEN(80, 24, DEMO, "--kernel", "axpy");
    press("C[");
    assert_gpu("sm_90");
    press("d");
    assert_target("sm_100f");
    assert_gpu("sm_100");
}

TEST(a_reload_keeps_what_the_user_has_chosen)
{
    const char *path = write_temporary("built", FORGE_FATBIN(cubin_as(80, true)));
    SCREEN_OPEN(80, 24, path);
    write_temporary("built", FORGE_FATBIN(cubin_as(80, true), cubin_as(86, true)));
    press("r");
    assert_gpu("sm_86");
    press("uA100" ENTER "r");
    assert_gpu("A100");
}

TEST(a_reload_keeps_the_place_in_code_and_follows_the_default)
{
    const char *path = write_temporary("built", FORGE_FATBIN(cubin_as(80, true)));
    SCREEN_OPEN(80, 24, path);
    press(":traps+0x20" ENTER "r");
    assert_int_equal(cursor_offset(), 0x20);
    assert_shown("reloaded");
    write_temporary("built", FORGE_FATBIN(cubin_as(80, true), cubin_as(86, true)));
    press("r");
    assert_gpu("sm_86");
    assert_target("sm_86");
    assert_int_equal(cursor_offset(), 0x20);
}

/* ---- Searching ---- */

TEST(a_search_stops_once_at_each_kernel)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("uH100" ENTER "/gemm" ENTER);
    const struct node *first = position()->node;
    for (size_t i = 0; i < 3; i++) {
        press("n");
        assert_target("sm_90a");
        assert_int_equal(position()->node == first, i == 2);
    }
}

TEST(the_words_of_a_search_may_lie_apart_in_a_name)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("uH100" ENTER "/gemm false float" ENTER);
    assert_contains(span_chars(node_demangled(position()->node)->text), "<float, 16, false>");
    assert_target("sm_90a");
    press("/blend float," ENTER);
    assert_int_equal(position()->node->kind, KIND_FUNCTION);
    press("/gemm true double" ENTER);
    assert_shown("no name or string contains");
}

TEST(a_stub_or_a_lack_is_named_and_the_nearest_working_copy_shown)
{
    SCREEN_OPEN(80, 24, STUBS, "--gpu", "T4", "--kernel", "traps");
    assert_shown("T4 loads only a stub of this kernel; showing the copy for sm_80");
    assert_target("sm_80");
    assert_gpu("T4");
    press("/never" ENTER);
    assert_target("sm_75");
    press("cuA100" ENTER);
    assert_hidden("the same kernel in");
    press("uH100" ENTER);
    assert_shown("H100 loads no copy of this kernel; showing the copy for sm_80");
    press("uA100 470" ENTER);
    assert_shown("A100 470 cannot load it: a cubin");

    SCREEN_OPEN(80, 24, DEMO, "--gpu", "sm_120", "--kernel", "axpy");
    assert_target("sm_100");
    press("d");
    assert_shown("sm_120 compiles this kernel from PTX; showing the copy for sm_100f");
}

TEST(an_unknown_verdict_is_not_taken_for_ptx)
{
    SCREEN_OPEN(120, 24, DEMO, "--kernel", "axpy");
    press("usm_130 999" ENTER "d");
    assert_shown("it is unknown whether sm_130 999 loads this kernel; showing the copy for");
}

TEST(n_gets_past_stubs_whose_working_copies_come_first)
{
    const struct span fatbin = FORGE_FATBIN(cubin_as(80, true), cubin_as(86, false));
    SCREEN_OPEN(80, 24, write_temporary("stubs", fatbin), "--gpu", "sm_86", "--kernel", "t");
    const char *seen = "";
    for (size_t i = 0; i < 4; i++, press("n")) {
        assert_lacks(seen, span_chars(node_name(position()->node)));
        seen = print("%s %s", seen, span_chars(node_name(position()->node)));
    }
}

TEST(a_static_kernel_is_no_copy_of_its_namesake)
{
    SCREEN_OPEN(80, 24, FIXTURE("calls/statics.fatbin"), "--gpu", "A100", "--kernel", "scale");
    assert_target("sm_80");
    press("n");
    assert_shown("A100 loads no copy of this kernel");
    press("d");
    assert_target("sm_75");
    press("c");
    assert_shown("no other copy");
    press(":scale+0x10" ENTER);
    assert_shown("2 kernels match the name");
}

TEST(a_function_that_the_gpu_lacks_says_so)
{
    SCREEN_OPEN(80, 24, DEMO, "--gpu", "sm_50", "--kernel", "blend");
    assert_int_equal(position()->node->kind, KIND_FUNCTION);
    assert_shown("sm_50 loads no copy of this function");
}

/* ---- Keeping the place ---- */

static uint32_t line_at_cursor(struct workspace *workspace)
{
    const struct listing *listing = current_listing(&workspace->model);
    return listing->lines.items[cursor_line(&workspace->model, listing)].frame.line;
}

TEST(c_and_u_keep_the_source_line)
{
    struct workspace *workspace = SCREEN_OPEN(160, 50, EXAMPLES, "--kernel", "local_array_flawed");
    static const char *const steps[] = {"c", ("uH100" ENTER), "c"};
    for (uint32_t line = 18; line <= 23; line++) {
        press(print(":examples.cu:%" PRIu32 ENTER, line));
        const uint64_t offset = cursor_offset();
        for (size_t i = 0; i < COUNT(steps); i++) {
            press(steps[i]);
            assert_int_equal(position()->focus, PANE_LISTING);
            assert_int_equal(line_at_cursor(workspace), line);
        }
        assert_target("sm_120");
        assert_int_equal(cursor_offset(), offset);
    }
}

TEST(without_lines_c_keeps_to_the_like_instruction_even_past_a_stub)
{
    SCREEN_OPEN(160, 50, FIXTURE("code/kinds.fatbin"), "--kernel", "newer");
    press("C"
          "d/STG" ENTER "C");
    assert_shown("where it is a stub");
    press("C");
    assert_target("sm_120");
    assert_cursor_on("STG");
}

TEST(c_keeps_the_line_of_the_details)
{
    SCREEN_OPEN(80, 24, DEMO, "--kernel", "gemm");
    static const char *const rows[] = {"stack ", "  3  +0x018"};
    press("\t");
    for (size_t i = 0; i < COUNT(rows); i++) {
        walk_to(rows[i]);
        for (size_t copy = 0; copy < 4; copy++) {
            press("c");
            assert_int_equal(position()->focus, PANE_DETAIL);
            if (node_kind(position()->node->parent) == KIND_CUBIN)
                assert_cursor_on(rows[i]);
        }
    }
}

/* ---- Locations ---- */

TEST(an_offset_says_which_target_it_took)
{
    SCREEN_OPEN(80, 24, DEMO);
    press(
        ":=========     at void demo::gemm<float, (int)32, (bool)1>(const T1 *, const T1 *, T1 *, "
        "int, int, int, T1)+0xc0" ENTER);
    assert_contains(span_chars(node_demangled(position()->node)->text), "<float, 32, true>");
    assert_int_equal(cursor_offset(), 0xc0);
    assert_shown("chose sm_100f, one of 3 targets");
    press("c");
    assert_target("sm_80");
    assert_int_equal(cursor_offset(), 0xc0);
    press(":at 0x40 in demo::gemm" ENTER);
    assert_target("sm_80");
    assert_shown("3 kernels match the name");
    press(":=> 0x7f31abb9f6c0 <+32>: EXIT" ENTER);
    assert_int_equal(cursor_offset(), 32);
    press(":axpy+0xfff00" ENTER);
    assert_shown("its code ends at");
    press(":at 0x40 in axp" ENTER);
    assert_shown("no kernel is called axp");
    const struct span unnamed = forge_kernel("_ZN12_GLOBAL__N_14fillIiEEvv");
    SCREEN_OPEN(80, 24, write_temporary("unnamed.ptx", unnamed));
    press(":at void <unnamed>::fill<int>()+0x10" ENTER);
    assert_shown("this kernel has no machine code");
    press(":by thread (0,0,0)" ENTER);
    assert_shown("expected a line such as");
}

TEST(a_frame_in_a_function_leads_to_machine_code_though_ptx_has_its_name)
{
    static const char *const frames[] = {"at demo::blend(float, float, float)+0x10",
                                         "at _ZN4demo5blendEfff+0x10"};
    for (size_t i = 0; i < COUNT(frames); i++) {
        SCREEN_OPEN(80, 24, DEMO);
        press(print(":%s" ENTER, frames[i]));
        assert_int_equal(node_kind(position()->node->parent), KIND_CUBIN);
        assert_int_equal(cursor_offset(), 0x10);
    }
}

TEST(of_namesakes_in_several_programs_a_frame_takes_the_one_that_loads)
{
    const char *folder = temporary_path("programs");
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(mkdir(temporary_path("programs/recent"), 0700), 0);
    write_temporary("programs/k.so", FORGE_FATBIN(cubin_as(80, true)));
    write_temporary("programs/recent/k.so", FORGE_FATBIN(cubin_as(90, true)));
    SCREEN_OPEN(80, 24, folder, "--gpu", "H100");
    press(":at 0x10 in traps" ENTER);
    assert_target("sm_90");
    press("2");
    assert_shown("programs/k.so");
    assert_shown("recent/k.so");
}

TEST(the_source_line_tells_the_target)
{
    struct workspace *workspace = SCREEN_OPEN(160, 50, EXAMPLES);
    press(":local_array_flawed+0x70 in /x/examples.cu:20" ENTER);
    assert_shown("chose sm_80, where that offset is on that line");
    assert_int_equal(cursor_offset(), 0x70);
    assert_gpu("sm_80");
    press(":local_array_flawed+0x70 in examples.cu:9999" ENTER);
    assert_shown("the build may differ");
    press(":/x/examples.cu:22" ENTER);
    assert_int_equal(line_at_cursor(workspace), 22);
    press(":#0  0x00007f31abb9f6d0 in fp64_flawed<<<(1,1,1),(32,1,1)>>> (n=3) at "
          "examples.cu:103" ENTER);
    assert_int_equal(line_at_cursor(workspace), 103);
}

TEST(a_pasted_report_is_text_and_leads_past_inlined_frames)
{
    SCREEN_OPEN(80, 24, DEMO);
    assert_true(press(PASTE("query\r")));
    assert_shown("to paste text, press");
    press(":" PASTE("========= Invalid __global__ read of size 4 bytes\r"
                    "=========     at gem(int)+0x60 in util.h:3\r"
                    "=========     by thread (0,0,0) in block (0,0,0)\r"
                    "=========     Device Frame:demo::reduce(const float *, float *)+0x60\r"
                    "=========     Host Frame:main [0x9544e]\r") ENTER);
    assert_contains(span_chars(node_name(position()->node)), "reduce");
    assert_int_equal(cursor_offset(), 0x60);
    assert_shown("the first frame was not found");
    press(":" PASTE("The exception was triggered at PC 0x7f31abb9f640  demo::stencil\r"
                    "(cuda-gdb) x/i $errorpc\r"
                    "*> 0x7f31abb9f640 <...+64>: EXIT") ENTER);
    assert_contains(span_chars(node_name(position()->node)), "stencil");
    assert_int_equal(cursor_offset(), 64);
    press(ESC "/" PASTE("axpy\r") ENTER);
    assert_cursor_on("axpy");
}

TEST(a_paste_ends_wherever_its_marker_is_split)
{
    static const char end[] = "\033[201~";
    const struct prompt *prompt = &SCREEN_OPEN(80, 24, DEMO)->model.prompt;
    for (int split = 1; end[split]; split++) {
        press(print("/\033[200~a\033[20x%.*s", split, end));
        press(print("%sb", end + split));
        assert_true(span_ends(span_of(prompt->text), SPAN("[20xb")));
        press(ESC);
        assert_null(prompt->type);
    }
    assert_false(press("q"));
}

TEST(the_first_frame_has_the_place_and_a_later_one_the_kernel)
{
    struct workspace *workspace = SCREEN_OPEN(160, 50, EXAMPLES);
    press(":" PASTE("=========     at inlined(int)+0x70 in examples.cu:20\r"
                    "=========     Device Frame:local_array_flawed+0x10 in examples.cu:18\r")
              ENTER);
    assert_int_equal(cursor_offset(), 0x70);
    assert_int_equal(line_at_cursor(workspace), 20);
    press(":" PASTE("The exception was triggered at PC 0x10000320778 (examples.cu:103)\r"
                    "0x000001000031f450 in fp64_flawed<<<(1,1,1),(32,1,1)>>> () at examples.cu:104")
              ENTER);
    assert_contains(span_chars(node_name(position()->node)), "fp64_flawed");
    assert_int_equal(line_at_cursor(workspace), 103);
    press(":flawed+0x70 in examples.cu:20" ENTER);
    assert_contains(span_chars(node_name(position()->node)), "local_array_flawed");
}

/* ---- Tables ---- */

TEST(a_row_for_all_targets_leads_to_the_copy_of_the_gpu)
{
    static const char *const ways[] = {"3bbbfaxpy" ENTER ENTER, "3bbbfaxpy" ENTER "d",
                                       "3bbbfaxpy" ENTER "x", "4" ENTER ENTER};
    for (size_t i = 0; i < COUNT(ways); i++) {
        SCREEN_OPEN(80, 24, DEMO);
        press(ways[i]);
        assert_target("sm_100f");
        assert_gpu("sm_100");
        press("[");
        assert_non_null(position()->view);
    }
}

TEST(the_title_names_the_build_that_a_table_is_about)
{
    SCREEN_OPEN(160, 50, "diff", STUBS, DEMO);
    press("fremoved" ENTER ENTER);
    assert_contains(screen_row(0), "stubs.fatbin");
    press("2");
    assert_contains(screen_row(0), "demo.so");
}

TEST(kernels_has_a_row_for_each_the_largest_first)
{
    SCREEN_OPEN(80, 24, FIXTURE("code/kinds.fatbin"));
    press("2");
    assert_shown("Kernels (for sm_120)");
    assert_shown("row 1 of 9");
    assert_cursor_on("divide");
    /* The filter is about the GPU's copy, though another has 128. */
    press("fregisters > 100" ENTER);
    assert_shown("no rows");
    press("uH100" ENTER);
    assert_cursor_on("specialised");
    press(ESC "uall" ENTER);
    assert_shown("Kernels (all GPUs)");
    assert_shown("row 1 of 27");
}

TEST(a_kernel_that_the_gpu_lacks_stays_in_sight)
{
    SCREEN_OPEN(80, 24, EXAMPLES);
    press("2");
    assert_shown("row 1 of 18");
    assert_shown("listed last, for the nearest target: 2 kernels that sm_120 cannot load");
    press("Gk");
    assert_shown("row 17 of 18, which sm_120 cannot load");
    press("k");
    assert_cursor_on("sm_120");
    press("8");
    assert_shown("in 16 kernels");
    assert_shown("left out: 2 kernels that sm_120 cannot load");
    SCREEN_OPEN(160, 50, DEMO, FIXTURE("amd/demo.hipfb"), FIXTURE("spirv/demo.spv"));
    press("2");
    assert_shown("row 1 of 16");
    SCREEN_OPEN(80, 24, FIXTURE("intel/chips.a"), "--gpu", "H100");
    press("2");
    assert_shown("it is unknown which copy H100 loads");
}

TEST(a_table_says_that_it_shows_stubs_and_its_export_whose_code_it_has)
{
    SCREEN_OPEN(200, 24, STUBS, "--gpu", "T4");
    press("2");
    assert_shown("T4 loads only a stub, and that is shown");
    const char *path = write_temporary("kernels.md", SPAN(""));
    press(print("e" CLEAR "%s" ENTER "y", path));
    assert_shown("only the rows for T4");
    assert_contains(span_chars(read_file(path)), "only the rows for T4");
    press("uA100" ENTER);
    assert_hidden("stub,");
    press("u470" ENTER);
    assert_shown("that A100 470 cannot load");
}

TEST(tables_about_all_targets_hide_no_loss)
{
    const char *old = write_temporary("old", FORGE_FATBIN(cubin_as(80, true), cubin_as(86, true)));
    const char *new = write_temporary("new", FORGE_FATBIN(cubin_as(86, true)));
    const struct workspace *workspace = SCREEN_OPEN(200, 50, "diff", old, new);
    press("usm_86" ENTER);
    assert_contains(screen_row(1), "(all GPUs)");
    assert_shown("removed");
    assert_int_equal(workspace->model.builds.comparison, EXIT_NO);
    press("d");
    assert_contains(screen_row(1), "cubin sm_80");

    SCREEN_OPEN(120, 40, DEMO, "--gpu", "H100");
    press("4");
    assert_shown("H100 (sm_90)");
    press("b");
    assert_shown("sm_80 to sm_");
    press("3");
    assert_shown("Size by target (all GPUs)");
    assert_shown("sm_80");
}

TEST(mix_and_lint_are_about_the_gpus_code)
{
    SCREEN_OPEN(120, 40, EXAMPLES, "--gpu", "H100");
    press("6");
    assert_shown("(for H100)");
    assert_shown("in 18 kernels");
    press("8");
    assert_shown("in 18 kernels");
    assert_hidden("sm_80");
    press("b");
    walk_to("division");
    press(ENTER);
    assert_shown("▸ division");
    assert_cursor_on("division_flawed");
    assert_hidden("bank-conflict");
    press(ENTER);
    assert_int_equal(position()->focus, PANE_LISTING);
    assert_target("sm_90a");
    press("6");
    assert_contains(screen_row(1), "(sm_90a)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(the_default_is_the_newest_with_working_code_for_most_kernels),
        SCREEN_TEST(ptx_counts_only_without_machine_code_and_shaders_name_no_gpu),
        SCREEN_TEST(the_start_at_a_kernel_yields_to_a_user_who_has_moved),
        SCREEN_TEST(a_search_before_anything_is_read_lands_on_the_same_copy),
        SCREEN_TEST(it_is_shown_as_it_was_typed),
        SCREEN_TEST(the_verdict_follows_the_host_of_the_gpu),
        SCREEN_TEST(going_to_a_target_chooses_its_gpu),
        SCREEN_TEST(d_shows_the_selected_copy_unless_a_gpu_is_named),
        SCREEN_TEST(a_reload_keeps_what_the_user_has_chosen),
        SCREEN_TEST(a_reload_keeps_the_place_in_code_and_follows_the_default),
        SCREEN_TEST(a_search_stops_once_at_each_kernel),
        SCREEN_TEST(the_words_of_a_search_may_lie_apart_in_a_name),
        SCREEN_TEST(a_stub_or_a_lack_is_named_and_the_nearest_working_copy_shown),
        SCREEN_TEST(an_unknown_verdict_is_not_taken_for_ptx),
        SCREEN_TEST(n_gets_past_stubs_whose_working_copies_come_first),
        SCREEN_TEST(a_static_kernel_is_no_copy_of_its_namesake),
        SCREEN_TEST(a_function_that_the_gpu_lacks_says_so),
        SCREEN_TEST(c_and_u_keep_the_source_line),
        SCREEN_TEST(without_lines_c_keeps_to_the_like_instruction_even_past_a_stub),
        SCREEN_TEST(c_keeps_the_line_of_the_details),
        SCREEN_TEST(an_offset_says_which_target_it_took),
        SCREEN_TEST(a_frame_in_a_function_leads_to_machine_code_though_ptx_has_its_name),
        SCREEN_TEST(of_namesakes_in_several_programs_a_frame_takes_the_one_that_loads),
        SCREEN_TEST(the_source_line_tells_the_target),
        SCREEN_TEST(a_pasted_report_is_text_and_leads_past_inlined_frames),
        SCREEN_TEST(a_paste_ends_wherever_its_marker_is_split),
        SCREEN_TEST(the_first_frame_has_the_place_and_a_later_one_the_kernel),
        SCREEN_TEST(a_row_for_all_targets_leads_to_the_copy_of_the_gpu),
        SCREEN_TEST(the_title_names_the_build_that_a_table_is_about),
        SCREEN_TEST(kernels_has_a_row_for_each_the_largest_first),
        SCREEN_TEST(a_kernel_that_the_gpu_lacks_stays_in_sight),
        SCREEN_TEST(a_table_says_that_it_shows_stubs_and_its_export_whose_code_it_has),
        SCREEN_TEST(tables_about_all_targets_hide_no_loss),
        SCREEN_TEST(mix_and_lint_are_about_the_gpus_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
