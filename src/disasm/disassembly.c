#include "src/disasm/disassembly.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parsers/base/glob_literal.h"
#include "src/base/text.h"
#include "src/base/threads.h"
#include "src/disasm/process.h"

enum { OUTPUT_ALLOWANCE = 16 << 20, OUTPUT_PER_BYTE = 64, MAX_OUTPUT = 1 << 30 };

/* ---- Finding the tool ---- */

struct program {
    const char *path;
    uint64_t version; /* from its name; 0 if that has none */
    size_t order;
};

struct search {
    struct arena *arena;
    const char *name;
    bool versions_too;
    VECTOR(struct program) found;
};

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void consider(struct search *search, const char *path)
{
    const struct span file = span_from(span_of(path), span_find_last(span_of(path), '/') + 1);
    const struct span suffix = span_from(file, strlen(search->name) + 1);
    struct program program = {.order = search->found.count};
    struct stat status;
    if ((suffix.size && !span_number(suffix, 10, &program.version)) || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
        return;
    program.path = arena_print(search->arena, "%s", path);
    PUSH_IN(search->arena, &search->found, program);
}

static void search_folders(struct search *search, struct span root, const char *below)
{
    const char *folder =
        arena_print(search->arena, "%s%s", glob_literal(search->arena, root), below);
    if (folder[0] != '/') /* the current folder may be a download that someone is inspecting */
        return;
    const char *name = glob_literal(search->arena, span_of(search->name));
    for (int versioned = 0; versioned <= (int)search->versions_too; versioned++) {
        glob_t matches = {0};
        glob(arena_print(search->arena, "%s/%s%s", folder, name, versioned ? "-[0-9]*" : ""), 0,
             NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++)
            consider(search, matches.gl_pathv[i]);
        globfree(&matches);
    }
}

/* An old LLVM is often the default, and does not know recent GPUs. */
static int compare_programs(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    const int order = compare_u64(b->version, a->version);
    return order ? order : compare_u64(a->order, b->order);
}

struct installed find_installed(struct arena *arena, const struct disassembler *tool,
                                const char *choice)
{
    if (choice && strchr(choice, '/'))
        return (struct installed){{arena_print(arena, "%s", choice)}, 1};
    struct search search = {.arena = arena,
                            .name = choice ? choice : tool->name,
                            .versions_too = !choice && tool->has_versioned_names};
    for (struct span folders = span_of(getenv("PATH")); folders.size;)
        search_folders(&search, span_split(&folders, ':'), "");
    for (const struct install_folder *folder = tool->folders; folder->pattern; folder++) {
        const struct span root = span_of(folder->variable ? getenv(folder->variable) : NULL);
        if (root.size || !folder->variable)
            search_folders(&search, root, folder->pattern);
    }
    sort_array(search.found.items, search.found.count, sizeof(struct program), compare_programs);

    struct installed best = {0};
    const size_t wanted = choice ? 1 : MAX_INSTALLED;
    for (size_t i = 0; i < search.found.count && best.count < wanted; i++) {
        bool is_new = true;
        for (size_t j = 0; j < best.count; j++)
            is_new = is_new && !same_file(best.paths[j], search.found.items[i].path);
        if (is_new)
            best.paths[best.count++] = search.found.items[i].path;
    }
    return best;
}

/* ---- Reading its text ---- */

struct span next_operand(struct span *rest)
{
    size_t start = 0;
    while (is_space(span_byte(*rest, start)) || span_byte(*rest, start) == ',')
        start++;
    size_t end = start;
    while (end < rest->size && !is_space(rest->data[end]) && rest->data[end] != ',')
        end++;
    const struct span word = span_slice(*rest, start, end - start);
    *rest = span_from(*rest, end);
    return word;
}

static void note_left_out(struct tool_reader *reader, uint64_t end)
{
    if (end - reader->reached <= reader->slack)
        return;
    if (!reader->left_out)
        reader->first_left_out = reader->reached;
    reader->left_out += end - reader->reached;
}

bool add_printed(struct tool_reader *reader, struct span text, struct extent at, struct span symbol)
{
    const uint64_t size = reader->request->code.size;
    if (at.offset < reader->reached || at.offset >= size || at.size > size - at.offset)
        return false;
    note_left_out(reader, at.offset);
    reader->reached = extent_end(at);
    PUSH(&reader->result->lines, ((struct printed_line){text, at, symbol, false}));
    return true;
}

void add_printed_label(struct tool_reader *reader, struct span text, struct extent at,
                       struct span name)
{
    if (add_printed(reader, text, at, name))
        reader->result->lines.items[reader->result->lines.count - 1].is_label = true;
}

/* ---- Running it ---- */

static struct span captured(const struct capture *capture)
{
    return (struct span){capture->items, capture->count};
}

/* A tool that stops early may do so in the middle of a line. */
static struct span whole_lines(const struct capture *capture)
{
    const struct span text = captured(capture);
    return span_slice(text, 0, span_find_last(text, '\n') + 1);
}

/* The first line of what the tool said, as the end of a sentence. */
static const char *quotation(struct arena *arena, const struct process_result *outcome)
{
    const struct span line = span_trim(span_until(span_trim(captured(&outcome->messages)), '\n'));
    return line.size ? arena_print(arena, ": %.*s", SPAN_PRINT(line)) : "";
}

static const char *what_happened(struct arena *arena, const struct process_result *outcome,
                                 unsigned seconds)
{
    const char *said = quotation(arena, outcome);
    char reason[128];
    switch (outcome->ending) {
    case ENDING_NOT_STARTED:
        return arena_print(arena, "could not be run: %s",
                           strerror_r(outcome->code, reason, sizeof reason));
    case ENDING_SIGNALLED:
        return arena_print(arena, "crashed (%s)%s", strsignal(outcome->code), said);
    case ENDING_TIMED_OUT:
        return arena_print(arena, "did not finish in %u s and was stopped", seconds);
    case ENDING_FLOODED:
        return "printed far more than this object can hold, and was stopped";
    default:
        if (outcome->code)
            return arena_print(arena, "failed with status %d%s", outcome->code, said);
        return arena_print(arena, "printed no instructions of this kernel%s", said);
    }
}

static const char *const *command_line(struct arena *arena, const struct disassembler *tool,
                                       const char *path, const struct disasm_request *request)
{
    struct arguments arguments = {0};
    PUSH_IN(arena, &arguments, path);
    tool->add_arguments(arena, request, &arguments);
    PUSH_IN(arena, &arguments, PROCESS_INPUT);
    PUSH_IN(arena, &arguments, NULL);
    return arguments.items;
}

/*
 * Given a build id, llvm-objdump looks for another file of that id, on disk and on debuginfod's
 * servers, and lists that one. So a tool gets a copy in which such a note has no type.
 */
static struct span without_build_id(struct arena *arena, struct span object)
{
    const struct span type_and_owner = SPAN("\3\0\0\0GNU\0"), owner_size = SPAN("\4\0\0\0");
    if (span_find(object, type_and_owner) == NOT_FOUND)
        return object;
    uint8_t *bytes = memcpy(arena_allocate(arena, object.size, 1), object.data, object.size);
    const struct span copy = {bytes, object.size};
    for (size_t at = 8, gap; (gap = span_find(span_from(copy, at), type_and_owner)) != NOT_FOUND;
         at += gap + 1)
        if (span_starts(span_from(copy, at + gap - 8), owner_size))
            bytes[at + gap] = 0;
    return copy;
}

static unsigned seconds_allowed(const struct disasm_request *request)
{
    return request->choice.seconds ? request->choice.seconds : DISASSEMBLER_SECONDS;
}

/* Keeps the tool's output if it has an instruction. Returns NULL, or what the tool left out. */
static const char *read_output(const struct disassembler *tool,
                               const struct disasm_request *request, struct process_result *outcome,
                               struct disassembly *result)
{
    struct arena *arena = &result->arena;
    struct tool_reader reader = {.request = request, .result = result};
    tool->read_output(&reader, whole_lines(&outcome->output));
    if (!result->lines.count)
        return NULL;
    result->output = outcome->output.items;
    outcome->output = (struct capture){0};
    note_left_out(&reader, request->code.size);
    if (!reader.left_out)
        return NULL;
    return arena_print(arena, "left out %s of this kernel's %s bytes, the first at 0x%" PRIx64 "%s",
                       format_number(arena, reader.left_out),
                       format_number(arena, request->code.size), reader.first_left_out,
                       quotation(arena, outcome));
}

/* Returns whether another copy of the tool is worth trying. The first failure is the one told. */
static bool attempt(const struct disassembler *tool, const struct disasm_request *request,
                    const struct process_request *process, struct disassembly *result)
{
    struct process_result outcome = process_run(process);
    const enum ending ending = outcome.ending;
    const char *failure = NULL;
    if (ending == ENDING_EXITED && outcome.code == 0)
        failure = read_output(tool, request, &outcome, result);
    if (result->lines.count) {
        result->error = NULL;
        result->is_partial = failure != NULL;
    } else if (ending == ENDING_CANCELLED) {
        result->error = "cancelled";
    } else if (!result->error) {
        failure = what_happened(&result->arena, &outcome, seconds_allowed(request));
    }
    if (failure)
        result->error = arena_print(&result->arena, "%s %s (set %s to use another version)",
                                    process->arguments[0], failure, tool->variable);
    process_result_free(&outcome);
    return !result->lines.count && ending != ENDING_CANCELLED && ending != ENDING_TIMED_OUT;
}

static const char *users_choice(const struct disasm_request *request,
                                const struct disassembler *tool)
{
    const char *choice = request->choice.program;
    if (!choice || !*choice)
        choice = getenv(tool->variable);
    return choice && *choice ? choice : NULL;
}

struct disassembly disassemble(const struct disassembler *tool,
                               const struct disasm_request *request)
{
    if (!request->code.size || !span_has(request->object, request->code.offset, request->code.size))
        return (struct disassembly){.error = "the kernel has no code in this object"};
    struct disassembly result = {0};
    struct arena scratch = {0};
    const char *choice = users_choice(request, tool);
    const struct installed found = find_installed(&scratch, tool, choice);
    if (!found.count)
        result.error =
            arena_print(&result.arena, "%s was not found: install %s, or set %s to its path",
                        choice ? choice : tool->name, tool->package, tool->variable);

    const struct span object =
        found.count ? without_build_id(&scratch, request->object) : request->object;

    /* Each version knows only some GPUs, so where one refuses, the next may not. */
    const uint64_t plausible = OUTPUT_ALLOWANCE + OUTPUT_PER_BYTE * (uint64_t)request->object.size;
    const int64_t deadline = now_ms() + INT64_C(1000) * seconds_allowed(request);
    for (size_t i = 0; i < found.count; i++) {
        const struct process_request process = {
            command_line(&scratch, tool, found.paths[i], request), object, deadline,
            min_u64(plausible, MAX_OUTPUT), request->cancel};
        if (!attempt(tool, request, &process, &result))
            break;
    }
    arena_free(&scratch);
    return result;
}

void disassembly_free(struct disassembly *result)
{
    free(result->lines.items);
    free(result->output);
    arena_free(&result->arena);
    *result = (struct disassembly){0};
}
