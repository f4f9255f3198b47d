/* The tables of commands and flags, and the help that is made from them. */
#include "src/cli/options.h"

#define ANY SIZE_MAX

const struct command_info commands[COMMAND_COUNT] = {
    [COMMAND_EXPLORE] = {"", "PATH...", "browse; prints the summary when piped", 1, ANY},
    [COMMAND_SUMMARY] = {"summary", "PATH...", "objects, kernels and bytes for each target", 1,
                         ANY},
    [COMMAND_TREE] = {"tree", "PATH", "the nodes, with their ids", 1, 1},
    [COMMAND_KERNELS] = {"kernels", "PATH...", "registers, spills, memory and parameters", 1, ANY},
    [COMMAND_EXPORT] = {"export", "PATH", "a subtree as JSON", 1, 1},
    [COMMAND_EXTRACT] = {"extract", "PATH --node ID", "a node's bytes", 1, 1},
    [COMMAND_DISASM] = {"disasm", "PATH --node ID", "a kernel's instructions", 1, 1},
    [COMMAND_SIZE] = {"size", "PATH...", "what the bytes are spent on", 1, ANY},
    [COMMAND_COMPAT] = {"compat", "PATH... [--gpu GPU]", "which kernels a GPU gets, and why", 1,
                        ANY},
    [COMMAND_CHECK] = {"check", "PATH...", "a gate for CI, by --gpu and --require", 1, ANY},
    [COMMAND_DIFF] = {"diff", "OLD NEW", "what has changed between two builds", 2, 2},
};

#define IN(command) (UINT32_C(1) << COMMAND_##command)
#define SELECTING (IN(SUMMARY) | IN(KERNELS) | IN(SIZE) | IN(COMPAT) | IN(CHECK) | IN(DIFF))
#define TABLES (SELECTING | IN(TREE))
#define DISASSEMBLING (IN(EXPLORE) | IN(DISASM) | IN(DIFF))
#define EVERY (IN(COUNT) - 1)

const struct flag_info flags[FLAG_COUNT] = {
    [FLAG_NODE] = {"node", "ID", 0, EVERY & ~IN(DIFF), "start at this node; `tree` lists the ids"},
    [FLAG_DEPTH] = {"depth", "N", 0, IN(TREE) | IN(EXPORT), "go N levels down at most"},
    [FLAG_ALL] = {"all", NULL, 0, IN(TREE) | IN(EXPORT), "also sections, symbols and host files"},
    [FLAG_TARGET] = {"target", "TARGET", 0, SELECTING, "only code for this target, such as sm_90a"},
    [FLAG_KIND] = {"kind", "KIND", 0, SELECTING, "only cubin, ptx, amdgpu or spirv"},
    [FLAG_FUNCTIONS] = {"functions", NULL, 0, IN(KERNELS) | IN(SIZE) | IN(CHECK) | IN(DIFF),
                        "device functions too"},
    [FLAG_FAMILY] = {"family", "NAME", 0, SELECTING & ~IN(SUMMARY),
                     "only the kernels of this family"},
    [FLAG_BY] = {"by", "WHAT", 0, IN(KERNELS) | IN(SIZE),
                 "kernel or family; for size also target, object, duplicate"},
    [FLAG_GPU] = {"gpu", "GPU", 0, IN(EXPLORE) | IN(COMPAT) | IN(CHECK),
                  "sm_86, 8.6, gfx90a:xnack-, H100, MI300X..."},
    [FLAG_REQUIRE] = {"require", "EXPR", 0, IN(CHECK), "what every kernel must satisfy"},
    [FLAG_WHERE] = {"where", "EXPR", 0, TABLES, "filter: 'registers > 128 && name ~ \"gemm\"'"},
    [FLAG_SORT] = {"sort", "KEYS", 0, TABLES, "order by keys; - is descending: -spills,name"},
    [FLAG_COLUMNS] = {"columns", "KEYS", 0, TABLES, "print these keys: id,name,registers"},
    [FLAG_LIMIT] = {"limit", "N", 0, TABLES, "print the first N rows"},
    [FLAG_FORMAT] = {"format", "FORMAT", 0, TABLES | IN(EXPLORE), "table, csv, json or jsonl"},
    [FLAG_STORED] = {"stored", NULL, 0, IN(EXTRACT), "the bytes as stored, not decoded"},
    [FLAG_OUTPUT] = {"output", "FILE", 'o', EVERY & ~IN(EXPLORE), "write to a file"},
    [FLAG_DISASSEMBLER] = {"disassembler", "PROGRAM", 0, DISASSEMBLING,
                           "the nvdisasm, llvm-objdump or spirv-dis to run"},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS", 0, DISASSEMBLING, "for the disassembler (default 60)"},
    [FLAG_NO_MOUSE] = {"no-mouse", NULL, 0, IN(EXPLORE) | IN(DIFF),
                       "leave the mouse to the terminal"},
    [FLAG_JOBS] = {"jobs", "N", 'j', EVERY, "threads (default: one for each processor)"},
    [FLAG_MEMORY] = {"memory", "SIZE", 0, EVERY, "cache of decoded bytes (default 256M)"},
    [FLAG_MAX_OBJECT] = {"max-object", "SIZE", 0, EVERY, "largest decoded object (default 4G)"},
    [FLAG_NO_SCAN] = {"no-scan", NULL, 0, EVERY, "read named sections only"},
    [FLAG_HELP] = {"help", NULL, 'h', EVERY, "show this help"},
    [FLAG_VERSION] = {"version", NULL, 'V', EVERY, "show the version"},
};

static void add_flags(struct text *text, enum command command)
{
    struct arena arena = {0};
    text_put(text, "\nOptions:\n");
    for (const struct flag_info *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (!(flag->commands >> command & 1))
            continue;
        const char *letter = flag->letter ? arena_print(&arena, "-%c, ", flag->letter) : "";
        text_print(text, "  %-23s %s\n",
                   arena_print(&arena, "%s--%s %s", letter, flag->name,
                               flag->argument ? flag->argument : ""),
                   flag->purpose);
    }
    arena_free(&arena);
}

static void add_commands(struct text *text)
{
    text_put(text, "gpudig shows the GPU code inside binaries.\n\nUsage:\n");
    for (const struct command_info *command = commands; command < commands + COMMAND_COUNT;
         command++)
        text_print(text, "  gpudig %s%s%-*s %s\n", command->name, *command->name ? " " : "",
                   (int)(27 - strlen(command->name) - (*command->name != '\0')), command->operands,
                   command->purpose);
    text_put(text, "\nA PATH is a library, executable, object, archive, wheel, bare GPU object,\n"
                   "directory, or - for standard input. `gpudig COMMAND --help` lists a command's\n"
                   "options; these are the explorer's.\n");
}

void help_text(struct text *text, enum command command)
{
    if (command == COMMAND_EXPLORE)
        add_commands(text);
    else
        text_print(text, "Usage: gpudig %s %s [OPTION]...\nShows %s.\n", commands[command].name,
                   commands[command].operands, commands[command].purpose);
    add_flags(text, command);
    text_put(text,
             "\nExit status: 0 done; 1 the answer is no; 2 wrong usage, or an input or output\n"
             "that cannot be used; 3 written, but part of the input is damaged or over a "
             "limit.\n");
}
