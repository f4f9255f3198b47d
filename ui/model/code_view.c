#include "ui/model/code_view.h"

#include <inttypes.h>

#include "src/code/listing_write.h"
#include "src/keys/region_table.h"
#include "ui/jobs/address_search.h"
#include "ui/jobs/line_search.h"
#include "ui/jobs/node_search.h"
#include "ui/model/cursor.h"
#include "ui/model/save.h"
#include "ui/term/canvas.h"

#define TOO_LARGE_TO_FOLLOW "this kernel has too many branches to follow a value"

struct listing_job *current_listing_job(struct model *model)
{
    const struct listing_job request =
        listing_job_request(model->navigation.at.node, model->disassembler);
    return job_want(&model->listing, &request.job);
}

enum side current_side(const struct model *model)
{
    return model->navigation.at.is_against_new ? OLD : NEW;
}

struct comparison_job *current_comparison_job(struct model *model)
{
    const struct position *at = &model->navigation.at;
    struct node *pair[SIDES] = {at->against, at->against};
    pair[current_side(model)] = at->node;
    const struct lineup lineup = {model->code_view.compares_registers,
                                  {at->old_loop, at->new_loop}};
    const struct comparison_job request =
        comparison_job_request(pair[OLD], pair[NEW], model->disassembler, lineup);
    return job_want(&model->comparison, &request.job);
}

/* The one that holds the current listing. NULL until it is done. */
static struct job *current_job(struct model *model)
{
    if (model->navigation.at.against)
        return (struct job *)current_comparison_job(model);
    return (struct job *)current_listing_job(model);
}

/* Of the current job, which may be NULL. */
static const struct listing *listing_in(const struct model *model, const struct job *job)
{
    if (!job)
        return NULL;
    const struct listing *listing;
    if (model->navigation.at.against)
        listing = &((const struct comparison_job *)job)->result.sides[current_side(model)].listing;
    else
        listing = &((const struct listing_job *)job)->result;
    return listing->lines.count ? listing : NULL;
}

const struct listing *current_listing(struct model *model)
{
    return listing_in(model, current_job(model));
}

void suspend_listing_jobs(struct model *model)
{
    job_cancel(&model->listing);
    if (model->listing.result && ((struct listing_job *)model->listing.result)->result.error)
        job_forget_result(&model->listing);
}

size_t cursor_line(const struct model *model, const struct listing *listing)
{
    const uint64_t cursor = model->navigation.at.cursor, base = listing->kernel->at.offset;
    return listing_line_at(listing, cursor - min_u64(cursor, base));
}

void move_to_line(struct model *model, const struct listing *listing, int64_t line, bool backwards)
{
    const struct listing_line *lines = listing->lines.items;
    const int last = (int)listing->lines.count - 1;
    int index = clamp(line, 0, last);
    while (backwards && index > 0 && !lines[index].at.size)
        index--;
    while (index < last && !lines[index].at.size)
        index++;
    const struct extent at = {listing->kernel->at.offset + lines[index].at.offset,
                              lines[index].at.size};
    show_place(&model->navigation, (struct place){node_space(listing->kernel), at});
    announce_code_step(&model->navigation);
}

void jump_to_line(struct model *model, const struct listing *listing, size_t line)
{
    remember_position(&model->navigation);
    move_to_line(model, listing, (int64_t)line, false);
}

void open_selected_code(struct model *model)
{
    struct navigation *navigation = &model->navigation;
    const struct position *at = &navigation->at;
    remember_position(navigation);
    if (at->highlight.space != node_contents(at->node).space)
        show_place(navigation, node_contents(at->node));
    suspend_listing_jobs(model); /* so that it starts afresh, though it may have been open */
    focus_pane(navigation, code_pane(at));
}

void open_code_at(struct model *model, uint64_t offset)
{
    struct navigation *navigation = &model->navigation;
    struct node *kernel = navigation->at.node;
    if (code_pane(&navigation->at) != PANE_LISTING) {
        show_message(&model->message, ROLE_WARNING, "this kernel has no machine code");
    } else if (offset >= kernel->at.size) {
        show_message(&model->message, ROLE_WARNING,
                     "its code ends at 0x%" PRIx64 "; c goes to its next target", kernel->at.size);
    } else {
        show_place(navigation, node_contents(kernel));
        navigation->at.cursor += offset;
        if (!navigation->at.against)
            focus_pane(navigation, PANE_LISTING);
    }
}

static void go_to_found(struct job *job, void *context)
{
    const struct line_search *search = (struct line_search *)job;
    struct model *model = context;
    if (search->listing->kernel != model->navigation.at.node)
        return;
    if (search->found != NOT_FOUND)
        jump_to_line(model, search->listing, search->found);
    else if (search->text)
        show_message(&model->message, ROLE_WARNING, "no instruction matches \"%s\"", search->text);
    else
        show_message(&model->message, ROLE_PLAIN, "no instruction of this kernel spills");
}

void search_listing(struct model *model, const char *text, bool backwards)
{
    struct job *job = current_job(model);
    const struct listing *listing = listing_in(model, job);
    if (!listing)
        return;
    model->trail.count = 0;
    struct line_search *search =
        search_lines(job, listing, text, cursor_line(model, listing), backwards);
    job_start(&model->search, job_ending_in(&search->job, go_to_found, model));
}

/* ---- The cursor among the registers of its line ---- */

struct stops {
    const struct operand *items[MAX_OPERANDS];
    int count;
    int first; /* the one after a guard */
};

static struct stops stops_at_cursor(const struct model *model, const struct listing *listing)
{
    const struct line_operands operands =
        line_operands(listing, &listing->lines.items[cursor_line(model, listing)]);
    struct stops stops = {0};
    for (size_t i = 0; i < operands.count; i++) {
        const struct operand *operand = &operands.items[i];
        if (operand->kind != OPERAND_REGISTER || (operand->flags & OPERAND_ASSUMED))
            continue;
        stops.first += operand->role == ROLE_GUARD;
        stops.items[stops.count++] = operand;
    }
    return stops;
}

static int stop_of_cursor(const struct model *model, const struct stops *stops)
{
    return clamp(stops->first + model->navigation.at.operand, 0, stops->count - 1);
}

const struct operand *cursor_operand(const struct model *model, const struct listing *listing)
{
    const struct stops stops = stops_at_cursor(model, listing);
    return stops.count ? stops.items[stop_of_cursor(model, &stops)] : NULL;
}

void move_to_operand(struct model *model, const struct listing *listing,
                     const struct operand *operand)
{
    const struct stops stops = stops_at_cursor(model, listing);
    for (int i = 0; i < stops.count; i++)
        if (stops.items[i] == operand)
            model->navigation.at.operand = i - stops.first;
}

bool step_to_operand(struct model *model, const struct listing *listing, bool backwards)
{
    const struct stops stops = stops_at_cursor(model, listing);
    const int next = stop_of_cursor(model, &stops) + (backwards ? -1 : 1);
    if (next < 0 || next >= stops.count)
        return false;
    model->navigation.at.operand = next - stops.first;
    if (!stops.items[next]->text_size)
        show_message(&model->message, ROLE_PLAIN, "%s (an implicit operand)",
                     cursor_operand_text(model, listing));
    return true;
}

static const char *run_text(struct model *model, const struct listing *listing,
                            struct register_run run)
{
    struct text text = {.arena = &model->frame};
    add_register_run(&text, listing->isa, run);
    return span_chars(text_span(&text));
}

const char *cursor_operand_text(struct model *model, const struct listing *listing)
{
    static const char *const uses[] = {"not used", "read", "written", "read and written"};
    const struct operand *operand = cursor_operand(model, listing);
    if (!operand)
        return "";
    return arena_print(&model->frame, "%s %s", run_text(model, listing, operand->registers),
                       uses[operand->flags & (OPERAND_READ | OPERAND_WRITTEN)]);
}

/* ---- Following data flow ---- */

/* The first of the cursor's line that reads or writes any of the registers; or NULL. */
static const struct operand *operand_with(const struct model *model, const struct listing *listing,
                                          struct register_run run, uint8_t use)
{
    const struct stops stops = stops_at_cursor(model, listing);
    for (int i = 0; i < stops.count; i++)
        if ((stops.items[i]->flags & use) && runs_overlap(stops.items[i]->registers, run))
            return stops.items[i];
    return NULL;
}

static void go_along_trail(struct model *model, const struct listing *listing)
{
    const struct trail *trail = &model->trail;
    const uint32_t index = trail->found[trail->at];
    move_to_line(model, listing, (int64_t)line_of_instruction(listing, index), false);
    model->navigation.at.operand = 0;
    const struct operand *operand = operand_with(model, listing, trail->registers, trail->use);
    move_to_operand(model, listing, operand);
    struct register_run run = trail->registers;
    if (operand && operand->registers.count < run.count) /* it has only a part of them */
        run = operand->registers;

    struct text text = {.arena = &model->frame};
    const char *verb = trail->use == OPERAND_READ ? "read" : "written";
    if (!trail->registers.count)
        text_put(&text, "this is the instruction that it waits for");
    else if (listing->flow.effects.items[index].is_known)
        text_print(&text, "%s is %s here", run_text(model, listing, run), verb);
    else
        text_print(&text, "%s may be %s by this unknown instruction", run_text(model, listing, run),
                   verb);
    if (trail->count > 1)
        text_print(&text, ": %zu of %zu%s; n goes to the next", trail->at + 1, trail->count,
                   trail->count == MAX_TRAIL ? " or more" : "");
    show_message(&model->message, ROLE_PLAIN, "%s; [ goes back", span_chars(text_span(&text)));
}

static void start_trail(struct model *model, const struct listing *listing,
                        struct found_instructions found, struct register_run registers, uint8_t use)
{
    struct trail *trail = &model->trail;
    *trail =
        (struct trail){listing->kernel, registers, use, .count = min_u64(found.count, MAX_TRAIL)};
    memcpy(trail->found, found.items, trail->count * sizeof *trail->found);
    remember_position(&model->navigation);
    go_along_trail(model, listing);
}

/* False if the cursor has left the trail. One [ goes back to where it began. */
static bool step_along_trail(struct model *model, const struct listing *listing, bool backwards)
{
    struct trail *trail = &model->trail;
    if (trail->kernel != listing->kernel || trail->count < 2 ||
        trail->found[trail->at] != listing->lines.items[cursor_line(model, listing)].index)
        return false;
    trail->at = (trail->at + (backwards ? trail->count - 1 : 1)) % trail->count;
    go_along_trail(model, listing);
    return true;
}

/* From a result, the way back leads through the first source. */
static const struct operand *source_at_cursor(const struct model *model,
                                              const struct listing *listing)
{
    const struct stops stops = stops_at_cursor(model, listing);
    for (int i = stop_of_cursor(model, &stops); i < stops.count; i++) {
        const struct operand *operand = stops.items[i];
        const bool is_aside =
            operand->role == ROLE_DESCRIPTOR && i != stop_of_cursor(model, &stops);
        if ((operand->flags & OPERAND_READ) && !is_aside)
            return operand;
    }
    return NULL;
}

static void go_to_writer(struct model *model, const struct listing *listing, size_t index)
{
    const struct operand *operand = source_at_cursor(model, listing);
    if (!operand) {
        show_message(&model->message, ROLE_PLAIN, "this instruction reads no register");
        return;
    }
    const struct found_instructions found =
        find_writers(&model->frame, &listing->flow, index, operand);
    if (found.count)
        start_trail(model, listing, found, operand->registers, OPERAND_WRITTEN);
    else if (found.is_unknown)
        show_message(&model->message, ROLE_PLAIN, TOO_LARGE_TO_FOLLOW);
    else
        show_message(&model->message, ROLE_PLAIN, "no earlier instruction writes %s",
                     run_text(model, listing, operand->registers));
}

/* A value that an instruction replaces goes on as its result. */
static void go_to_next_use(struct model *model, const struct listing *listing, size_t index,
                           const struct operand *operand)
{
    const struct operand *result =
        operand_with(model, listing, operand->registers, OPERAND_WRITTEN);
    if (result && !(operand->flags & OPERAND_WRITTEN))
        operand = result;
    const struct found_instructions found =
        find_next_uses(&model->frame, &listing->flow, index, operand);
    if (found.count)
        start_trail(model, listing, found, operand->registers, OPERAND_READ);
    else if (found.is_unknown)
        show_message(&model->message, ROLE_PLAIN, TOO_LARGE_TO_FOLLOW);
    else
        show_message(&model->message, ROLE_PLAIN, "no later instruction reads this value of %s",
                     run_text(model, listing, operand->registers));
}

static void go_to_awaited(struct model *model, const struct listing *listing, size_t index)
{
    const struct found_instructions found = find_awaited(&model->frame, &listing->flow, index);
    if (found.count)
        start_trail(model, listing, found, (struct register_run){0}, 0);
    else
        show_message(&model->message, ROLE_PLAIN,
                     "this instruction does not wait for an earlier one");
}

static void follow_flow(struct model *model, const struct listing *listing, enum action action)
{
    const uint32_t index = listing->lines.items[cursor_line(model, listing)].index;
    const struct operand *operand = cursor_operand(model, listing);
    if (index >= listing->flow.effects.count || !listing->flow.effects.items[index].is_known)
        show_message(&model->message, ROLE_WARNING,
                     "gpudig does not know this instruction's operands");
    else if (action == ACT_AWAITED)
        go_to_awaited(model, listing, index);
    else if (!operand)
        show_message(&model->message, ROLE_PLAIN, "this instruction has no register");
    else if (action == ACT_WRITER)
        go_to_writer(model, listing, index);
    else
        go_to_next_use(model, listing, index, operand);
}

/* ---- Actions ---- */

static void go_to_referent(struct job *job, void *context)
{
    const struct node_search *search = (struct node_search *)job;
    struct model *model = context;
    const bool is_text = kind_is_text(node_kind(search->start->parent));
    if (search->found) {
        jump_to_node(&model->navigation, search->found);
        if (!is_text && search->offset < search->found->at.size)
            model->navigation.at.cursor += search->offset;
    } else if (*search->text) {
        show_message(&model->message, ROLE_PLAIN, "%s", search->text);
    } else if (is_text) {
        select_cursor_owner(model);
    } else {
        show_message(
            &model->message, ROLE_PLAIN,
            "there is nothing to follow: this is not a branch, a call or a variable's address");
    }
}

void follow_reference(struct model *model, struct node *code, uint64_t offset)
{
    struct job *job = &search_for_referent(code, offset)->job;
    job_start(&model->search, job_ending_in(job, go_to_referent, model));
}

static void follow_branch(struct model *model, const struct listing *listing)
{
    const struct listing_line *line = &listing->lines.items[cursor_line(model, listing)];
    if (line->branch_to != NOT_FOUND)
        jump_to_line(model, listing, line->branch_to);
    else if (line->callee)
        jump_to_node(&model->navigation, line->callee);
    else
        follow_reference(model, listing->kernel, line->at.offset);
}

static void go_to_peak(struct model *model, const struct listing *listing)
{
    if (listing->live.refusal)
        show_message(&model->message, ROLE_WARNING, "live registers are unknown: %s",
                     listing->live.refusal);
    else
        jump_to_line(model, listing, line_of_instruction(listing, listing->live.peak));
}

/* From where it went last, it goes on to the next hottest. */
static void go_to_hottest(struct model *model, const struct listing *listing)
{
    struct arena *arena = &model->frame;
    const size_t count = listing->hot_lines.count;
    if (!count) {
        const char *note = measures_note(arena, listing);
        show_message(
            &model->message, ROLE_PLAIN, "%s",
            note ? note
                 : "there are no samples for this kernel; they need an Nsight Compute report");
        return;
    }
    size_t *rank = &model->code_view.hot_rank;
    const bool goes_on =
        *rank + 1 < count && listing->hot_lines.items[*rank].line == cursor_line(model, listing);
    *rank = goes_on ? *rank + 1 : 0;
    const struct hot_line hot = listing->hot_lines.items[*rank];
    const struct heat heat = line_heat(listing, hot.line);
    jump_to_line(model, listing, hot.line);
    show_message(&model->message, ROLE_PLAIN, "hottest %zu of %zu: %.1f%%, %s", *rank + 1, count,
                 100 * (double)hot.amount / (double)heat_amount(listing->heat),
                 heat.has_samples ? samples_text(arena, heat)
                                  : format_count(arena, heat.executed, "execution"));
}

/* To the start of the next one that does more than spin, going round at the end. */
static void go_to_loop(struct model *model, const struct listing *listing, bool backwards)
{
    const struct regions *loops = &listing->regions[REGION_LOOP];
    if (!loops->count) {
        show_message(&model->message, ROLE_PLAIN, "%s",
                     listing->decoded.refusal ? listing->decoded.refusal
                                              : "this kernel has no loop");
        return;
    }
    const uint64_t offset = listing->lines.items[cursor_line(model, listing)].at.offset;
    size_t passed = 0;
    while (passed < loops->count && loops->items[passed].start + (uint64_t)backwards <= offset)
        passed++;
    const size_t step = backwards ? loops->count - 1 : 1;
    size_t index = (passed + loops->count - backwards) % loops->count;
    for (size_t i = 0; i < loops->count && loop_only_spins(&loops->items[index].counts); i++)
        index = (index + step) % loops->count;
    jump_to_line(model, listing, listing_line_at(listing, loops->items[index].start));
    show_message(&model->message, ROLE_PLAIN, "loop %zu of %zu: %s", index + 1, loops->count,
                 loop_totals_text(&model->frame, &loops->items[index], loops->knows_spills));
}

static bool is_about_an_address(enum rule rule)
{
    return rule == RULE_LOCAL_ARRAY || rule == RULE_BANK_CONFLICT || rule == RULE_UNCOALESCED ||
           rule == RULE_NARROW_ACCESS;
}

/* To the first instruction of each in turn, the worst first, going round at the end. */
static void go_to_finding(struct model *model, const struct listing *listing)
{
    struct marked_findings *marked = &current_listing_job(model)->marked;
    const struct findings *findings = &marked->findings;
    if (!findings->count) {
        show_message(&model->message, ROLE_PLAIN, "findings: %s",
                     why_no_findings(&model->frame, findings, &listing->decoded));
        return;
    }
    const size_t index = marked->visited++ % findings->count;
    const struct finding *finding = &findings->items[index];
    const size_t line = listing_line_at(listing, finding->offsets[0]);
    jump_to_line(model, listing, line);
    const bool has_address =
        is_about_an_address(finding->rule) && has_computed_address(listing, line);
    show_message(&model->message, ROLE_PLAIN, "finding %zu of %zu%s", index + 1,
                 (size_t)findings->count,
                 has_address ? "; press a to see how its address is computed" : "");
}

static void toggle_schedule(struct model *model, const struct listing *listing)
{
    model->code_view.shows_schedule = listing->has_schedules && !model->code_view.shows_schedule;
    if (!listing->has_schedules)
        show_message(&model->message, ROLE_PLAIN,
                     "only NVIDIA code for sm_70 and later has scoreboards and stall counts");
    else if (model->code_view.shows_schedule)
        show_message(
            &model->message, ROLE_PLAIN,
            "scoreboards waited for, and set on read (R) or write (W); yield; stall cycles");
}

static bool needs_listing(enum action action)
{
    static const enum action actions[] = {
        ACT_ENTER,        ACT_SEARCH,  ACT_NEXT_MATCH,      ACT_PREVIOUS_MATCH,
        ACT_NEXT_SPILL,   ACT_PEAK,    ACT_HOTTEST,         ACT_SCHEDULE,
        ACT_NEXT_FRAME,   ACT_TEXT,    ACT_EXPORT,          ACT_WRITER,
        ACT_NEXT_USE,     ACT_AWAITED, ACT_NEXT_LOOP,       ACT_PREVIOUS_LOOP,
        ACT_NEXT_FINDING, ACT_ADDRESS, ACT_NEXT_DIFFERENCE, ACT_PREVIOUS_DIFFERENCE};
    for (size_t i = 0; i < COUNT(actions); i++)
        if (actions[i] == action)
            return true;
    return action_is_move(action);
}

enum reply act_on_code(struct model *model, enum action action)
{
    if (!needs_listing(action))
        return REPLY_PASS;
    const struct job *job = current_job(model);
    if (!job)
        return REPLY_WAIT;
    const struct listing *listing = listing_in(model, job);
    if (!listing)
        return action == ACT_TEXT ? REPLY_PASS : REPLY_DONE;
    const enum pane_id pane = pane_in_focus(&model->navigation.at);
    const bool is_on_code = pane != PANE_SOURCE && pane != PANE_LOOPS;
    if (action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH)
        return step_along_trail(model, listing, action == ACT_PREVIOUS_MATCH) ? REPLY_DONE
                                                                              : REPLY_PASS;
    if (action == ACT_ENTER && is_on_code)
        follow_branch(model, listing);
    else if (action == ACT_WRITER || action == ACT_NEXT_USE || action == ACT_AWAITED)
        follow_flow(model, listing, action);
    else if (action == ACT_NEXT_LOOP || action == ACT_PREVIOUS_LOOP)
        go_to_loop(model, listing, action == ACT_PREVIOUS_LOOP);
    else if (action == ACT_PEAK)
        go_to_peak(model, listing);
    else if (action == ACT_HOTTEST)
        go_to_hottest(model, listing);
    else if (action == ACT_NEXT_FINDING)
        go_to_finding(model, listing);
    else if (action == ACT_NEXT_SPILL)
        search_listing(model, NULL, false);
    else if (action == ACT_SCHEDULE)
        toggle_schedule(model, listing);
    else if (action == ACT_TEXT && listing->ptx.count)
        model->code_view.shows_ptx = !model->code_view.shows_ptx;
    else if (action == ACT_EXPORT)
        save_listing(model);
    else
        return REPLY_PASS;
    return REPLY_DONE;
}
