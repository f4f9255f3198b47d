/* A cursor over the tokens of PTX, and the forms that all its declarations share. */
#ifndef PARSERS_NVIDIA_PTX_SYNTAX_H
#define PARSERS_NVIDIA_PTX_SYNTAX_H

#include "parsers/nvidia/ptx_symbols.h"
#include "parsers/parser.h"

#define PTX_NOT_PREPROCESSED "run the C preprocessor first: its directives are not evaluated"
#define PTX_NOT_ASCII "there is a character outside ASCII, such as a no-break space"

/* It never rests on a comment or a preprocessor line. After a fault it is at PTX_END. */
struct ptx_cursor {
    struct parse *parse;
    struct span text;
    struct ptx_token token;
    uint64_t taken_end; /* of the token before this one */
    uint64_t preprocessor_lines;
    bool failed;
    uint64_t fault_offset;
    struct ptx_locals *locals; /* if set, it gets each name that is declared */
};

struct ptx_cursor ptx_cursor_at(struct parse *parse, struct span text, uint64_t offset);
/* Goes to the first token at or after `offset`. */
void ptx_seek(struct ptx_cursor *cursor, uint64_t offset);
/* Takes note of a comment, string or preprocessor line that is being passed over. */
void ptx_pass(struct ptx_cursor *cursor, struct ptx_token token);
/* Reports the first fault, with its line. */
void ptx_fault(struct ptx_cursor *cursor, uint64_t offset, const char *cause);

static inline struct span ptx_spelling(const struct ptx_cursor *cursor)
{
    return span_at(cursor->text, cursor->token.at);
}

static inline bool ptx_is(const struct ptx_cursor *cursor, const char *spelling)
{
    return span_is(ptx_spelling(cursor), spelling);
}

static inline bool ptx_is_any(const struct ptx_cursor *cursor, const char *const *spellings,
                              size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ptx_is(cursor, spellings[i]))
            return true;
    return false;
}

static inline bool ptx_is_name(const struct ptx_cursor *cursor)
{
    return cursor->token.class == PTX_WORD || cursor->token.class == PTX_REGISTER;
}

/* Returns the token that it leaves. */
static inline struct span ptx_take(struct ptx_cursor *cursor)
{
    const struct span spelling = ptx_spelling(cursor);
    ptx_seek(cursor, extent_end(cursor->token.at));
    return spelling;
}

static inline bool ptx_accept(struct ptx_cursor *cursor, const char *spelling)
{
    return ptx_is(cursor, spelling) && ptx_take(cursor).size;
}

/* From `start` to the end of the token taken last. */
static inline struct extent ptx_since(const struct ptx_cursor *cursor, uint64_t start)
{
    return (struct extent){start, max_u64(cursor->taken_end, start) - start};
}

/* Reads `42`, `0x2a`, `052` or `0b101010U`. False if it is no integer of 64 bits. */
bool ptx_integer(struct span digits, uint64_t *value);
/* UNKNOWN if the token is no exact integer. It is taken if it is a number or a name. */
uint64_t ptx_take_integer(struct ptx_cursor *cursor);
/* Where the operands of `.loc` or `.file`, which have no semicolon, end. */
uint64_t ptx_skip_source_position(struct span text, uint64_t offset);

/* What stands between a state space and the names. */
struct ptx_type {
    struct span spelling; /* ".v2 .u32"; empty if there is none */
    struct span pointee;  /* ".ptr .global .align 4" */
    uint64_t size;        /* UNKNOWN if any part is not understood */
    uint64_t alignment;
};

struct ptx_type ptx_read_type(struct ptx_cursor *cursor);

enum ptx_shape { PTX_SCALAR = 0, PTX_RANGE, PTX_ARRAY, PTX_UNSIZED_ARRAY };

/* One of the names that a declaration lists: `a`, `%r<4>`, `s[3][5]`, `d[]`. */
struct ptx_declarator {
    struct span name;
    enum ptx_shape shape;
    struct span dimensions;
    uint64_t count; /* UNKNOWN if it is not understood, or not given */
};

/* Stops at the comma, semicolon or bracket that follows. */
struct ptx_declarator ptx_read_declarator(struct ptx_cursor *cursor);
void ptx_end_declaration(struct ptx_cursor *cursor);

/* These two give UNKNOWN if an operand is, or if the result is too large to be exact. */
static inline uint64_t exact_sum(uint64_t a, uint64_t b)
{
    return add_capped(a, b) <= MAX_EXACT_INTEGER ? a + b : UNKNOWN;
}

static inline uint64_t exact_product(uint64_t a, uint64_t b)
{
    return max_u64(max_u64(a, b), multiply_capped(a, b)) <= MAX_EXACT_INTEGER ? a * b : UNKNOWN;
}

static inline uint64_t exact_round_up(uint64_t value, uint64_t alignment)
{
    return exact_sum(value, alignment) == UNKNOWN ? UNKNOWN : round_up(value, alignment);
}

#endif
