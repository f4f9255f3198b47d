/* An answer that may be unknown. */
#ifndef SRC_BASE_TRUTH_H
#define SRC_BASE_TRUTH_H

enum truth { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN, TRUTH_COUNT };

#endif
