#include "src/code/live_peaks.h"

#include "src/code/decode.h"
#include "src/isa/data_flow.h"

static void find_peak(void *facts, struct kernel_visit *visit)
{
    const struct task *task = visit->task;
    struct decoded_kernel *decoded = &visit->decoded;
    const struct instructions *code = &decoded->code;
    struct data_flow flow = data_flow_begin(&decoded->arena, decoded->decoder.isa, code);
    flow.allocated = decoded->kernel->info.figures.of[FIGURE_REGISTERS];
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
    *(struct live_peak *)facts =
        (struct live_peak){true, live.refusal ? 0 : live.counts[live.peak], live.refusal};
}

static const void *derive_peaks(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct live_peak), .derive = find_peak};
    return derive_kernel_facts(task, object, &facts, NULL);
}

const struct derivation live_peaks = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive_peaks};

const struct live_peak *live_peak_of(const struct node *kernel)
{
    const struct live_peak *all = node_derived(kernel->parent, &live_peaks);
    return all && all[kernel->ordinal].is_decoded ? &all[kernel->ordinal] : NULL;
}
