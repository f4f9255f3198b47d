/* SASS, NVIDIA's machine code: its mnemonics, how it is spelt, and nvdisasm. */
#include "src/isa/sass/sass.h"

#include <inttypes.h>

#include "parsers/elf/elf.h"
#include "src/gpus/gpus.h"

static const struct meaning meanings[] = {
    {"UTC*MMA", .class = CLASS_TENSOR, .use = USE_TCGEN05},
    {"*GMMA", .class = CLASS_TENSOR, .use = USE_WGMMA},
    {"DMMA", .class = CLASS_FP64_TENSOR, .use = USE_MMA_SYNC},
    {"*MMA", .class = CLASS_TENSOR, .use = USE_MMA_SYNC},
    {"DADD DMUL DFMA DSETP DSET DMNMX", .class = CLASS_FP64, .use = USE_FP64},
    {"LDG", .class = CLASS_GLOBAL_LOAD, .marks = MARK_GLOBAL},
    {"STG USTGR", .class = CLASS_GLOBAL_STORE, .marks = MARK_GLOBAL},
    {"LD ST", .class = CLASS_GENERIC, .marks = MARK_GLOBAL},
    {"LDS STS LDSM STSM", .class = CLASS_SHARED},
    {"LDL STL", .class = CLASS_LOCAL, .marks = MARK_SPILL},
    {"LDC ULDC LDCU", .class = CLASS_CONSTANT},
    {"LDGSTS", .class = CLASS_ASYNC_COPY, .use = USE_CP_ASYNC, .marks = MARK_GLOBAL},
    {"UBLKCP UBLKRED UTMALDG UTMASTG UTMAREDG", .class = CLASS_ASYNC_COPY, .use = USE_TMA,
     .marks = MARK_GLOBAL},
    {"ATOMS REDAS", .class = CLASS_ATOMIC, .use = USE_ATOMICS},
    {"ATOM ATOMG RED REDG UREDGR SUATOM SURED", .class = CLASS_ATOMIC, .use = USE_ATOMICS,
     .marks = MARK_GLOBAL},
    {"TEX* TLD* TXD TXQ TMML SULD SUST", .class = CLASS_TEXTURE, .use = USE_TEXTURE,
     .marks = MARK_GLOBAL},
    {"LDGMC UBLKPF UTMAPF", .class = CLASS_OTHER_MEMORY, .marks = MARK_GLOBAL},
    {"LDTM STTM UTCCP UTCSHIFT", .class = CLASS_OTHER_MEMORY, .use = USE_TCGEN05},
    {"STAS UMEMSETS", .class = CLASS_OTHER_MEMORY},
    {"NOP", .class = CLASS_FILLER},
    {"*DEPBAR *ERRBAR NANOSLEEP YIELD UTMACMDFLUSH", .class = CLASS_WAIT},
    {"*BAR UCGABAR* SYNCS WARPSYNC WARPGROUP* FENCE ARRIVES", .class = CLASS_BARRIER},
    {"BRA", .class = CLASS_CONTROL, .flow = FLOW_BRANCH},
    {"BRX BRXU JMP JMX JMXU", .class = CLASS_CONTROL, .flow = FLOW_INDIRECT},
    {"CALL", .class = CLASS_CONTROL, .flow = FLOW_CALL},
    {"EXIT RET KILL", .class = CLASS_CONTROL, .flow = FLOW_END},
    {"BPT", .class = CLASS_CONTROL, .use = USE_TRAP, .flow = FLOW_TRAP},
    {"BSSY BSYNC BREAK BMOV ENDCOLLECTIVE", .class = CLASS_CONTROL},
    {"SHFL VOTE* MATCH *REDUX ELECT MOVM", .class = CLASS_WARP},
    {"USETMAXREG", .class = CLASS_OTHER, .use = USE_SETMAXNREG},
    {"UTCATOMSWS", .class = CLASS_OTHER, .use = USE_TCGEN05},
    {"UTC* UTMA* UGETNEXTWORKID UVIRTCOUNT", .class = CLASS_OTHER},
    {"U*", .class = CLASS_UNIFORM},
    {"MUFU", .class = CLASS_SPECIAL},
    {"FCHK", .class = CLASS_FP32, .use = USE_DIVISION},
    {"[FI]2[FI]* FRND", .class = CLASS_CONVERT},
    {"MOV* RPCMOV SEL FSEL PRMT *2R *2UR R2P LEPC", .class = CLASS_MOVE},
    {"I* VI* VABSDIFF* LOP* PLOP3 LEA SHF SHL SHR SGXT BMSK BREV FLO POPC XMAD",
     .class = CLASS_INTEGER},
    {"F*", .class = CLASS_FP32},
    {"H* VHMNMX", .class = CLASS_FP16},
    {NULL, .class = CLASS_OTHER},
};

/* ---- Its spelling ---- */

/* Before it may stand a brace, for dual issue, and a predicate. */
static struct span mnemonic_in(struct span text)
{
    struct span word = next_operand(&text);
    while (span_is(word, "{") || span_starts(word, SPAN("@")))
        word = next_operand(&text);
    return span_until(span_until(word, '.'), ';');
}

/* Parameters lie in bank 0: "c[0x0][0x210]", or "c[0x0][R2+0x210]". */
static uint64_t parameter_address(struct span text)
{
    const struct span bank = SPAN("c[0x0][");
    const size_t at = span_find(text, bank);
    if (at == NOT_FOUND)
        return UNKNOWN;
    const struct span inside = span_until(span_from(text, at + bank.size), ']');
    uint64_t address;
    if (!span_number(span_from(inside, span_find_last(inside, '+') + 1), 16, &address))
        return UNKNOWN;
    return address;
}

/* ---- nvdisasm prints labels, and instructions that follow their offset in a comment ---- */

struct printout {
    struct tool_reader *reader;
    uint64_t start; /* of the kernel in its section, from which the offsets count */
    uint64_t instruction_size;
    VECTOR(struct span) labels; /* waiting for the offset of the next instruction */
};

/* A function can lie inside its caller's section, all of which nvdisasm prints. */
static uint64_t offset_in_section(struct arena *arena, const struct disasm_request *request)
{
    struct parse parse = parse_alone(request->object, arena);
    struct elf elf;
    if (!elf_open(&elf, &parse))
        return 0;
    const struct elf_symbols symbols = elf_symbols(&parse, &elf);
    if (request->origin.symbol_index >= symbols.count)
        return 0;
    return elf_symbol(&elf, &symbols, request->origin.symbol_index, NULL).value;
}

/* "`(.L_x_1)". That of RET is only a base address. */
static struct span symbol_in(struct span text)
{
    const struct span symbol = span_until(span_from(text, span_until(text, '`').size + 2), ')');
    return symbol.size && span_is(mnemonic_in(text), "RET") ? (struct span){0} : symbol;
}

static void read_instruction(struct printout *printout, struct span line)
{
    line = span_from(line, 2);
    uint64_t offset;
    if (!span_number(span_split(&line, '*'), 16, &offset) || span_byte(line, 0) != '/')
        return;
    const size_t label_count = printout->labels.count;
    printout->labels.count = 0;
    if (offset < printout->start)
        return;
    offset -= printout->start;
    for (size_t i = 0; i < label_count; i++) {
        const struct span label = printout->labels.items[i];
        add_printed_label(printout->reader, label, (struct extent){offset, 0},
                          span_slice(label, 0, label.size - 1));
    }

    const struct span text = span_trim(span_from(line, 1));
    add_printed(printout->reader, text, (struct extent){offset, printout->instruction_size},
                symbol_in(text));
}

static void read_output(struct tool_reader *reader, struct span output)
{
    enum { OLD_SIZE = 8 };
    const struct disasm_request *request = reader->request;
    const struct gpu gpu = gpu_from_target(request->target);
    struct arena scratch = {0};
    struct printout printout = {
        .reader = reader,
        .start = min_u64(offset_in_section(&scratch, request), request->code.offset),
        .instruction_size = SASS_SIZE,
    };
    if (gpu.sm && gpu.sm < SASS_FIRST_SM) {
        printout.instruction_size = OLD_SIZE;
        reader->slack = OLD_SIZE; /* words of scheduling stand between the instructions */
    }
    while (output.size) {
        const struct span line = span_trim(span_split(&output, '\n'));
        if (span_starts(line, SPAN("/*")))
            read_instruction(&printout, line);
        else if (span_ends(line, SPAN(":")) && !span_starts(line, SPAN(".text.")))
            PUSH_IN(&scratch, &printout.labels, line);
    }
    arena_free(&scratch);
}

static void add_arguments(struct arena *arena, const struct disasm_request *request,
                          struct arguments *arguments)
{
    PUSH_IN(arena, arguments, "--print-code");
    PUSH_IN(arena, arguments, "--no-dataflow");
    PUSH_IN(arena, arguments, "--cuda-function-index");
    PUSH_IN(arena, arguments, arena_print(arena, "%" PRIu64, request->origin.symbol_index));
}

static const struct disassembler nvdisasm = {
    .name = "nvdisasm",
    .variable = "GPUDIG_NVDISASM",
    .package = "the CUDA toolkit's cuda-nvdisasm package",
    .folders = {{"CUDA_HOME", "/bin"},
                {"CUDA_PATH", "/bin"},
                {NULL, "/usr/local/cuda/bin"},
                {NULL, "/usr/local/cuda-*/bin"},
                {NULL, "/opt/cuda/bin"}},
    .add_arguments = add_arguments,
    .read_output = read_output,
};

const struct isa sass_isa = {
    .kind = KIND_CUBIN,
    .generation = sass_generation,
    .decode = sass_decode,
    .count = sass_count,
    .opcode_count = sass_opcode_count,
    .opcode_name = sass_opcode_name,
    .read_operands = sass_read_operands,
    .text_ending = SPAN_INIT(" ;"),
    .arguments = {REGISTERS_VECTOR, 4, 18}, /* the last two have the address to return to */
    .stack_pointer = {REGISTERS_VECTOR, 1, 1},
    .print_register = sass_print_register,
    .find_addresses = sass_find_addresses,
    .clear_schedule = sass_clear_schedule,
    .schedule_text = sass_schedule_text,
    .stall = sass_stall,
    .schedule_heading = "waits  R  W stall",
    .register_limit = sass_register_limit,
    .skim = sass_skim,
    .find_slow_paths = sass_find_slow_paths,
    .slow_functions =
        "*__cuda_*_slowpath* *__cuda_*_mediumpath* *__cuda_*_f64_full *__internal_*_slowpath*",
    .idioms = &sass_idioms,
    .lower = sass_lower,
    .tool = &nvdisasm,
    .mnemonic_in = mnemonic_in,
    .meanings = meanings,
    .stores = "ST*",
    .register_files = "R UR P UP B SB",
    .operand_hint = ".reuse",
    .parameter_address = parameter_address,
    .line_advice = "there is no line table: compile with nvcc -lineinfo",
    .ptx_lines_section = ".nv_debug_line_sass",
    .ptx_text_section = ".nv_debug_ptx_txt",
};
