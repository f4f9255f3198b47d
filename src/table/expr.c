/*
 * Parses an expression by precedence climbing. A mistake of syntax ends it. After any other, such
 * as an unknown key, it goes on, so that all the keys are found. Only the first mistake is kept.
 */
#include "src/table/expr.h"

#include <stdlib.h>

#include "src/gpus/gpus.h"
#include "src/table/expr_terms.h"

enum { MAX_EXPRESSION_SIZE = 4096, MAX_EXPRESSION_DEPTH = 64 };

struct binary {
    const char *spelling;
    enum operation operation;
    unsigned precedence;
};

/* Longer spellings stand before those that they start with. */
static const struct binary binaries[] = {
    {"||", EXPR_OR, 1},
    {"&&", EXPR_AND, 2},
    {"==", EXPR_EQUAL, 6},
    {"!=", EXPR_UNEQUAL, 6},
    {"!~", EXPR_DOES_NOT_MATCH, 6},
    {"<<", EXPR_SHIFT_LEFT, 8},
    {">>", EXPR_SHIFT_RIGHT, 8},
    {"<=", EXPR_AT_MOST, 7},
    {">=", EXPR_AT_LEAST, 7},
    {"|", EXPR_BIT_OR, 3},
    {"^", EXPR_BIT_XOR, 4},
    {"&", EXPR_BIT_AND, 5},
    {"~", EXPR_MATCHES, 6},
    {"<", EXPR_LESS, 7},
    {">", EXPR_GREATER, 7},
    {"+", EXPR_ADD, 9},
    {"-", EXPR_SUBTRACT, 9},
    {"*", EXPR_MULTIPLY, 10},
    {"/", EXPR_DIVIDE, 10},
    {"%", EXPR_REMAINDER, 10},
};

struct parser {
    struct expr *expr;
    const struct column_list *columns;
    struct span text;
    size_t at;
    unsigned depth;
};

static bool has_mistake(const struct parser *parser)
{
    return parser->expr->mistake.message != NULL;
}

static void complain(struct parser *parser, size_t position, const char *message)
{
    if (!has_mistake(parser))
        parser->expr->mistake = (struct mistake){message, position, false};
}

static void give_up(struct parser *parser, size_t position, const char *message)
{
    complain(parser, position, message);
    parser->expr->is_malformed = true;
}

static struct span rest_of(struct parser *parser)
{
    while (is_space(span_byte(parser->text, parser->at)))
        parser->at++;
    return span_from(parser->text, parser->expr->is_malformed ? parser->text.size : parser->at);
}

static bool accept(struct parser *parser, const char *spelling)
{
    const bool found = span_starts(rest_of(parser), span_of(spelling));
    if (found) {
        parser->at += strlen(spelling);
        parser->expr->has_operator = true;
    }
    return found;
}

static void expect(struct parser *parser, const char *spelling)
{
    if (!accept(parser, spelling))
        give_up(parser, parser->at, arena_print(&parser->expr->arena, "expected \"%s\"", spelling));
}

static struct expr_term *new_term(struct parser *parser, enum operation operation, size_t position)
{
    struct expr_term *term = arena_allocate(&parser->expr->arena, 1, sizeof *term);
    term->operation = operation;
    term->position = position;
    return term;
}

static const struct expr_term *as_number(struct parser *parser, const struct expr_term *term)
{
    if (term->is_text)
        complain(parser, term->position, "this is a string: compare it with ==, != or ~");
    return term;
}

static struct span read_word(struct parser *parser)
{
    const struct span rest = rest_of(parser);
    size_t size = 0;
    while (is_identifier_byte(span_byte(rest, size)))
        size++;
    parser->at += size;
    return span_slice(rest, 0, size);
}

/* The whole part has been read, and the point comes next. */
static void read_fraction(struct parser *parser, struct span whole, struct expr_term *term)
{
    parser->at++;
    const struct span decimals = read_word(parser);
    uint64_t units = 0, rest = 0;
    if (!span_number(whole, 10, &units) || decimals.size > 2 || !span_number(decimals, 10, &rest))
        complain(parser, term->position, "this is not a number with one or two decimals");
    else if (units >= UINT64_MAX / 100 / 100) /* ratio_value scales the hundredths once more */
        complain(parser, term->position, "this number is too large to have decimals");
    else
        term->constant = ratio_value(100 * units + (decimals.size == 1 ? 10 * rest : rest), 100);
}

static void read_number(struct parser *parser, struct span word, struct expr_term *term)
{
    if (span_byte(parser->text, parser->at) == '.' &&
        is_digit(span_byte(parser->text, parser->at + 1))) {
        read_fraction(parser, word, term);
        return;
    }
    while (word.size && strchr("uUlL", word.data[word.size - 1]))
        word.size--; /* C's suffixes, which change nothing here */
    const bool is_hex = span_byte(word, 0) == '0' && (span_byte(word, 1) | 0x20) == 'x';
    unsigned base = span_byte(word, 0) == '0' ? 8 : 10;
    if (is_hex) {
        base = 16;
        word = span_from(word, 2);
    }
    uint64_t number = 0;
    if (!span_number(word, base, &number) || number > INT64_MAX)
        complain(parser, term->position, "this is not an integer of 63 bits or fewer");
    term->constant = (struct value){VALUE_NUMBER, .number = (int64_t)(number & INT64_MAX)};
}

/* Only the quote is escaped, so that a regular expression keeps its own backslashes. */
static void read_text(struct parser *parser, struct expr_term *term)
{
    const uint8_t quote = span_byte(parser->text, parser->at++);
    struct text text = {.arena = &parser->expr->arena};
    text_put(&text, "");
    for (; parser->at < parser->text.size && parser->text.data[parser->at] != quote; parser->at++) {
        if (parser->text.data[parser->at] == '\\') {
            if (span_byte(parser->text, parser->at + 1) != quote)
                text_put(&text, "\\");
            parser->at++;
        }
        text_add(&text, span_slice(parser->text, parser->at, 1));
    }
    if (parser->at++ >= parser->text.size)
        give_up(parser, term->position, "this string has no closing quote");
    parser->expr->has_operator = true;
    term->is_text = true;
    term->constant = (struct value){VALUE_TEXT, .size = (uint32_t)text.size, .data = text.bytes};
}

static struct mistake missing_key(struct arena *arena, struct span word, size_t position)
{
    if (!word.size)
        return (struct mistake){"expected a key, a number or a string in quotes", position, true};
    return no_such_key(arena, word, position);
}

static const struct column *own_column(struct expr *expr, const struct column *column)
{
    const struct column *known = column_named(&expr->columns, span_of(column->key));
    if (known)
        return known;
    struct column *copy = arena_allocate(&expr->arena, 1, sizeof *copy);
    *copy = *column;
    PUSH_IN(&expr->arena, &expr->copies, copy);
    PUSH_IN(&expr->arena, &expr->columns, copy);
    return copy;
}

static void read_key(struct parser *parser, struct span word, struct expr_term *term)
{
    struct expr *expr = parser->expr;
    const size_t position = parser->at - word.size;
    const struct column *column = column_typed(parser->columns, word);
    if (!column) {
        if (!has_mistake(parser))
            expr->mistake = missing_key(&expr->arena, word, position);
        expr->is_malformed |= !word.size;
        return;
    }
    if (term->operation == EXPR_KEY && column->type == COLUMN_JSON)
        complain(parser, position, "this key is a list, which only defined() can test");
    term->is_text = term->operation == EXPR_KEY && column_is_text(column);
    term->column = own_column(expr, column);
}

static void read_name(struct parser *parser, struct span word, struct expr_term *term)
{
    if (span_is(word, "true") || span_is(word, "false")) {
        term->constant = flag_value(span_is(word, "true"));
    } else if (span_is(word, "defined")) {
        term->operation = EXPR_DEFINED;
        const bool bracketed = accept(parser, "(");
        read_key(parser, read_word(parser), term);
        if (bracketed)
            expect(parser, ")");
    } else {
        term->operation = EXPR_KEY;
        read_key(parser, word, term);
    }
}

static const struct expr_term *parse_choice(struct parser *parser);

static const struct expr_term *parse_primary(struct parser *parser)
{
    if (accept(parser, "(")) {
        const struct expr_term *inner = parse_choice(parser);
        expect(parser, ")");
        return inner;
    }
    const uint8_t first = span_byte(rest_of(parser), 0);
    struct expr_term *term = new_term(parser, EXPR_CONSTANT, parser->at);
    if (first == '"' || first == '\'')
        read_text(parser, term);
    else if (is_digit(first))
        read_number(parser, read_word(parser), term);
    else
        read_name(parser, read_word(parser), term);
    return term;
}

static const struct expr_term *parse_unary(struct parser *parser)
{
    /* -x is 0 - x, and ~x is -1 - x. */
    static const struct expr_term zero = {.constant = {.type = VALUE_NUMBER}},
                                  minus_one = {.constant = {.type = VALUE_NUMBER, .number = -1}};
    const uint8_t sign = span_byte(rest_of(parser), 0);
    if (!sign || !strchr("!~-+", sign))
        return parse_primary(parser);
    struct expr_term *term = new_term(parser, EXPR_NOT, parser->at++);
    parser->expr->has_operator = true;
    term->operands[0] = as_number(parser, parse_unary(parser));
    if (sign != '!') {
        term->operation = sign == '+' ? EXPR_ADD : EXPR_SUBTRACT;
        term->operands[1] = term->operands[0];
        term->operands[0] = sign == '~' ? &minus_one : &zero;
    }
    return term;
}

static void compile_pattern(struct parser *parser, struct expr_term *term)
{
    const struct expr_term *subject = term->operands[0], *source = term->operands[1];
    if (!subject->is_text)
        complain(parser, subject->position, "~ needs a string on its left");
    if (!source->is_text || source->operation != EXPR_CONSTANT)
        complain(parser, source->position, "~ needs a regular expression in quotes on its right");
    if (has_mistake(parser))
        return;
    struct arena *arena = &parser->expr->arena;
    const char *refusal;
    term->pattern = pattern_compile(arena, value_span(source->constant), &refusal);
    if (term->pattern)
        PUSH_IN(arena, &parser->expr->patterns, term->pattern);
    else
        complain(parser, source->position,
                 arena_print(arena, "bad regular expression: %s", refusal));
}

static bool fits_text(struct arena *scratch, const struct expr_term *term, struct span wanted,
                      struct span text)
{
    if (!term->pattern)
        return span_equal(wanted, text);
    return value_high(pattern_match(term->pattern, scratch, known_text_value(text)));
}

/* Tries every value that a column of few words can have. */
static bool fits_some_value(struct arena *scratch, const struct expr_term *term,
                            const struct column *column, struct span wanted)
{
    VECTOR(struct span) words = {0};
    for (struct span rest = span_of(column->words(scratch)); rest.size;)
        PUSH_IN(scratch, &words, span_split(&rest, ' '));
    for (size_t i = 0; i < words.count; i++)
        if (fits_text(scratch, term, wanted, words.items[i]))
            return true;
    for (uint32_t set = 0; column->type == COLUMN_WORDS && set < 1U << words.count; set++) {
        struct text list = {.arena = scratch};
        for (size_t i = 0; i < words.count; i++) {
            if (set >> i & 1) {
                text_separate(&list, " ");
                text_add(&list, words.items[i]);
            }
        }
        if (fits_text(scratch, term, wanted, text_span(&list)))
            return true;
    }
    return false;
}

/* A misspelt value would fit no row, and so let a gate pass. */
static void check_spelling(struct parser *parser, const struct expr_term *term,
                           const struct column *column, const struct expr_term *text)
{
    if (has_mistake(parser) || !column || !text->is_text || text->operation != EXPR_CONSTANT)
        return;
    struct arena *arena = &parser->expr->arena, scratch = {0};
    const struct span wanted = value_span(text->constant);
    struct gpu gpu;
    if (column->words && !fits_some_value(&scratch, term, column, wanted))
        complain(parser, text->position,
                 arena_print(arena, "this matches no value of %s, which can be: %s", column->key,
                             column->words(&scratch)));
    else if (column->type == COLUMN_TARGET && !term->pattern && gpu_from_text(wanted, &gpu) &&
             !span_is(wanted, gpu.name))
        complain(parser, text->position, arena_print(arena, "write this target as %s", gpu.name));
    arena_free(&scratch);
}

static bool is_match(enum operation operation)
{
    return operation == EXPR_MATCHES || operation == EXPR_DOES_NOT_MATCH;
}

static void check_operands(struct parser *parser, struct expr_term *term)
{
    const struct expr_term *left = term->operands[0], *right = term->operands[1];
    if (is_match(term->operation))
        compile_pattern(parser, term);
    else if (!is_equality(term->operation))
        as_number(parser, right);
    else if (left->is_text != right->is_text)
        complain(parser, right->position, "a string cannot be compared with a number");
    check_spelling(parser, term, left->column, right);
    check_spelling(parser, term, right->column, left);
    if (is_comparison(term->operation) && (right->operation != EXPR_KEY || right->column))
        parser->expr->has_known_test = true;
}

static const struct binary *peek_binary(struct parser *parser)
{
    const struct span rest = rest_of(parser);
    for (size_t i = 0; i < COUNT(binaries); i++)
        if (span_starts(rest, span_of(binaries[i].spelling)))
            return &binaries[i];
    return NULL;
}

static const struct expr_term *parse_binary(struct parser *parser, unsigned weakest)
{
    const struct expr_term *left = parse_unary(parser);
    for (const struct binary *next = peek_binary(parser); next && next->precedence >= weakest;
         next = peek_binary(parser)) {
        struct expr_term *term = new_term(parser, next->operation, left->position);
        accept(parser, next->spelling);
        if (!is_match(next->operation) && !is_equality(next->operation))
            as_number(parser, left);
        term->operands[0] = left;
        term->operands[1] = parse_binary(parser, next->precedence + 1);
        check_operands(parser, term);
        left = term;
    }
    return left;
}

static const struct expr_term *parse_choice(struct parser *parser)
{
    if (++parser->depth > MAX_EXPRESSION_DEPTH)
        give_up(parser, parser->at, "the expression is nested too deeply");
    const struct expr_term *result = parse_binary(parser, 1);
    if (accept(parser, "?")) {
        struct expr_term *choice = new_term(parser, EXPR_CHOOSE, result->position);
        choice->operands[0] = as_number(parser, result);
        choice->operands[1] = as_number(parser, parse_choice(parser));
        expect(parser, ":");
        choice->operands[2] = as_number(parser, parse_choice(parser));
        result = choice;
    }
    parser->depth--;
    return result;
}

struct expr *expr_parse(struct span text, const struct column_list *columns)
{
    struct expr *expr = allocate(1, sizeof *expr);
    struct parser parser = {.expr = expr, .columns = columns, .text = text};
    if (text.size > MAX_EXPRESSION_SIZE)
        give_up(&parser, MAX_EXPRESSION_SIZE, "an expression may have 4096 bytes at most");
    expr->root = parse_choice(&parser);
    if (accept(&parser, "="))
        give_up(&parser, parser.at - 1, "expected \"==\"");
    else if (rest_of(&parser).size)
        give_up(&parser, parser.at, "expected an operator, or the end");
    as_number(&parser, expr->root);
    return expr;
}

void expr_free(struct expr *expr)
{
    if (!expr)
        return;
    for (size_t i = 0; i < expr->patterns.count; i++)
        pattern_free(expr->patterns.items[i]);
    arena_free(&expr->arena);
    free(expr);
}

struct mistake expr_mistake(const struct expr *expr)
{
    return expr->mistake;
}

bool expr_is_intended(const struct expr *expr)
{
    if (!expr->has_operator)
        return false;
    const bool starts_soundly = !expr->mistake.message || expr->mistake.position > 0;
    return starts_soundly || (expr->has_known_test && !expr->is_malformed);
}

void expr_set_context(struct expr *expr, const void *context)
{
    for (size_t i = 0; i < expr->copies.count; i++)
        expr->copies.items[i]->context = context;
}

const struct column_list *expr_columns(const struct expr *expr)
{
    return &expr->columns;
}
