/*
 * The one GPU that searches, the code view and the tables follow, with its driver. The user names
 * it, or chooses it by going to a target's code. Until then it is the input's default_gpu.
 */
#ifndef UI_MODEL_CURRENT_GPU_H
#define UI_MODEL_CURRENT_GPU_H

#include "ui/model/model.h"

/* From the command line, or else from the profile. The builds must be open. */
void start_with_gpu(struct model *model, const struct exploration *exploration);
/* Has the default worked out, if it is pending. True once it is not. */
bool want_gpu(struct model *model);
/* A search does not wait for that: it works the default out itself, and hands it back. */
struct wanted_gpu wanted_gpu_of(struct model *model);
void settle_gpu(struct model *model, const struct wanted_gpu *wanted);
/* For another tree. A GPU that the user has named or chosen stays. */
void reconsider_gpu(struct model *model);

/* The user has gone to an object or a kernel for the sake of its target. */
void choose_target_of(struct model *model, struct node *node);
/* With no vendor it stands for all GPUs. The driver, as it was typed, may be empty. */
void name_gpu(struct model *model, struct gpu gpu, struct span name, struct span driver);
void return_to_default_gpu(struct model *model);

#endif
