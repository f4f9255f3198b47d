#include "ui/model/copies.h"

#include "src/base/printable.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "ui/model/code_view.h"
#include "ui/model/current_gpu.h"

enum { NAME_COLUMNS = 24 };

static void start(struct model *model, struct copy_search *search,
                  void (*finish)(struct job *, void *))
{
    search->wanted = wanted_gpu_of(model);
    job_start(&model->search, job_ending_in(&search->job, finish, model));
}

static const char *target_of(struct model *model, const struct node *copy)
{
    return image_name(&model->frame, copy->parent);
}

/* NULL if the GPU loads it. */
static const char *fit_text(struct model *model, const struct gpu_copy *found)
{
    if (!found->copy)
        return NULL;
    struct arena *arena = &model->frame;
    const char *gpu = model->gpu.now.label;
    if (found->obstacle)
        return arena_print(arena, "%s cannot load it: %s", gpu, found->obstacle);
    const char *noun = found->copy->kind == KIND_KERNEL ? "kernel" : "function";
    if (found->fit == FIT_ABSENT)
        return arena_print(arena, "%s loads no copy of this %s", gpu, noun);
    if (found->fit == FIT_UNKNOWN)
        return arena_print(arena, "it is unknown whether %s loads this %s", gpu, noun);
    if (found->fit == FIT_BESIDE_STUB)
        return arena_print(arena, "%s loads only a stub of this kernel", gpu);
    if (found->fit == FIT_OTHER_FORM && code_has_form(found->copy, FORM_INSTRUCTIONS))
        return arena_print(arena, "%s compiles this kernel from PTX", gpu);
    return NULL;
}

bool tell_of_fit(struct model *model, const struct gpu_copy *found)
{
    const char *fit = fit_text(model, found);
    if (fit)
        show_message(&model->message, ROLE_WARNING, "%s; showing the copy for %s", fit,
                     target_of(model, found->copy));
    return fit != NULL;
}

/* ---- Keeping the place ---- */

/* In code, the copy is to have code for the same pane. */
static enum code_form form_in_sight(const struct position *at)
{
    if (at->main == PANE_TREE)
        return FORM_ANY;
    return at->main == PANE_TEXT ? FORM_TEXT : FORM_INSTRUCTIONS;
}

/* A copy on the way may be a stub, or have no lines, and the place is not to be lost there. */
static struct landmark landmark_at_cursor(const struct model *model)
{
    const struct position *at = &model->navigation.at;
    const struct landmark here = {at->node, cursor_in_selection(at), false};
    if (here.offset == UNKNOWN)
        return (struct landmark){0};
    const bool has_moved =
        here.kernel != model->arrival.kernel || here.offset != model->arrival.offset;
    return has_moved ? here : model->origin;
}

static void arrive(struct model *model, const struct copy_search *search)
{
    struct navigation *navigation = &model->navigation;
    const struct view *view = navigation->at.view;
    if (view) /* the table stays in front */
        select_node(navigation, search->found.copy);
    else
        jump_to_node(navigation, search->found.copy);
    navigation->at.cursor += search->offset;
    model->origin = search->landmark;
    model->arrival = (struct landmark){search->found.copy, search->offset, false};
}

static void finish_next_target(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    if (!search->found.copy) {
        show_message(&model->message, ROLE_WARNING, "the file has no other copy of this kernel");
        return;
    }
    arrive(model, search);
    choose_target_of(model, search->found.copy);
    show_message(&model->message, ROLE_PLAIN, "the same kernel in %s%s",
                 brief_name(&model->frame, search->found.copy->parent, 60),
                 kernel_is_stub(search->found.copy) == TRUTH_TRUE ? ", where it is a stub" : "");
}

void go_to_next_target(struct model *model, bool backwards)
{
    const struct position *at = &model->navigation.at;
    if (!kind_is_code(at->node->kind)) {
        show_message(&model->message, ROLE_PLAIN, "select a kernel first");
        return;
    }
    struct copy_search *search = search_for_next_copy(at->node, form_in_sight(at), backwards);
    search->landmark = landmark_at_cursor(model);
    start(model, search, finish_next_target);
}

static void finish_following(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    settle_gpu(model, &search->wanted);
    if (!search->found.copy || search->start != model->navigation.at.node)
        return;
    if (!search->keeps_message) /* if this was typed ahead, that is about another GPU */
        clear_message(&model->message);
    if (search->found.copy != search->start)
        arrive(model, search);
    if (!model->navigation.at.view)
        tell_of_fit(model, &search->found);
}

void follow_gpu(struct model *model, bool keeps_message)
{
    const struct position *at = &model->navigation.at;
    if (!kind_is_code(at->node->kind) || at->against)
        return;
    struct copy_search *search = search_for_gpu_copy(at->node, form_in_sight(at));
    search->landmark = landmark_at_cursor(model);
    search->keeps_message = keeps_message;
    start(model, search, finish_following);
}

static void finish_starting(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    settle_gpu(model, &search->wanted);
    if (model->navigation.at.node != build_root(&model->builds.current))
        return; /* the user has moved on */
    select_node(&model->navigation, search->found.copy ? search->found.copy : search->start);
    if (search->found.copy)
        tell_of_fit(model, &search->found);
}

void start_at_kernel(struct model *model, struct node *kernel)
{
    start(model, search_for_gpu_copy(kernel, FORM_ANY), finish_starting);
}

/* ---- Opening code ---- */

/* Whoever opens a copy that the GPU does not load, and has named no GPU, means that target. */
static void take_choice(struct model *model, const struct copy_search *search)
{
    settle_gpu(model, &search->wanted);
    if (search->has_stayed || search->line == LINE_FITS_HERE_ONLY)
        choose_target_of(model, search->found.copy);
}

static void finish_opening(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    struct navigation *navigation = &model->navigation;
    struct node *copy = search->found.copy;
    take_choice(model, search);
    if (search->has_ptx) {
        model->code_view.shows_ptx = true;
        open_code_at(model, 0);
    } else if (!copy) {
        show_message(&model->message, ROLE_WARNING,
                     search->form == FORM_TEXT
                         ? "there is no PTX for this kernel; d disassembles it"
                         : "there is no machine code for this kernel; t shows its PTX");
    } else if (copy == navigation->at.node) {
        open_selected_code(model);
        tell_of_fit(model, &search->found);
    } else {
        jump_to_node(navigation, copy);
        focus_pane(navigation, code_pane(&navigation->at));
        if (search->form == FORM_TEXT || !tell_of_fit(model, &search->found))
            show_message(&model->message, ROLE_PLAIN, "the same kernel in %s",
                         brief_name(&model->frame, copy->parent, 60));
    }
}

void find_code(struct model *model, enum pane_id pane)
{
    struct copy_search *search = search_for_gpu_copy(
        model->navigation.at.node, pane == PANE_TEXT ? FORM_TEXT : FORM_INSTRUCTIONS);
    search->may_stay = true;
    start(model, search, finish_opening);
}

static void finish_visit(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    struct navigation *navigation = &model->navigation;
    settle_gpu(model, &search->wanted);
    jump_to_node(navigation, search->found.copy ? search->found.copy : search->start);
    if (search->form == FORM_INSTRUCTIONS)
        focus_pane(navigation, code_pane(&navigation->at));
    else if (search->shows_bytes)
        focus_pane(navigation, PANE_HEX);
    tell_of_fit(model, &search->found);
}

void visit_gpu_copy(struct model *model, struct node *kernel, enum pane_id pane)
{
    struct copy_search *search =
        search_for_gpu_copy(kernel, pane == PANE_LISTING ? FORM_INSTRUCTIONS : FORM_ANY);
    search->shows_bytes = pane == PANE_HEX;
    start(model, search, finish_visit);
}

/* ---- Locations ---- */

static void tell_of_failure(struct model *model, const struct copy_search *search)
{
    const struct code_location *first = search->locations.items;
    const struct span name =
        text_clipped(&model->frame, printable(&model->frame, first->name), NAME_COLUMNS);
    if (search->location)
        show_message(&model->message, ROLE_WARNING, "this kernel has no machine code");
    else if (!name.size)
        show_message(&model->message, ROLE_WARNING,
                     "that has no kernel name, so select a kernel first");
    else
        show_message(&model->message, ROLE_WARNING, "no kernel is called %.*s%s", SPAN_PRINT(name),
                     first->is_printed ? "; if it was inlined, paste all frames" : "");
}

/* Which copy was taken, and why. Empty if no other could be meant. */
static const char *choice_text(struct model *model, const struct copy_search *search)
{
    struct arena *arena = &model->frame;
    const char *target = target_of(model, search->found.copy);
    const char *fit = fit_text(model, &search->found);
    struct text text = {.arena = arena};
    if (search->line == LINE_FITS_HERE_ONLY)
        text_print(&text, "chose %s, where that offset is on that line", target);
    else if (fit)
        text_print(&text, "chose %s: %s", target, fit);
    else if (search->targets > 1 && search->location->name.size)
        text_print(&text, "chose %s, one of %zu targets; c tries the next", target,
                   search->targets);
    if (search->namesakes > 1) {
        text_separate(&text, "; ");
        text_print(&text, "%s match the name", format_count(arena, search->namesakes, "kernel"));
    }
    return span_chars(text_span(&text));
}

/* NULL if the cursor is just where the location says. */
static const char *doubt_text(struct model *model, const struct copy_search *search)
{
    struct arena *arena = &model->frame;
    const struct code_location *location = search->location;
    const struct node *copy = search->found.copy;
    if (search->offset >= copy->at.size)
        return arena_print(arena, "its code ends at 0x%" PRIx64, copy->at.size);
    if (search->line == LINE_DIFFERS && location->has_offset)
        return arena_print(arena, "this is not line %" PRIu32 ", so the build may differ",
                           location->line);
    if (search->line == LINE_DIFFERS)
        return arena_print(arena, "it has no code for line %" PRIu32, location->line);
    if (location != search->locations.items)
        return "the first frame was not found, so this is a later one";
    if (location->has_offset || search->line == LINE_FITS)
        return NULL;
    if (!location->name.size)
        return "it has no source lines";
    return "that has no offset; in cuda-gdb, x/i $pc prints one";
}

static void finish_location(struct job *job, void *context)
{
    const struct copy_search *search = (struct copy_search *)job;
    struct model *model = context;
    struct node *copy = search->found.copy;
    take_choice(model, search);
    if (!copy) {
        tell_of_failure(model, search);
        return;
    }
    const uint64_t offset = search->offset < copy->at.size ? search->offset : 0;
    jump_to_node(&model->navigation, copy);
    open_code_at(model, offset);
    model->origin = (struct landmark){copy, search->offset, search->location->has_offset};
    model->arrival = (struct landmark){copy, offset, false};
    const char *doubt = doubt_text(model, search), *choice = choice_text(model, search);
    if (doubt)
        show_message(&model->message, ROLE_WARNING, "%s%s%s", doubt, *choice ? "; " : "", choice);
    else
        show_message(&model->message, ROLE_PLAIN, "%s", choice);
}

bool go_to_location(struct model *model, struct span text)
{
    struct copy_search *search = search_for_location(model->navigation.at.node, text);
    if (search)
        start(model, search, finish_location);
    return search != NULL;
}
