/* The right figures for what rare flags, old tools and assembly by hand produce. */
#include <stdlib.h>

#include <zlib.h>

#include "src/base/text.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

static const char *saved(struct sample sample)
{
    return write_temporary("patched", sample_bytes(sample));
}

static const char *ptx(const char *body)
{
    return write_temporary("module.ptx", forge_ptx(body));
}

TEST(a_prototype_needs_no_semicolon)
{
    const char *path = ptx(".extern .func f(.param .u32 v)\n.shared .align 4 .b8 tile[96];\n"
                           ".entry k() { ld.shared.u32 %r1, [tile]; }");
    assert_string_equal(rows_of(0, "kernels %s --columns name,shared_bytes", path), "k,96\n");
}

TEST(skipped_text_makes_unknown_what_it_could_change)
{
    const char *path = ptx(".entry before() { ret; }\n!! .shared .b8 tile[96];\n"
                           ".entry after() { ld.shared.u32 %r1, [tile]; }");
    assert_string_equal(rows_of(3, "kernels %s --columns name,shared_bytes", path),
                        "before,0\nafter,\n");
    path = ptx(
        ".shared .b8 tile[96];\n.func 1(){ ld.shared.u32 %r1, [tile]; }\n.entry k() { call f; }");
    assert_string_equal(rows_of(3, "kernels %s --columns name,shared_bytes", path), "k,\n");
    path = ptx("!! .global .b8 g[4];\n.entry k() { ret; }");
    assert_string_equal(rows_of(3, "kernels %s --columns name,shared_bytes", path), "k,0\n");
}

TEST(many_kernels_may_share_many_callees)
{
    enum { MANY = 4200 };
    struct text text = {.arena = test_arena()};
    text_put(&text, ".shared .b8 tile[96];\n.func f0() { ld.shared.u8 %r1, [tile]; }\n");
    for (int i = 1; i < MANY; i++)
        text_print(&text, ".func f%d() { call f%d; }\n", i, i - 1);
    for (int i = 0; i < MANY; i++)
        text_print(&text, ".entry k%d() { call f%d; }\n", i, MANY - 1);
    assert_int_equal(
        count_of(rows_of(0, "kernels %s --columns shared_bytes", ptx(span_chars(text_span(&text)))),
                 "96\n"),
        MANY);
}

TEST(what_the_linker_decides_is_unknown_until_then)
{
    const char *columns = "--columns family,shared_bytes,stack_bytes,linked --sort family";
    assert_string_equal(rows_of(0, "kernels unusual/unlinked.cubin %s", columns),
                        "caller,,,false\nown,1200,,false\ntemplated,,,false\n");
    assert_string_equal(rows_of(0, "kernels unusual/linked.cubin %s", columns),
                        "caller,2800,32,true\nown,1200,0,true\ntemplated,2000,0,true\n");
    assert_contains(out_of(0, gpudig("kernels unusual/unlinked.cubin")), "linked");
}

TEST(a_callee_inside_its_kernel_has_the_kernels_list_of_spills)
{
    const char *tool = write_temporary(
        "tool", SPAN("#!/bin/sh\ni=0; while [ $i -lt 99 ]; do "
                     "printf '/*%04x*/ STL [R1], R2 ;\\n' $((16 * i)); i=$((i + 1)); done\n"));
    const char *id = rows_of(
        0, "kernels unusual/linked.cubin --functions --where 'kind == \"function\"' --columns id");
    const char *listing =
        out_of(0, run_shell("chmod +x %s; gpudig disasm tests/fixtures/unusual/linked.cubin "
                            "--disassembler %s --node %s",
                            tool, tool, id));
    assert_contains(listing, "STL");
    assert_contains(listing, "; 0 spills");
}

TEST(a_fatbin_entry_may_be_zlib)
{
    enum { FLAGS = 16 + 40, FLAG_ZLIB = 0x1000 };
    const struct span text = forge_kernel("seed");
    uint8_t packed[256];
    uLongf size = sizeof packed;
    assert_int_equal(compress(packed, &size, text.data, text.size), Z_OK);
    const struct sample fatbin =
        sample_of(FORGE_FATBIN({FORGED_PTX, 80, {packed, size}, CODEC_ZSTD, text.size}));
    sample_put(fatbin, FLAGS, FLAG_ZLIB, 8);
    assert_string_equal(rows_of(0, "kernels %s --columns name", saved(fatbin)), "seed\n");
}

TEST(no_suffix_is_older_than_sm_90)
{
    struct sample cubin = sample_file("nvidia/layout-sm_80.cubin");
    sample_put(cubin, 7, 0x33, 1);
    sample_put(cubin, 48, 0x003c0d3c, 4);
    assert_string_equal(rows_of(0, "summary %s --columns target", saved(cubin)), "sm_60\n");
}

TEST(code_without_a_size_runs_to_the_next_function)
{
    assert_string_equal(rows_of(0, "kernels unusual/by-hand.co --columns name,code_bytes"),
                        "first,12\nsecond,8\n");
    assert_string_equal(
        rows_of(1, "diff unusual/by-hand.co unusual/by-hand-changed.co --columns name,details"),
        "first,different code of the same size\n");
}

TEST(the_descriptor_wins_over_the_metadata)
{
    assert_string_equal(
        rows_of(0, "kernels unusual/by-hand.co --columns registers,max_block,shared_bytes"),
        "256,512,2048\n20,1024,0\n");
    const char *rows = out_of(0, gpudig("kernels unusual/by-hand.co --format jsonl"));
    assert_contains(rows, "registers is taken from the kernel descriptor, which the hardware uses; "
                          "the metadata says 64");
    assert_int_equal(count_of(rows, "the metadata says"), 2);
}

TEST(a_compilers_padding_is_no_disagreement)
{
    const char *row = out_of(0, gpudig("kernels amd/unlinked.co --format jsonl"));
    assert_contains(row, "\"registers\":2,");
    assert_contains(row, "the descriptor pads registers to 32, which does not lower occupancy");
}

TEST(an_object_needs_no_section_headers)
{
    const char *columns = "--columns name,registers,inspection --where 'code_bytes > 0'";
    assert_string_equal(rows_of(0, "kernels unusual/no-sections.co %s", columns),
                        "first,256,complete\nsecond,20,complete\n");
    const struct span hidden = joined(SPAN("some other bytes"), fixture("unusual/no-sections.co"));
    assert_string_equal(rows_of(0, "kernels %s --columns name", write_temporary("hidden", hidden)),
                        "first\nsecond\n");
}

TEST(the_oldest_objects_name_their_processor_in_a_note)
{
    struct sample object = sample_file("amd/v2.co");
    sample_put(object, 48, 2, 4);
    assert_string_equal(rows_of(0, "summary %s --columns target", saved(object)), "gfx906\n");
}

TEST(llvm_23_is_understood)
{
    assert_string_equal(
        rows_of(0, "compat unusual/gfx1154.co amd/generic.co --gpu gfx1154 --columns verdict"),
        "compatible\nnative\n");
    assert_string_equal(
        rows_of(0, "compat unusual/gfx11-7-generic.co --gpu gfx1171 --columns verdict"),
        "compatible\n");
    assert_string_equal(rows_of(0, "summary unusual/clang-23.bc --columns kind"), "bitcode\n");
    struct sample unknown = sample_file("unusual/gfx1154.co");
    sample_put(unknown, 48, 0xf0, 1);
    assert_string_equal(rows_of(0, "summary %s --columns target", saved(unknown)), "gfx1154\n");
}

TEST(constrained_templates_are_demangled)
{
    const bool is_built_in = !strstr(out_of(0, gpudig("--version")), "stay mangled");
    assert_int_equal(is_built_in,
                     !strstr(rows_of(0, "kernels unusual/constraints.co --columns family"), "_Z"));
    if (!is_built_in && !getenv("GPUDIG_SKIP_NOTHING"))
        skip();
    assert_string_equal(rows_of(0, "kernels unusual/constraints.co --columns family --sort family"),
                        "demo::by_clause\ndemo::by_concept\ndemo::by_value\ndemo::by_width\n");
    const char *names = rows_of(0, "kernels unusual/constraints.co --columns demangled");
    assert_contains(names, "void demo::by_value<7>(int*)\n");
    assert_contains(names, "void demo::by_concept<short>(short*)\n");
    assert_contains(names, "demo::by_width(_BitInt(24)*)\n");
}

TEST(a_shader_is_read_through_groups_and_constants)
{
    const char *row = out_of(0, gpudig("kernels unusual/shader.spv --format jsonl"));
    assert_contains(row, "\"shared_bytes\":9216,"); /* the larger block: 24 x 48 x 2 ints */
    assert_contains(row, "\"required_block\":[48,1,1]");
    assert_contains(row, "LocalSize disagrees");
    assert_contains(row, "\"set\":3,\"binding\":5,\"kind\":\"storage_buffer\",\"read_only\":true");
    assert_contains(row, "\"type\":\"bfloat16\",\"offset\":0,\"size\":2");
    assert_contains(row, "\"type\":\"e4m3\",\"offset\":8,\"size\":1");
    assert_string_equal(
        rows_of(0, "kernels unusual/dynamic.spv --columns shared_bytes,dynamic_shared,max_threads"),
        "0,true,128\n");
}

TEST(rarer_packing_is_opened)
{
    static const char *const files[] = {"compressed-section.o", "small.o.xz", "small.o.bz2"};
    for (size_t i = 0; i < COUNT(files); i++)
        assert_string_equal(rows_of(0, "kernels unusual/%s --columns name", files[i]), "fill\n");
    assert_string_equal(rows_of(0, "kernels unusual/methods.zip --columns member"),
                        "method-12.o\nmethod-14.o\n");
    assert_string_equal(rows_of(0, "kernels unusual/script.pyz --no-scan --columns member"),
                        "method-8.o\nmethod-0.o\n");
    const char *program = write_temporary(
        "program", joined(fixture("host/small.dll"), fixture("unusual/methods.zip")));
    assert_string_equal(rows_of(0, "kernels %s --columns member", program),
                        "\nmethod-12.o\nmethod-14.o\n");
}

#define MEMBER_HEADER "%-16s0           0     0     644     %-10d`\n"

TEST(a_thin_archive_may_name_an_archive)
{
    struct text thin = {.arena = test_arena()};
    text_put(&thin, "!<thin>\n");
    text_print(&thin, MEMBER_HEADER, "//", 8);
    text_put(&thin, "gnu.a/\n\n");
    text_print(&thin, MEMBER_HEADER, "/0:8", 100);
    text_print(&thin, MEMBER_HEADER, "/0:900", 100);
    write_temporary("gnu.a", fixture("host/gnu.a"));
    assert_string_equal(
        rows_of(0, "kernels %s --columns name", write_temporary("thin.a", text_span(&thin))),
        "fill\nfill\n");
}

TEST(names_the_newer_kinds_of_fatbin_entry)
{
    const struct result tree =
        gpudig("tree unusual/newer-entries.fatbin --format csv --columns kind");
    assert_string_equal(
        tree.out,
        "kind\ncuda-fatbin\ntile-ir\nmercury\nfatbin-index\nrelocatable-ptx\nconcatenated\n");
    assert_int_equal(count_of(tree.err, "was not read"), 4);
    assert_contains(gpudig("export unusual/newer-entries.fatbin").out,
                    "\"format\":\"Tile IR 13.1\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prototype_needs_no_semicolon),
        cmocka_unit_test(skipped_text_makes_unknown_what_it_could_change),
        cmocka_unit_test(many_kernels_may_share_many_callees),
        cmocka_unit_test(what_the_linker_decides_is_unknown_until_then),
        cmocka_unit_test(a_callee_inside_its_kernel_has_the_kernels_list_of_spills),
        cmocka_unit_test(a_fatbin_entry_may_be_zlib),
        cmocka_unit_test(no_suffix_is_older_than_sm_90),
        cmocka_unit_test(code_without_a_size_runs_to_the_next_function),
        cmocka_unit_test(the_descriptor_wins_over_the_metadata),
        cmocka_unit_test(a_compilers_padding_is_no_disagreement),
        cmocka_unit_test(an_object_needs_no_section_headers),
        cmocka_unit_test(the_oldest_objects_name_their_processor_in_a_note),
        cmocka_unit_test(llvm_23_is_understood),
        cmocka_unit_test(constrained_templates_are_demangled),
        cmocka_unit_test(a_shader_is_read_through_groups_and_constants),
        cmocka_unit_test(rarer_packing_is_opened),
        cmocka_unit_test(a_thin_archive_may_name_an_archive),
        cmocka_unit_test(names_the_newer_kinds_of_fatbin_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
