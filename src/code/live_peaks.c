#include "src/code/live_peaks.h"

#include "src/code/calls.h"
#include "src/code/decode.h"
#include "src/isa/data_flow.h"

#define CALLS_APART "it calls a separately compiled function"

const char *why_more_may_live(struct task *task, const struct node *code, bool makes_calls)
{
    if (code->kind == KIND_FUNCTION)
        return "a device function does not record which registers hold its result";
    if (!makes_calls)
        return NULL;
    const struct calls *calls = derive_call_lists(task, code->parent);
    const struct routine routine = routine_at(calls, code->ordinal);
    if (routine.doubt)
        return doubt_text(routine.doubt);
    for (size_t i = 0; i < routine.callee_count; i++)
        if (routine.callees[i] < calls->code_count &&
            function_is_separate(node_child(code->parent, routine.callees[i])))
            return CALLS_APART;
    return NULL;
}

static void find_peak(void *facts, struct kernel_visit *visit)
{
    const struct task *task = visit->task;
    struct decoded_kernel *decoded = &visit->decoded;
    const struct instructions *code = &decoded->code;
    struct data_flow flow = data_flow_begin(&decoded->arena, decoded->decoder.isa, code);
    flow.allocated = node_figures(decoded->kernel)->of[FIGURE_REGISTERS];
    flow.jumps = decoded->origin.jumps;
    struct operand_reader reader = {decoded->decoder, visit->bytes, 0};
    struct operands operands;
    for (size_t i = 0; i < code->count; i++) {
        if (task_is_cancelled(task))
            return;
        read_next_operands(&reader, &code->items[i], &operands, NULL);
        data_flow_add(&flow, &operands);
    }
    data_flow_finish(&flow, decoded->kernel->kind == KIND_KERNEL);
    const struct liveness live = count_live_registers(&flow, task->cancel);
    *(struct live_peak *)facts = (struct live_peak){
        true, live.least_peak, live.refusal ? 0 : live.counts[live.peak], live.refusal};
}

/*
 * What a caller holds while a separate function runs comes on top of that function's own count,
 * less the arguments. So the highest of their counts is a bound.
 */
static void take_in_calls(struct live_peak *peaks, struct node *object, const struct calls *calls)
{
    struct arena arena = {0};
    struct call_walk walk = call_walk_of(&arena, calls);
    for (uint32_t i = 0; i < node_code_count(object); i++) {
        struct live_peak *peak = &peaks[i];
        const struct routine routine = routine_at(calls, i);
        enum doubt doubt = routine.doubt;
        if (routine.callee_count && !call_walk_from(&walk, i))
            doubt = DOUBT_TOO_MANY;
        if (doubt && !peak->refusal)
            peak->refusal = doubt_text(doubt);
        for (size_t k = 1; routine.callee_count && k < walk.reached.count; k++) {
            const uint32_t callee = walk.reached.items[k];
            if (callee >= calls->code_count || !function_is_separate(node_child(object, callee)))
                continue;
            peak->least = (uint16_t)max_u64(peak->least, peaks[callee].least);
            if (!peak->refusal)
                peak->refusal = CALLS_APART;
        }
        if (!peak->refusal)
            peak->refusal = why_more_may_live(NULL, node_child(object, i), false);
    }
    arena_free(&arena);
}

static const void *derive_peaks(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct live_peak), .derive = find_peak};
    const struct calls *calls = derive_call_lists(task, object);
    struct live_peak *peaks = derive_kernel_facts(task, object, &facts, NULL);
    if (peaks)
        take_in_calls(peaks, object, calls);
    return peaks;
}

const struct derivation live_peaks = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive_peaks};

const struct live_peak *live_peak_of(const struct node *kernel)
{
    const struct live_peak *all = node_derived(kernel->parent, &live_peaks);
    return all && all[kernel->ordinal].is_decoded ? &all[kernel->ordinal] : NULL;
}

struct value live_value(uint16_t least, uint16_t most, const char *why_more)
{
    if (why_more)
        return at_least(least, why_more);
    if (least == most)
        return number_value(most);
    return at_most(most, "an instruction could be using any of several registers");
}
