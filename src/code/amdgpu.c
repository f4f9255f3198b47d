/* What llvm-objdump prints: an instruction, then a comment with its address and its words. */
#include "src/code/isa.h"

enum { WORD = 4 };

/* The operand counts words and means little to a reader, so the destination is added to it. */
static void read_branch(struct lister *lister, struct listing_line *line, uint64_t word)
{
    const int64_t distance = WORD * (int64_t)(int16_t)(word & 0xffff);
    const uint64_t to = extent_end(line->at) + (uint64_t)distance;
    const struct extent code = lister->request->code;
    lister_branch(lister, (struct span){0}, to);
    if (extent_holds(code, to))
        line->text = span_of(arena_print(&lister->result->arena, "%.*s  ; to +0x%" PRIx64,
                                         SPAN_PRINT(line->text), to - code.offset));
}

static void read_instruction(struct lister *lister, struct span text, struct span comment)
{
    const struct disasm_request *request = lister->request;
    uint64_t address, first = 0, word, size = 0;
    if (!span_number(span_split(&comment, ':'), 16, &address) || address < request->origin.address)
        return;
    for (struct span hex; (hex = next_operand(&comment)).size && span_number(hex, 16, &word);) {
        if (!size)
            first = word;
        size += hex.size / 2;
    }
    struct span operands = text;
    const struct span mnemonic = next_operand(&operands);
    const struct extent at = {add_capped(request->code.offset, address - request->origin.address),
                              size};
    struct listing_line *line = size ? lister_add(lister, text, at, mnemonic) : NULL;
    if (!line)
        return;
    if (span_is(mnemonic, "s_branch") || (span_starts(mnemonic, SPAN("s_cbranch_")) &&
                                          is_digit(span_byte(next_operand(&operands), 0))))
        read_branch(lister, line, first);
}

static void read_output(struct lister *lister, struct span output)
{
    while (output.size) {
        const struct span line = span_split(&output, '\n');
        const size_t comment = span_find(line, SPAN("// "));
        if (comment != NOT_FOUND && is_space(line.data[0])) /* a symbol's name could look alike */
            read_instruction(lister, span_trim(span_slice(line, 0, comment)),
                             span_from(line, comment + 3));
    }
}

static void add_arguments(struct arena *arena, const struct disasm_request *request,
                          struct arguments *arguments)
{
    PUSH_IN(arena, arguments, "--disassemble");
    PUSH_IN(arena, arguments, "--disassemble-zeroes");
    PUSH_IN(arena, arguments,
            arena_print(arena, "--start-address=%#" PRIx64, request->origin.address));
    PUSH_IN(arena, arguments,
            arena_print(arena, "--stop-address=%#" PRIx64,
                        add_capped(request->origin.address, request->code.size)));
}

const struct isa_info amdgpu_isa = {
    .tool = {.name = "llvm-objdump",
             .variable = "GPUDIG_LLVM_OBJDUMP",
             .package = "a recent LLVM (the llvm package) or ROCm",
             .has_versioned_names = true,
             .folders = {{"ROCM_PATH", "/llvm/bin"},
                         {NULL, "/opt/rocm/llvm/bin"},
                         {NULL, "/opt/rocm-*/llvm/bin"}}},
    .add_arguments = add_arguments,
    .read_output = read_output,
};
