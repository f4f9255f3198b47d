/* A parsed expression, as expr.c makes it and expr_evaluation.c evaluates it. */
#ifndef SRC_TABLE_EXPR_TERMS_H
#define SRC_TABLE_EXPR_TERMS_H

#include "src/table/column.h"
#include "src/table/mistake.h"
#include "src/table/pattern.h"

enum operation {
    EXPR_CONSTANT = 0,
    EXPR_KEY,
    EXPR_DEFINED,
    EXPR_NOT,
    EXPR_CHOOSE,
    EXPR_OR,
    EXPR_AND,
    EXPR_MATCHES, /* from here to EXPR_AT_LEAST, they are comparisons */
    EXPR_DOES_NOT_MATCH,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST,
    EXPR_BIT_OR,
    EXPR_BIT_XOR,
    EXPR_BIT_AND,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
};

struct expr_term {
    enum operation operation;
    bool is_text;
    size_t position;
    const struct expr_term *operands[3];
    struct value constant;
    const struct column *column;
    struct pattern *pattern;
};

struct expr {
    struct arena arena;
    const struct expr_term *root;
    struct mistake mistake;
    VECTOR(struct column *) copies; /* of the columns that it reads */
    struct column_list columns;     /* the same, for others to read */
    VECTOR(struct pattern *) patterns;
    bool is_malformed;   /* the parser could not go on */
    bool has_operator;   /* or a bracket, or a quote */
    bool has_known_test; /* it compares something with a constant, or with a key that exists */
};

static inline bool is_equality(enum operation operation)
{
    return operation == EXPR_EQUAL || operation == EXPR_UNEQUAL;
}

static inline bool is_comparison(enum operation operation)
{
    return operation >= EXPR_MATCHES && operation <= EXPR_AT_LEAST;
}

#endif
