/* Names what a scan finds in a host program after the symbol that holds it. */
#ifndef SRC_ENGINE_SYMBOLS_H
#define SRC_ENGINE_SYMBOLS_H

#include "src/engine/document.h"

/* For a node that is not yet published. It stays as it is if no symbol holds it. */
void name_after_symbol(struct task *task, struct node *found);

#endif
