/* Bytes read as numbers of a type that the user picks, such as i32, f16 or x8 for hex. */
#ifndef SRC_BASE_NUMBERS_H
#define SRC_BASE_NUMBERS_H

#include "src/base/text.h"

enum number_class { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_HEX, NUMBER_FLOAT };

/* All are little-endian, as every GPU's are. */
struct number_type {
    const char *name;
    enum number_class class;
    uint8_t size;          /* in bytes */
    uint8_t exponent_bits; /* of a float */
};

/* The list ends with one that has no name. */
extern const struct number_type number_types[];

/* NULL if there is none. */
const struct number_type *number_type_named(struct span name);
/* The likeliest for something of that size which starts with those bytes. Objects keep no types. */
const struct number_type *number_type_guessed(struct span bytes, uint64_t size);

/* Adds the number at the start of the bytes, which zeros follow. A float gets the fewest digits
 * that tell it from its neighbours. */
void text_number_in(struct text *text, struct span bytes, const struct number_type *type);

#endif
