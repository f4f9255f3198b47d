/* The prompt that names the current GPU and its driver, as in "T4 535". */
#ifndef UI_MODEL_GPU_PROMPT_H
#define UI_MODEL_GPU_PROMPT_H

#include "ui/model/model.h"

void ask_for_gpu(struct model *model);

#endif
