/*
 * Going from a kernel to another of its copies: that for the current GPU, that of the next target,
 * or the one that a location is about. These are searches, so keys wait for them.
 */
#ifndef UI_MODEL_COPIES_H
#define UI_MODEL_COPIES_H

#include "ui/model/model.h"

/* These two keep the pane, and the place in it. The first also chooses that target's GPU. */
void go_to_next_target(struct model *model, bool backwards);
void follow_gpu(struct model *model, bool keeps_message);
/* Selects the current GPU's copy of a kernel, with no jump to come back from. */
void start_at_kernel(struct model *model, struct node *kernel);
/* Opens the text or the listing pane on the selected kernel's copy for the current GPU. */
void find_code(struct model *model, enum pane_id pane);
/* Jumps to the current GPU's copy of any kernel: in the tree, its listing or its bytes. */
void visit_gpu_copy(struct model *model, struct node *kernel, enum pane_id pane);
/* False if the text has no code_location. */
bool go_to_location(struct model *model, struct span text);

/* Says why the copy is not one that the current GPU loads. False if it is. */
bool tell_of_fit(struct model *model, const struct gpu_copy *found);

#endif
