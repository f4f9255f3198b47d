/* The form in which expr_parse.c hands an expression to expr_eval.c. */
#ifndef SRC_ANALYSIS_EXPR_TREE_H
#define SRC_ANALYSIS_EXPR_TREE_H

#include <regex.h>

#include "src/analysis/expr.h"

enum operation {
    OP_CONSTANT,
    OP_KEY,
    OP_DEFINED,
    OP_NOT,
    OP_COMPLEMENT,
    OP_CHOOSE,
    OP_OR,
    OP_AND,
    OP_MATCHES,
    OP_DOES_NOT_MATCH,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
};

struct term {
    enum operation operation;
    bool is_text;
    size_t position;
    const struct term *operands[3];
    struct value constant;
    const struct column *column;
    regex_t *pattern;
};

struct expr {
    struct arena arena;
    const struct term *root;
    struct mistake mistake;
    struct column_list columns;
    VECTOR(regex_t *) patterns;
};

#endif
