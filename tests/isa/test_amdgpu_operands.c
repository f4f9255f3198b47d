/* The operands of AMD's instructions. Each one's words are what llvm-mc makes of its text. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/isa/isa.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

struct read {
    const struct isa *isa;
    struct operands operands;
    struct text text;
};

/* The last instruction of the words. "gfx1100:64" is that target with waves of 64. */
static struct read read_last(const char *target, const uint32_t *words, size_t size)
{
    struct span wave = span_of(target);
    const struct decoder decoder = decoder_for(KIND_AMDGPU, span_split(&wave, ':'));
    const struct span bytes = {(const uint8_t *)words, size};
    struct instructions code = {0};
    decode_instructions(decoder, bytes, &code);
    struct read read = {decoder.isa, .text.arena = test_arena()};
    decoder.isa->read_operands(decoder.isa->for_wave(decoder.generation, wave.size ? 64 : 32),
                               bytes, &code.items[code.count - 1], &read.operands, &read.text);
    free(code.items);
    return read;
}

/* As "v2-3=rw". Then ~ is partial, - negated, l and h are halves, and * is indexed. */
static void describe_register(struct text *out, const struct isa *isa,
                              const struct operand *operand)
{
    const struct register_run run = operand->registers;
    const uint16_t last = (uint16_t)(run.first + run.count - 1);
    isa->print_register(out, run.file, run.first);
    if (run.count > 1 && run.file == REGISTERS_SPECIAL) {
        text_put(out, "-");
        isa->print_register(out, run.file, last);
    } else if (run.count > 1) {
        text_print(out, "-%d", last);
    }
    text_put(out, "=");
    for (unsigned bit = 0; bit < 7; bit++)
        if (operand->flags >> bit & 1)
            text_print(out, "%c", "rw~-lh*"[bit]);
}

/* @ marks a term of an address, and # a descriptor. "+2" adds to counter 2, "2<=0" waits for it. */
static const char *described(const struct read *read)
{
    const struct operands *operands = &read->operands;
    struct text out = {.arena = test_arena()};
    text_put(&out, operands->is_known ? "" : "unknown");
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        text_separate(&out, " ");
        if (each->kind == OPERAND_REGISTER)
            describe_register(&out, read->isa, each);
        else
            text_put(&out, each->kind == OPERAND_FIXED ? "fixed" : print("%" PRId64, each->value));
        if (each->role)
            text_put(&out, each->role == ROLE_ADDRESS ? "@" : "#");
    }
    for (int counter = 0; counter < MAX_COUNTERS; counter++) {
        if (operands->signals >> counter & 1)
            text_print(&out, " +%d", counter);
        if (operands->waits[counter] != NO_WAIT)
            text_print(&out, "%s%d<=%d", out.size ? " " : "", counter, operands->waits[counter]);
    }
    return span_chars(text_span(&out));
}

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__})
#define assert_read(target, spelling, description, ...)                                            \
    do {                                                                                           \
        const struct read read = read_last(target, WORDS(__VA_ARGS__));                            \
        assert_string_equal(span_chars(text_span(&read.text)), spelling);                          \
        assert_string_equal(described(&read), description);                                        \
    } while (0)

TEST(spans_and_implied_registers)
{
    assert_read("gfx942", "s_load_dwordx4 s[4:7], s[0:1], 0x10", "s4-7=w s0-1=r@ 16@ +2",
                0xc00a0100, 0x00000010);
    assert_read("gfx942", "v_fma_f64 v[0:1], -v[2:3], |s[4:5]|, 0.5 clamp",
                "v0-1=w v2-3=r- s4-5=r 4602678819172646912 exec_lo-exec_hi=r", 0xd1cc8200,
                0x23c00902);
    assert_read("gfx942", "v_addc_co_u32_e32 v1, vcc, -1, v3, vcc",
                "v1=w vcc_lo-vcc_hi=w -1 v3=r vcc_lo-vcc_hi=r exec_lo-exec_hi=r", 0x380206c1);
    assert_read("gfx942", "s_and_saveexec_b64 s[2:3], vcc",
                "s2-3=w vcc_lo-vcc_hi=r exec_lo-exec_hi=rw scc=w", 0xbe82206a);
    assert_read("gfx942", "s_cselect_b32 s0, s1, 0x12345", "s0=w s1=r 74565 scc=r", 0x8500ff01,
                0x00012345);
    assert_read("gfx942", "s_addk_i32 s3, 0xff00", "s3=rw -256 scc=w", 0xb703ff00);
    assert_read("gfx942", "v_fmamk_f32 v1, v2, 0x3e99999a, v3",
                "v1=w v2=r 1050253722 v3=r exec_lo-exec_hi=r", 0x2e020702, 0x3e99999a);
    assert_read("gfx1030", "v_div_fmas_f32 v0, v1, v2, v3",
                "v0=w v1=r v2=r v3=r vcc_lo=r exec_lo=r", 0xd56f0000, 0x040e0501);
    assert_read("gfx1100", "v_cmpx_gt_u32_e32 s4, v0", "s4=r v0=r exec_lo=rw", 0x7d980004);
    assert_read("gfx1100", "v_dual_fmac_f32 v0, v1, v2 :: v_dual_cndmask_b32 v5, v6, v7",
                "v0=rw v1=r v2=r v5=w v6=r v7=r vcc_lo=r exec_lo=r", 0xc8120501, 0x00040f06);
    assert_read("gfx803", "ds_read_b32 v1, v2 offset:8", "v1=w v2=r@ 8@ exec_lo-exec_hi=r m0=r +2",
                0xd86c0008, 0x01000002);
}

TEST(the_size_of_a_wave_changes_operands)
{
    /* Older assemblers leave the field of the result 0. */
    assert_read("gfx1030", "v_cmpx_gt_i32_e64 s9, v3", "s9=r v3=r exec_lo=rw", 0xd4940000,
                0x00020609);
    assert_read("gfx1100", "v_cmp_lt_i32_e64 s2, v0, v1", "s2=w v0=r v1=r exec_lo=r", 0xd4410002,
                0x00020300);
    assert_read("gfx1100:64", "v_cmp_lt_i32_e64 s[2:3], v0, v1",
                "s2-3=w v0=r v1=r exec_lo-exec_hi=r", 0xd4410002, 0x00020300);
    assert_read("gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]",
                "v0-7=w v8-15=r v16-23=r v0-7=r exec_lo=r", 0xcc404000, 0x1c022108);
    assert_read("gfx1100:64", "v_wmma_f32_16x16x16_f16 v[0:3], v[8:15], v[16:23], v[0:3]",
                "v0-3=w v8-15=r v16-23=r v0-3=r exec_lo-exec_hi=r", 0xcc404000, 0x1c022108);
}

TEST(matrices_span_what_their_formats_need)
{
    assert_read("gfx90a", "v_mfma_f32_32x32x8f16 a[0:15], v[2:3], a[20:21], 1.0 cbsz:1 blgp:2",
                "a0-15=w v2-3=r a20-21=r 1065353216 exec_lo-exec_hi=r", 0xd3cc8100, 0x53ca2902);
    assert_read("gfx942", "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12",
                "v0-3=rw v4-5=r v8-11=r v12=r exec_lo-exec_hi=r", 0xd3e20000, 0x04321104);
    assert_read("gfx950",
                "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:9], v[12:15], v[0:3], v24, v25 "
                "op_sel_hi:[0,0,0] cbsz:2 blgp:4",
                "v0-3=w v4-9=r v12-15=r v0-3=r v24=r v25=r exec_lo-exec_hi=r", 0xd3ac0000,
                0x00023318, 0xd3ad0a00, 0x84021904);
}

TEST(some_writes_keep_a_part)
{
    assert_read("gfx1201", "v_cndmask_b16 v2, v2, v10.h, s3", "v2=wl v2=rl v10=rh s3=r exec_lo=r",
                0xd65d1002, 0x000e1502);
    assert_read("gfx942", "v_cvt_pk_f32_fp8_sdwa v[38:39], v192 src0_sel:WORD_1",
                "v38-39=w v192=rh exec_lo-exec_hi=r", 0x7e4cacf9, 0x000506c0);
    assert_read("gfx906", "v_add_f32_dpp v1, v2, v3 row_shr:1 row_mask:0xf bank_mask:0xf",
                "v1=w~ v2=r v3=r exec_lo-exec_hi=r", 0x020206fa, 0xff011102);
    assert_read("gfx906",
                "v_add_f32_dpp v1, v2, v3 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1",
                "v1=w v2=r v3=r exec_lo-exec_hi=r", 0x020206fa, 0xff091102);
    assert_read("gfx906",
                "v_or_b32_sdwa v1, sext(v2), s3 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE "
                "src0_sel:BYTE_1 src1_sel:DWORD",
                "v1=wh v2=rl s3=r exec_lo-exec_hi=r", 0x280206f9, 0x86091502);
    assert_read("gfx906", "v_writelane_b32 v7, s4, 3", "v7=w~ s4=r 3", 0xd28a0007, 0x00010604);
    assert_read("gfx906", "global_load_short_d16_hi v1, v[2:3], off",
                "v1=wh v2-3=r@ exec_lo-exec_hi=r +0", 0xdc948000, 0x017f0002);
    assert_read("gfx1100", "v_add_f16_e32 v1.h, v2.l, v3.h", "v1=wh v2=rl v3=rh exec_lo=r",
                0x65030702);
    assert_read("gfx1201", "v_add_f16_e32 v1, 1.0, v3", "v1=wl 15360 v3=rl exec_lo=r", 0x640206f2);
    assert_read("gfx1030", "v_movrels_b32_e32 v1, v8", "v1=w v8=r* exec_lo=r m0=r", 0x7e028708);
}

TEST(an_address_has_its_terms)
{
    assert_read("gfx942", "global_store_dwordx2 v1, a[2:3], s[4:5] offset:-16 nt",
                "v1=r@ a2-3=r s4-5=r@ -16@ exec_lo-exec_hi=r +0", 0xdc769ff0, 0x00840201);
    assert_read("gfx1030", "global_atomic_add v0, v[2:3], v4, off glc",
                "v0=w v2-3=r@ v4=r exec_lo=r +0", 0xdcc98000, 0x007d0402);
    assert_read("gfx1030", "global_atomic_add v[2:3], v4, off", "v2-3=r@ v4=r exec_lo=r +1",
                0xdcc88000, 0x007d0402);
    assert_read("gfx90a", "buffer_atomic_add v1, v[2:3], s[8:11], s5 idxen offen glc",
                "v1=rw v2-3=r@ s8-11=r# s5=r@ exec_lo-exec_hi=r +0", 0xe1087000, 0x05020102);
    assert_read("gfx942", "buffer_load_dword v2, s[8:11], 0 offen lds",
                "v2=r@ s8-11=r# 0@ exec_lo-exec_hi=r m0=r +0", 0xe0511000, 0x80020002);
    assert_read("gfx942", "ds_write2st64_b32 v1, v2, v3 offset0:1 offset1:2",
                "v1=r@ v2=r v3=r 256@ 512@ exec_lo-exec_hi=r +2", 0xd81e0201, 0x00030201);
    assert_read("gfx1201", "flat_load_b32 v1, v[2:3] th:TH_LOAD_NT scope:SCOPE_DEV",
                "v1=w v2-3=r@ exec_lo=r +0 +2", 0xec05007c, 0x00180001, 0x00000002);
    assert_read(
        "gfx1030", "image_sample v[0:2], [v4, v9], s[0:7], s[8:11] dmask:0xd dim:SQ_RSRC_IMG_2D",
        "v0-2=w v4=r@ v9=r@ s0-7=r# s8-11=r# exec_lo=r +0", 0xf0800d0a, 0x00400004, 0x00000009);
    assert_read("gfx1250", "global_load_async_to_lds_b32 v1, v[2:3], off",
                "v1=r v2-3=r@ exec_lo=r +5", 0xee18007c, 0x00000001, 0x00000002);
}

TEST(a_wait_has_its_limits)
{
    assert_read("gfx942", "s_waitcnt vmcnt(17) lgkmcnt(0)", "0<=17 2<=0", 0xbf8c4071);
    assert_read("gfx1100", "s_waitcnt lgkmcnt(3)", "2<=3", 0xbf89fc37);
    assert_read("gfx1100", "s_waitcnt_vscnt null, 0x2", "fixed 2 1<=2", 0xbc7c0002);
    assert_read("gfx1201", "s_wait_loadcnt_dscnt 0x301", "769 0<=3 2<=1", 0xbfc80301);
}

TEST(fields_with_names_are_spelled)
{
    assert_read("gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instid1(SALU_CYCLE_1)", "",
                0xbf870481);
    assert_read("gfx1201", "s_wait_alu depctr_sa_sdst(0)", "", 0xbf88ff9e);
    assert_read("gfx1100", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "3 m0=r +2", 0xbfb60003);
    assert_read("gfx906", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3", "1 3", 0xba000901,
                0x00000003);
    assert_read("gfx906", "ds_swizzle_b32 v1, v2 offset:swizzle(BITMASK_PERM,\"01pip\")",
                "v1=w v2=r 2311 exec_lo-exec_hi=r +2", 0xd87a0907, 0x01000002);
    assert_read("gfx1100", "v_mov_b32_dpp v1, v2 dpp8:[7,6,5,4,3,2,1,0] fi:1",
                "v1=w v2=r 342391 exec_lo=r", 0x7e0202ea, 0x05397702);
    assert_read("gfx1250", "v_add_f64_e32 v[0:1], 0x400921fb54442d18, v[2:3]",
                "v0-1=w 4614256656552045848 v2-3=r exec_lo=r", 0x040004fe, 0x54442d18, 0x400921fb);
    assert_read("gfx942", "s_addc_u32 s1, s1, lit(0x0)", "s1=w s1=r 0 scc=rw", 0x8201ff01,
                0x00000000);
}

TEST(a_branch_leads_to_an_offset)
{
    assert_read("gfx942", "s_cbranch_scc1 0x0", "0 scc=r", 0xbf800000, 0xbf85fffe);
}

TEST(an_operand_has_its_place_in_the_text)
{
    const struct read read = read_last("gfx942", WORDS(0xd1cc8200, 0x23c00902));
    const char *places = "";
    for (const struct operand *each = read.operands.items;
         each < read.operands.items + read.operands.count; each++)
        places = print("%s<%.*s>", places, each->text_size, read.text.bytes + each->text_start);
    assert_string_equal(places, "<v[0:1]><v[2:3]><s[4:5]><0.5><>");
}

TEST(gds_takes_its_base_from_m0)
{
    assert_read("gfx900", "ds_add_u32 v1, v2 gds", "v1=r@ v2=r exec_lo-exec_hi=r m0=r +2",
                0xd8010000, 0x201);
    assert_read("gfx900", "ds_add_u32 v1, v2", "v1=r@ v2=r exec_lo-exec_hi=r +2", 0xd8000000,
                0x201);
}

TEST(shaders_export_interpolate_and_gather)
{
    assert_read("gfx1030", "exp mrt0 v1, v1, v2, v2 done compr vm",
                "v1=r v1=r v2=r v2=r exec_lo=r +4", 0xf8001c0f, 0x201);
    assert_read("gfx900", "v_interp_p2_f32_e32 v1, v2, attr3.y",
                "v1=rw v2=r exec_lo-exec_hi=r m0=r", 0xd4050d02);
    assert_read("gfx1100", "v_interp_p2_f32 v0, v1, v2, v3 wait_exp:3",
                "v0=w v1=r v2=r v3=r exec_lo=r 4<=3", 0xcd010300, 0x040e0501);
    assert_read("gfx1201", "ds_param_load v1, attr3.y wait_va_vdst:2 wait_vm_vsrc:0",
                "v1=w exec_lo=r m0=r +4", 0xce020d01);
    assert_read("gfx1201",
                "image_gather4 v[4:5], v1, s[8:15], s[12:15] dmask:0x1 dim:SQ_RSRC_IMG_2D a16 d16",
                "v4-5=w v1=r@ s8-15=r# s12-15=r# exec_lo=r +5", 0xe44bc061, 0x06001004, 1);
}

TEST(bits_that_nothing_explains_make_it_unknown)
{
    assert_read("gfx1201", "global_load_b32 v1, v[2:3], off", "v1=w v2-3=r@ exec_lo=r +0",
                0xee05007c, 1, 2);
    assert_read("gfx1201", "global_load_b32 ? 0xee05017c 0x00000001 0x00000002", "unknown",
                0xee05017c, 1, 2);
    /* A pair that is not aligned, a run past v255, a literal where there can be none, and no
     * opcode. */
    assert_read("gfx942", "s_mov_b64 ? 0xbe810102", "unknown", 0xbe810102);
    assert_read("gfx906", "ds_read_b64 ? 0xd8ec0000 0xff000001", "unknown", 0xd8ec0000, 0xff000001);
    assert_read("gfx942", "v_fma_f32 ? 0xd1cb0000 0x03fe0501", "unknown", 0xd1cb0000, 0x03fe0501);
    assert_read("gfx942", "? 0xffffffff", "unknown", 0xffffffff);
}

/* ---- Whole kernels ---- */

TEST(a_listing_has_its_kernels_size_of_wave)
{
    const char *listing = rows_of(0, "disasm operands/wave64.co --all --columns text");
    assert_contains(listing, "v_wmma_f32_16x16x16_f16 v[16:19], v[0:7], v[8:15], v[16:19]");
    assert_contains(listing, "v_cndmask_b32_e32 v0, 7, v0, vcc\""); /* in a function */
    assert_int_equal(count_of(listing, "vcc_lo"), 0);
}

TEST(a_stack_in_a_buffer_is_local_memory)
{
    assert_string_equal(rows_of(0, "kernels operands/stack-*.co --columns "
                                   "target,local_ops,global_loads,global_stores,widest_load"),
                        "gfx1030,2,1,1,1\ngfx1250,3,1,1,1\ngfx90a,4,1,1,1\n");
}

TEST(moves_to_agprs_are_spills_where_no_matrix_needs_them)
{
    assert_string_equal(
        rows_of(
            0,
            "kernels operands/agprs.co --columns name,spills,loop_spills,sgpr_spills --sort name"),
        "crowded,3,2,0\nmatrix,0,0,0\nmixed,4,2,0\n");
    out_of(1, gpudig("check operands/agprs.co --require 'loop_spills == 0'"));
}

TEST(such_spills_count_where_no_record_tells_of_agprs)
{
    const struct span whole = fixture("operands/agprs.co"), key = SPAN(".agpr_count");
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    const struct span copy = {bytes, whole.size};
    for (size_t at; (at = span_find(copy, key)) != NOT_FOUND;)
        bytes[at + 1] = 'x';
    const char *path = write_temporary("old.co", copy);
    assert_string_equal(rows_of(0, "kernels %s --columns name,agprs,spills --sort name", path),
                        "crowded,,3\nmatrix,,0\nmixed,,4\n");
}

TEST(an_unknown_instruction_leaves_such_spills_a_bound)
{
    const struct span whole = fixture("operands/agprs.co"), matrix = SPAN("\xc2\xd3");
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    for (size_t at; (at = span_find((struct span){bytes, whole.size}, matrix)) != NOT_FOUND;)
        bytes[at] = 0xb4;
    const char *path = write_temporary("later.co", (struct span){bytes, whole.size});
    assert_string_equal(rows_of(0, "kernels %s --columns name,spills --sort name", path),
                        "crowded,3\nmatrix,\nmixed,\n");
}

TEST(each_half_of_a_pair_counts)
{
    const char *tables[] = {"--by opcode", "--by opcode --loop 0x40"};
    for (size_t i = 0; i < COUNT(tables); i++)
        assert_string_equal(rows_of(0,
                                    "mix operands/pairs.co %s --columns name,count --sort name "
                                    "--where 'count == 8'",
                                    tables[i]),
                            "v_dual_and_b32,8\nv_dual_mul_f32,8\n");
    assert_string_equal(rows_of(0, "mix operands/pairs.co --columns name,count --sort name --where "
                                   "'count >= 8 && name != \"wait\"'"),
                        "fp32,12\ninteger,8\n");
    assert_string_equal(rows_of(0, "mix operands/pairs.co --by loop --columns outline"),
                        "\"8×v_dual_mul_f32, 8×v_dual_and_b32, 4×v_dual_add_f32\"\n");
}

TEST(a_jump_to_an_unknown_place_leaves_such_spills_a_bound)
{
    const struct span whole = fixture("operands/agprs.co"), branch = SPAN("\x0c\0\x85\xbf"),
                      jump = SPAN("\0\x1d\x80\xbe"); /* s_setpc_b64 s[0:1] */
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    memcpy(bytes + span_find(whole, branch), jump.data, jump.size);
    const char *path = write_temporary("jumps.co", (struct span){bytes, whole.size});
    assert_string_equal(rows_of(0, "kernels %s --columns name,spills --sort name", path),
                        "crowded,3\nmatrix,0\nmixed,\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_and_implied_registers),
        cmocka_unit_test(the_size_of_a_wave_changes_operands),
        cmocka_unit_test(matrices_span_what_their_formats_need),
        cmocka_unit_test(some_writes_keep_a_part),
        cmocka_unit_test(an_address_has_its_terms),
        cmocka_unit_test(a_wait_has_its_limits),
        cmocka_unit_test(fields_with_names_are_spelled),
        cmocka_unit_test(a_branch_leads_to_an_offset),
        cmocka_unit_test(an_operand_has_its_place_in_the_text),
        cmocka_unit_test(gds_takes_its_base_from_m0),
        cmocka_unit_test(shaders_export_interpolate_and_gather),
        cmocka_unit_test(bits_that_nothing_explains_make_it_unknown),
        cmocka_unit_test(a_listing_has_its_kernels_size_of_wave),
        cmocka_unit_test(a_stack_in_a_buffer_is_local_memory),
        cmocka_unit_test(moves_to_agprs_are_spills_where_no_matrix_needs_them),
        cmocka_unit_test(such_spills_count_where_no_record_tells_of_agprs),
        cmocka_unit_test(an_unknown_instruction_leaves_such_spills_a_bound),
        cmocka_unit_test(each_half_of_a_pair_counts),
        cmocka_unit_test(a_jump_to_an_unknown_place_leaves_such_spills_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
