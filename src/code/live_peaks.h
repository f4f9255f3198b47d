/* The most registers that are live at once in each kernel, worked out only when it is named. */
#ifndef SRC_CODE_LIVE_PEAKS_H
#define SRC_CODE_LIVE_PEAKS_H

#include "src/engine/derive.h"

struct live_peak {
    bool is_decoded;
    uint16_t count;
    const char *refusal; /* NULL, or why the count is only a lower bound */
};

/* A snapshot does not keep it. */
extern const struct derivation live_peaks;
/* NULL for a kernel that was not decoded. */
const struct live_peak *live_peak_of(const struct node *kernel);

#endif
