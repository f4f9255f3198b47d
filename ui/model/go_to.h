/* The prompt of `:`. */
#ifndef UI_MODEL_GO_TO_H
#define UI_MODEL_GO_TO_H

#include "ui/model/model.h"

void ask_where_to_go(struct model *model);

#endif
