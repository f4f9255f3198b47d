/*
 * What the listing, source, loops and comparison panes share: the selected kernel's listing, and
 * the line of it that the byte cursor is on.
 */
#ifndef UI_MODEL_CODE_VIEW_H
#define UI_MODEL_CODE_VIEW_H

#include "ui/jobs/listing_job.h"
#include "ui/model/bindings.h"
#include "ui/model/model.h"

/* Asks for it if need be. NULL until it is there. */
struct listing_job *current_listing_job(struct model *model);
/* Likewise, for the two kernels that stand side by side. */
struct comparison_job *current_comparison_job(struct model *model);
/* The side that is selected, and has the cursor. */
enum side current_side(const struct model *model);
/* The selected kernel's, from either job. NULL until it is there, or if it has no lines. */
const struct listing *current_listing(struct model *model);
/* Stops the work. A failure is forgotten, so that opening the code again tries again. */
void suspend_listing_jobs(struct model *model);

size_t cursor_line(const struct model *model, const struct listing *listing);
/* Labels have no bytes, so the cursor passes over them. */
void move_to_line(struct model *model, const struct listing *listing, int64_t line, bool backwards);
/* The same, so that [ comes back. */
void jump_to_line(struct model *model, const struct listing *listing, size_t line);
/* The register operand that the cursor is on; NULL if its line has none. */
const struct operand *cursor_operand(const struct model *model, const struct listing *listing);
/* It must be one of the cursor's line. */
void move_to_operand(struct model *model, const struct listing *listing,
                     const struct operand *operand);
/* To the next on its line. False if there is none. */
bool step_to_operand(struct model *model, const struct listing *listing, bool backwards);
/* "R4-R7 written", for that operand. May be empty. */
const char *cursor_operand_text(struct model *model, const struct listing *listing);
/* In its code_pane. The cursor stays, if it is among those bytes. */
void open_selected_code(struct model *model);
/* Opens the selected kernel's code, if the offset lies in it. Else says so. */
void open_code_at(struct model *model, uint64_t offset);
/* For the instructions; with no text, for a spill. */
void search_listing(struct model *model, const char *text, bool backwards);

/* The actions that those panes have in common. REPLY_WAIT while one lacks the listing. */
enum reply act_on_code(struct model *model, enum action action);
/* Goes to what an instruction refers to, or a name in PTX. In PTX, anything else selects its owner.
 */
void follow_reference(struct model *model, struct node *code, uint64_t offset);

#endif
