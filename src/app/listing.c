#include "src/app/listing.h"

#include "src/base/printable.h"
#include "src/engine/lease.h"

struct span listing_line_text(struct arena *arena, struct node *kernel,
                              const struct listing_line *line)
{
    const uint64_t offset = node_contents(kernel->parent).at.offset + line->at.offset;
    struct text text = {.arena = arena};
    if (!line->is_label && offset >= kernel->at.offset)
        text_print(&text, "  %06" PRIx64 "  ", offset - kernel->at.offset);
    else if (!line->is_label)
        text_repeat(&text, " ",
                    LISTING_MARGIN); /* a declaration that the kernel's code refers to */
    text_printable(&text, line->text, terminal_charset());
    text_put(&text, line->is_spill ? "  // spill" : "");
    return text_span(&text);
}

void listing_write(struct output *out, struct node *kernel, const struct disassembly *disassembly)
{
    struct arena scratch = {0};
    struct text text = {0};
    text_put(&text, "// ");
    text_printable(&text, node_demangled(kernel)->text, terminal_charset());
    text_put(&text, "\n// ");
    text_printable(&text, node_target(kernel), terminal_charset());
    text_print(&text, ", %s\n", instruction_mix(&scratch, disassembly));
    for (size_t i = 0; i < disassembly->lines.count && output_drain(out, &text, true); i++) {
        text_add(&text, listing_line_text(&scratch, kernel, &disassembly->lines.items[i]));
        text_put(&text, "\n");
        arena_reset(&scratch);
    }
    output_drain(out, &text, false);
    text_free(&text);
    arena_free(&scratch);
}

const char *listing_write_text(struct task *task, struct output *out, struct place place)
{
    struct lease lease;
    if (!lease_begin(task, place, &lease))
        return lease.refusal;
    struct text text = {0};
    for (struct span rest = lease.bytes; rest.size && output_drain(out, &text, true);) {
        struct span line = span_split(&rest, '\n');
        line.size -= span_ends(line, SPAN("\r"));
        while (line.size) {
            text_printable(&text, span_split(&line, '\t'), terminal_charset());
            text_put(&text, line.size ? "\t" : "");
        }
        text_put(&text, "\n");
    }
    output_drain(out, &text, false);
    text_free(&text);
    lease_end(&lease);
    return NULL;
}
