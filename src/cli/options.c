#include "src/cli/options.h"

#include <getopt.h>
#include <strings.h>

#include "src/cli/messages.h"
#include "src/disasm/disasm.h"

enum { PATH_OPERAND = 1, FIRST_LONG_FLAG = 256 };

static bool refuse(enum flag flag, const char *argument, const char *expected)
{
    say("--%s takes %s, not \"%s\"", flags[flag].name, expected, argument);
    return false;
}

static bool read_count(enum flag flag, const char *argument, uint64_t least, uint64_t most,
                       uint64_t *count)
{
    if (span_number(span_of(argument), 10, count) && *count >= least && *count <= most)
        return true;
    say("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", flags[flag].name, least,
        most, argument);
    return false;
}

static bool read_size(enum flag flag, const char *argument, uint64_t *size)
{
    static const char units[] = "bkmgt";
    const size_t digits = strspn(argument, "0123456789");
    const char *suffix = argument + digits;
    const char *unit = *suffix ? strchr(units, *suffix | 0x20) : units;
    const char *tail = suffix + (*suffix != '\0');
    if (!span_number(span_slice(span_of(argument), 0, digits), 10, size) || !unit ||
        (*tail && (unit == units || (strcasecmp(tail, "b") != 0 && strcasecmp(tail, "ib") != 0))))
        return refuse(flag, argument, "a size such as 4096, 64K, 256M or 4G");
    *size = min_u64(multiply_capped(*size, UINT64_C(1) << (10 * (unit - units))), LARGEST_EXACT);
    return true;
}

static bool read_kind(const char *argument, enum kind *kind)
{
    for (*kind = KIND_CUBIN; *kind < KIND_OPAQUE; ++*kind)
        if (strcasecmp(argument, kind_name(*kind)) == 0)
            return true;
    return refuse(FLAG_KIND, argument, "cubin, ptx, amdgpu, spirv, lto-ir or bitcode");
}

static bool read_by(const char *argument, enum size_by *by)
{
    for (*by = 0; *by < SIZE_BY_COUNT; ++*by)
        if (strcasecmp(argument, size_by_name(*by)) == 0)
            return true;
    return refuse(FLAG_BY, argument, "target, object, family, kernel or duplicate");
}

static struct expr *read_expr(struct options *options, enum flag flag, const char *argument)
{
    const struct column_list columns = kernel_columns(&options->arena);
    struct expr *expr = expr_parse(span_of(argument), &columns);
    if (!say_mistake(flags[flag].name, argument, expr_mistake(expr), &columns))
        return expr;
    expr_free(expr);
    return NULL;
}

static bool read_rule(struct options *options, enum flag flag, const char *argument)
{
    struct rule rule = {.text = argument};
    if (flag == FLAG_REQUIRE) {
        rule.expr = read_expr(options, flag, argument);
        if (!rule.expr)
            return false;
    } else if (!gpu_from_text(span_of(argument), &rule.gpu)) {
        return refuse(flag, argument, "a GPU such as sm_86, 8.6, gfx942, gfx90a:xnack- or H100");
    }
    PUSH_IN(&options->arena, &options->rules, rule);
    return true;
}

static bool read_number(struct options *options, enum flag flag, const char *argument)
{
    const uint64_t most = flag == FLAG_JOBS ? MAX_JOBS : INT32_MAX;
    uint64_t count = 0;
    if (!read_count(flag, argument, flag == FLAG_JOBS || flag == FLAG_TIMEOUT, most, &count))
        return false;
    if (flag == FLAG_JOBS)
        options->settings.jobs = (unsigned)count;
    else if (flag == FLAG_TIMEOUT)
        options->seconds = (unsigned)count;
    else if (flag == FLAG_DEPTH)
        options->depth = (uint32_t)count;
    else
        options->limit = count;
    return true;
}

/* A second or an empty one of these would quietly answer another question than was asked. */
static bool is_one_clear_choice(const struct options *options, enum flag flag, const char *argument)
{
    static const char *const advice[FLAG_COUNT] = {
        [FLAG_NODE] = "",
        [FLAG_TARGET] = "; --where can select several",
        [FLAG_KIND] = "; --where can select several",
        [FLAG_FAMILY] = "; --where can select several",
        [FLAG_WHERE] = "; join the conditions with &&",
        [FLAG_SORT] = "; join the keys with commas",
        [FLAG_COLUMNS] = "; join the keys with commas",
    };
    if (!advice[flag])
        return true;
    if (options->given[flag])
        say("--%s is given twice%s", flags[flag].name, advice[flag]);
    else if (!*argument)
        say("--%s needs a value", flags[flag].name);
    return !options->given[flag] && *argument;
}

static bool read_flag(struct options *options, enum flag flag, const char *argument)
{
    if (!is_one_clear_choice(options, flag, argument))
        return false;
    options->given[flag] = argument;
    switch (flag) {
    case FLAG_KIND:
        return read_kind(argument, &options->selection.object_kind);
    case FLAG_BY:
        return read_by(argument, &options->by);
    case FLAG_GPU:
    case FLAG_REQUIRE:
        return read_rule(options, flag, argument);
    case FLAG_FORMAT:
        return table_format_named(span_of(argument), &options->format) ||
               refuse(flag, argument, "table, csv, json or jsonl");
    case FLAG_DEPTH:
    case FLAG_LIMIT:
    case FLAG_TIMEOUT:
    case FLAG_JOBS:
        return read_number(options, flag, argument);
    case FLAG_MEMORY:
        return read_size(flag, argument, &options->settings.memory);
    case FLAG_MAX_OBJECT:
        return read_size(flag, argument, &options->settings.max_object);
    default:
        return true;
    }
}

/* The first operand may name a command. */
static void read_operand(struct options *options, const char *operand)
{
    const bool is_first = options->command == COMMAND_EXPLORE && !options->paths.count;
    for (enum command command = COMMAND_SUMMARY; is_first && command < COMMAND_COUNT; command++) {
        if (strcmp(operand, commands[command].name) == 0) {
            options->command = command;
            return;
        }
    }
    PUSH_IN(&options->arena, &options->paths, operand);
}

static enum flag flag_for(int code)
{
    enum flag flag = 0;
    while (flag < FLAG_COUNT && code != FIRST_LONG_FLAG + (int)flag && code != flags[flag].letter)
        flag++;
    return flag;
}

/* getopt_long also takes the start of a name, which a flag added later could make ambiguous. */
static bool is_spelled_out(const char *word, enum flag flag)
{
    return span_is(span_until(span_from(span_of(word), 2), '='), flags[flag].name);
}

static bool read_arguments(int count, char **arguments, struct options *options)
{
    struct option known[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++)
        known[i] =
            (struct option){flags[i].name, flags[i].argument ? required_argument : no_argument,
                            NULL, FIRST_LONG_FLAG + i};
    optind = 0;
    for (int word = 1, code; (code = getopt_long(count, arguments, "-:o:j:hV", known, NULL)) != -1;
         word = optind) {
        const enum flag flag = flag_for(code);
        if (code == PATH_OPERAND) {
            read_operand(options, optarg);
        } else if (code == ':') {
            say("%s needs a value", arguments[word]);
            return false;
        } else if (flag == FLAG_COUNT ||
                   (code >= FIRST_LONG_FLAG && !is_spelled_out(arguments[word], flag))) {
            say("there is no option %s; `gpudig --help` lists them", arguments[word]);
            return false;
        } else if (!read_flag(options, flag, optarg ? optarg : "")) {
            return false;
        }
    }
    for (int i = optind; i < count; i++)
        PUSH_IN(&options->arena, &options->paths, arguments[i]);
    return true;
}

static const char *missing_or_surplus(const struct options *options)
{
    const enum command command = options->command;
    const size_t paths = options->paths.count;
    if (paths < commands[command].fewest_paths || paths > commands[command].most_paths)
        return paths > commands[command].most_paths ? "too many paths" : "a path is missing";
    if ((command == COMMAND_EXTRACT || command == COMMAND_DISASM) && !options->given[FLAG_NODE])
        return "--node is missing; `gpudig tree PATH` lists the ids";
    if (command == COMMAND_CHECK && !options->rules.count)
        return "there is nothing to check without --gpu or --require";
    if (command != COMMAND_CHECK && options->rules.count > 1)
        return "only `check` takes several GPUs";
    if (options->given[FLAG_NODE] && paths > 1)
        return "--node needs a single path";
    if (command == COMMAND_KERNELS && options->given[FLAG_BY] && options->by != BY_KERNEL &&
        options->by != BY_FAMILY)
        return "`kernels` goes --by kernel or family";
    if (command == COMMAND_SIZE && options->given[FLAG_FAMILY] && options->given[FLAG_BY] &&
        options->by < BY_FAMILY)
        return "the size of a --family goes --by family, kernel or duplicate";
    return NULL;
}

static bool fits_command(const struct options *options)
{
    const struct command_info *command = &commands[options->command];
    const char *space = *command->name ? " " : "";
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (options->given[flag] && !(flags[flag].commands >> options->command & 1)) {
            say("--%s does not apply here; see `gpudig %s%s--help`", flags[flag].name,
                command->name, space);
            return false;
        }
    }
    const char *fault = missing_or_surplus(options);
    if (fault)
        say("%s (usage: gpudig %s%s%s; see --help)", fault, command->name, space,
            command->operands);
    return !fault;
}

bool options_parse(int count, char **arguments, struct options *options)
{
    *options = (struct options){.settings = settings_default(),
                                .depth = ANY_DEPTH,
                                .limit = UINT64_MAX,
                                .seconds = DISASSEMBLER_SECONDS};
    if (!read_arguments(count, arguments, options))
        return false;
    const char *const *given = options->given;
    if (given[FLAG_HELP] || given[FLAG_VERSION])
        return true;
    if (!fits_command(options))
        return false;
    options->settings.scan = !given[FLAG_NO_SCAN];
    options->selection.target = span_of(given[FLAG_TARGET]);
    options->selection.family = span_of(given[FLAG_FAMILY]);
    if (given[FLAG_FAMILY] && !given[FLAG_BY])
        options->by = BY_KERNEL;
    options->selection.functions = given[FLAG_FUNCTIONS] != NULL;
    if (!given[FLAG_WHERE] ||
        (options->command != COMMAND_KERNELS && options->command != COMMAND_CHECK))
        return true;
    options->selection.where = options->where = read_expr(options, FLAG_WHERE, given[FLAG_WHERE]);
    return options->where != NULL;
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < options->rules.count; i++)
        expr_free(options->rules.items[i].expr);
    expr_free(options->where);
    arena_free(&options->arena);
}

struct outline options_outline(const struct options *options, struct node *root)
{
    return (struct outline){root, options->depth, options->given[FLAG_ALL] != NULL};
}
