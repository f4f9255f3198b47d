#include "src/analysis/kernel_code.h"

#include "src/analysis/study.h"
#include "src/code/disassemble.h"
#include "src/engine/describe.h"
#include "src/engine/lease.h"

void disassemble_kernel(struct task *task, struct node *kernel, struct disassembler_choice choice,
                        struct disassembly *result)
{
    *result = (struct disassembly){0};
    const struct place object = node_contents(kernel->parent);
    struct lease lease;
    if (!lease_begin(task, object, &lease)) {
        result->error = lease.refusal ? lease.refusal : "cancelled";
        return;
    }
    struct study study;
    study_kernel(task, kernel, &study);
    const struct disasm_request request = {
        .kind = node_kind(kernel->parent),
        .object = lease.bytes,
        .target = node_target(kernel),
        .code = {kernel->at.offset - object.at.offset, kernel->at.size},
        .origin = study.origin,
        .decoded = study.refusal ? NULL : &study.code,
        .choice = choice,
        .cancel = task->cancel,
        .figures = &kernel->code.figures,
    };
    disassemble(&request, result);
    study_free(&study);
    lease_end(&lease);
}
