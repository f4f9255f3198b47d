/* YAML as a tree that knows where each value stands. libyaml does the reading. */
#ifndef PARSERS_YAML_YAML_H
#define PARSERS_YAML_YAML_H

#include "parsers/parser.h"

struct yaml {
    struct span key;  /* if it is a member of a mapping */
    struct span text; /* if it is a scalar */
    struct extent at;
    const struct yaml *first, *next; /* its members or items, and its siblings */
};

/* Reads the text at `at`. It reports a fault, and keeps what came before that. May be NULL. */
const struct yaml *yaml_read(struct parse *parse, struct extent at);
/* Reads only the first item of the list that starts there. */
const struct yaml *yaml_read_item(struct parse *parse, struct extent at);

/* These take NULL for a value that is not there, so that calls can be chained. */
const struct yaml *yaml_member(const struct yaml *mapping, const char *key);
const struct yaml *yaml_first(const struct yaml *mapping, const char *key);
struct span yaml_text(const struct yaml *mapping, const char *key);
/* UNKNOWN unless it is a decimal number. */
uint64_t yaml_number(const struct yaml *scalar);
/* The same, and shows it as a field. */
uint64_t field_yaml_number(const struct reader *r, const char *key, const struct yaml *scalar);
/* Sets the block size from a list of three numbers, if there is one. */
void yaml_read_block(const struct reader *r, const struct yaml *sides, struct kernel *kernel);

#endif
