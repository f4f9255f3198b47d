/* The PTX tokeniser. It has no state, so any offset between two tokens is a place to start. */
#ifndef PARSERS_NVIDIA_PTX_TOKEN_H
#define PARSERS_NVIDIA_PTX_TOKEN_H

#include "parsers/base/span.h"

enum { PTX_ESCAPE = 0x1b }; /* starts a colour code */

enum ptx_class {
    PTX_END = 0,
    PTX_COMMENT, /* line markers, such as `# 1 "a.ptx"`, and a terminal's colour codes too */
    PTX_STRING,
    PTX_DIRECTIVE, /* `.ptr.global` is two */
    PTX_REGISTER,  /* `%tid.x` */
    PTX_NUMBER,
    PTX_WORD, /* a name, or an opcode with its modifiers */
    PTX_PUNCTUATION,
    PTX_PREPROCESSOR, /* a whole line */
};

struct ptx_token {
    enum ptx_class class;
    struct extent at;
    /* Such a string runs to the end of its line, such a comment to the end of the text. */
    bool unclosed;
};

/* The first token at or after `offset`. Only PTX_END is empty. */
struct ptx_token ptx_token_at(struct span text, uint64_t offset);

/*
 * Instructions are nearly all of PTX, and nearly none of them matter. These two pass over them
 * a vector at a time, to the next comment or string, or else to what is sought. Each takes an
 * offset between two tokens, and returns that of a token or the size of the text.
 */

struct ptx_braces {
    uint64_t open; /* how many are not closed yet */
    uint64_t end;  /* of the last */
};

/*
 * Seeks a brace, a preprocessor line, or a directive that is not a modifier joined to an opcode.
 * Vector operands have many braces, so unless `passed` is NULL, it counts and passes each '{' and
 * each '}' that matches one. After a byte beyond ASCII, it passes none.
 */
uint64_t ptx_skim_to_structure(struct span text, uint64_t offset, struct ptx_braces *passed);

/* A set of first bytes, empty when zeroed. */
struct ptx_initials {
    bool has[256];
    uint8_t ones, zeros; /* the bits that are so in any member */
};

static inline void ptx_initials_add(struct ptx_initials *initials, uint8_t first)
{
    initials->has[first] = true;
    initials->ones |= first;
    initials->zeros |= (uint8_t)~first;
}

/* Seeks a word or register that starts with one of the initials. */
uint64_t ptx_skim_to_name(struct span text, uint64_t offset, const struct ptx_initials *initials);

/*
 * Copies opcodes, registers, numbers and the punctuation between them, each with a blank after it,
 * up to any other token or while there is room. Moves the offset on, and returns the size.
 */
size_t ptx_copy_plain(struct span text, uint64_t *offset, uint8_t *out, size_t room);

#endif
