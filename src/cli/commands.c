#include "src/cli/commands.h"

#include <strings.h>

#include "src/table/write.h"
#include "src/views/registry.h"

/* ---- Flags ---- */

#define SELECT_SEVERAL "; --where can select several"
#define JOIN_KEYS "; join the keys with commas"

const struct flag_info flag_table[FLAG_COUNT] = {
    [FLAG_NODE] = {"node", "ID", 0, TAKES_NODE, "start at this node; `gpudig tree` lists the ids",
                   ""},
    [FLAG_KERNEL] = {"kernel", "TEXT", 0, TAKES_KERNEL,
                     "only kernels whose name contains TEXT, mangled or not", SELECT_SEVERAL},
    [FLAG_DEPTH] = {"depth", "N", 0, TAKES_OUTLINE, "show at most N levels of the tree", NULL},
    [FLAG_ALL] = {"all", NULL, 0, TAKES_OUTLINE | TAKES_OFFSET,
                  "include variables, sections, symbols and host files", NULL},
    [FLAG_TARGET] = {"target", "TARGET", 0, TAKES_IMAGE,
                     "only code for this target, such as sm_90a", SELECT_SEVERAL},
    [FLAG_KIND] = {"kind", "KIND", 0, TAKES_IMAGE, "only: ", SELECT_SEVERAL},
    [FLAG_FUNCTIONS] = {"functions", NULL, 0, TAKES_FUNCTIONS, "include device functions", NULL},
    [FLAG_FAMILY] = {"family", "NAME", 0, TAKES_FAMILY,
                     "only instances of this template, such as demo::gemm", SELECT_SEVERAL},
    [FLAG_BY] = {"by", "WHAT", 0, TAKES_GROUPING, "one row per: ", NULL},
    [FLAG_LOOP] = {"loop", "OFFSET", 0, TAKES_LOOP,
                   "only the loop that starts at OFFSET, such as 0x13b0", ""},
    [FLAG_BLOCK] = {"block", "X[,Y[,Z]]", 0, TAKES_BLOCK,
                    "assume this block size at launch, such as 256 or 32,8", ""},
    [FLAG_PROFILE] = {"profile", "FILE", 0, TAKES_PROFILE,
                      "only kernels that ran in this profile, longest first", ""},
    [FLAG_GPU] = {"gpu", "GPU", 0, TAKES_GPU | TAKES_PROFILE,
                  "the GPU to run on: H100, sm_86, 8.6, MI300X, gfx942...", NULL},
    [FLAG_DRIVER] = {"driver", "VERSION", 0, TAKES_GPU,
                     "the NVIDIA driver: 535, 535.104.05, or CUDA's 12.2", ""},
    [FLAG_REQUIRE] = {"require", "EXPR", 0, TAKES_REQUIREMENTS,
                      "a rule for every kernel, such as 'spills == 0'", NULL},
    [FLAG_OLD_TARGET] = {"old-target", "TARGET", 0, TAKES_PAIRING,
                         "compare two targets: the target of the old side", ""},
    [FLAG_NEW_TARGET] = {"new-target", "TARGET", 0, TAKES_PAIRING,
                         "the target of the new side; one PATH is then enough", ""},
    [FLAG_LISTING] = {"listing", NULL, 0, TAKES_PAIRING, "print the instructions that differ",
                      NULL},
    [FLAG_REGISTERS] = {"registers", NULL, 0, TAKES_PAIRING,
                        "with --listing, compare register numbers too", NULL},
    [FLAG_WHERE] = {"where", "EXPR", 0, TAKES_TABLE,
                    "keep matching rows: 'KEY > 8 && KEY ~ \"regex\"'",
                    "; join the conditions with &&"},
    [FLAG_SORT] = {"sort", "KEYS", 0, TAKES_TABLE,
                   "sort by these columns; - is descending: -spills,name", JOIN_KEYS},
    [FLAG_COLUMNS] = {"columns", "KEYS", 0, TAKES_TABLE, "print these columns: id,name,registers",
                      JOIN_KEYS},
    [FLAG_LIMIT] = {"limit", "N", 0, TAKES_TABLE, "print only the first N rows", NULL},
    [FLAG_FORMAT] = {"format", "FORMAT", 0, TAKES_FORMAT, "print as: ", NULL},
    [FLAG_AT] = {"at", "OFFSET", 0, TAKES_OFFSET,
                 "show one instruction, such as 0x13b0, and its source", ""},
    [FLAG_STORED] = {"stored", NULL, 0, TAKES_STORED,
                     "write the bytes as stored, without decompressing them", NULL},
    [FLAG_OUTPUT] = {"output", "FILE", 'o', TAKES_OUTPUT,
                     "write to FILE instead of standard output", NULL},
    [FLAG_DISASSEMBLER] = {"disassembler", "PROGRAM", 0, TAKES_DISASSEMBLER,
                           "use this nvdisasm, llvm-objdump or spirv-dis", NULL},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS", 0, TAKES_DISASSEMBLER,
                      "time limit for that disassembler (default 60)", NULL},
    [FLAG_SOURCE_MAP] = {"source-map", "OLD=NEW", 0, TAKES_DISASSEMBLER | TAKES_SARIF,
                         "find sources compiled in directory OLD under NEW", NULL},
    [FLAG_NO_MOUSE] = {"no-mouse", NULL, 0, TAKES_MOUSE, "do not capture the mouse", NULL},
    [FLAG_JOBS] = {"jobs", "N", 'j', TAKES_COMMON,
                   "use N threads (default: one for each processor)", NULL},
    [FLAG_MEMORY] = {"memory", "SIZE", 0, TAKES_COMMON,
                     "cache this much decompressed data (default 256M)", NULL},
    [FLAG_MAX_OBJECT] = {"max-object", "SIZE", 0, TAKES_COMMON,
                         "decompress no object larger than this (default 4G)", NULL},
    [FLAG_NO_SCAN] = {"no-scan", NULL, 0, TAKES_COMMON,
                      "look for GPU code only in its usual sections", NULL},
    [FLAG_HELP] = {"help", NULL, 'h', TAKES_COMMON, "show this help", NULL},
    [FLAG_VERSION] = {"version", NULL, 'V', TAKES_COMMON, "show the version", NULL},
};

struct words {
    const char **items;
    size_t count, capacity;
};

static const char *as_choices(struct arena *arena, const struct words *words)
{
    struct text list = {.arena = arena};
    for (size_t i = 0; i < words->count; i++) {
        text_separate(&list, i + 1 == words->count ? " or " : ", ");
        text_put(&list, words->items[i]);
    }
    return span_chars(text_span(&list));
}

static bool can_be_selected(enum kind kind)
{
    return kind_is_object(kind) && kind != KIND_OPAQUE && kind != KIND_PROFILE;
}

enum kind object_kind_named(const char *name)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (can_be_selected(kind) && strcasecmp(name, kind_name(kind)) == 0)
            return kind;
    return KIND_UNKNOWN;
}

const char *kind_choices(struct arena *arena, bool with_opaque)
{
    struct words names = {0};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (can_be_selected(kind) && (with_opaque || !kind_info(kind)->is_opaque))
            PUSH_IN(arena, &names, kind_name(kind));
    return as_choices(arena, &names);
}

const char *grouping_choices(struct arena *arena, const struct view *view, bool of_family)
{
    struct words names = {0};
    for (const struct grouping *grouping = view->groupings; grouping->name; grouping++)
        if (!of_family || !grouping->ignores_family)
            PUSH_IN(arena, &names, grouping->name);
    return as_choices(arena, &names);
}

const char *format_choices(struct arena *arena, const struct command *command)
{
    struct words names = {0};
    for (const struct table_format *format = table_formats; format->name; format++)
        PUSH_IN(arena, &names, format->name);
    if (command->flag_groups & TAKES_SARIF)
        PUSH_IN(arena, &names, "sarif");
    return as_choices(arena, &names);
}

/* ---- Commands ---- */

enum {
    OF_MOST_COMMANDS = TAKES_COMMON | TAKES_KERNEL | TAKES_OUTPUT,
    OF_THE_SCREEN = TAKES_DISASSEMBLER | TAKES_MOUSE
};

const struct command explorer_command = {.type = COMMAND_EXPLORE,
                                         .name = "",
                                         .operands = "PATH...",
                                         .purpose = "explore (prints the summary if piped)",
                                         .max_paths = SIZE_MAX,
                                         .flag_groups = TAKES_COMMON | TAKES_KERNEL | TAKES_NODE |
                                                        TAKES_BLOCK | TAKES_PROFILE | TAKES_GPU |
                                                        TAKES_FORMAT | OF_THE_SCREEN,
                                         .view = &summary_view};

static const struct command node_commands[] = {
    {"disasm", "PATH --kernel TEXT", "disassemble a kernel",
     "Disassembles one kernel, with its source lines, or with --all every selected\nkernel. "
     "--where, --sort, --columns, --limit and --format make the output a\ntable with one row for "
     "each instruction.\n\nExample: gpudig disasm libfoo.so --kernel gemm --target sm_90\n",
     1,
     OF_MOST_COMMANDS | TAKES_NODE | TAKES_IMAGE | TAKES_GPU | TAKES_DISASSEMBLER | TAKES_FORMAT |
         TAKES_TABLE | TAKES_OFFSET | TAKES_BLOCK | TAKES_PROFILE,
     COMMAND_DISASM, NULL},
    {"snapshot", "PATH... -o FILE", "save a small baseline for diff",
     "Saves a small file with each kernel's resource usage, counts and hashes, but no\ncode. diff "
     "and the other tables accept it in place of the binary.\n\nExample: gpudig snapshot libfoo.so "
     "-o baseline.snap\n",
     SIZE_MAX, TAKES_COMMON | TAKES_OUTPUT, COMMAND_SNAPSHOT, NULL},
    {"export", "PATH", "write the tree as JSON",
     "Writes the tree of the input, or of one node, as JSON.\n\nExample: gpudig export libfoo.so "
     "-o libfoo.json\n",
     1, OF_MOST_COMMANDS | TAKES_NODE | TAKES_OUTLINE | TAKES_BLOCK, COMMAND_EXPORT, NULL},
    {"extract", "PATH --node ID", "write a node's bytes, such as a cubin",
     "Writes the bytes of one node, such as a cubin or a PTX module, decompressed.\n\nExample: "
     "gpudig extract libfoo.so --node /s2a8/o0/o10 -o foo.cubin\n",
     1, OF_MOST_COMMANDS | TAKES_NODE | TAKES_IMAGE | TAKES_GPU | TAKES_STORED, COMMAND_EXTRACT,
     NULL},
};

static struct command command_for(const struct view *view)
{
    struct command command = {
        .type = COMMAND_VIEW,
        .name = view->command,
        .operands = view->operands,
        .purpose = view->purpose,
        .description = view->description,
        .max_paths = view->inputs == INPUTS_ONE ? 1 : SIZE_MAX,
        .flag_groups = OF_MOST_COMMANDS | TAKES_TABLE | TAKES_FORMAT | view->options,
        .view = view,
    };
    if (view->inputs == INPUTS_OLD_AND_NEW)
        command.max_paths = 2;
    else
        command.flag_groups |= TAKES_NODE;
    if (view->groupings->name)
        command.flag_groups |= TAKES_GROUPING;
    if (view == &lint_view)
        command.flag_groups |= TAKES_SARIF;
    if (view->opens_explorer)
        command.flag_groups |= OF_THE_SCREEN;
    return command;
}

size_t command_count(void)
{
    return view_count + COUNT(node_commands);
}

struct command command_at(size_t index)
{
    return index < view_count ? command_for(views[index]) : node_commands[index - view_count];
}

/* ---- Help ---- */

enum { USAGE_WIDTH = 28, FLAG_WIDTH = 23 };

static const char *choices_of(struct arena *arena, const struct command *command, enum flag flag)
{
    switch (flag) {
    case FLAG_KIND:
        return kind_choices(arena, false);
    case FLAG_BY:
        return grouping_choices(arena, command->view, false);
    case FLAG_FORMAT:
        return format_choices(arena, command);
    default:
        return "";
    }
}

static const char *purpose_of(const struct command *command, enum flag flag)
{
    const bool picks_code = command->type == COMMAND_DISASM || command->type == COMMAND_EXTRACT ||
                            command->view == &lint_view;
    if (flag == FLAG_ALL && command->type == COMMAND_DISASM)
        return "disassemble every selected kernel and function";
    if (flag == FLAG_KERNEL && command->type == COMMAND_EXPLORE)
        return "go to a kernel whose name contains TEXT";
    if (flag == FLAG_NODE && command->type == COMMAND_VIEW)
        return "only this node; `gpudig tree` lists the ids";
    if (flag == FLAG_NODE && command->type == COMMAND_EXTRACT)
        return "the node to write; `gpudig tree` lists the ids";
    if (flag == FLAG_BLOCK && command->view == &check_view)
        return "a block size that kernels must launch with on --gpu";
    if (flag == FLAG_GPU && !(command->flag_groups & TAKES_GPU))
        return "the GPU that ran the --profile, such as H100";
    if (flag == FLAG_GPU && picks_code)
        return "only the code that this GPU loads: H100, gfx942...";
    return flag_table[flag].purpose;
}

/* On one line however long, as the scripts in contrib/completions read it. */
static void add_flag(struct text *text, struct arena *arena, const struct command *command,
                     enum flag flag)
{
    const struct flag_info *info = &flag_table[flag];
    struct text usage = {.arena = arena};
    if (info->letter)
        text_print(&usage, "-%c, ", info->letter);
    text_print(&usage, "--%s %s", info->name, info->argument ? info->argument : "");
    const char *purpose = purpose_of(command, flag);
    text_print(text, "  %-*s %s%s\n", FLAG_WIDTH, span_chars(text_span(&usage)), purpose,
               choices_of(arena, command, flag));
}

static void add_command(struct text *text, struct arena *arena, struct command command)
{
    struct text usage = {.arena = arena};
    text_put(&usage, command.name);
    text_separate(&usage, " ");
    text_put(&usage, command.operands);
    text_print(text, "  gpudig %-*s%s\n", USAGE_WIDTH, span_chars(text_span(&usage)),
               command.purpose);
}

static void add_commands(struct text *text, struct arena *arena)
{
    text_put(text, "gpudig shows the GPU code inside binaries.\n\nUsage:\n");
    add_command(text, arena, explorer_command);
    for (size_t i = 0; i < command_count(); i++)
        add_command(text, arena, command_at(i));
    text_put(
        text,
        "\nA PATH is a library, executable, object file, archive, package, container image,\ncubin "
        "or other code object, directory, or - for standard input.\n`gpudig COMMAND --help` "
        "describes a command. The options below are the\nexplorer's; in it, ? lists the keys.\n");
}

void help_text(struct text *text, const struct command *command)
{
    struct arena arena = {0};
    if (command->type == COMMAND_EXPLORE)
        add_commands(text, &arena);
    else
        text_print(text, "Usage: gpudig %s %s [OPTION]...\n\n%s", command->name, command->operands,
                   command->description);
    text_put(text, "\nOptions:\n");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (command_takes(command, flag))
            add_flag(text, &arena, command, flag);
    text_put(text,
             "\nExit status:\n  0  success\n  1  the answer is no: a check failed, the builds "
             "differ, or no GPU code\n  2  wrong usage, or an input or output that cannot be "
             "used\n  3  incomplete: input is damaged or unread, or a needed value is unknown\n");
    arena_free(&arena);
}
