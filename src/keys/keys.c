#include "src/keys/keys.h"

#include <assert.h>

#include "src/base/json.h"
#include "src/code/calls.h"
#include "src/code/decode.h"
#include "src/code/kernel_counts.h"
#include "src/code/live_peaks.h"
#include "src/code/shared_use.h"
#include "src/code/stubs.h"
#include "src/codec/codec.h"
#include "src/engine/node_id.h"
#include "src/gpus/occupancy.h"
#include "src/isa/isa.h"
#include "src/keys/launch_config.h"
#include "src/keys/node_json.h"
#include "src/profile/profile.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/kernel_id.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"
#include "src/tree/recorded.h"
#include "src/tree/triton.h"

#define NOT_IN_PROFILE "the profile does not record that"

/* ---- What applies, and why it is unknown ---- */

static const char *limitations_text(struct arena *arena, const struct node *node)
{
    const struct diagnostics *diagnostics = node_diagnostics(node);
    if (diagnostics->count == 1)
        return diagnostics->limitations[0];
    return diagnostics->count ? limitations_label(arena, node) : "its object does not record that";
}

static bool figure_applies(const struct node *code, enum figure which)
{
    if (which == FIGURE_MAX_THREADS || which == FIGURE_BLOCK_X) /* a shader's may be a formula */
        return figure_known(node_figures(code), FIGURE_BLOCK_IS_DEFAULT);
    if (!(kind_info(node_kind(code->parent))->figures >> which & 1))
        return false;
    if (code->kind == KIND_KERNEL)
        return true;
    const bool is_of_functions =
        which == FIGURE_REGISTERS || which == FIGURE_STACK || which == FIGURE_SPILLS;
    return is_of_functions && !function_is_in_caller(code);
}

static uint32_t least_of(const struct figures *figures, enum figure which)
{
    static const enum figure bounds[][2] = {{FIGURE_STACK, FIGURE_LEAST_STACK},
                                            {FIGURE_SHARED, FIGURE_LEAST_SHARED},
                                            {FIGURE_SPILLS, FIGURE_LEAST_SPILLS}};
    for (size_t i = 0; i < COUNT(bounds); i++)
        if (bounds[i][0] == which && figure_known(figures, bounds[i][1]))
            return figures->of[bounds[i][1]];
    return 0;
}

/* The limitation that names the figure; or else all of them. */
static const char *why_figure_unknown(struct arena *arena, const struct node *code,
                                      enum figure which)
{
    static const char *const names[FIGURE_COUNT] = {
        [FIGURE_STACK] = "stack", [FIGURE_SHARED] = "shared memory", [FIGURE_SPILLS] = "spills"};
    const struct diagnostics *diagnostics = node_diagnostics(code);
    for (size_t i = 0; names[which] && i < diagnostics->count; i++)
        if (strstr(diagnostics->limitations[i], names[which]))
            return diagnostics->limitations[i];
    return limitations_text(arena, code);
}

static struct value figure_of(struct arena *arena, const struct node *code, enum figure which)
{
    const struct figures *figures = node_figures(code);
    if (figure_known(figures, which))
        return number_value(figures->of[which]);
    if (!figure_applies(code, which))
        return (struct value){0};
    return at_least(least_of(figures, which), why_figure_unknown(arena, code, which));
}

/* For a kernel that has no counts. */
static struct value undecoded(struct arena *arena, const struct node *code)
{
    if (!is_in_machine_code(code))
        return (struct value){0};
    const char *reason = why_undecodable(arena, code);
    return unknown_value(reason ? reason : "its instructions were not read");
}

/* ---- What it is, and where it lies ---- */

static struct span kind(const struct node *node)
{
    return span_of(kind_name(node_kind(node)));
}

static struct span object_kind(const struct node *node)
{
    return kind(kind_is_code(node->kind) ? node->parent : node);
}

static struct span inspection(const struct node *node)
{
    return span_of(inspection_name(node_diagnostics(node)->inspection));
}

static struct span file(const struct node *node)
{
    return span_of(node_file(node) && !is_stand_in(node) ? node_file(node)->path : NULL);
}

static struct span demangled(const struct node *node)
{
    return node_demangled(node)->text;
}

static struct span family(const struct node *node)
{
    return node_family(node)->text;
}

static struct span compiler(const struct node *node)
{
    return span_of(node_identity(node)->compiler);
}

static struct value id(struct arena *arena, struct node *node)
{
    return text_value(node_id(arena, node));
}

static struct value object_id(struct arena *arena, struct node *node)
{
    return id(arena, object_of(node));
}

static struct value member(struct arena *arena, struct node *node)
{
    return text_value(member_path(arena, node));
}

static struct value location(struct arena *arena, struct node *node)
{
    struct text json = {.arena = arena};
    location_json(&json, arena, node_stored(node));
    return json_value(text_span(&json));
}

/* What its reader has remarked, and why a recorded figure is only a lower bound. */
static struct value limitations(struct arena *arena, struct node *node)
{
    static const enum figure raised[] = {FIGURE_STACK, FIGURE_LOCAL, FIGURE_SPILLS};
    const struct diagnostics diagnostics = node_limitations(node);
    struct text json = {.arena = arena};
    text_put(&json, "[");
    for (size_t i = 0; i < diagnostics.count; i++) {
        json_item(&json);
        json_text(&json, span_of(diagnostics.limitations[i]));
    }
    const char *told = NULL;
    for (size_t i = 0; i < COUNT(raised) && kind_is_code(node->kind); i++) {
        if (!figure_known(node_figures(node), raised[i]))
            continue;
        const struct value value = with_callees(node, raised[i], figure_of(arena, node, raised[i]));
        if (value.type == VALUE_UNKNOWN && value.reason != told) {
            json_item(&json);
            json_text(&json, span_of(told = value.reason));
        }
    }
    text_put(&json, "]");
    return json_value(text_span(&json));
}

static struct value compression(struct arena *arena, struct node *node)
{
    (void)arena;
    return string_value(codec_name(object_codec(object_of(node))));
}

static struct value linked(struct arena *arena, struct node *node)
{
    (void)arena;
    if (!is_in_machine_code(node))
        return (struct value){0};
    return flag_value(!node_identity(node->parent)->is_unlinked);
}

/* ---- Its resources, and how it can be launched ---- */

static struct value code_bytes(struct arena *arena, struct node *node)
{
    if (!node->at.size)
        return unknown_value(limitations_text(arena, node));
    return number_value(node->at.size);
}

static struct value dynamic_shared(struct arena *arena, struct node *node)
{
    const struct value figure = figure_of(arena, node, FIGURE_DYNAMIC_SHARED);
    return figure.type == VALUE_NONE ? figure : kernel_dynamic_shared(node);
}

static struct value dimensions(struct arena *arena, const uint32_t sides[3])
{
    if (sides[0] == FIGURE_UNKNOWN || sides[1] == FIGURE_UNKNOWN || sides[2] == FIGURE_UNKNOWN)
        return (struct value){0};
    return json_value(span_of(
        arena_print(arena, "[%" PRIu32 ",%" PRIu32 ",%" PRIu32 "]", sides[0], sides[1], sides[2])));
}

static struct value of_block(struct value value, const struct node *kernel)
{
    value.is_default = node_figures(kernel)->of[FIGURE_BLOCK_IS_DEFAULT] == 1;
    return value;
}

static struct value max_threads(struct arena *arena, struct node *node)
{
    return of_block(figure_of(arena, node, FIGURE_MAX_THREADS), node);
}

static struct value required_block(struct arena *arena, struct node *node)
{
    const struct value block = dimensions(arena, node_figures(node)->of + FIGURE_BLOCK_X);
    if (value_is_null(block) && figure_applies(node, FIGURE_BLOCK_X))
        return unknown_value(limitations_text(arena, node));
    return of_block(block, node);
}

static struct value cluster(struct arena *arena, struct node *node)
{
    return dimensions(arena, node_figures(node)->of + FIGURE_CLUSTER_X);
}

static struct value max_block(struct arena *arena, struct node *node, const struct gpu *gpu)
{
    if (launch_failure(arena, node, gpu))
        return number_value(0);
    const char *why = NULL;
    const uint64_t threads = largest_block(gpu, node_figures(node), NULL, NULL);
    if (threads != UNKNOWN)
        return number_value(threads);
    largest_block(gpu, node_figures(node), arena, &why);
    return unknown_value(why);
}

static struct value occupancy(struct arena *arena, struct node *node, const struct gpu *gpu)
{
    (void)arena;
    return occupancy_at(node, gpu, usual_launch_config(node).threads);
}

static struct value launch_shared_bytes(struct arena *arena, struct node *node)
{
    (void)arena;
    const uint32_t bytes = launch_shared_of(node);
    if (bytes != FIGURE_UNKNOWN)
        return number_value(bytes);
    return run_of(node) ? unknown_value(NOT_IN_PROFILE) : (struct value){0};
}

static struct span configuration(const struct node *node)
{
    return span_of(node_triton(node) ? node_triton(node)->configuration : NULL);
}

/* ---- From a profile. These are asked only of kernels that ran. ---- */

static struct value recorded_or_unknown(struct value value)
{
    return value_is_null(value) ? unknown_value(NOT_IN_PROFILE) : value;
}

static struct value calls(struct arena *arena, struct node *node)
{
    (void)arena;
    return number_value(run_of(node)->calls);
}

static struct value time_ns(struct arena *arena, struct node *node)
{
    (void)arena;
    return recorded_or_unknown(number_value(run_of(node)->time_ns));
}

static struct value time_share(struct arena *arena, struct node *node)
{
    (void)arena;
    return share_value(profile_of(node), run_of(node)->time_ns);
}

static struct value launch_block(struct arena *arena, struct node *node)
{
    return recorded_or_unknown(dimensions(arena, run_of(node)->shape.block));
}

static struct value launch_grid(struct arena *arena, struct node *node)
{
    return recorded_or_unknown(dimensions(arena, run_of(node)->shape.grid));
}

static struct value launch_registers(struct arena *arena, struct node *node)
{
    (void)arena;
    const uint32_t registers = run_of(node)->shape.registers;
    return registers == FIGURE_UNKNOWN ? unknown_value(NOT_IN_PROFILE) : number_value(registers);
}

static struct value match_word(struct arena *arena, struct node *node)
{
    (void)arena;
    static const char *const words[] = {[MATCH_SAME] = "same",
                                        [MATCH_OTHER_BUILD] = "other-build",
                                        [MATCH_AMBIGUOUS] = "ambiguous",
                                        [MATCH_NONE] = "none"};
    const enum profile_match match = match_of(node);
    const bool is_doubtful = match == MATCH_OTHER_BUILD || match == MATCH_AMBIGUOUS;
    return with_severity(string_value(words[match]),
                         is_doubtful ? SEVERITY_WARNING : SEVERITY_NONE);
}

static const char *match_words(struct arena *arena)
{
    (void)arena;
    return "same other-build ambiguous none";
}

/* ---- Its lists ---- */

static struct value slots_value(struct arena *arena, struct slot_list slots)
{
    struct text json = {.arena = arena};
    slots_json(&json, slots);
    return json_value(text_span(&json));
}

static struct value parameters(struct arena *arena, struct node *node)
{
    const struct slot_list slots = kernel_parameters(arena, node);
    if (!slots.count && !figure_known(node_figures(node), FIGURE_PARAMETER_COUNT))
        return (struct value){0};
    return slots_value(arena, slots);
}

/* A list that only some kinds of object have is null for the others, and not empty. */
static struct value slots_of(struct arena *arena, const struct node *kernel, enum slot_role role)
{
    if (!kind_info(node_kind(kernel->parent))->has_slots[role])
        return (struct value){0};
    return slots_value(arena, kernel_slots(arena, kernel, role));
}

static struct value virtual_registers(struct arena *arena, struct node *node)
{
    return slots_of(arena, node, SLOT_REGISTERS);
}

static struct value constant_banks(struct arena *arena, struct node *node)
{
    return slots_of(arena, node, SLOT_CONSTANT_BANK);
}

static struct value bindings(struct arena *arena, struct node *node)
{
    return slots_of(arena, node, SLOT_BINDING);
}

static struct value specialisation_constants(struct arena *arena, struct node *node)
{
    return slots_of(arena, node, SLOT_SPECIALISATION);
}

/* ---- Of SPIR-V ---- */

static struct value fingerprint(struct arena *arena, struct node *node)
{
    const uint64_t hash = node_identity(node)->fingerprint;
    return string_value(hash ? arena_print(arena, "%016" PRIx64, hash) : NULL);
}

static struct value words_of(const struct node *object, const char *words)
{
    return node_kind(object) == KIND_SPIRV ? known_text_value(span_of(words)) : (struct value){0};
}

static struct value extensions(struct arena *arena, struct node *node)
{
    (void)arena;
    return words_of(node->parent, node_identity(node->parent)->extensions);
}

static struct value capabilities(struct arena *arena, struct node *node)
{
    (void)arena;
    return words_of(node->parent, node_identity(node->parent)->capabilities);
}

static struct value spirv_version(struct arena *arena, struct node *node)
{
    const uint32_t version = node_identity(node->parent)->version;
    return words_of(node->parent,
                    arena_print(arena, "%" PRIu32 ".%" PRIu32, version / 100, version % 100));
}

/* ---- From the instructions ---- */

/* An unknown instruction could be anything, so beside one a count is only the least. */
static struct value counted(const struct counts *counts, uint64_t count)
{
    return counts_are_exact(counts) ? unless_doubted(count, counts->doubt)
                                    : at_least(count, LACKS_OPCODES);
}

static struct value total(struct arena *arena, const struct counts *counts, const struct key *key)
{
    (void)arena, (void)key;
    if (counts->marks & MARK_UNSIZED)
        return at_least(counts_total(counts) - counts->of[CLASS_UNKNOWN], LACKS_OPCODES);
    return unless_doubted(counts_total(counts), counts->doubt);
}

#define FP64_UNRECORDED                                                                            \
    "a version 1 snapshot does not count conversions and DMMA as fp64; " MAKE_SNAPSHOT_ANEW

static bool may_hide_fp64(const struct counts *counts)
{
    return counts->lacks_widths && (counts->of[CLASS_CONVERT] || counts->of[CLASS_TENSOR]);
}

static struct value class_count(struct arena *arena, const struct counts *counts,
                                const struct key *key)
{
    (void)arena;
    const uint32_t count = counts_of(counts, key->class);
    if (key->class == CLASS_FP64 && may_hide_fp64(counts))
        return at_least(count, FP64_UNRECORDED);
    return key->class == CLASS_UNKNOWN ? number_value(count) : counted(counts, count);
}

static struct value widest_load(struct arena *arena, const struct counts *counts,
                                const struct key *key)
{
    (void)arena, (void)key;
    if (counts->lacks_widths && (counts->of[CLASS_GENERIC] || counts->of[CLASS_ASYNC_COPY]))
        return at_least(counts->widest_load, WIDTHS_UNRECORDED);
    return counted(counts, counts->widest_load);
}

static struct value uses(struct arena *arena, const struct counts *counts, const struct key *key)
{
    (void)key;
    if (!counts_are_exact(counts))
        return unknown_value(LACKS_OPCODES);
    if (counts->doubt)
        return unknown_value(doubt_text(counts->doubt));
    return known_text_value(span_of(uses_text(arena, counts->uses)));
}

/* For a kernel whose loops are not known. */
static struct value without_loops(struct arena *arena, const struct node *code)
{
    return kernel_counts_of(code) ? unknown_value(LACKS_OPCODES) : undecoded(arena, code);
}

static enum doubt doubt_of_loops(const struct node *code, const struct loop_summary *summary)
{
    const enum doubt doubt = summary->doubt < DOUBT_COUNT ? summary->doubt : DOUBT_UNREAD;
    return graver_doubt(kernel_counts_of(code)->counts.doubt, (uint8_t)doubt);
}

static struct value loops(struct arena *arena, struct node *node)
{
    const struct loop_summary *summary = loop_summary_of(node);
    if (!summary)
        return without_loops(arena, node);
    return unless_doubted(summary->loops, kernel_counts_of(node)->counts.doubt);
}

static struct value loop_spills(struct arena *arena, struct node *node)
{
    const struct loop_summary *summary = loop_summary_of(node);
    const struct value all =
        with_callees(node, FIGURE_SPILLS, figure_of(arena, node, FIGURE_SPILLS));
    if (all.type == VALUE_NUMBER && !all.number)
        return all;
    if (!summary)
        return without_loops(arena, node);
    if (summary->spills == FIGURE_UNKNOWN)
        return unknown_value(SPILLS_UNRECORDED);
    return unless_doubted(summary->spills, doubt_of_loops(node, summary));
}

static struct value loop_fp64_ops(struct arena *arena, struct node *node)
{
    const struct loop_summary *summary = loop_summary_of(node);
    if (!summary)
        return without_loops(arena, node);
    const struct counts *all = &kernel_counts_of(node)->counts;
    if (summary->loops && may_hide_fp64(all))
        return at_least(summary->fp64_ops, FP64_UNRECORDED);
    /* No more can be in loops than there is in all. */
    const bool is_all = !all->doubt && counts_of(all, CLASS_FP64) == summary->fp64_ops;
    return unless_doubted(summary->fp64_ops, is_all ? DOUBT_NONE : doubt_of_loops(node, summary));
}

static struct value peak_live_registers(struct arena *arena, struct node *node)
{
    const struct live_peak *peak = live_peak_of(node);
    if (peak)
        return live_value(peak->least, peak->most, peak->refusal);
    if (is_in_machine_code(node) && node_is_restored(node))
        return unknown_value(NO_CODE_IN_SNAPSHOT);
    return undecoded(arena, node);
}

static struct value stub(struct arena *arena, struct node *node)
{
    if (!is_in_machine_code(node) && !object_is_countable(node->parent))
        return (struct value){0};
    const enum truth is_stub = kernel_is_stub(node);
    if (is_stub != TRUTH_UNKNOWN)
        return flag_value(is_stub == TRUTH_TRUE);
    if (why_stub_is_open(node))
        return unknown_value(why_stub_is_open(node));
    if (kernel_work(node) != WORK_UNKNOWN)
        return unknown_value("its copies for other targets were not decoded");
    if (!is_in_machine_code(node))
        return unknown_value("some of the code that it may run is not in the input");
    if (!kernel_counts_of(node))
        return undecoded(arena, node);
    return unknown_value(counted(&kernel_counts_of(node)->counts, 0).reason);
}

/* Words, or for JSON an array. */
static struct value listed_callees(struct arena *arena, const struct node *code, bool is_json)
{
    if (!object_has_references(code->parent))
        return (struct value){0};
    const struct callee_names names = callees_of(arena, code);
    if (names.why_unknown)
        return unknown_value(names.why_unknown);
    struct name_list list = {{.arena = arena}, is_json};
    for (size_t i = 0; i < names.count; i++)
        name_list_add(&list, names.items[i]);
    return name_list_value(&list);
}

static struct value callees(struct arena *arena, struct node *node)
{
    return listed_callees(arena, node, false);
}

static struct value callees_json(struct arena *arena, void *node, const struct column *column)
{
    (void)column;
    return listed_callees(arena, node, true);
}

/* ---- The words of the keys that have few ---- */

const char *kind_words(struct arena *arena)
{
    struct text text = {.arena = arena};
    for (enum kind each = KIND_INPUTS; each < KIND_COUNT; each++) {
        text_separate(&text, " ");
        text_put(&text, kind_name(each));
    }
    return span_chars(text_span(&text));
}

static const char *codec_words(struct arena *arena)
{
    struct text text = {.arena = arena};
    for (enum codec each = CODEC_NONE; each < CODEC_COUNT; each++) {
        text_separate(&text, " ");
        text_put(&text, codec_name(each));
    }
    return span_chars(text_span(&text));
}

static const char *inspection_words(struct arena *arena)
{
    struct text text = {.arena = arena};
    for (enum inspection each = COMPLETE; each <= MALFORMED; each++) {
        if (each == UNREAD) /* it reads as OPAQUE does */
            continue;
        text_separate(&text, " ");
        text_put(&text, inspection_name(each));
    }
    return span_chars(text_span(&text));
}

static const char *use_words(struct arena *arena)
{
    return uses_text(arena, UINT32_MAX);
}

/* ---- The table ---- */

#define FROM_CODE(derivation)                                                                      \
    .needs = &(derivation), .is_on_request = true, .is_of_machine_code = true
#define OF_RUN(function) .value = (function), .is_of_profile = true, .is_on_request = true
#define SUM(function) .of_counts = (function), FROM_CODE(instruction_counts)
#define COUNT_OF(which) SUM(class_count), .class = (which)

/* Scripts may count columns, so a new key goes last. */
const struct key kernel_keys[] = {
    {"id", NULL, COLUMN_TEXT, .value = id, .is_of_any_node = true},
    {"kind", NULL, COLUMN_TEXT, .text = kind, .words = kind_words, .is_of_any_node = true},
    {"name", NULL, COLUMN_TEXT, .text = node_name, .is_of_any_node = true},
    {"target", NULL, COLUMN_TARGET, .text = node_target, .is_of_object = true,
     .is_of_any_node = true},
    {"location", NULL, COLUMN_JSON, .value = location, .is_of_any_node = true},
    {"inspection", NULL, COLUMN_TEXT, .text = inspection, .words = inspection_words,
     .is_of_any_node = true},
    {"limitations", NULL, COLUMN_JSON, .value = limitations, .is_of_any_node = true},
    {"file", NULL, COLUMN_TEXT, .text = file, .is_of_object = true},
    {"member", NULL, COLUMN_TEXT, .value = member, .is_of_object = true},
    {"object_id", NULL, COLUMN_TEXT, .value = object_id, .is_of_object = true},
    {"object_kind", "in", COLUMN_TEXT, .text = object_kind, .words = kind_words,
     .is_of_object = true},
    {"demangled", "kernel", COLUMN_NAME, .text = demangled},
    {"family", NULL, COLUMN_NAME, .text = family},
    {"registers", "regs", COLUMN_NUMBER, .figure = FIGURE_REGISTERS},
    {"sgprs", NULL, COLUMN_NUMBER, .figure = FIGURE_SGPRS},
    {"agprs", NULL, COLUMN_NUMBER, .figure = FIGURE_AGPRS},
    {"virtual_registers", NULL, COLUMN_JSON, .value = virtual_registers},
    {"shared_bytes", "shared", COLUMN_NUMBER, .figure = FIGURE_SHARED},
    {"shared_reserved_bytes", NULL, COLUMN_NUMBER, .figure = FIGURE_SHARED_RESERVED},
    {"dynamic_shared", NULL, COLUMN_FLAG, .value = dynamic_shared, .needs = &shared_memory_use},
    {"stack_bytes", "stack", COLUMN_NUMBER, .figure = FIGURE_STACK, .needs = &call_figures},
    {"local_bytes", NULL, COLUMN_NUMBER, .figure = FIGURE_LOCAL, .needs = &call_figures},
    {"spills", NULL, COLUMN_NUMBER, .figure = FIGURE_SPILLS, .needs = &call_figures, .warns = true},
    {"sgpr_spills", NULL, COLUMN_NUMBER, .figure = FIGURE_SGPR_SPILLS, .needs = &call_figures},
    {"code_bytes", "code", COLUMN_BYTES, .value = code_bytes},
    {"barriers", NULL, COLUMN_NUMBER, .figure = FIGURE_BARRIERS},
    {"max_threads", NULL, COLUMN_NUMBER, .value = max_threads},
    {"max_block", NULL, COLUMN_NUMBER, .on_gpu = max_block},
    {"max_registers", NULL, COLUMN_NUMBER, .figure = FIGURE_MAX_REGISTERS},
    {"min_blocks", NULL, COLUMN_NUMBER, .figure = FIGURE_MIN_BLOCKS},
    {"required_block", NULL, COLUMN_JSON, .value = required_block},
    {"cluster", NULL, COLUMN_JSON, .value = cluster},
    {"max_cluster", NULL, COLUMN_NUMBER, .figure = FIGURE_MAX_CLUSTER},
    {"wave_size", NULL, COLUMN_NUMBER, .figure = FIGURE_WAVE_SIZE},
    {"parameter_count", NULL, COLUMN_NUMBER, .figure = FIGURE_PARAMETER_COUNT},
    {"parameter_bytes", NULL, COLUMN_NUMBER, .figure = FIGURE_PARAMETER_BYTES},
    {"parameters", NULL, COLUMN_JSON, .value = parameters},
    {"constant_banks", NULL, COLUMN_JSON, .value = constant_banks},
    {"bindings", NULL, COLUMN_JSON, .value = bindings},
    {"linked", NULL, COLUMN_FLAG, .value = linked, .is_of_machine_code = true},
    {"occupancy", NULL, COLUMN_NUMBER, .on_gpu = occupancy, .needs = &shared_memory_use},
    {"compiler", NULL, COLUMN_TEXT, .text = compiler, .is_of_object = true},
    {"compression", NULL, COLUMN_TEXT, .value = compression, .words = codec_words,
     .is_of_object = true},
    {"launch_shared_bytes", "dynamic", COLUMN_NUMBER, .value = launch_shared_bytes},
    {"configuration", NULL, COLUMN_TEXT, .text = configuration},
    {"instructions", "instr", COLUMN_NUMBER, SUM(total)},
    {"unknown_instructions", "unknown", COLUMN_NUMBER, COUNT_OF(CLASS_UNKNOWN), .warns = true},
    {"tensor_ops", "tensor", COLUMN_NUMBER, COUNT_OF(CLASS_TENSOR)},
    {"fp64_ops", "fp64", COLUMN_NUMBER, COUNT_OF(CLASS_FP64)},
    {"global_loads", "loads", COLUMN_NUMBER, COUNT_OF(CLASS_GLOBAL_LOAD)},
    {"global_stores", "stores", COLUMN_NUMBER, COUNT_OF(CLASS_GLOBAL_STORE)},
    {"generic_ops", "generic", COLUMN_NUMBER, COUNT_OF(CLASS_GENERIC)},
    {"shared_ops", NULL, COLUMN_NUMBER, COUNT_OF(CLASS_SHARED)},
    {"local_ops", NULL, COLUMN_NUMBER, COUNT_OF(CLASS_LOCAL)},
    {"async_copies", "async", COLUMN_NUMBER, COUNT_OF(CLASS_ASYNC_COPY)},
    {"atomics", NULL, COLUMN_NUMBER, COUNT_OF(CLASS_ATOMIC)},
    {"widest_load", NULL, COLUMN_NUMBER, SUM(widest_load)},
    {"loops", NULL, COLUMN_NUMBER, .value = loops, FROM_CODE(loop_summaries)},
    {"loop_spills", NULL, COLUMN_NUMBER, .value = loop_spills, FROM_CODE(loop_summaries),
     .also_needs = &quick_call_figures, .warns = true},
    {"loop_fp64_ops", "loop_fp64", COLUMN_NUMBER, .value = loop_fp64_ops,
     FROM_CODE(loop_summaries)},
    {"uses", NULL, COLUMN_WORDS, SUM(uses), .words = use_words},
    {"stub", NULL, COLUMN_FLAG, .value = stub, FROM_CODE(instruction_counts),
     .needs_siblings = true, .warns = true},
    {"module", NULL, COLUMN_NAME, .text = node_module, .is_of_any_node = true},
    {"fingerprint", NULL, COLUMN_TEXT, .value = fingerprint},
    {"spirv_version", "SPIR-V", COLUMN_TEXT, .value = spirv_version},
    {"extensions", NULL, COLUMN_PROSE, .value = extensions},
    {"capabilities", NULL, COLUMN_PROSE, .value = capabilities},
    {"block_is_default", NULL, COLUMN_FLAG, .figure = FIGURE_BLOCK_IS_DEFAULT},
    {"specialisation_constants", NULL, COLUMN_JSON, .value = specialisation_constants},
    {"callees", NULL, COLUMN_PROSE, .value = callees, .json = callees_json, .needs = &call_lists,
     .is_on_request = true},
    {"peak_live_registers", "peak_live", COLUMN_NUMBER, .value = peak_live_registers,
     FROM_CODE(live_peaks)},
    {"calls", NULL, COLUMN_NUMBER, OF_RUN(calls)},
    {"time_ns", NULL, COLUMN_NUMBER, OF_RUN(time_ns)},
    {"time_share", "time%", COLUMN_NUMBER, OF_RUN(time_share)},
    {"launch_block", "block", COLUMN_JSON, OF_RUN(launch_block)},
    {"launch_grid", "grid", COLUMN_JSON, OF_RUN(launch_grid)},
    {"launch_registers", "launch_regs", COLUMN_NUMBER, OF_RUN(launch_registers)},
    {"profile_match", "match", COLUMN_TEXT, OF_RUN(match_word), .words = match_words},
    {0},
};

const struct key *key_named(const char *name)
{
    const struct key *key = kernel_keys;
    while (key->name && strcmp(key->name, name) != 0)
        key++;
    assert(key->name);
    return key;
}

/* ---- The value of a key ---- */

static struct value with_warning(struct value value, const struct key *key)
{
    return key->warns && value_low(value) ? with_severity(value, SEVERITY_WARNING) : value;
}

struct value key_of_counts(struct arena *arena, const struct counts *counts, const struct key *key)
{
    return with_warning(key->of_counts(arena, counts, key), key);
}

static struct value value_on_gpus(struct arena *arena, struct node *code, const struct key *key,
                                  const struct asked_gpus *gpus)
{
    struct value value = {0};
    if (code->kind != KIND_KERNEL || !is_in_machine_code(code))
        return value;
    for (size_t i = 0; gpus && i < gpus->count; i++)
        if (image_is_loaded(&gpus->items[i], code->parent))
            value = lower_value(value, key->on_gpu(arena, code, &gpus->items[i].gpu));
    if (value.type != VALUE_NONE)
        return value;
    const struct gpu own = usual_gpu(code);
    return key->on_gpu(arena, code, &own);
}

struct value key_value(struct arena *arena, struct node *node, const struct key *key)
{
    if (key->text)
        return lasting_value(key->text(node));
    if (key->is_of_profile && !run_of(node))
        return (struct value){0};
    if (is_stand_in(node) && !key->is_of_profile && key->value != launch_shared_bytes)
        return why_input_may_have(node) ? unknown_value(why_input_may_have(node))
                                        : (struct value){0};
    if (key->value)
        return with_warning(key->value(arena, node), key);
    if (key->on_gpu)
        return value_on_gpus(arena, node, key, NULL);
    if (key->of_counts && !kernel_counts_of(node))
        return undecoded(arena, node);
    if (key->of_counts)
        return key_of_counts(arena, &kernel_counts_of(node)->counts, key);
    const struct value figure =
        with_callees(node, key->figure, figure_of(arena, node, key->figure));
    if (key->type == COLUMN_FLAG && !value_is_null(figure))
        return flag_value(figure.number);
    return with_warning(figure, key);
}

static bool is_only_of_machine_code(const struct key *key)
{
    if (key->is_of_machine_code || key->on_gpu)
        return true;
    const bool is_figure = !key->text && !key->value;
    return is_figure && !(FIGURES_OF_ANY_CODE >> key->figure & 1);
}

/* For the kernels that cannot be listed. Opaque code is compiled further, so it is no machine code.
 */
static struct value value_of_opaque(struct arena *arena, struct node *object, const struct key *key)
{
    if (key->is_of_object)
        return key_value(arena, object, key);
    if (is_only_of_machine_code(key) || key->is_of_profile)
        return (struct value){0};
    return unknown_value(
        arena_print(arena, "the kernels in %s cannot be listed", kind_label(object)));
}

/* ---- Keys as columns ---- */

static const struct key *key_of_column(const struct column *column)
{
    return &kernel_keys[column->index];
}

static struct value compute_key(struct arena *arena, void *node, const struct column *column)
{
    return key_value(arena, node, key_of_column(column));
}

struct column key_column(const struct key *key)
{
    return (struct column){.key = key->name,
                           .heading = key->heading,
                           .type = key->type,
                           .index = (uint16_t)(key - kernel_keys),
                           .is_on_request = key->is_on_request,
                           .compute = compute_key,
                           .compute_json = key->json,
                           .words = key->words};
}

static struct value compute_for_expression(struct arena *arena, void *subject,
                                           const struct column *column)
{
    struct node *node = subject;
    const struct key *key = key_of_column(column);
    if (!kind_is_code(node->kind))
        return value_of_opaque(arena, node, key);
    if (key->on_gpu)
        return value_on_gpus(arena, node, key, column->context);
    return key_value(arena, node, key);
}

struct column_list kernel_columns(struct arena *arena)
{
    struct column_list columns = {0};
    for (const struct key *key = kernel_keys; key->name; key++) {
        struct column *column = arena_allocate(arena, 1, sizeof *column);
        *column = key_column(key);
        column->compute = compute_for_expression;
        PUSH_IN(arena, &columns, column);
    }
    return columns;
}

struct expr *kernel_expr_parse(const char *text)
{
    struct arena arena = {0};
    const struct column_list keys = kernel_columns(&arena);
    struct expr *expr = expr_parse(span_of(text), &keys);
    arena_free(&arena);
    return expr;
}

bool kernel_expr_depends_on_gpu(const struct expr *expr)
{
    const struct column_list *keys = expr_columns(expr);
    for (size_t i = 0; i < keys->count; i++)
        if (key_of_column(keys->items[i])->on_gpu)
            return true;
    return false;
}

void needs_add_keys(struct needs *needs, const struct column_list *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        const struct key *key = key_of_column(keys->items[i]);
        if (key->needs)
            needs_add(needs, key->needs);
        if (key->also_needs)
            needs_add(needs, key->also_needs);
        needs->of_siblings |= key->needs_siblings;
    }
}

void needs_add_usual_keys(struct needs *needs)
{
    for (const struct key *key = kernel_keys; key->name; key++)
        if (key->needs && !key->is_on_request)
            needs_add(needs, key->needs);
}
