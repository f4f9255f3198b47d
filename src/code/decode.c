#include "src/code/decode.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/printable.h"
#include "src/code/wave_size.h"
#include "src/engine/describe.h"
#include "src/engine/lease.h"
#include "src/isa/stack_spills.h"
#include "src/tree/images.h"
#include "src/tree/label.h"

enum { MAX_REGISTER_LIMITS = 8 };

struct extent code_extent(const struct node *code)
{
    return (struct extent){code->at.offset - node_contents(code->parent).at.offset, code->at.size};
}

struct span code_in(struct span object, const struct node *code)
{
    return span_at(object, code_extent(code));
}

static struct decoder decoder_of(const struct node *object)
{
    return decoder_for(node_kind(object), node_target(object));
}

bool object_is_decodable(const struct node *node)
{
    return kind_is_machine_code(node_kind(node)) && node_was_read(node) &&
           decoder_of(node).isa != NULL;
}

bool function_is_in_caller(const struct node *function)
{
    return function->kind == KIND_FUNCTION && node_kind(function->parent) == KIND_CUBIN &&
           !figure_known(node_figures(function), FIGURE_REGISTERS);
}

bool function_is_separate(const struct node *code)
{
    return code->kind == KIND_FUNCTION && !function_is_in_caller(code);
}

bool is_slow_function(const struct node *code)
{
    const char *patterns = isa_of(node_kind(code->parent))->slow_functions;
    return code->kind == KIND_FUNCTION && patterns &&
           fits_any(patterns, span_chars(node_name(code)));
}

bool kernel_has_usable_size(const struct node *kernel)
{
    return kernel->at.size && kernel->at.size <= MAX_CODE_SIZE;
}

const char *why_undecodable(struct arena *arena, const struct node *kernel)
{
    if (!is_in_machine_code(kernel))
        return arena_print(arena, "%s is not machine code", kind_label(kernel->parent));
    if (!object_is_decodable(kernel->parent))
        return arena_print(arena, "there is no decoder for %.*s", SPAN_PRINT(node_target(kernel)));
    return kernel_has_usable_size(kernel) ? NULL
                                          : "its code is missing, or over the limit of 256 MiB";
}

bool may_stay_in_frame(const struct counts *counts)
{
    return counts->of[CLASS_GENERIC] && !counts->of[CLASS_GLOBAL_LOAD] &&
           !counts->of[CLASS_GLOBAL_STORE];
}

static bool counts_suffice(struct counts *counts, struct decoder decoder, struct span bytes)
{
    *counts = (struct counts){0};
    return decoder.isa->count && decoder.isa->count(decoder.generation, bytes, counts) &&
           (!(counts->uses >> USE_TRAP & 1) ||
            ((counts->marks & MARK_GLOBAL) && !may_stay_in_frame(counts)));
}

/* A size of wave that only the instructions show may change their operands, and so their marks. */
static void settle_wave_size(struct decoded_kernel *decoded, struct span bytes)
{
    struct decoder *decoder = &decoded->decoder;
    const void *generation = decoder->isa->for_wave(
        decoder->generation, wave_size_shown(decoded->kernel, &decoded->code));
    if (generation == decoder->generation)
        return;
    decoder->generation = generation;
    decoded->code.count = 0;
    decode_instructions(*decoder, bytes, &decoded->code);
}

/* Returns false if the counts were had without the instructions. */
static bool decode(struct decoded_kernel *decoded, struct decoder decoder, struct span bytes,
                   unsigned decoding)
{
    struct instructions *code = &decoded->code;
    if (decoder.isa->for_wave)
        decoder.generation =
            decoder.isa->for_wave(decoder.generation, wave_size_of(decoded->kernel));
    decoded->decoder = decoder;
    code->count = 0;
    if ((decoding & WITHOUT_CODE) && counts_suffice(&decoded->counts, decoder, bytes))
        return false;
    decode_instructions(decoder, bytes, code);
    if (decoder.isa->for_wave)
        settle_wave_size(decoded, bytes);
    return true;
}

static bool branches_indirectly(const struct instructions *code)
{
    for (size_t i = 0; i < code->count; i++)
        if (code->items[i].flow == FLOW_INDIRECT)
            return true;
    return false;
}

static void analyse(struct decoded_kernel *decoded, struct span bytes, unsigned decoding)
{
    const struct decoder decoder = decoded->decoder;
    struct instructions *code = &decoded->code;
    if (decoding & WITH_SPILLS)
        decoded->knows_spills =
            settle_spills(code, node_figures(decoded->kernel), &decoded->origin) &&
            stack_spills_are_sure(decoder, bytes, code, node_figures(decoded->kernel));
    if (decoding & WITH_COUNTS) {
        decoded->counts = (struct counts){0};
        counts_add_run(&decoded->counts, code->items, code->count);
    }
    if (decoding & WITH_LOOPS) {
        const bool may_have_any = !(decoding & WITH_COUNTS) ||
                                  counts_of(&decoded->counts, CLASS_FP64) ||
                                  counts_of(&decoded->counts, CLASS_LOCAL);
        decoded->slow_paths = (struct extents){0};
        if (decoder.isa->find_slow_paths && may_have_any)
            decoder.isa->find_slow_paths(&decoded->arena, bytes, code, &decoded->slow_paths);
        decoded->loops =
            find_loops(&decoded->arena, code, decoded->origin.jumps, decoded->slow_paths);
    }
    if (decoding & WITH_LOOP_BODIES)
        decoded->loop_bodies =
            find_loop_bodies(&decoded->arena, decoded->decoder, bytes, code, &decoded->loops);
}

/* ---- One kernel ---- */

static void find_register_limits(struct decoded_kernel *decoded, const struct isa *isa,
                                 struct span bytes)
{
    for (size_t i = 0;
         i < decoded->code.count && decoded->register_limits.count < MAX_REGISTER_LIMITS; i++) {
        if (decoded->code.items[i].use != USE_SETMAXNREG)
            continue;
        const uint32_t limit = isa->register_limit(span_from(bytes, decoded->code.items[i].offset));
        bool is_new = true;
        for (size_t k = 0; k < decoded->register_limits.count; k++)
            is_new &= decoded->register_limits.items[k] != limit;
        if (is_new)
            PUSH_IN(&decoded->arena, &decoded->register_limits, limit);
    }
}

void decode_kernel_bytes(struct decoded_kernel *decoded, struct span bytes, unsigned decoding)
{
    decoded->refusal = why_undecodable(&decoded->arena, decoded->kernel);
    if (decoded->refusal)
        return;
    if (decode(decoded, decoder_of(decoded->kernel->parent), bytes, decoding)) {
        doubt_unrecorded_jumps(&decoded->code, decoded->origin.jumps);
        analyse(decoded, bytes, decoding);
    }
    find_register_limits(decoded, decoded->decoder.isa, bytes);
}

void decode_kernel(struct task *task, struct node *kernel, struct decoded_kernel *decoded)
{
    *decoded = (struct decoded_kernel){.kernel = kernel};
    struct node *object = kernel->parent;
    if (isa_of(node_kind(object)))
        decoded->origin = node_origins(task, object, &decoded->arena)[kernel->ordinal];
    decoded->refusal = why_undecodable(&decoded->arena, kernel);
    if (decoded->refusal)
        return;
    struct lease lease;
    if (!lease_begin(task, node_stored(kernel), &lease)) {
        decoded->refusal = lease.refusal ? lease.refusal : "cancelled";
        return;
    }
    decoded->measures = measures_of(task, kernel);
    decode_kernel_bytes(decoded, lease.bytes,
                        WITH_COUNTS | WITH_SPILLS | WITH_LOOPS | WITH_LOOP_BODIES);
    lease_end(&lease);
}

void decoded_kernel_free(struct decoded_kernel *decoded)
{
    free(decoded->code.items);
    arena_free(&decoded->arena);
    *decoded = (struct decoded_kernel){0};
}

uint32_t spill_count(const struct counts *counts, bool knows_spills)
{
    return knows_spills ? counts->spills : counts->of[CLASS_LOCAL];
}

const char *spills_text(struct arena *arena, const struct counts *counts, bool knows_spills)
{
    if (knows_spills)
        return format_count(arena, counts->spills, "spill");
    return format_count(arena, counts->of[CLASS_LOCAL], "stack op");
}

static const char *headline_of(struct arena *arena, const struct decoded_kernel *decoded,
                               bool with_loads)
{
    const struct counts *counts = decoded->whole ? decoded->whole : &decoded->counts;
    const char *separator = glyph(" · ", "; ");
    struct text text = {.arena = arena};
    text_put(&text, uses_text(arena, counts->uses));
    if (counts->widest_load && with_loads) {
        text_separate(&text, separator);
        text_print(&text, "loads %s", widths_text(arena, counts, ACCESS_LOAD));
    }
    const bool knows_spills = decoded->knows_spills && !decoded->callees_lack_spills;
    if (spill_count(counts, knows_spills) && decoded->whole && !knows_spills) {
        text_separate(&text, separator);
        text_put(&text, spills_text(arena, counts, knows_spills));
    } else if (spill_count(counts, knows_spills)) {
        struct counts in_loops = counts_in_loops(&decoded->loops);
        if (decoded->whole)
            in_loops.spills = decoded->whole_loop_spills;
        text_separate(&text, separator);
        text_print(&text, "%s of %s in loops",
                   format_number(arena, spill_count(&in_loops, decoded->knows_spills)),
                   spills_text(arena, counts, decoded->knows_spills));
    }
    if (!counts_are_exact(counts)) {
        text_separate(&text, separator);
        text_print(&text, "%s, so the counts may be too low",
                   format_count(arena, counts->of[CLASS_UNKNOWN], "unknown instruction"));
    }
    if (counts_total(counts) > counts_total(&decoded->counts)) {
        text_separate(&text, separator);
        text_print(&text, "including %s in callees",
                   format_count(arena, counts_total(counts) - counts_total(&decoded->counts),
                                "instruction"));
    }
    if (wave_size_is_assumed(decoded->kernel, &decoded->code)) {
        text_separate(&text, separator);
        text_put(&text, WAVE_SIZE_ASSUMED);
    }
    return span_chars(printable(arena, text_span(&text)));
}

const char *decoded_kernel_headline(struct arena *arena, const struct decoded_kernel *decoded)
{
    return headline_of(arena, decoded, true);
}

const char *decoded_kernel_uses(struct arena *arena, const struct decoded_kernel *decoded)
{
    return headline_of(arena, decoded, false);
}

/* ---- The functions within kernels ---- */

int compare_code_offsets(const void *a, const void *b)
{
    return compare_u64((*(struct node *const *)a)->at.offset,
                       (*(struct node *const *)b)->at.offset);
}

struct nodes functions_in_callers(const struct node *object)
{
    struct nodes functions = {0};
    const size_t count = node_function_count(object) ? node_code_count(object) : 0;
    for (size_t i = 0; i < count; i++)
        if (function_is_in_caller(node_child(object, i)))
            PUSH(&functions, node_child(object, i));
    sort_array(functions.items, functions.count, sizeof(struct node *), compare_code_offsets);
    return functions;
}

/* The index of the first that starts at or after an offset of the object's space. */
static size_t function_from(const struct nodes *functions, uint64_t offset)
{
    const struct node *key = &(struct node){.at.offset = offset};
    return lower_bound(&key, functions->items, functions->count, sizeof(struct node *),
                       compare_code_offsets);
}

static struct nodes functions_within(const struct nodes *functions, const struct node *kernel)
{
    enum { MOST = 1 << 16 };
    if (!functions->count || kernel->kind != KIND_KERNEL)
        return (struct nodes){0};
    const size_t first = function_from(functions, kernel->at.offset + 1),
                 count =
                     function_from(functions, extent_end(kernel->at) + !kernel->at.size) - first;
    return (struct nodes){functions->items + first,
                          min_u64(count, min_u64(MOST, kernel->at.size / 8)), 0};
}

bool holds_own_function(const struct nodes *functions, const struct node *kernel)
{
    const struct nodes within = functions_within(functions, kernel);
    for (size_t i = 0; i < within.count; i++)
        if (!is_slow_function(within.items[i]))
            return true;
    return false;
}

/* Part 0 is the kernel's own code, and each function within it starts another. */
static struct extent part_of(const struct nodes *within, const struct node *kernel, size_t part)
{
    const uint64_t start = part ? within->items[part - 1]->at.offset : kernel->at.offset,
                   end = part < within->count ? within->items[part]->at.offset
                                              : extent_end(kernel->at);
    return (struct extent){start - kernel->at.offset, end - start};
}

/* The instructions that start in those bytes. */
static struct instructions instructions_in(const struct instructions *code, struct extent at)
{
    const size_t first = min_u64(instruction_index(code, (int64_t)at.offset), code->count),
                 end = min_u64(instruction_index(code, (int64_t)extent_end(at)), code->count);
    if (end <= first)
        return (struct instructions){0};
    return (struct instructions){code->items + first, .count = end - first};
}

/* For each part, whether the kernel can reach it. NULL if it could reach any. */
static const bool *find_called_parts(struct decoded_kernel *decoded, struct span bytes,
                                     const struct nodes *within)
{
    const struct node *kernel = decoded->kernel;
    bool *is_called = arena_allocate(&decoded->arena, within->count + 1, sizeof *is_called);
    size_t *waiting = arena_allocate(&decoded->arena, within->count + 1, sizeof *waiting);
    is_called[0] = true;
    for (size_t done = 0, count = 1; done < count; done++) {
        const struct extent at = part_of(within, kernel, waiting[done]);
        const struct instructions run = instructions_in(&decoded->code, at);
        if (!run.count ||
            decoded->decoder.isa->skim(node_target(kernel), span_at(bytes, at)) & SIGN_POINTER_CALL)
            return NULL;
        for (const struct instruction *each = run.items; each != END_OF(&run); each++) {
            if (each->class == CLASS_UNKNOWN)
                return NULL;
            if (!(each->marks & MARK_TARGET) || each->target < 0)
                continue;
            const size_t part =
                function_from(within, kernel->at.offset + (uint64_t)each->target + 1);
            if (!is_called[part])
                waiting[count++] = part;
            is_called[part] = true;
        }
    }
    return is_called;
}

/* ptxas copies into a kernel each function whose address it takes, as in a virtual table. */
static void blank_uncalled(struct decoded_kernel *decoded, struct span bytes,
                           const struct nodes *functions)
{
    const struct nodes within = functions_within(functions, decoded->kernel);
    if (!within.count)
        return;
    const bool *is_called = find_called_parts(decoded, bytes, &within);
    for (size_t part = 1; is_called && part <= within.count; part++) {
        const struct instructions run =
            instructions_in(&decoded->code, part_of(&within, decoded->kernel, part));
        for (struct instruction *each = run.items; !is_called[part] && each != END_OF(&run); each++)
            *each = (struct instruction){.offset = each->offset,
                                         .opcode = each->opcode,
                                         .size = each->size,
                                         .class = CLASS_PADDING,
                                         .guard = GUARD_NONE,
                                         .flow = FLOW_END};
    }
}

/*
 * Most kernels touch global memory within their first bytes. True if `code` is now that one access.
 * Where there is a stack, only the whole code shows which accesses go to that instead.
 */
static bool find_first_work(struct decoded_kernel *decoded, struct decoder decoder,
                            struct span bytes, const struct nodes *functions)
{
    enum { STEP = 128 };
    const struct node *kernel = decoded->kernel;
    const struct figures *figures = node_figures(kernel);
    if (kernel->kind != KIND_KERNEL || !figure_known(figures, FIGURE_STACK) ||
        figures->of[FIGURE_STACK] || figure_known(figures, FIGURE_LEAST_STACK))
        return false;
    const struct nodes within = functions_within(functions, kernel);
    const size_t own_size = min_u64(part_of(&within, kernel, 0).size, bytes.size);
    struct instructions *code = &decoded->code;
    decoded->decoder = decoder;
    for (size_t at = 0; at + STEP <= own_size; at += code->items[code->count - 1].offset) {
        decode_instructions(decoder, span_slice(bytes, at, STEP), code);
        if (code->count < 2)
            return false;
        for (size_t i = 0; i + 1 < code->count; i++) { /* the last may be cut short */
            if (code->items[i].marks & MARK_GLOBAL) {
                code->items[0] = code->items[i];
                code->count = 1;
                return true;
            }
        }
    }
    return false;
}

/* ---- Facts about each kernel of an object ---- */

void *kernel_facts_create(const struct node *object, size_t size)
{
    return store_allocate(object->document->store, node_code_count(object) * size);
}

static bool has_spills(const struct figures *figures)
{
    return figure_known(figures, FIGURE_LEAST_SPILLS) || figures->of[FIGURE_SPILLS];
}

static bool may_spill(const struct node *object)
{
    for (size_t i = 0; i < node_child_count(object); i++)
        if (kind_is_code(node_child(object, i)->kind) &&
            has_spills(node_figures(node_child(object, i))))
            return true;
    return false;
}

static bool is_wanted(const struct node *kernel, const struct kernel_facts *facts)
{
    return kernel_has_usable_size(kernel) && (!facts->applies || facts->applies(kernel));
}

/* For the kernels in a range of ordinals. */
static bool derive_facts(struct task *task, struct node *object, struct extent kernels,
                         const struct kernel_facts *facts, void *context, uint8_t *all)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return false;
    struct object_lines lines = {0};
    if (facts->decoding & WITH_LINES)
        object_lines_read(&lines, object, lease.bytes, SOURCE_LINES_SECTION);
    struct arena arena = {0};
    const struct code_origin *origins = NULL; /* finding them parses the object again */
    if (lines.starts.count || ((facts->decoding & WITH_SPILLS) && may_spill(object)))
        origins = node_origins(task, object, &arena);

    const struct decoder decoder = decoder_of(object);
    struct kernel_visit visit = {.task = task, .decoded.lines = &lines, .context = context};
    uint64_t allowance = MAX_OVERLAP * (uint64_t)lease.bytes.size;
    const struct nodes functions =
        facts->decoding & WITHOUT_UNCALLED ? functions_in_callers(object) : (struct nodes){0};
    for (size_t i = kernels.offset; i < extent_end(kernels) && !task_is_cancelled(task); i++) {
        struct node *kernel = node_child(object, i);
        if (!is_wanted(kernel, facts) || kernel->at.size > allowance)
            continue;
        const bool may_hold_uncalled = holds_own_function(&functions, kernel);
        if ((facts->decoding & ONLY_WITH_FUNCTIONS) && !may_hold_uncalled)
            continue;
        allowance -= kernel->at.size;
        visit.bytes = code_in(lease.bytes, kernel);
        visit.decoded.kernel = kernel;
        visit.decoded.measures = measures_of(task, kernel);
        const bool ends_early = (facts->decoding & UNTIL_WORK) &&
                                find_first_work(&visit.decoded, decoder, visit.bytes, &functions);
        const bool has_code = ends_early || decode(&visit.decoded, decoder, visit.bytes,
                                                   may_hold_uncalled ? 0 : facts->decoding);
        if (may_hold_uncalled && !ends_early)
            blank_uncalled(&visit.decoded, visit.bytes, &functions);
        const bool jumps = branches_indirectly(&visit.decoded.code);
        if (!origins && jumps)
            origins = node_origins(task, object, &arena);
        if (origins)
            visit.decoded.origin = origins[i];
        if (jumps)
            doubt_unrecorded_jumps(&visit.decoded.code, visit.decoded.origin.jumps);
        if (has_code)
            analyse(&visit.decoded, visit.bytes, facts->decoding);
        facts->derive(all + (i - kernels.offset) * facts->size, &visit);
        arena_reset(&visit.decoded.arena);
        lease_passed(&lease, visit.bytes.size);
    }
    decoded_kernel_free(&visit.decoded);
    free(functions.items);
    object_lines_free(&lines);
    arena_free(&arena);
    lease_end(&lease);
    return true;
}

void *fill_kernel_facts(struct task *task, struct node *object, const struct kernel_facts *facts,
                        void *context, void *all)
{
    const struct extent kernels = {0, node_code_count(object)};
    return derive_facts(task, object, kernels, facts, context, all) ? all : NULL;
}

void *derive_kernel_facts(struct task *task, struct node *object, const struct kernel_facts *facts,
                          void *context)
{
    return fill_kernel_facts(task, object, facts, context,
                             kernel_facts_create(object, facts->size));
}

void *derive_facts_of_one(struct task *task, struct node *kernel, const struct kernel_facts *facts,
                          void *context)
{
    void *one = store_allocate(kernel->document->store, facts->size);
    const struct extent kernels = {kernel->ordinal, 1};
    return derive_facts(task, kernel->parent, kernels, facts, context, one) ? one : NULL;
}
