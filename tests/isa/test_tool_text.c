/* Reading each tool's text, and what an instruction set tells from such text. */
#include <stdlib.h>

#include "src/isa/isa.h"
#include "tests/harness/test.h"

static struct disassembly read_text(enum kind kind, const struct disasm_request *request,
                                    const char *output)
{
    struct disassembly result = {0};
    isa_of(kind)->tool->read_output(&(struct tool_reader){.request = request, .result = &result},
                                    span_of(output));
    return result;
}

static struct instruction instruction_in(enum kind kind, struct span text)
{
    const struct isa *isa = isa_of(kind);
    return instruction_named(isa, isa->mnemonic_in(text), 0);
}

/* "OFFSET+SIZE CLASS >SYMBOL: TEXT" for each line. */
static const char *lines_in(enum kind kind, const struct disasm_request *request,
                            const char *output)
{
    struct disassembly result = read_text(kind, request, output);
    struct text text = {.arena = test_arena()};
    for (size_t i = 0; i < result.lines.count; i++) {
        const struct printed_line *line = &result.lines.items[i];
        text_print(&text, "%x+%u %s", (unsigned)line->at.offset, (unsigned)line->at.size,
                   line->is_label ? "label" : class_name(instruction_in(kind, line->text).class));
        if (line->symbol.size)
            text_print(&text, " >%.*s", SPAN_PRINT(line->symbol));
        text_print(&text, ": %.*s\n", SPAN_PRINT(line->text));
    }
    disassembly_free(&result);
    return span_chars(text_span(&text));
}

TEST(reads_sass)
{
    static const char output[] = "\t.section\t.text.k,\"ax\",@progbits\n"
                                 "k:\n"
                                 ".text.k:\n"
                                 "  /*0000*/       STL.64 [R1], R2 ;\r\n"
                                 ".L_x_1:\n"
                                 "  /*0010*/       HMMA.16816.F32 R4, R8, R12, R4 ;\n"
                                 "  /*0020*/       HFMA2.MMA R9, -RZ, RZ, 0, 0 ;\n"
                                 "  /*0030*/  @!P0 BRA `(.L_x_1) ;\n"
                                 "  /*0030*/       repeated ;\n"
                                 "  /*0040*/       BAR.SYNC 0x0 ;\n"
                                 "  /*0050*/   @P1 LDL R2, [R1] ;\n"
                                 "  /*0060*/       CALL.ABS.NOINC `(elsewhere) ;\n"
                                 "  /* not an offset */\n"
                                 "  /*0070*/       RET.REL.NODEC R8 `(k) ;\n"
                                 ".L_x_2:\n"
                                 "  /*0080*/       beyond ;\n";

    struct disasm_request request = {.target = SPAN_INIT("sm_90a"), .code = {0x100, 0x80}};
    assert_string_equal(lines_in(KIND_CUBIN, &request, output),
                        "0+0 label >k: k:\n"
                        "0+16 local: STL.64 [R1], R2 ;\n"
                        "10+0 label >.L_x_1: .L_x_1:\n"
                        "10+16 tensor: HMMA.16816.F32 R4, R8, R12, R4 ;\n"
                        "20+16 fp16: HFMA2.MMA R9, -RZ, RZ, 0, 0 ;\n"
                        "30+16 control >.L_x_1: @!P0 BRA `(.L_x_1) ;\n"
                        "40+16 barrier: BAR.SYNC 0x0 ;\n"
                        "50+16 local: @P1 LDL R2, [R1] ;\n"
                        "60+16 control >elsewhere: CALL.ABS.NOINC `(elsewhere) ;\n"
                        "70+16 control: RET.REL.NODEC R8 `(k) ;\n");

    request.target = SPAN("sm_60");
    assert_string_equal(lines_in(KIND_CUBIN, &request, "/*0008*/ { LDG.E R0, [R2] ;"),
                        "8+8 global_load: { LDG.E R0, [R2] ;\n");
}

TEST(reads_the_address_of_a_parameter)
{
    const struct isa *isa = isa_of(KIND_CUBIN);
    assert_int_equal(isa->parameter_address(SPAN("MOV R1, c[0x0][0x210] ;")), 0x210);
    assert_int_equal(isa->parameter_address(SPAN("LDC R1, c[0x0][R2+0x218] ;")), 0x218);
    assert_int_equal(isa->parameter_address(SPAN("LDC R1, c[0x0][R2] ;")), UNKNOWN);
    assert_int_equal(isa->parameter_address(SPAN("MOV R1, c[0x4][0x210] ;")), UNKNOWN);
}

static bool stays_a_spill(enum kind kind, const char *text, const struct figures *figures)
{
    struct instruction instruction = instruction_in(kind, span_of(text));
    settle_spills(&(struct instructions){&instruction, 1, 1}, figures, &(struct code_origin){0});
    return instruction.marks & MARK_SPILL;
}

TEST(trusts_the_compilers_record_of_spills)
{
    struct figures figures = figures_unknown();
    assert_true(stays_a_spill(KIND_CUBIN, "STL.64 [R1], R2 ;", &figures));
    assert_true(stays_a_spill(KIND_AMDGPU, "scratch_load_b32 v1, v2, off", &figures));
    assert_false(stays_a_spill(KIND_CUBIN, "STG.E [R2], R4 ;", &figures));
    figures.of[FIGURE_SPILLS] = 0;
    assert_false(stays_a_spill(KIND_CUBIN, "STL.64 [R1], R2 ;", &figures));
    assert_false(stays_a_spill(KIND_AMDGPU, "scratch_load_b32 v1, v2, off", &figures));
}

TEST(reads_amdgpu)
{
    static const char output[] =
        "0000000000001C00 <a // 1C00: 00000000>:\n"
        "\tv_readlane_b32 s4, v7, 0    // 000000001C00: D2890004 00010107\n"
        "\tv_writelane_b32 v7, s4, 0   // 000000001C08: D28A0007 00010004\n"
        "\tv_readlane_b32 s4, v8, 63   // 000000001C10: D2890004 00017F08\n"
        "\ts_cbranch_scc0 65529        // 000000001C18: BF84FFF9 <k>\n"
        "\tscratch_store_b32 off, v1, off offset:4// 000000001C1C: DC690004 007C0100\n"
        "\tscratch_load_b32 v1, v2, off // 000000001C24: DC510000 01FC0002\n"
        "\tbuffer_load_dword v2, off, s[0:3], 0 // 000000001C2C: E0500000 80000200\n"
        "\tv_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0 // 000000001C34: D3C28000 02020300\n"
        "\ts_barrier                   // 000000001C3C: BF8A0000\n"
        "\ts_branch 100                // 000000001C40: BF820064 <k+0x1d4>\n"
        "\t.long 0xffffffff            // 000000001C44: FFFFFFFF\n"
        "\tbefore                      // 000000001000: FFFFFFFF\n";
    const struct disasm_request request = {.code = {0x200, 0x48}, .origin.address = 0x1c00};
    assert_string_equal(lines_in(KIND_AMDGPU, &request, output),
                        "0+0 label >.L0: .L0:\n"
                        "0+8 warp: v_readlane_b32 s4, v7, 0\n"
                        "8+8 warp: v_writelane_b32 v7, s4, 0\n"
                        "10+8 warp: v_readlane_b32 s4, v8, 63\n"
                        "18+4 control >.L0: s_cbranch_scc0 .L0\n"
                        "1c+8 local: scratch_store_b32 off, v1, off offset:4\n"
                        "24+8 local: scratch_load_b32 v1, v2, off\n"
                        "2c+8 global_load: buffer_load_dword v2, off, s[0:3], 0\n"
                        "34+8 tensor: v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0\n"
                        "3c+4 barrier: s_barrier\n"
                        "40+4 control: s_branch 100\n"
                        "44+4 other: .long 0xffffffff\n");
}

TEST(an_encodings_suffix_does_not_change_the_class)
{
    static const char *const suffixes[] = {"_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp"};
    const struct isa *isa = isa_of(KIND_AMDGPU);
    for (size_t opcode = 1; opcode < isa->opcode_count(); opcode++) {
        const char *name = isa->opcode_name((uint16_t)opcode);
        const char *printed = print("%s%s v0", name, suffixes[opcode % COUNT(suffixes)]);
        assert_true(span_is(isa->mnemonic_in(span_of(printed)), name));
    }
    assert_int_equal(instruction_in(KIND_AMDGPU, SPAN("v_mul_f64_e32")).class, CLASS_FP64);
}

TEST(reads_spirv)
{
    static const char output[] = "     OpSource \"a ; 0x\" ; 0x00000000\n"
                                 "no comment\n"
                                 "%5 = OpLabel ; 0x00000004\n"
                                 "%6 = OpLoad %int %i ; 0x0000000c\n"
                                 "     OpBranchConditional %6 %5 %9 ; 0x00000010\n"
                                 "     OpBranch %9 ; 0x00000014\n";
    const uint32_t words[] = {0x07230203, 2 << 16, 5, 1 << 16, 1 << 16, 1 << 16};
    const struct disasm_request request = {.object = {(const uint8_t *)words, sizeof words},
                                           .code = {4, 20}};
    assert_string_equal(lines_in(KIND_SPIRV, &request, output),
                        "0+8 label >%5: %5 = OpLabel\n"
                        "8+4 other_memory: %6 = OpLoad %int %i\n"
                        "c+4 other >%5: OpBranchConditional %6 %5 %9\n"
                        "10+4 other >%9: OpBranch %9\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_sass),
        cmocka_unit_test(reads_the_address_of_a_parameter),
        cmocka_unit_test(trusts_the_compilers_record_of_spills),
        cmocka_unit_test(reads_amdgpu),
        cmocka_unit_test(an_encodings_suffix_does_not_change_the_class),
        cmocka_unit_test(reads_spirv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
