/* Runs a disassembler, and says what went wrong if it gives no listing. */
#include "src/disasm/disasm.h"

#include <stdlib.h>

#include "src/disasm/listing.h"
#include "src/disasm/process.h"
#include "src/disasm/tools.h"

enum { OUTPUT_ALLOWANCE = 16 << 20, OUTPUT_PER_BYTE = 64, MOST_OUTPUT = 1 << 30 };

static struct span captured(const struct capture *capture)
{
    return (struct span){capture->items, capture->count};
}

/* The first line of what the tool said, as the end of a sentence. */
static const char *quotation(struct arena *arena, const struct run *run)
{
    const struct span line = span_trim(span_until(span_trim(captured(&run->messages)), '\n'));
    return line.size ? arena_print(arena, ": %.*s", SPAN_PRINT(line)) : "";
}

static const char *what_happened(struct arena *arena, const struct run *run, unsigned seconds)
{
    const char *said = quotation(arena, run);
    char reason[128];
    switch (run->ending) {
    case ENDING_NOT_STARTED:
        return arena_print(arena, "could not be run: %s",
                           strerror_r(run->code, reason, sizeof reason));
    case ENDING_SIGNALLED:
        return arena_print(arena, "crashed (%s)%s", strsignal(run->code), said);
    case ENDING_TIMED_OUT:
        return arena_print(arena, "did not finish in %u s and was stopped", seconds);
    case ENDING_FLOODED:
        return "printed far more than this object can hold, and was stopped";
    default:
        if (run->code)
            return arena_print(arena, "failed with status %d%s", run->code, said);
        return arena_print(arena, "printed no instructions of this kernel%s", said);
    }
}

/* Returns whether another copy of the tool is worth trying. The first failure is the one told. */
static bool attempt(const struct disasm_request *request, const char *path, unsigned seconds,
                    uint64_t deadline, struct disassembly *result)
{
    struct arena *arena = &result->arena;
    const uint64_t plausible = OUTPUT_ALLOWANCE + OUTPUT_PER_BYTE * (uint64_t)request->object.size;
    const struct command command = {tool_arguments(arena, path, request), request->object, deadline,
                                    min_u64(plausible, MOST_OUTPUT), request->cancel};
    struct run run = process_run(&command);
    const enum ending ending = run.ending;
    const bool listed = ending == ENDING_EXITED && run.code == 0 &&
                        listing_read(request, captured(&run.output), result);
    if (listed || ending == ENDING_CANCELLED) {
        result->tool = path;
        result->error = listed ? NULL : "cancelled";
    } else if (!result->error) {
        result->tool = path;
        result->error =
            arena_print(arena, "%s %s (%s can name another version)", path,
                        what_happened(arena, &run, seconds), tool_for(request->kind)->variable);
    }
    run_free(&run);
    return !listed && ending != ENDING_CANCELLED && ending != ENDING_TIMED_OUT;
}

static const char *users_choice(const struct disasm_request *request, const struct tool *tool)
{
    const char *choice = request->tool && *request->tool ? request->tool : getenv(tool->variable);
    return choice && *choice ? choice : NULL;
}

void disassemble(const struct disasm_request *request, struct disassembly *result)
{
    *result = (struct disassembly){0};
    struct arena *arena = &result->arena;
    const struct tool *tool = tool_for(request->kind);
    if (!tool) {
        result->error =
            arena_print(arena, "there is no disassembler for %s", kind_name(request->kind));
        return;
    }
    if (!request->code.size ||
        !span_has(request->object, request->code.offset, request->code.size)) {
        result->error = "the kernel has no code in this object";
        return;
    }
    const char *choice = users_choice(request, tool);
    const struct candidates found = tool_find(arena, tool, choice);
    if (!found.count)
        result->error = arena_print(arena, "%s was not found: install %s, or set %s to its path",
                                    choice ? choice : tool->name, tool->package, tool->variable);

    /* Each version knows only some GPUs, so where one refuses, the next may not. */
    const unsigned seconds = request->seconds ? request->seconds : DISASSEMBLER_SECONDS;
    const uint64_t deadline = process_clock() + UINT64_C(1000) * seconds;
    for (size_t i = 0; i < found.count; i++)
        if (!attempt(request, found.paths[i], seconds, deadline, result))
            break;
}

void disassembly_free(struct disassembly *result)
{
    free(result->lines.items);
    arena_free(&result->arena);
    *result = (struct disassembly){0};
}
