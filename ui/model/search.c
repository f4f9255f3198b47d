#include "ui/model/search.h"

#include <inttypes.h>

#include "src/base/printable.h"
#include "ui/jobs/byte_search.h"
#include "ui/jobs/node_search.h"
#include "ui/model/code_view.h"
#include "ui/model/copies.h"
#include "ui/model/current_gpu.h"

static void start(struct model *model, struct job *job, void (*finish)(struct job *, void *))
{
    job_start(&model->search, job_ending_in(job, finish, model));
}

static void tell_of_wrapping(struct model *model, bool backwards)
{
    show_message(&model->message, ROLE_PLAIN, "the search wrapped around at the %s",
                 backwards ? "start" : "end");
}

static void go_to_name(struct job *job, void *context)
{
    const struct node_search *search = (struct node_search *)job;
    struct model *model = context;
    settle_gpu(model, &search->wanted);
    if (search->has_skipped_data) {
        show_message(&model->message, ROLE_WARNING,
                     "no such kernel (/\"...\" searches data); similar names: %s", search->near);
        return;
    }
    if (!search->found) {
        show_message(&model->message, ROLE_WARNING, "no name or string contains \"%.*s\"%s%s",
                     SPAN_PRINT(printable(&model->frame, span_of(search->text))),
                     *search->near ? "; similar names: " : "", search->near);
        return;
    }
    clear_message(&model->message); /* if this was typed ahead, that is about another copy */
    jump_to_node(&model->navigation, search->found);
    if (kind_is_object(node_kind(search->found)))
        choose_target_of(model, search->found);
    if (!tell_of_fit(model, &search->copy) && search->has_wrapped)
        tell_of_wrapping(model, search->backwards);
}

void find_name(struct model *model, const char *text, enum search_step step)
{
    struct node_search *search =
        search_by_text(model->navigation.at.node, text, step == SEARCH_PREVIOUS);
    search->is_new = step == SEARCH_NEW;
    search->wanted = wanted_gpu_of(model);
    start(model, &search->job, go_to_name);
}

static void go_to_id(struct job *job, void *context)
{
    const struct node_search *search = (struct node_search *)job;
    struct model *model = context;
    if (search->found)
        jump_to_node(&model->navigation, search->found);
    else
        show_message(&model->message, ROLE_WARNING, "there is no node %s", search->text);
}

static void select_again(struct job *job, void *context)
{
    const struct node_search *search = (struct node_search *)job;
    struct model *model = context;
    if (search->found)
        select_node(&model->navigation, search->found);
    else
        show_message(&model->message, ROLE_WARNING, "reloaded; the selection no longer exists");
}

static void open_code_again(struct job *job, void *context)
{
    const struct node_search *search = (struct node_search *)job;
    struct model *model = context;
    struct navigation *navigation = &model->navigation;
    select_again(job, model);
    if (!search->found)
        return;
    focus_pane(navigation, code_pane(&navigation->at));
    if (search->offset < search->found->at.size)
        navigation->at.cursor += search->offset;
    /* The new build may have another default. */
    const enum gpu_origin origin = model->gpu.now.origin;
    if (navigation->at.main == PANE_LISTING && (origin == GPU_PENDING || origin == GPU_DEFAULT))
        follow_gpu(model, true);
}

struct job *find_selection_again(struct model *model, struct node *new_root)
{
    const struct position *at = &model->navigation.at;
    struct node_search *search = search_again(at->node, new_root);
    if (at->main == PANE_TREE || !kind_is_code(at->node->kind))
        return job_ending_in(&search->job, select_again, model);
    search->offset = cursor_in_selection(at);
    return job_ending_in(&search->job, open_code_again, model);
}

static void go_to_bytes(struct job *job, void *context)
{
    const struct byte_search *search = (struct byte_search *)job;
    struct model *model = context;
    if (search->within.space != model->navigation.at.highlight.space)
        return;
    if (search->found == UNKNOWN) {
        show_message(&model->message, ROLE_WARNING, "not found in these bytes");
        return;
    }
    remember_position(&model->navigation);
    show_place(&model->navigation,
               (struct place){search->within.space, {search->found, search->needle.size}});
    const bool is_ahead = search->found > search->cursor,
               is_behind = search->found < search->cursor;
    if (search->backwards ? !is_behind : !is_ahead)
        tell_of_wrapping(model, search->backwards);
}

void find_bytes(struct model *model, struct place within, struct span needle, bool backwards)
{
    start(model, &search_bytes(within, needle, model->navigation.at.cursor, backwards)->job,
          go_to_bytes);
}

/* ---- The prompt of `:` ---- */

static bool has_sign(struct span text)
{
    return span_starts(text, SPAN("+")) || span_starts(text, SPAN("-"));
}

/* Unless all are hex, a number is so only with a leading 0 or a letter. A sign counts from the
 * cursor. */
static bool read_offset(struct span text, uint64_t cursor, bool is_hex, uint64_t *offset)
{
    const uint8_t sign = span_byte(text, 0);
    if (has_sign(text))
        text = span_from(text, 1);
    is_hex |= span_starts(text, SPAN("0"));
    if ((is_hex || !span_number(text, 10, offset)) && !span_number(text, 16, offset))
        return false;
    if (sign == '+')
        *offset = add_capped(cursor, *offset);
    else if (sign == '-')
        *offset = cursor - *offset;
    return true;
}

static struct mistake go_to_instruction(struct model *model, struct span text)
{
    const struct position *at = &model->navigation.at;
    const struct extent code = at->node->at;
    const char *expected = NULL;
    uint64_t offset;
    if (!has_sign(text))
        expected = offset_from_text(&model->frame, text, &offset);
    else if (!read_offset(text, at->cursor - min_u64(at->cursor, code.offset), true, &offset))
        expected = "a distance in hex, such as +40";
    if (expected)
        return (struct mistake){arena_print(&model->frame, "expected %s", expected), 0, false};
    if (offset >= code.size)
        return (struct mistake){
            arena_print(&model->frame, "this code ends at 0x%" PRIx64, code.size), 0, false};
    remember_position(&model->navigation);
    open_code_at(model, offset);
    return (struct mistake){0};
}

static struct mistake go_to_byte(struct model *model, struct span text)
{
    struct position *at = &model->navigation.at;
    uint64_t offset;
    if (!read_offset(text, at->cursor, false, &offset))
        return (struct mistake){"expected an offset such as 4096, 0x1000 or +0x40", 0, false};
    const uint64_t size = space_size(at->highlight.space);
    if (offset >= size)
        return (struct mistake){arena_print(&model->frame,
                                            "these bytes end at 0x%" PRIx64
                                            " (X switches between stored and decoded)",
                                            size),
                                0, false};
    remember_position(&model->navigation);
    at->cursor = offset;
    if (at->focus == PANE_TREE || at->focus == PANE_DETAIL)
        focus_pane(&model->navigation, PANE_HEX);
    return (struct mistake){0};
}

static bool shows_instructions(const struct position *at)
{
    return at->against || pane_is_of_listing(at->focus);
}

/* A path with a line, as in /src/f.cu:20, is none. */
static bool is_node_id(struct span text)
{
    return span_starts(text, SPAN("/")) &&
           (span_starts(text, SPAN("/@")) || !span_count(text, ':'));
}

static struct mistake accept_place(void *context, const char *typed)
{
    struct model *model = context;
    const struct span text = span_trim(span_of(typed));
    if (is_node_id(text))
        start(model, &search_by_id(model->navigation.at.node, text)->job, go_to_id);
    else if (go_to_location(model, text))
        return (struct mistake){0};
    else if (span_count(text, ' ') && !has_sign(text))
        return (struct mistake){"expected a line such as: at kernel(int)+0xc0 in f.cu:20", 0,
                                false};
    else if (shows_instructions(&model->navigation.at))
        return go_to_instruction(model, text);
    else
        return go_to_byte(model, text);
    return (struct mistake){0};
}

void ask_where_to_go(struct model *model)
{
    static const struct prompt_type type = {"Go to: ", .takes_lines = true, .accept = accept_place};
    const char *offset = "An offset in the bytes shown (4096, 0x1000, +0x40, -16)";
    if (shows_instructions(&model->navigation.at))
        offset = "An offset in this listing, in hex (0013b0, +40)";
    prompt_open(&model->prompt, &type, model, "",
                arena_print(&model->frame,
                            "%s, kernel+0x13b0, file.cu:20, a node id, or what compute-sanitizer "
                            "or cuda-gdb printed",
                            offset));
}
