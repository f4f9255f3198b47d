#include "src/code/bare_listing.h"

#include <inttypes.h>

#include "src/base/text.h"
#include "src/code/lister.h"
#include "src/instructions/decoder.h"

static void add_line(struct lister *lister, const struct instruction *instruction,
                     struct arena *scratch)
{
    const struct disasm_request *request = lister->request;
    const enum isa isa = kind_info(request->kind)->isa;
    struct text text = {.arena = scratch};
    text_put(&text, guard_text(scratch, instruction));
    text_separate(&text, " ");
    text_put(&text, opcode_name(isa, instruction->opcode));
    if (instruction->width && isa == ISA_SASS)
        text_print(&text, ".%d", 8 * instruction->width);
    const bool has_target =
        (instruction->marks & MARK_TARGET) &&
        extent_holds((struct extent){0, request->code.size}, (uint64_t)instruction->target);
    if (has_target)
        text_print(&text, " 0x%" PRIx32, (uint32_t)instruction->target);

    const struct extent at = {request->code.offset + instruction->offset, instruction->size};
    struct listing_line *line = lister_add(lister, text_span(&text), at, SPAN(""));
    line->class = instruction->class;
    if (has_target)
        lister_branch(lister, (struct span){0},
                      request->code.offset + (uint64_t)instruction->target);
}

static void add_lines(struct lister *lister, struct span output)
{
    (void)output;
    struct arena scratch = {0};
    for (size_t i = 0; i < lister->request->decoded->count; i++) {
        add_line(lister, &lister->request->decoded->items[i], &scratch);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

void list_bare(const struct disasm_request *request, struct disassembly *result)
{
    lister_read(add_lines, request, (struct span){0}, result);
}
