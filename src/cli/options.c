#include "src/cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <strings.h>

#include "src/app/messages.h"
#include "src/base/printable.h"
#include "src/base/threads.h"
#include "src/code/listing.h"
#include "src/gpus/devices.h"
#include "src/gpus/releases.h"
#include "src/keys/keys.h"
#include "src/views/query.h"
#include "src/views/registry.h"

enum { PATH_OPERAND = 1, FIRST_LONG_FLAG = 256 };

bool print_mistake(const char *flag, const char *argument, struct mistake mistake,
                   const struct column_list *columns)
{
    if (!mistake.message)
        return false;
    struct arena arena = {0};
    const struct span before =
        printable(&arena, span_slice(span_of(argument), 0, mistake.position));
    print_diagnostic("--%s, column %zu: %s", flag, text_width(before) + 1, mistake.message);
    fprintf(stderr, "  %s\n  %*s^\n", span_chars(printable(&arena, span_of(argument))),
            (int)text_width(before), "");
    if (mistake.wants_key)
        fprintf(stderr, "The keys are: %s\n", column_names(&arena, columns, true));
    arena_free(&arena);
    return true;
}

/* ---- One flag ---- */

static bool refuse(enum flag flag, const char *argument, const char *expected)
{
    print_diagnostic("--%s takes %s, not \"%s\"", flag_table[flag].name, expected, argument);
    return false;
}

static bool read_offset(struct options *options, enum flag flag, const char *argument,
                        uint64_t *offset)
{
    const char *expected = offset_from_text(&options->arena, span_of(argument), offset);
    return !expected || refuse(flag, argument, expected);
}

static bool read_count(enum flag flag, const char *argument, uint32_t least, uint32_t most,
                       uint32_t *count)
{
    uint64_t number;
    if (span_number(span_of(argument), 10, &number) && number >= least && number <= most) {
        *count = (uint32_t)number;
        return true;
    }
    print_diagnostic("--%s takes a number from %" PRIu32 " to %" PRIu32 ", not \"%s\"",
                     flag_table[flag].name, least, most, argument);
    return false;
}

static bool read_size(enum flag flag, const char *argument, uint64_t *size)
{
    static const char units[] = "bkmgt";
    const size_t digits = strspn(argument, "0123456789");
    const char *suffix = argument + digits;
    const char *unit = *suffix ? strchr(units, *suffix | 0x20) : units;
    const char *tail = suffix + (*suffix != '\0');
    const bool has_sound_tail =
        !*tail || (unit != units && (strcasecmp(tail, "b") == 0 || strcasecmp(tail, "ib") == 0));
    if (!span_number(span_slice(span_of(argument), 0, digits), 10, size) || !unit ||
        !has_sound_tail)
        return refuse(flag, argument, "a size such as 4096, 64K, 256M or 4G");
    *size =
        min_u64(multiply_capped(*size, UINT64_C(1) << (10 * (unit - units))), MAX_EXACT_INTEGER);
    return true;
}

static bool read_block(const char *argument, uint32_t sides[3])
{
    struct span rest = span_of(argument);
    uint64_t threads = 1;
    bool is_sound = span_byte(rest, rest.size - 1) != ',';
    for (size_t i = 0; i < 3 && is_sound; i++) {
        uint64_t side = 1;
        is_sound = !rest.size || span_number(span_trim(span_split(&rest, ',')), 10, &side);
        threads = multiply_capped(threads, side);
        sides[i] = (uint32_t)side;
    }
    return (is_sound && !rest.size && threads && threads <= MAX_BLOCK) ||
           refuse(FLAG_BLOCK, argument, "a block size of 1 to 1,024 threads, such as 256 or 32,8");
}

static bool read_requirement(struct options *options, const char *argument)
{
    struct query *query = &options->query;
    const struct requirement requirement = {argument, kernel_expr_parse(argument),
                                            query->gpus.count};
    PUSH_IN(&options->arena, &query->requirements, requirement);
    const struct column_list keys = kernel_columns(&options->arena);
    return !print_mistake("require", argument, expr_mistake(requirement.expr), &keys);
}

static bool read_gpus(struct options *options, const char *argument)
{
    const struct gpus gpus = gpus_from_text(&options->arena, span_of(argument));
    for (size_t i = 0; i < gpus.count; i++) {
        const char *name = gpus.count == 1 ? argument : gpus.items[i].name;
        PUSH_IN(&options->arena, &options->query.gpus, ((struct named_gpu){name, gpus.items[i]}));
        options->query.gpu = gpus.items[i];
    }
    return gpus.count ||
           refuse(FLAG_GPU, argument, "a GPU such as sm_86, 8.6, gfx942, gfx90a:xnack- or H100");
}

/* A second or an empty one would quietly select other code than was meant. */
static bool is_one_clear_choice(const struct options *options, enum flag flag, const char *argument)
{
    const struct flag_info *info = &flag_table[flag];
    if (options->given[flag])
        print_diagnostic("--%s is given twice%s", info->name, info->advice);
    else if (!*argument)
        print_diagnostic("--%s needs a value", info->name);
    return !options->given[flag] && *argument;
}

static bool read_flag(struct options *options, enum flag flag, const char *argument)
{
    struct query *query = &options->query;
    if (flag_table[flag].advice && !is_one_clear_choice(options, flag, argument))
        return false;
    options->given[flag] = argument;
    switch (flag) {
    case FLAG_KIND:
        query->selection.object_kind = object_kind_named(argument);
        return query->selection.object_kind != KIND_UNKNOWN ||
               refuse(flag, argument, kind_choices(&options->arena, true));
    case FLAG_GPU:
        return read_gpus(options, argument);
    case FLAG_DRIVER:
        return release_from_text(span_of(argument)) ||
               refuse(flag, argument,
                      "a driver version such as 535 or 535.104.05, or a CUDA version such as 12.2");
    case FLAG_REQUIRE:
        return read_requirement(options, argument);
    case FLAG_FORMAT:
        options->is_sarif = strcasecmp(argument, "sarif") == 0;
        options->format = table_format_named(span_of(options->is_sarif ? "json" : argument));
        return options->format ||
               refuse(flag, argument, format_choices(&options->arena, &options->command));
    case FLAG_AT:
        return read_offset(options, flag, argument, &options->at);
    case FLAG_LOOP:
        query->has_loop = true;
        return read_offset(options, flag, argument, &query->loop);
    case FLAG_BLOCK:
        return read_block(argument, options->settings.block);
    case FLAG_SOURCE_MAP:
        PUSH_IN(&options->arena, &options->disassembler.source_maps, argument);
        return (*argument != '=' && strchr(argument, '=')) ||
               refuse(flag, argument, "two paths, as in /build=src");
    case FLAG_DEPTH:
        return read_count(flag, argument, 0, INT32_MAX, &query->depth);
    case FLAG_LIMIT:
        return read_count(flag, argument, 0, INT32_MAX, &options->limit);
    case FLAG_TIMEOUT:
        return read_count(flag, argument, 1, INT32_MAX, &options->disassembler.seconds);
    case FLAG_JOBS:
        return read_count(flag, argument, 1, MAX_THREAD_COUNT, &options->settings.threads);
    case FLAG_MEMORY:
        return read_size(flag, argument, &options->settings.memory);
    case FLAG_MAX_OBJECT:
        return read_size(flag, argument, &options->settings.max_object);
    default:
        return true;
    }
}

/* ---- The words of the command line ---- */

/* The first operand may name a command. */
static void read_operand(struct options *options, const char *operand)
{
    const bool is_first = options->command.type == COMMAND_EXPLORE && !options->paths.count;
    for (size_t i = 0; is_first && i < command_count(); i++) {
        if (strcmp(operand, command_at(i).name) == 0) {
            options->command = command_at(i);
            return;
        }
    }
    PUSH_IN(&options->arena, &options->paths, operand);
}

static enum flag flag_for(int code)
{
    enum flag flag = 0;
    while (flag < FLAG_COUNT && code != FIRST_LONG_FLAG + (int)flag &&
           code != flag_table[flag].letter)
        flag++;
    return flag;
}

/* getopt_long also takes the start of a name, which a flag added later could make ambiguous. */
static bool is_spelled_out(const char *word, enum flag flag)
{
    return span_is(span_until(span_from(span_of(word), 2), '='), flag_table[flag].name);
}

static bool read_arguments(int count, char **arguments, struct options *options)
{
    struct option known[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++)
        known[i] = (struct option){flag_table[i].name,
                                   flag_table[i].argument ? required_argument : no_argument, NULL,
                                   FIRST_LONG_FLAG + i};
    optind = 0;
    for (int word = 1, code; (code = getopt_long(count, arguments, "-:o:j:hV", known, NULL)) != -1;
         word = optind) {
        const enum flag flag = flag_for(code);
        if (code == PATH_OPERAND) {
            read_operand(options, optarg);
        } else if (code == ':') {
            print_diagnostic("%s needs a value", arguments[word]);
            return false;
        } else if (flag == FLAG_COUNT ||
                   (code >= FIRST_LONG_FLAG && !is_spelled_out(arguments[word], flag))) {
            print_diagnostic("there is no option %s; `gpudig --help` lists them", arguments[word]);
            return false;
        } else if (!read_flag(options, flag, optarg ? optarg : "")) {
            return false;
        }
    }
    for (int i = optind; i < count; i++)
        PUSH_IN(&options->arena, &options->paths, arguments[i]);
    return true;
}

/* ---- Whether they go together ---- */

static const char *pairing_fault(const struct options *options)
{
    const char *const *given = options->given;
    if (!given[FLAG_OLD_TARGET] != !given[FLAG_NEW_TARGET])
        return "--old-target and --new-target must be used together";
    if (given[FLAG_OLD_TARGET] && given[FLAG_TARGET])
        return "--target cannot be used with --old-target and --new-target";
    if (options->paths.count < 2 && !given[FLAG_OLD_TARGET])
        return "a path is missing";
    if (given[FLAG_REGISTERS] && !given[FLAG_LISTING])
        return "--registers needs --listing";
    if (given[FLAG_LISTING] &&
        (given[FLAG_BY] || given[FLAG_COLUMNS] || options->format != table_formats))
        return "--listing prints text, so --by, --columns and --format do not apply";
    return NULL;
}

static const char *sarif_fault(const struct options *options)
{
    const char *const *given = options->given;
    if (!(options->command.flag_groups & TAKES_SARIF))
        return options->is_sarif ? "only `lint` writes SARIF" : NULL;
    if (!options->is_sarif)
        return given[FLAG_SOURCE_MAP] ? "--source-map needs --format sarif" : NULL;
    const bool is_rolled_up =
        given[FLAG_BY] && grouping_named(&lint_view, given[FLAG_BY]) != lint_view.groupings;
    if (is_rolled_up || given[FLAG_COLUMNS])
        return "SARIF lists whole findings, so --by and --columns do not apply";
    return NULL;
}

static const char *missing_or_surplus(const struct options *options)
{
    const struct command *command = &options->command;
    const size_t paths = options->paths.count;
    if (!paths)
        return "a path is missing";
    if (paths > command->max_paths)
        return "too many paths";
    if (command->type == COMMAND_EXTRACT && !options->given[FLAG_NODE] &&
        !options->given[FLAG_KERNEL])
        return "--node is missing; `gpudig tree PATH` lists the ids";
    if (command_takes(command, FLAG_REQUIRE) && !options->given[FLAG_REQUIRE] &&
        !options->given[FLAG_GPU])
        return "there is nothing to check without --gpu or --require";
    if (!(command->flag_groups & TAKES_GPUS) && options->query.gpus.count > 1)
        return "only `support` and `check` take several GPUs";
    if (options->given[FLAG_DRIVER] && !options->given[FLAG_GPU] && command->view != &support_view)
        return "--driver needs --gpu";
    if (options->given[FLAG_GPU] && !options->given[FLAG_PROFILE] &&
        !(command->flag_groups & TAKES_GPU))
        return "this command takes --gpu only with --profile, to name the GPU that was profiled";
    if (options->given[FLAG_ALL] && options->given[FLAG_AT])
        return "--at is an offset in one kernel, so it cannot be used with --all";
    if (options->given[FLAG_NODE] && paths > 1)
        return "--node needs a single path";
    const char *fault = sarif_fault(options);
    if (fault)
        return fault;
    return command->flag_groups & TAKES_PAIRING ? pairing_fault(options) : NULL;
}

static bool fits_command(const struct options *options)
{
    const struct command *command = &options->command;
    const char *space = *command->name ? " " : "";
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (options->given[flag] && !command_takes(command, flag)) {
            print_diagnostic("this command does not take --%s; see `gpudig %s%s--help`",
                             flag_table[flag].name, command->name, space);
            return false;
        }
    }
    const char *fault = missing_or_surplus(options);
    if (fault)
        print_diagnostic("%s (usage: gpudig %s%s%s; see --help)", fault, command->name, space,
                         command->operands);
    return !fault;
}

static bool choose_grouping(struct options *options)
{
    struct query *query = &options->query;
    const char *by = options->given[FLAG_BY];
    const bool has_family = options->given[FLAG_FAMILY] || options->given[FLAG_KERNEL];
    query->grouping = by ? grouping_named(query->view, by) : query->view->groupings;
    const bool names_columns = query->where || query->order || query->columns;
    if (!by && !names_columns && options->format->is_for_people)
        query_open_for_people(query, NULL);
    if (!query->grouping)
        return refuse(FLAG_BY, by, grouping_choices(&options->arena, query->view, false));
    if (!has_family || !query->grouping->ignores_family)
        return true;
    if (by)
        print_diagnostic("with --%s, --by must be %s",
                         options->given[FLAG_FAMILY] ? "family" : "kernel",
                         grouping_choices(&options->arena, query->view, true));
    else
        query->grouping = grouping_named(query->view, "kernel");
    return !by;
}

/* `check` asks whether kernels run on its GPUs. For the others, --gpu is where they did run. */
static void complete_profile(struct options *options)
{
    const struct command *command = &options->command;
    struct query *query = &options->query;
    options->profile = (struct profile_request){.is_wanted = command_takes(command, FLAG_PROFILE),
                                                .path = options->given[FLAG_PROFILE],
                                                .target = query->selection.target,
                                                .shows_progress = true};
    if (command->type == COMMAND_DISASM)
        query->selection.profile_use = CODE_THAT_RAN;
    else if (command->view)
        query->selection.profile_use = view_profile_use(command->view);
    if (options->profile.path && !(command->flag_groups & TAKES_GPUS)) {
        options->profile.gpu = query->gpu;
        query->gpu = (struct gpu){0};
        query->gpus.count = 0;
    }
}

static bool complete_query(struct options *options)
{
    const char *const *given = options->given;
    struct query *query = &options->query;
    query->view = options->command.view;
    query->selection.target = span_of(given[FLAG_TARGET]);
    query->selection.family = span_of(given[FLAG_FAMILY]);
    query->selection.functions = given[FLAG_FUNCTIONS] != NULL;
    query->gpu.release = release_from_text(span_of(given[FLAG_DRIVER]));
    for (size_t i = 0; i < query->gpus.count; i++)
        query->gpus.items[i].gpu.release = query->gpu.release;
    query->all = given[FLAG_ALL] != NULL;
    query->kernel = given[FLAG_KERNEL];
    query->old_target = given[FLAG_OLD_TARGET];
    query->new_target = given[FLAG_NEW_TARGET];
    query->where = given[FLAG_WHERE];
    query->order = given[FLAG_SORT];
    query->columns = given[FLAG_COLUMNS];
    query->shows_every_column = !options->format->is_for_people && !query->columns;
    complete_profile(options);
    return !query->view || choose_grouping(options);
}

static bool compares_builds(const struct options *options)
{
    return options->command.view && options->command.view->inputs == INPUTS_OLD_AND_NEW;
}

bool options_parse(int count, char **arguments, struct options *options)
{
    *options = (struct options){.command = explorer_command,
                                .settings = settings_default(),
                                .query.depth = ANY_DEPTH,
                                .format = table_formats,
                                .limit = UINT32_MAX,
                                .disassembler.seconds = DISASSEMBLER_SECONDS};
    if (!read_arguments(count, arguments, options))
        return false;
    if (options->given[FLAG_HELP] || options->given[FLAG_VERSION])
        return true;
    options->settings.scan = !options->given[FLAG_NO_SCAN];
    options->settings.revisits = options->command.type == COMMAND_DISASM ||
                                 options->command.type == COMMAND_EXTRACT ||
                                 options->given[FLAG_NODE] || compares_builds(options);
    options->disassembler.program = options->given[FLAG_DISASSEMBLER];
    return fits_command(options) && complete_query(options);
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < options->query.requirements.count; i++)
        expr_free(options->query.requirements.items[i].expr);
    arena_free(&options->arena);
}

/* ---- What they ask for ---- */

struct input_request options_old_input(const struct options *options)
{
    const bool compares = compares_builds(options) && options->paths.count > 1;
    return (struct input_request){.paths = options->paths.items,
                                  .count = compares ? 1 : 0,
                                  .settings = options->settings,
                                  .is_a_build = true};
}

struct input_request options_input(const struct options *options)
{
    const size_t old = options_old_input(options).count;
    return (struct input_request){.paths = options->paths.items + old,
                                  .count = options->paths.count - old,
                                  .node_id = options->given[FLAG_NODE],
                                  .settings = options->settings,
                                  .profile = options->profile,
                                  .is_a_build = compares_builds(options),
                                  .may_be_command = options->command.type == COMMAND_EXPLORE};
}

bool options_suit_explorer(const struct options *options)
{
    const struct command *command = &options->command;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (options->given[flag] &&
            (flag == FLAG_FORMAT || !command_takes(&explorer_command, flag)))
            return false;
    return command->type == COMMAND_EXPLORE || (command->view && command->view->opens_explorer);
}

struct exploration options_exploration(const struct options *options)
{
    const struct named_gpu gpu = {options->given[FLAG_GPU], options->profile.path
                                                                ? options->profile.gpu
                                                                : options->query.gpu};
    const bool is_view = options->command.type == COMMAND_VIEW;
    return (struct exploration){.input = options_input(options),
                                .old_input = options_old_input(options),
                                .view = is_view ? options->command.view : NULL,
                                .gpu = gpu,
                                .driver = options->given[FLAG_DRIVER],
                                .kernel = options->query.kernel,
                                .disassembler = options->disassembler,
                                .has_mouse = !options->given[FLAG_NO_MOUSE]};
}
