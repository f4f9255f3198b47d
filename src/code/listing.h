/*
 * A kernel's code for reading. Its lines are our own instructions, each with what is known beside
 * it: its text, its loop, its source line, and whom it calls. An outside tool gives the text only
 * if the user names one, or there are no tables for the code, as for SPIR-V.
 */
#ifndef SRC_CODE_LISTING_H
#define SRC_CODE_LISTING_H

#include <inttypes.h>

#include "src/code/accesses.h"
#include "src/code/references.h"
#include "src/code/regions.h"
#include "src/code/source_file.h"
#include "src/engine/lease.h"
#include "src/isa/data_flow.h"
#include "src/table/value.h"

/* How an offset is printed. It always starts with 0, by which offset_from_text knows it as hex. */
#define LISTING_OFFSET "0%05" PRIx64
#define NOT_DECODED UINT32_MAX

/* An instruction, or a label. */
struct listing_line {
    const struct instruction *instruction; /* never NULL; a label's does nothing */
    struct extent at;                      /* in the kernel; a label of machine code has size 0 */
    struct span text;                      /* not yet safe to print; a NUL follows it */
    bool is_label, calls_by_pointer;
    bool is_own;         /* no tool gave the text, so it is printable as it is */
    bool has_places;     /* the text is spelt as the places of the operands say */
    uint32_t index;      /* among the decoded instructions, or NOT_DECODED */
    uint32_t loop;       /* the innermost that it belongs to, or NO_LOOP */
    uint32_t bracket;    /* the innermost that starts before it and ends after it */
    size_t branch_to;    /* a line, or NOT_FOUND */
    struct node *callee; /* or NULL */
    const char *remark;  /* the parameter or data that it uses, or whom it calls; or NULL */
    struct frame frame, ptx;
};

struct hot_line {
    uint64_t amount; /* see heat_amount */
    size_t line;
};

/* What a listing has besides its lines. Each costs time. */
enum listing_part {
    LIST_FLOW = 1 << 0, /* operands, live registers, loops and accesses */
    LIST_SOURCE_TEXTS = 1 << 1,
    LIST_REGIONS = 1 << 2, /* the sums for loops and source lines, and the PTX */
    LIST_EVERYTHING = LIST_FLOW | LIST_SOURCE_TEXTS | LIST_REGIONS,
};

/* What the listings of one object's kernels share. They may be made on several threads. */
struct listed_object {
    struct arena arena;
    unsigned parts; /* a set of enum listing_part */
    struct disassembler_choice choice;
    const char *refusal; /* NULL, or why the bytes cannot be had */
    struct lease lease;
    const struct code_origin *origins;
    const struct references *references; /* or NULL */
    struct nodes functions_by_name, functions_by_place;
    struct object_lines source_lines, ptx_lines;
};

struct listing {
    struct arena arena;
    struct node *kernel;
    const struct isa *isa;
    const struct listed_object *object;
    struct listed_object *own_object; /* that one, unless it is shared */
    /* NULL, or what to install, or what an outside tool said. Any lines then have our own text. */
    const char *error;
    bool is_partial; /* the error is that the tool left some out, or could not stand in for the
                        tables */

    struct decoded_kernel decoded;
    struct data_flow flow;             /* of the decoded instructions; may have no effects */
    struct liveness live;              /* likewise */
    const char *why_more_live;         /* NULL, or why those are lower bounds */
    struct lane_accesses accesses;     /* likewise */
    VECTOR(struct listing_line) lines; /* in order of offset */
    struct instructions told;          /* those that only a tool's text tells */
    struct counts counts;              /* of the lines */
    uint32_t unspelt;                  /* lines that the tables could not spell */
    uint32_t loop_depth;               /* the greatest */
    uint32_t guard_width;              /* likewise */
    bool knows_spills;                 /* otherwise their marks are only suspicions */
    struct span bytes;                 /* the kernel's, if it has schedules */
    bool has_schedules;
    struct heat heat;                  /* of all its instructions */
    VECTOR(struct hot_line) hot_lines; /* those that have any, the hottest first */

    const char *no_lines; /* NULL, or why there are none or not all */
    /* The lines count at the outermost call, and stand the costliest first. */
    struct regions regions[REGION_KINDS];
    struct regions lines_at_every_frame;
    struct source_texts sources, ptx;
};

/* With all its parts. Blocks. After a cancel there are no lines. Free it in any case. */
void listing_make(struct task *task, struct node *kernel, const struct disassembler_choice *choice,
                  struct listing *listing);
void listing_free(struct listing *listing);

/* The same for many kernels. Close the object in any case, after its listings are freed. */
void listed_object_open(struct task *task, struct node *node,
                        const struct disassembler_choice *choice, unsigned parts,
                        struct listed_object *object);
void listing_make_in(struct task *task, const struct listed_object *object, struct node *kernel,
                     struct listing *listing);
void listed_object_close(struct listed_object *object);

/* The last line that starts at or before an offset in the kernel. There must be lines. */
size_t listing_line_at(const struct listing *listing, uint64_t offset);
/* The line of one of the decoded instructions. */
size_t line_of_instruction(const struct listing *listing, size_t index);

struct line_operands {
    const struct operand *items;
    size_t count;
};

/* None for a label, or where they are unknown. */
struct line_operands line_operands(const struct listing *listing, const struct listing_line *line);
/* How many registers are live there. It may be unknown, or a bound. */
struct value line_live_count(const struct listing *listing, const struct listing_line *line);
/* For a margin: "57" or "≤57". */
const char *live_count_text(struct arena *arena, struct value count);
struct heat line_heat(const struct listing *listing, size_t line);
/* See worst_access. */
const struct lane_access *line_access(const struct listing *listing,
                                      const struct listing_line *line);
/* The columns of "@!P0 " at the start of a text; or 0. */
size_t guard_width_in(struct span text);
/* 0 outside any loop. */
uint32_t line_loop_depth(const struct listing *listing, const struct listing_line *line);
/* A spill into a register can be sure, even where those to the stack are not. */
bool surely_spills(const struct listing *listing, const struct instruction *instruction);
/* "spill"; "local" or "scratch" for what may be a spill or an array; else NULL. */
const char *spill_word(const struct listing *listing, const struct listing_line *line);
/*
 * Reads an offset in a kernel: "0x280", "000280" or "2a0". Returns NULL, or what was expected
 * instead. "280" is refused, since listings count in hex, and CSV and JSON in decimal.
 */
const char *offset_from_text(struct arena *arena, struct span text, uint64_t *offset);
/* "util.cuh:14, inlined at attn.cu:57". Empty if it has no line. */
const char *frame_chain(struct arena *arena, struct frame frame);

#endif
