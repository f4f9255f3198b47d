/* Source lines and Triton's records, through the commands. The answers are nvdisasm's and
 * llvm-symbolizer's. */
#include <stdlib.h>
#include <sys/stat.h>

#include "src/code/amdgpu_live.h"
#include "src/code/isa.h"
#include "src/instructions/decoder.h"
#include "tests/support/command.h"
#include "tests/support/test.h"

/* With no tool there are no operands, but all else is there. */
#define DISASM "disasm --disassembler absent --source-map /build=code "

static const char *fp64_row(const char *file)
{
    const char *rows = out_of(2, gpudig(DISASM "code/%s --kernel blur --format jsonl", file));
    const char *class = must_have(strstr(rows, "\"class\":\"fp64\""));
    return span_text(span_until(span_of(class), '\n'));
}

TEST(an_instruction_has_its_inline_chain)
{
    static const char *const files[] = {"blur.cubin", "blur-unlinked.cubin", "blur.co",
                                        "blur-gfx1201.co"};
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_contains(fp64_row(files[i]), "\"loop_depth\":2,");
        assert_contains(fp64_row(files[i]),
                        "\"file\":\"/build/blur.cu\",\"line\":32,\"inlined\":[{\"file\":\"/build/"
                        "blur.cu\",\"line\":22}]");
    }
}

TEST(each_function_of_a_cubin_has_its_own_lines)
{
    assert_string_equal(
        rows_of(0, "mix code/blur-unlinked.cubin --kernel halve --by line --columns line"),
        "52\n54\n55\n");
    assert_string_equal(rows_of(0, "mix code/blur.cubin --kernel blur --by line --sort -fp64_ops "
                                   "--limit 1 --columns line,fp64_ops"),
                        "32,1\n");
    assert_string_equal(rows_of(0, "mix code/blur.co --by loop --columns depth,line"),
                        "1,\n2,31\n");
    assert_contains(out_of(0, gpudig("mix nvidia/demo.cubin --by line")),
                    "compile with nvcc -lineinfo");
    assert_contains(out_of(0, gpudig("mix amd/demo.co --by line")), "-gline-tables-only");
}

TEST(one_instruction_comes_with_its_source)
{
    const char *text = out_of(2, gpudig(DISASM "code/blur.cubin --kernel blur --at 0x9d4"));
    assert_contains(
        text, "// blur.cu:22  return x * DAMPING;\n// inlined at blur.cu:32  const float weight");
    assert_contains(text, "> 0009d0  F2F\n");
    assert_int_equal(count_of(text, "  0009"), 6);
    assert_contains(err_of(2, gpudig(DISASM "code/blur.cubin --kernel blur --at 0x2000")),
                    "ends at 0x2000");
}

static const char *head_with_source(const char *folder)
{
    return out_of(
        2,
        gpudig("disasm code/blur.cubin --kernel halve --disassembler absent --source-map /build=%s",
               folder));
}

TEST(a_source_is_shown_only_if_it_is_a_plain_file)
{
    const char *folder = temporary_path("");
    assert_contains(head_with_source(folder), "blur.cu: it is not there; --source-map");
    assert_int_equal(mkfifo(temporary_path("blur.cu"), 0600), 0);
    assert_contains(head_with_source(folder), "it is not a regular file");
    out_of(0, run_shell("cd %s && rm blur.cu && truncate -s 17M blur.cu", folder));
    assert_contains(head_with_source(folder), "over the limit");
    out_of(0, run_shell("sed 's/$/\\r/; s/values\\[LANE\\] =/\\x1b[2J\\t&/; 1s/^/\\xef\\xbb\\xbf/' "
                        "tests/fixtures/code/blur.cu >%s/blur.cu",
                        folder));
    assert_contains(head_with_source(folder),
                    "blur.cu:54  \\x1b[2J values[LANE] = halved(values[LANE], times);\n");
}

TEST(a_source_of_another_size_is_stale)
{
    const struct source_name name = {"tests/fixtures/code/blur.cu", .size = 12};
    const struct source_maps none = {0};
    assert_contains(source_text_read(test_arena(), &name, &none, INT64_MAX).warning, "stale");
    assert_contains(source_text_read(test_arena(), &(struct source_name){name.path, .changed = 1},
                                     &none, INT64_MAX)
                        .warning,
                    "stale");
    assert_contains(
        source_text_read(test_arena(), &(struct source_name){.path = name.path}, &none, 0).warning,
        "newer than the binary");
    assert_null(
        source_text_read(test_arena(), &(struct source_name){.path = name.path}, &none, INT64_MAX)
            .warning);
}

TEST(amd_registers_are_live_from_their_write_to_their_last_read)
{
    static const char output[] = " v_mov_b32_e32 v1, 0 // 0: 7E020280\n"
                                 " v_mov_b64_e32 v[2:3], 0 // 4: 7E047080\n"
                                 " v_fmac_f32_e32 v1, v2, v3 // 8: 76020702\n"
                                 " s_cbranch_scc0 65534 // C: BF84FFFE\n"
                                 " v_mov_b32_e32 v4, -|v1| // 10: 7E080301\n"
                                 " ds_write_b32 v0, v4 // 14: D81A0000 00000400\n"
                                 " s_endpgm // 1C: BF810000\n";
    const uint32_t words[] = {0x7e020280, 0x7e047080, 0x76020702, 0xbf84fffe,
                              0x7e080301, 0xd81a0000, 0x400,      0xbf810000};
    struct instructions code = {0};
    decode_instructions(decoder_for(ISA_AMDGPU, SPAN("gfx942")),
                        (struct span){(const uint8_t *)words, sizeof words}, &code);
    struct disassembly listing = {0};
    lister_read(amdgpu_isa.read_output,
                &(struct disasm_request){.kind = KIND_AMDGPU, .code = {0, sizeof words}},
                span_of(output), &listing);
    uint32_t live[8] = {0};
    assert_null(amdgpu_count_live(&listing, &code, 0, live));
    assert_memory_equal(live, ((uint32_t[]){2, 4, 0, 4, 4, 2, 2, 0}), sizeof live);
    disassembly_free(&listing);
    free(code.items);
}

static const char *with_record(const char *folder, const char *fixture, const char *record)
{
    mkdir(temporary_path(folder), 0700);
    write_temporary(print("%s/k.json", folder), span_of(record));
    return write_temporary(print("%s/k%s", folder, strrchr(fixture, '.')),
                           read_file(print("tests/fixtures/code/%s", fixture)));
}

#define RECORD(hash, shared)                                                                       \
    "{\"name\":\"halve\",\"hash\":\"" hash                                                         \
    "\",\"num_warps\":4,\"warp_size\":32,\"num_stages\":2,\"shared\":" #shared "}"

TEST(tritons_record_gives_the_true_occupancy)
{
    const char *path = with_record("a", "blur.cubin", "\xef\xbb\xbf" RECORD("a", 131072) "\r\n");
    assert_string_equal(
        rows_of(0, "kernels %s --columns name,occupancy,launch_shared_bytes,configuration", path),
        "halve,6,131072,warps=4 stages=2 shared=131072\nblur,100,,\n");
    out_of(0, gpudig("check %s --gpu H100", path));
    const char *other = with_record("b", "blur.cubin", RECORD("b", 0));
    assert_string_equal(rows_of(0, "size %s %s --by duplicate --columns name", path, other),
                        "blur\n");
    assert_contains(
        out_of(1, gpudig("check %s --gpu gfx942", with_record("c", "blur.co", RECORD("c", 98304)))),
        "cannot launch with 128 threads and 98,304 bytes");
}

TEST(a_foreign_record_is_only_a_note)
{
    static const char *const records[][2] = {{"{\"name\": 3}", "it is not Triton's"},
                                             {"{\n\"name\"", "line 2"},
                                             {RECORD("d", -1), "it is not Triton's"}};
    for (size_t i = 0; i < COUNT(records); i++) {
        const char *path = with_record("d", "blur.cubin", records[i][0]);
        assert_contains(rows_of(0, "tree %s --depth 0 --columns limitations", path), records[i][1]);
        assert_string_equal(
            rows_of(0, "kernels %s --kernel halve --columns occupancy,launch_shared_bytes", path),
            "100,\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_has_its_inline_chain),
        cmocka_unit_test(each_function_of_a_cubin_has_its_own_lines),
        cmocka_unit_test(one_instruction_comes_with_its_source),
        cmocka_unit_test(a_source_is_shown_only_if_it_is_a_plain_file),
        cmocka_unit_test(a_source_of_another_size_is_stale),
        cmocka_unit_test(amd_registers_are_live_from_their_write_to_their_last_read),
        cmocka_unit_test(tritons_record_gives_the_true_occupancy),
        cmocka_unit_test(a_foreign_record_is_only_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
