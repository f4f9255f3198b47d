#include "src/code/wave_size.h"

#include "src/isa/isa.h"

uint32_t wave_size_of(const struct node *kernel)
{
    enum { MAX_LOOKS = 1024 }; /* so that time stays linear; a linker keeps each file's together */
    const struct node *first = node_child(kernel->parent, 0);
    if (figure_known(node_figures(kernel), FIGURE_WAVE_SIZE))
        return node_figures(kernel)->of[FIGURE_WAVE_SIZE];
    const uint32_t size = node_figures(first)->of[FIGURE_WAVE_SIZE];
    const size_t count = size == FIGURE_UNKNOWN ? 0 : node_code_count(kernel->parent);
    for (size_t i = 0; i < count; i += 1 + count / MAX_LOOKS) {
        const uint32_t other = node_figures(node_child(kernel->parent, i))->of[FIGURE_WAVE_SIZE];
        if (other != FIGURE_UNKNOWN && other != size)
            return FIGURE_UNKNOWN;
    }
    return size;
}

static bool size_is_open(const struct node *function)
{
    if (wave_size_of(function) != FIGURE_UNKNOWN)
        return false;
    const struct decoder decoder = decoder_for(node_kind(function->parent), node_target(function));
    return decoder.isa && decoder.isa->for_wave &&
           decoder.isa->for_wave(decoder.generation, 64) != decoder.generation;
}

/* The mask exec has a bit for each lane, and is saved whole. Only waves of 32 can issue pairs. */
uint32_t wave_size_shown(const struct node *function, const struct instructions *code)
{
    if (!size_is_open(function))
        return FIGURE_UNKNOWN;
    const struct isa *isa = isa_of(node_kind(function->parent));
    bool shows_32 = false, shows_64 = false;
    for (size_t i = 0; i < code->count; i++) {
        const struct span name = span_of(isa->opcode_name(code->items[i].opcode));
        shows_32 |= span_ends(name, SPAN("exec_b32")) || span_starts(name, SPAN("v_dual_"));
        shows_64 |= span_ends(name, SPAN("exec_b64"));
    }
    if (shows_32 == shows_64)
        return FIGURE_UNKNOWN;
    return shows_32 ? 32 : 64;
}

bool wave_size_is_assumed(const struct node *function, const struct instructions *code)
{
    return code->count && size_is_open(function) &&
           wave_size_shown(function, code) == FIGURE_UNKNOWN;
}
