/* AMD's machine code: its mnemonics, and llvm-objdump. */
#include "src/isa/amdgpu/amdgpu.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/isa/idioms.h"

static const struct meaning meanings[] = {
    {"v_mfma_ld_scale* v_wmma_ld_scale* v_illegal", .class = CLASS_OTHER},
    {"v_mfma_f64_*", .class = CLASS_FP64_TENSOR, .use = USE_MFMA},
    {"v_wmma_f64_*", .class = CLASS_FP64_TENSOR, .use = USE_WMMA},
    {"v_mfma_* v_smfmac_*", .class = CLASS_TENSOR, .use = USE_MFMA},
    {"v_wmma_* v_swmmac_*", .class = CLASS_TENSOR, .use = USE_WMMA},
    {"ds_*permute* ds_swizzle*", .class = CLASS_WARP},
    {"ds_gws_* ds_atomic_*barrier*", .class = CLASS_BARRIER},
    {"*ds_param_load *ds_direct_load exp export", .class = CLASS_OTHER_MEMORY},
    {"ds_read* ds_write* ds_load* ds_store_* ds_bvh* ds_nop", .class = CLASS_SHARED},
    {"ds_*", .class = CLASS_ATOMIC, .use = USE_ATOMICS},
    {"*_prefetch_b8 s_*prefetch_data*", .class = CLASS_OTHER_MEMORY},
    {"*_atomic_*", .class = CLASS_ATOMIC, .use = USE_ATOMICS, .marks = MARK_GLOBAL},
    {"scratch_load_lds_*", .class = CLASS_LOCAL},
    {"*_load_lds_* *_store_lds_* *_to_lds* *_from_lds*", .class = CLASS_ASYNC_COPY,
     .marks = MARK_GLOBAL},
    {"global_load* buffer_load* tbuffer_load* cluster_load*", .class = CLASS_GLOBAL_LOAD,
     .marks = MARK_GLOBAL},
    {"global_store* buffer_store* tbuffer_store*", .class = CLASS_GLOBAL_STORE,
     .marks = MARK_GLOBAL},
    {"flat_*", .class = CLASS_GENERIC, .marks = MARK_GLOBAL},
    {"scratch_*", .class = CLASS_LOCAL, .marks = MARK_SPILL},
    {"image_*", .class = CLASS_TEXTURE, .use = USE_TEXTURE, .marks = MARK_GLOBAL},
    {"s_load_* s_buffer_load_*", .class = CLASS_CONSTANT},
    {"s_store_* s_buffer_store_* s_scratch_*", .class = CLASS_OTHER_MEMORY, .marks = MARK_GLOBAL},
    {"s_barrier*", .class = CLASS_BARRIER},
    {"s_wait* s_nop v_nop s_delay_alu s_clause s_sleep* s_code_end", .class = CLASS_WAIT},
    {"s_branch", .class = CLASS_CONTROL, .flow = FLOW_BRANCH},
    {"s_cbranch_*fork s_cbranch_join", .class = CLASS_CONTROL},
    {"s_cbranch_* s_subvector_loop_*", .class = CLASS_CONTROL, .flow = FLOW_BRANCH,
     .marks = MARK_CONDITIONAL},
    {"s_call_* s_swappc_* s_swap_pc_*", .class = CLASS_CONTROL, .flow = FLOW_CALL},
    {"s_endpgm* s_setpc_* s_set_pc_* s_add_pc_* s_rfe_*", .class = CLASS_CONTROL, .flow = FLOW_END},
    {"s_trap", .class = CLASS_CONTROL, .use = USE_TRAP, .flow = FLOW_TRAP},
    {"s_sendmsg* s_set* s_*cache* s_*prefetch*", .class = CLASS_OTHER},
    {"s_*", .class = CLASS_UNIFORM},
    {"v_cvt_*_f64 v_cvt_f64_*", .class = CLASS_FP64_CONVERT, .use = USE_FP64},
    {"v_*_f64", .class = CLASS_FP64, .use = USE_FP64},
    {"v_cvt_*", .class = CLASS_CONVERT},
    {"v_read*lane_* v_writelane_* v_permlane*", .class = CLASS_WARP},
    {"v_*mov* v_*cndmask* v_accvgpr_* v_swap* v_perm_* v_pack_*", .class = CLASS_MOVE},
    {"v_rcp_* v_rsq_* v_sqrt_* v_exp_* v_log_* v_tanh_* v_sin_* v_cos_* v_s_*",
     .class = CLASS_SPECIAL},
    {"v_*f16 v_*_fp8 v_*_bf8", .class = CLASS_FP16},
    {"v_*_f32", .class = CLASS_FP32},
    {"v_*", .class = CLASS_INTEGER},
    {NULL, .class = CLASS_OTHER},
};

/* llvm-objdump adds the encoding to a mnemonic, as in v_mul_f64_e32 and v_add_f32_e64_dpp. */
static struct span mnemonic_in(struct span text)
{
    static const char *const suffixes[] = {"_dpp", "_sdwa", "_e32", "_e64"};
    struct span mnemonic = next_operand(&text);
    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (span_ends(mnemonic, span_of(suffixes[i])))
            mnemonic.size -= strlen(suffixes[i]);
    return mnemonic;
}

/* ---- llvm-objdump prints an instruction, then a comment with its address and its words ---- */

struct objdump_line {
    struct span text, mnemonic;
    struct extent at;
    uint64_t target; /* within the kernel; UNKNOWN if it has none there */
};

/* False if the line is no instruction of the kernel. */
static bool read_line(const struct disasm_request *request, struct span text,
                      struct objdump_line *line)
{
    const size_t mark = span_find(text, SPAN("// "));
    if (mark == NOT_FOUND || !is_space(text.data[0])) /* a symbol's name could look alike */
        return false;
    struct span comment = span_from(text, mark + 3),
                operands = span_trim(span_slice(text, 0, mark));
    uint64_t address, first = 0, word, size = 0;
    if (!span_number(span_split(&comment, ':'), 16, &address) ||
        !extent_holds((struct extent){request->origin.address, request->code.size}, address))
        return false;
    for (struct span hex; (hex = next_operand(&comment)).size && span_number(hex, 16, &word);) {
        if (!size)
            first = word;
        size += hex.size / 2;
    }
    *line = (struct objdump_line){
        .text = operands, .at = {address - request->origin.address, size}, .target = UNKNOWN};
    line->mnemonic = next_operand(&operands);
    const uint64_t target = (uint64_t)amdgpu_branch_target((uint32_t)line->at.offset, first);
    const bool branches =
        span_is(line->mnemonic, "s_branch") || span_starts(line->mnemonic, SPAN("s_cbranch_"));
    if (branches && is_digit(span_byte(next_operand(&operands), 0)) && target < request->code.size)
        line->target = target;
    return size > 0;
}

/* A branch's operand counts words and means little to a reader, so a label takes its place. */
static void add_instruction(struct tool_reader *reader, struct objdump_line line,
                            const bool *is_target)
{
    struct arena *arena = &reader->result->arena;
    if (is_target[line.at.offset / DWORD]) {
        const struct span label = span_of(arena_print(arena, ".L%" PRIx64 ":", line.at.offset));
        add_printed_label(reader, label, (struct extent){line.at.offset, 0},
                          span_slice(label, 0, label.size - 1));
    }
    struct span symbol = {0};
    if (line.target != UNKNOWN) {
        line.text =
            span_of(arena_print(arena, "%.*s .L%" PRIx64, SPAN_PRINT(line.mnemonic), line.target));
        symbol = span_from(line.text, line.mnemonic.size + 1);
    }
    add_printed(reader, line.text, line.at, symbol);
}

static void read_output(struct tool_reader *reader, struct span output)
{
    bool *is_target = allocate(reader->request->code.size / DWORD + 1, sizeof *is_target);
    struct objdump_line line;
    for (struct span rest = output; rest.size;)
        if (read_line(reader->request, span_split(&rest, '\n'), &line) && line.target != UNKNOWN)
            is_target[line.target / DWORD] = true;
    while (output.size)
        if (read_line(reader->request, span_split(&output, '\n'), &line))
            add_instruction(reader, line, is_target);
    free(is_target);
}

static void add_arguments(struct arena *arena, const struct disasm_request *request,
                          struct arguments *arguments)
{
    PUSH_IN(arena, arguments, "--disassemble");
    PUSH_IN(arena, arguments, "--disassemble-zeroes");
    /* From gfx10 on, llvm-objdump assumes waves of 32. */
    if (request->wave_size == 64 && span_starts(request->target, SPAN("gfx1")))
        PUSH_IN(arena, arguments, "--mattr=+wavefrontsize64");
    PUSH_IN(arena, arguments,
            arena_print(arena, "--start-address=%#" PRIx64, request->origin.address));
    PUSH_IN(arena, arguments,
            arena_print(arena, "--stop-address=%#" PRIx64,
                        add_capped(request->origin.address, request->code.size)));
}

static const struct disassembler llvm_objdump = {
    .name = "llvm-objdump",
    .variable = "GPUDIG_LLVM_OBJDUMP",
    .package = "a recent LLVM (the llvm package) or ROCm",
    .has_versioned_names = true,
    .folders = {{"ROCM_PATH", "/llvm/bin"},
                {NULL, "/opt/rocm/llvm/bin"},
                {NULL, "/opt/rocm-*/llvm/bin"}},
    .add_arguments = add_arguments,
    .read_output = read_output,
};

/* ---- For lint ---- */

/* A volatile access has a modifier that bypasses the caches. */
static bool bypasses_caches(const void *generation, struct span bytes,
                            const struct instruction *access)
{
    struct operands operands;
    struct arena arena = {0};
    struct text text = {.arena = &arena};
    amdgpu_read_operands(generation, bytes, access, &operands, &text);
    const char *modifiers = span_chars(text_span(&text));
    const bool bypasses = fits_any("*?glc* *?sc[01]* *scope:*", modifiers) &&
                          !strstr(modifiers, "glc slc"); /* which is merely nontemporal */
    arena_free(&arena);
    return bypasses;
}

static enum idiom idiom_of(const void *generation, struct span bytes,
                           const struct instruction *instruction)
{
    static const struct {
        const char *patterns;
        enum idiom idiom;
    } rows[] = {
        {"v_rcp_iflag_f32 v_rcp_f32 v_s_rcp_f32", IDIOM_RECIPROCAL},
        {"v_mul_lo_?32 s_mul_i32 v_mul_?32_?24 v_mad_?32_?24", IDIOM_LOW_PRODUCT},
        {"[vs]_mul_hi_u32 v_mad_*u64_u32 [vs]_mul_u64", IDIOM_HIGH_PRODUCT},
        {"[vs]_and_b32", IDIOM_BITWISE},
        {"v_*cndmask_b32 s_cselect_*", IDIOM_SELECT},
        {"v_cvt_f64_f32 v_cvt_f32_f64", IDIOM_FLOAT_TO_FLOAT},
        {"[vs]_trunc_f32", IDIOM_TRUNCATE},
        {"[vs]_cmp_ge_f32", IDIOM_AT_LEAST},
        {NULL, IDIOM_NONE},
    };
    static _Atomic uint8_t memos[MAX_OPCODES];
    const uint16_t opcode = instruction->opcode;
    if (instruction->width)
        return bypasses_caches(generation, bytes, instruction) ? IDIOM_VOLATILE : IDIOM_NONE;
    return FIRST_FITTING_ONCE(rows, amdgpu_opcode_name(opcode), &memos[opcode])->idiom;
}

static const struct idioms idioms = {
    .idiom_of = idiom_of,
    .runtime_functions = "__ocml* __ockl*",
    .short_scale = 0x4f7ffffe,
    .long_scale = 0x5f7ffffc,
    .stack = "scratch memory",
    .shared_memory = "LDS",
    .warp = "wavefront",
    .more_registers =
        "lower amdgpu_waves_per_eu, or declare a smaller block with __launch_bounds__",
};

const struct isa amdgpu_isa = {
    .kind = KIND_AMDGPU,
    .generation = amdgpu_generation,
    .for_wave = amdgpu_for_wave,
    .decode = amdgpu_decode,
    .opcode_count = amdgpu_opcode_count,
    .opcode_name = amdgpu_opcode_name,
    .read_operands = amdgpu_read_operands,
    .follow_modes = amdgpu_follow_modes,
    .launch_registers = 3, /* the coordinates of the work-item */
    .arguments = {REGISTERS_VECTOR, 0, 32},
    .stack_aperture = "src_private_base",
    .print_register = amdgpu_print_register,
    .find_addresses = amdgpu_find_addresses,
    .clear_schedule = amdgpu_clear_schedule,
    .clear_addresses = amdgpu_clear_addresses,
    .loop_tests = "s_cmp*", /* LLVM often gives a branch the line of the statement before it */
    .lower = amdgpu_lower,
    .lower_launch = amdgpu_lower_launch,
    .has_varying_sizes = true,
    .idioms = &idioms,
    .tool = &llvm_objdump,
    .mnemonic_in = mnemonic_in,
    .meanings = meanings,
    .stores = "*_store* ds_write*",
    .register_files = "v s a",
    .line_advice = "there is no line table: compile with -gline-tables-only",
};
