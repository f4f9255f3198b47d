#include "ui/jobs/copy_search.h"

#include <stdlib.h>

#include "src/code/listing.h"
#include "src/engine/open.h"
#include "src/names/names.h"
#include "src/names/syntax.h"
#include "src/tree/lookup.h"
#include "src/tree/programs.h"
#include "ui/jobs/loading.h"

const struct gpu *wanted_gpu_for(struct task *task, struct wanted_gpu *wanted)
{
    if (wanted->is_pending)
        wanted->gpu = default_gpu(task, wanted->root);
    wanted->is_pending = false;
    return &wanted->gpu;
}

struct gpu_copy wanted_copy(struct task *task, struct arena *arena, struct wanted_gpu *wanted,
                            struct node *kernel, enum code_form form)
{
    const struct gpu *gpu = wanted_gpu_for(task, wanted);
    struct node *file = file_of(kernel->parent);
    const bool is_all_read = !node_tally(file, TALLY_UNOPENED);
    const struct gpu_copy found = copy_for_gpu(task, arena, kernel, gpu, form);
    if (is_all_read || (found.copy && found.fit < FIT_BESIDE_STUB))
        return found;
    load_everything(task, file);
    return copy_for_gpu(task, arena, kernel, gpu, form);
}

/* ---- Instructions that are alike ---- */

/* Our own listing of a kernel. It has no lines where that would take an outside tool. */
struct own_listing {
    struct listed_object object;
    struct listing listing;
    bool is_open;
};

static const struct listing *open_listing(struct task *task, struct node *kernel, unsigned parts,
                                          struct own_listing *own)
{
    *own = (struct own_listing){.is_open = object_is_decodable(kernel->parent)};
    if (own->is_open) {
        listed_object_open(task, kernel->parent, &(struct disassembler_choice){0}, parts,
                           &own->object);
        listing_make_in(task, &own->object, kernel, &own->listing);
    }
    return &own->listing;
}

static void close_listing(struct own_listing *own)
{
    listing_free(&own->listing);
    if (own->is_open)
        listed_object_close(&own->object);
}

enum likeness {
    SAME_LINE = 1 << 0,       /* of the innermost inlined function */
    SAME_OUTER_LINE = 1 << 1, /* of the kernel itself */
    SAME_CLASS = 1 << 2,
    SAME_DEPTH = 1 << 3, /* of loops */
};

static bool are_same_line(struct frame a, struct frame b)
{
    return a.file && b.file && a.line == b.line && strcmp(a.file->path, b.file->path) == 0;
}

/* An instruction, and what another must share with it. */
struct pattern {
    const struct listing *listing;
    const struct listing_line *line;
    unsigned likeness;
};

static bool fits(const struct pattern *pattern, const struct listing *listing, size_t index)
{
    const struct listing_line *a = pattern->line, *b = &listing->lines.items[index];
    unsigned shared = 0;
    if (are_same_line(a->frame, b->frame))
        shared |= SAME_LINE;
    if (are_same_line(outermost_frame(a->frame), outermost_frame(b->frame)))
        shared |= SAME_OUTER_LINE;
    if (a->instruction->class == b->instruction->class)
        shared |= SAME_CLASS;
    if (line_loop_depth(pattern->listing, a) == line_loop_depth(listing, b))
        shared |= SAME_DEPTH;
    return !b->is_label && (shared & pattern->likeness) == pattern->likeness;
}

static size_t count_fitting(const struct pattern *pattern, const struct listing *listing,
                            size_t end)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += fits(pattern, listing, i);
    return count;
}

/* Of the instructions that are most like it, the one that is as far along among them. */
static uint64_t like_offset(const struct listing *from, uint64_t offset, const struct listing *to)
{
    static const unsigned tries[] = {SAME_LINE | SAME_OUTER_LINE | SAME_CLASS,
                                     SAME_LINE | SAME_OUTER_LINE,
                                     SAME_OUTER_LINE,
                                     SAME_CLASS | SAME_DEPTH,
                                     SAME_CLASS,
                                     0};
    const size_t index = listing_line_at(from, offset);
    for (size_t k = 0; k < COUNT(tries); k++) {
        const struct pattern pattern = {from, &from->lines.items[index], tries[k]};
        size_t passed = count_fitting(&pattern, from, index) *
                        count_fitting(&pattern, to, to->lines.count) /
                        max_u64(count_fitting(&pattern, from, from->lines.count), 1);
        for (size_t i = 0; i < to->lines.count; i++)
            if (fits(&pattern, to, i) && !passed--)
                return to->lines.items[i].at.offset;
    }
    return 0;
}

static uint64_t offset_of_landmark(struct task *task, const struct landmark *landmark,
                                   struct node *copy)
{
    if (!landmark->kernel || !landmark->offset ||
        node_kind(copy->parent) != node_kind(landmark->kernel->parent))
        return 0;
    uint64_t offset = landmark->offset < copy->at.size ? landmark->offset : 0;
    if (landmark->is_by_offset || landmark->kernel == copy)
        return offset;
    struct own_listing from, to;
    open_listing(task, landmark->kernel, LIST_FLOW, &from);
    open_listing(task, copy, LIST_FLOW, &to);
    if (from.listing.lines.count && to.listing.lines.count)
        offset = like_offset(&from.listing, landmark->offset, &to.listing);
    close_listing(&from);
    close_listing(&to);
    return offset;
}

/* ---- The copy for a GPU, and the next one ---- */

static struct copy_search *new_search(const struct job_type *type, struct node *start,
                                      enum code_form form)
{
    struct copy_search *search = job_create(type);
    search->start = start;
    search->form = form;
    return search;
}

static void find_gpu_copy(struct copy_search *search, struct task *task, struct node *kernel)
{
    const bool stays = search->may_stay && kernel == search->start && !search->wanted.is_named &&
                       code_has_form(kernel, search->form) &&
                       derive_is_stub(task, kernel) != TRUTH_TRUE;
    if (!stays || !search->wanted.is_pending)
        search->found =
            wanted_copy(task, &search->job.arena, &search->wanted, kernel, search->form);
    search->has_stayed = stays && search->found.copy != kernel;
    if (search->has_stayed)
        search->found = (struct gpu_copy){.copy = kernel};
}

static void run_for_gpu(struct job *job, struct task *task)
{
    struct copy_search *search = (struct copy_search *)job;
    struct node *object = search->start->parent;
    find_gpu_copy(search, task, search->start);
    if (search->found.copy)
        search->offset = offset_of_landmark(task, &search->landmark, search->found.copy);
    else if (search->form == FORM_TEXT)
        search->has_ptx = has_ptx_of_its_own(task, object);
}

struct copy_search *search_for_gpu_copy(struct node *kernel, enum code_form form)
{
    static const struct job_type type = {.size = sizeof(struct copy_search), .run = run_for_gpu};
    return new_search(&type, kernel, form);
}

/* Round and round. NULL if there is no other. */
static struct node *next_copy(const struct copy_search *search, const struct nodes *copies,
                              enum code_form form)
{
    size_t at = 0;
    while (at < copies->count && copies->items[at] != search->start)
        at++;
    for (size_t step = 1; step < copies->count; step++) {
        const size_t ahead = search->backwards ? copies->count - step : step;
        struct node *copy = copies->items[(at + ahead) % copies->count];
        if (code_has_form(copy, form))
            return copy;
    }
    return NULL;
}

static void run_for_next(struct job *job, struct task *task)
{
    struct copy_search *search = (struct copy_search *)job;
    const struct nodes copies = copies_of(task, &job->arena, search->start);
    struct node *copy = next_copy(search, &copies, search->form);
    search->found.copy = copy ? copy : next_copy(search, &copies, FORM_ANY);
    if (search->found.copy)
        search->offset = offset_of_landmark(task, &search->landmark, search->found.copy);
}

struct copy_search *search_for_next_copy(struct node *kernel, enum code_form form, bool backwards)
{
    static const struct job_type type = {.size = sizeof(struct copy_search), .run = run_for_next};
    struct copy_search *search = new_search(&type, kernel, form);
    search->backwards = backwards;
    return search;
}

/* ---- The copy that a location is about ---- */

/* So that the work is bounded. Each copy that is checked costs a listing. */
enum { MAX_COPIES_CHECKED = 32 };

/* Whether the text has the code's own name, without its scope, as a whole word. */
static bool spells_out(struct span text, const struct node *code)
{
    const struct span family = node_family(code)->text;
    const struct span word = span_from(family, span_find_last(family, ':') + 1);
    for (size_t at = 0; at < text.size; at++)
        if (span_starts(span_from(text, at), word) && !is_word_byte(span_byte(text, at - 1)) &&
            !is_word_byte(span_byte(text, at + word.size)))
            return true;
    return false;
}

/* A tool gives a whole name, so its "load" is not "load_rows". */
static bool is_whole_name(struct span name, const struct node *code)
{
    const struct span own = node_name(code);
    return span_equal(name_is_nested(own) ? name_of_callee(own) : own, name) ||
           span_equal(own, name) || spells_out(name, code);
}

/* An offset is in machine code, where a function's name can have its kernel's in it, unlike in PTX.
 */
static void keep_likely_names(struct nodes *code, const struct code_location *location)
{
    bool has_compiled = false;
    for (size_t i = 0; i < code->count; i++)
        has_compiled |= is_whole_name(location->name, code->items[i]) &&
                        code_has_form(code->items[i], FORM_INSTRUCTIONS);
    size_t kept = 0;
    for (size_t i = 0; i < code->count; i++)
        if ((!location->is_printed || is_whole_name(location->name, code->items[i])) &&
            (!has_compiled || code_has_form(code->items[i], FORM_INSTRUCTIONS)))
            code->items[kept++] = code->items[i];
    code->count = kept;
}

static bool is_of_line(struct frame frame, const struct code_location *location)
{
    for (const struct frame *each = &frame; each && each->file; each = each->caller)
        if (each->line == location->line && span_is(location->file, source_base_name(each->file)))
            return true;
    return false;
}

/* Whether the copy has the line at that offset. With no offset, it finds the line's first. */
static enum truth has_line(struct task *task, struct node *copy,
                           const struct code_location *location, uint64_t *offset)
{
    struct own_listing own;
    const struct listing *listing = open_listing(task, copy, 0, &own);
    enum truth has_it = TRUTH_UNKNOWN;
    for (size_t i = 0; i < listing->lines.count && has_it != TRUTH_TRUE; i++) {
        const struct listing_line *line = &listing->lines.items[i];
        if (line->frame.file)
            has_it = TRUTH_FALSE;
        if ((!location->has_offset || extent_holds(line->at, location->offset)) &&
            is_of_line(line->frame, location)) {
            has_it = TRUTH_TRUE;
            *offset = line->at.offset;
        }
    }
    close_listing(&own);
    return has_it;
}

/* Of several kernels that fit a name, such as static ones, one that has code for the line. */
static struct node *namesake_with_line(struct task *task, const struct nodes *code,
                                       struct groups kernels, struct node *likeliest,
                                       struct code_location location)
{
    location.has_offset = false;
    if (has_line(task, likeliest, &location, &location.offset) == TRUTH_TRUE)
        return likeliest;
    for (size_t i = 0; i < min_u64(kernels.count, MAX_COPIES_CHECKED); i++)
        if (has_line(task, group_first(code, kernels.items[i]), &location, &location.offset) ==
            TRUTH_TRUE)
            return group_first(code, kernels.items[i]);
    return likeliest;
}

/* The selected code, or else a copy of it, or else the first that the GPU loads, or else the first.
 */
static struct node *likeliest_of(struct copy_search *search, struct task *task,
                                 const struct nodes *code)
{
    struct node *start = search->start;
    for (size_t i = 0; i < code->count; i++)
        if (code->items[i] == start)
            return start;
    for (size_t i = 0; i < code->count && kind_is_code(start->kind); i++)
        if (have_same_id(code->items[i], start, SAME_KERNEL | ID_PROGRAM))
            return code->items[i];
    if (!code->count)
        return NULL;
    const struct loaded_images loaded = images_loaded_by(
        task, &search->job.arena, start->document->root, wanted_gpu_for(task, &search->wanted));
    for (size_t i = 0; i < code->count; i++)
        if (image_is_loaded(&loaded, code->items[i]->parent))
            return code->items[i];
    return code->items[0];
}

/* NULL if no kernel or function fits the name. */
static struct node *find_named(struct copy_search *search, struct task *task,
                               const struct code_location *location)
{
    struct arena *arena = &search->job.arena;
    struct node *start = search->start, *root = start->document->root;
    if (!location->name.size)
        return kind_is_code(start->kind) ? start : NULL;
    const struct name_filter name =
        name_filter_of(arena, span_chars(arena_copy(arena, location->name)));
    load_everything(task, root);
    struct nodes code = select_code(
        task, &(struct selection){.root = root, .name_filter = name, .functions = true});
    keep_likely_names(&code, location);
    keep_best_matches(&code, name);
    const struct groups kernels = group_nodes(task, arena, &code, SAME_KERNEL | ID_PROGRAM);
    search->namesakes = kernels.count;
    struct node *found = likeliest_of(search, task, &code);
    if (found && kernels.count > 1 && location->line)
        found = namesake_with_line(task, &code, kernels, found, *location);
    free(code.items);
    return found;
}

/* A report does not name its GPU, but few targets have the same line at the same offset. */
static void check_line(struct copy_search *search, struct task *task, const struct nodes *copies)
{
    const struct code_location *location = search->location;
    const enum truth has_it = has_line(task, search->found.copy, location, &search->offset);
    if (has_it != TRUTH_UNKNOWN)
        search->line = has_it == TRUTH_TRUE ? LINE_FITS : LINE_DIFFERS;
    if (search->line != LINE_DIFFERS || !location->has_offset)
        return;
    for (size_t i = min_u64(copies->count, MAX_COPIES_CHECKED); i-- && !task_is_cancelled(task);) {
        if (has_line(task, copies->items[i], location, &search->offset) == TRUTH_TRUE) {
            search->found = (struct gpu_copy){.copy = copies->items[i]};
            search->line = LINE_FITS_HERE_ONLY;
            return;
        }
    }
}

static void find_location(struct copy_search *search, struct task *task, struct node *kernel,
                          const struct code_location *location)
{
    struct arena *arena = &search->job.arena;
    search->location = location;
    search->found = (struct gpu_copy){0};
    search->line = LINE_UNCHECKED;
    if (location->name.size)
        find_gpu_copy(search, task, kernel);
    else if (code_has_form(kernel, FORM_INSTRUCTIONS))
        search->found.copy = kernel;
    if (!search->found.copy)
        return;
    const struct nodes copies = copies_of(task, arena, search->found.copy);
    struct nodes compiled = {0};
    for (size_t i = 0; i < copies.count; i++)
        if (code_has_form(copies.items[i], FORM_INSTRUCTIONS))
            PUSH_IN(arena, &compiled, copies.items[i]);
    search->targets = group_nodes(task, arena, &compiled, ID_TARGET).count;
    search->offset = location->has_offset ? location->offset : 0;
    if (location->line)
        check_line(search, task, &compiled);
}

/*
 * Only the first frame has the instruction that is meant. If its function was inlined, its offset
 * counts from the start of a later frame's code, and the line there bears that out.
 */
static void run_for_location(struct job *job, struct task *task)
{
    struct copy_search *search = (struct copy_search *)job;
    struct code_location *first = search->locations.items, *frame = first;
    struct node *kernel = find_named(search, task, frame);
    while (!kernel && ++frame < first + search->locations.count)
        kernel = find_named(search, task, frame);
    if (!kernel)
        return;
    if (frame != first && first->line) {
        first->name = frame->name;
        find_location(search, task, kernel, first);
        if (search->line == LINE_FITS || search->line == LINE_FITS_HERE_ONLY)
            return;
    }
    find_location(search, task, kernel, frame);
}

/* A debugger spreads the kernel, the line and the offset of one place over several lines. */
static void add_location(struct copy_search *search, struct code_location location)
{
    if (search->locations.count) {
        struct code_location *last = &search->locations.items[search->locations.count - 1];
        if (!location.name.size)
            location.name = last->name;
        else if (!last->name.size)
            last->name = location.name;
        if (!last->has_offset && (location.has_offset || (!last->line && location.line)))
            search->locations.count--;
    }
    PUSH_IN(&search->job.arena, &search->locations, location);
}

struct copy_search *search_for_location(struct node *start, struct span text)
{
    static const struct job_type type = {.size = sizeof(struct copy_search),
                                         .run = run_for_location};
    struct copy_search *search = new_search(&type, start, FORM_INSTRUCTIONS);
    search->may_stay = true;
    for (struct span rest = arena_copy(&search->job.arena, text); rest.data;) {
        struct code_location location;
        if (code_location_from_text(span_split(&rest, '\n'), &location))
            add_location(search, location);
    }
    if (search->locations.count)
        return search;
    job_release(job_hold(&search->job));
    return NULL;
}
