/*
 * The places where a code object names its own parts or those of others: an ELF file's relocations,
 * and the names in PTX. A format's `list_links` finds them, and src/code/references.h joins them
 * with the addresses that instructions hold.
 */
#ifndef PARSERS_LINKS_H
#define PARSERS_LINKS_H

#include "parsers/variable.h"

/* The parts are numbered: the kernels and functions, and then the variables. */
#define NO_PART UINT32_MAX

struct code_part {
    struct span name;
    struct extent at;
    uint32_t number;
    uint32_t host; /* the part whose bytes include it; or NO_PART */
};

/* A section that is loaded. */
struct loaded_section {
    uint32_t index;
    bool is_code;
    bool holds_addresses; /* and nothing else, as a GOT does */
    uint64_t address;
    struct extent at;
};

struct part_place {
    uint32_t part;
    int64_t addend;
};

enum link_use {
    LINK_ADDRESS = 0,
    LINK_SLOT, /* of a table of addresses that a linker is to make */
    LINK_CALL,
    LINK_POINTER_CALL
};

struct link {
    uint32_t holder; /* 0 if `at` is a place in the file. In PTX, 1 + the index of a variable */
    uint32_t type;   /* of the relocation */
    struct extent at;
    enum link_use use;
    /* If it has no part: it leads to a name that is not defined here, or else into a section. */
    struct part_place to;
    struct span name;
    uint32_t section;
};

struct object_map {
    /* ---- What the format is given ---- */
    const struct code_part *code; /* by offset, and a host before what it includes */
    uint32_t code_count;
    struct variables variables; /* none, if only calls are wanted */

    /* ---- What it adds ---- */
    VECTOR(struct link) links;
    VECTOR(struct loaded_section) sections; /* by index, which is also the order of addresses */
    bool has_one_address_space;             /* if not, each section counts from 0 */
    bool is_from_nvlink; /* which lays out constants, and keeps no relocations for them */
    bool lacks_links;    /* some could not be read */
};

/* The part of each of these is NO_PART if there is nothing at that place. */
struct part_place map_code_at(const struct object_map *map, uint64_t offset);
/* With one address space, the address alone decides. */
struct part_place map_address(const struct object_map *map, uint32_t section, uint64_t address);

const struct loaded_section *map_section(const struct object_map *map, uint32_t index);
const struct loaded_section *map_section_around(const struct object_map *map, uint64_t address);

#endif
