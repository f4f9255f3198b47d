#include "src/table/expr.h"

#include <stdlib.h>

#include "src/gpus/gpus.h"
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

/* ---- Parsing ---- */

/*
 * Precedence climbing. A mistake of syntax ends it. After any other, such as an unknown key, it
 * goes on, so that all the keys are found. Only the first mistake is kept.
 */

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

static bool is_equality(enum operation operation)
{
    return operation == EXPR_EQUAL || operation == EXPR_UNEQUAL;
}

static bool is_comparison(enum operation operation)
{
    return operation >= EXPR_MATCHES && operation <= EXPR_AT_LEAST;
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

/* ---- Ranges ---- */

/* All that a term may come to. An unknown value stands for every number within its bounds. */
struct range {
    bool may_apply, may_not_apply;
    uint16_t decimals; /* that the last digits of those two are */
    int64_t low, high; /* if it may apply */
    /* If it is open: the unknown key that makes it so, or NULL, and why. */
    const struct column *key;
    const char *reason;
};

static const struct range does_not_apply = {.may_not_apply = true};

static struct range between(int64_t low, int64_t high)
{
    return (struct range){.may_apply = true, .low = low, .high = high};
}

static bool is_exact(struct range range)
{
    return range.low == range.high;
}

static bool may_hold(struct range range)
{
    return range.may_apply && (range.low || range.high);
}

static bool may_fail(struct range range)
{
    return range.may_apply && range.low <= 0 && range.high >= 0;
}

static struct range truth_range(bool holds, bool fails)
{
    return holds || fails ? between(!fails, holds) : does_not_apply;
}

/* Gives an open result the cause of the first operand that has one. */
static struct range caused_by(struct range result, struct range a, struct range b)
{
    const struct range *cause = a.reason ? &a : &b;
    const bool is_open = result.may_apply && (!is_exact(result) || result.may_not_apply);
    if (!is_open || cause->reason) {
        result.key = is_open ? cause->key : NULL;
        result.reason = is_open ? cause->reason : NULL;
    }
    return result;
}

static struct range range_of(struct value value, const struct column *key)
{
    if (value.type == VALUE_NONE)
        return does_not_apply;
    if (value.type == VALUE_NUMBER && value.shortfall) {
        const int64_t hundredths = 100 * value.number - value.shortfall;
        return (struct range){true, .decimals = 2, .low = hundredths, .high = hundredths};
    }
    if (value.type != VALUE_UNKNOWN)
        return between(value.number, value.number);
    const bool is_quantity = key && column_is_quantity(key);
    struct range range = between(value_low(value), is_quantity ? value_high(value) : 1);
    range.key = key;
    range.reason = value.reason;
    return range;
}

/* ---- Arithmetic ---- */

/* False if it overflows, or divides by zero. */
static bool calculate(enum operation operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case EXPR_ADD:
        return !__builtin_add_overflow(a, b, result);
    case EXPR_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case EXPR_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case EXPR_DIVIDE:
    case EXPR_REMAINDER:
        if (b == 0 || (a == INT64_MIN && b == -1))
            return false;
        *result = operation == EXPR_DIVIDE ? a / b : a % b;
        return true;
    case EXPR_SHIFT_LEFT:
        return b >= 0 && b < 63 && !__builtin_mul_overflow(a, INT64_C(1) << b, result);
    case EXPR_SHIFT_RIGHT:
        *result = a >> (b & 63);
        return b >= 0 && b <= 63;
    case EXPR_BIT_OR:
        *result = a | b;
        return true;
    case EXPR_BIT_XOR:
        *result = a ^ b;
        return true;
    case EXPR_BIT_AND:
        *result = a & b;
        return true;
    case EXPR_LESS:
        *result = a < b;
        return true;
    case EXPR_AT_MOST:
        *result = a <= b;
        return true;
    case EXPR_GREATER:
        *result = a > b;
        return true;
    default:
        *result = a >= b;
        return true;
    }
}

/* Whether its least and greatest results come from the ends of the operands' ranges. */
static bool is_monotonic(enum operation operation, struct range right)
{
    if (operation == EXPR_DIVIDE)
        return !may_fail(right);
    return operation != EXPR_REMAINDER && operation != EXPR_BIT_OR && operation != EXPR_BIT_XOR &&
           operation != EXPR_BIT_AND;
}

static const struct range any = {true, .low = INT64_MIN, .high = INT64_MAX,
                                 .reason = "the arithmetic overflows, or divides by zero"};

/* Cuts decimals off, or adds zeros. False if that overflows. */
static bool set_decimals(struct range *range, unsigned decimals)
{
    for (; range->decimals > decimals; range->decimals--) {
        range->low /= 10;
        range->high /= 10;
    }
    for (; range->decimals < decimals; range->decimals++)
        if (__builtin_mul_overflow(range->low, 10, &range->low) ||
            __builtin_mul_overflow(range->high, 10, &range->high))
            return false;
    return true;
}

static struct range compare_ranges(enum operation operation, struct range a, struct range b)
{
    const bool may_be_equal = a.low <= b.high && b.low <= a.high;
    const bool may_differ = !may_be_equal || !is_exact(a) || !is_exact(b);
    return operation == EXPR_EQUAL ? truth_range(may_be_equal, may_differ)
                                   : truth_range(may_differ, may_be_equal);
}

static struct range calculate_ranges(enum operation operation, struct range a, struct range b)
{
    const bool is_on_bits = operation >= EXPR_BIT_OR && operation <= EXPR_SHIFT_RIGHT;
    const unsigned decimals = is_on_bits ? 0 : (unsigned)max_u64(a.decimals, b.decimals);
    if (operation != EXPR_MULTIPLY && !(set_decimals(&a, decimals) && set_decimals(&b, decimals)))
        return any;
    if (is_equality(operation))
        return compare_ranges(operation, a, b);
    if (!(is_exact(a) && is_exact(b)) && !is_monotonic(operation, b))
        return any;
    const int64_t corners[][2] = {
        {a.low, b.low}, {a.low, b.high}, {a.high, b.low}, {a.high, b.high}};
    struct range range = between(INT64_MAX, INT64_MIN);
    for (size_t i = 0; i < COUNT(corners); i++) {
        int64_t result = 0;
        if (!calculate(operation, corners[i][0], corners[i][1], &result))
            return any;
        range.low = result < range.low ? result : range.low;
        range.high = result > range.high ? result : range.high;
    }
    if (operation == EXPR_MULTIPLY)
        range.decimals = (uint16_t)(a.decimals + b.decimals);
    else if (operation != EXPR_DIVIDE && !is_comparison(operation))
        range.decimals = a.decimals;
    return range;
}

/* ---- Terms ---- */

static struct range evaluate(const struct expr_term *term, struct arena *scratch,
                             const struct row *row);

static struct range negated(struct range range)
{
    struct range result = truth_range(may_fail(range), may_hold(range));
    result.may_not_apply = range.may_not_apply;
    return caused_by(result, range, range);
}

/* A text is only ever a key or a constant. */
static struct value text_of(const struct expr_term *term, struct arena *scratch,
                            const struct row *row)
{
    return term->column ? row_value(scratch, row, term->column) : term->constant;
}

static struct range evaluate_texts(const struct expr_term *term, struct arena *scratch,
                                   const struct row *row)
{
    const struct value a = text_of(term->operands[0], scratch, row),
                       b = text_of(term->operands[1], scratch, row);
    if (a.type == VALUE_NONE || b.type == VALUE_NONE)
        return does_not_apply;
    if (a.type == VALUE_UNKNOWN)
        return range_of(a, term->operands[0]->column);
    if (b.type == VALUE_UNKNOWN)
        return range_of(b, term->operands[1]->column);
    const struct value fits = term->pattern ? pattern_match(term->pattern, scratch, a)
                                            : flag_value(span_equal(value_span(a), value_span(b)));
    const bool is_negative =
        term->operation == EXPR_UNEQUAL || term->operation == EXPR_DOES_NOT_MATCH;
    return is_negative ? negated(range_of(fits, NULL)) : range_of(fits, NULL);
}

/* A side that is false settles it, whether the other is unknown or does not apply. */
static struct range both(struct range a, struct range b)
{
    struct range result = truth_range(may_hold(a) && may_hold(b), may_fail(a) || may_fail(b));
    result.may_not_apply =
        (a.may_not_apply && (b.may_not_apply || may_hold(b))) || (b.may_not_apply && may_hold(a));
    return caused_by(result, a, b);
}

static struct range evaluate_logic(const struct expr_term *term, struct arena *scratch,
                                   const struct row *row)
{
    const bool is_or = term->operation == EXPR_OR; /* a || b is !(!a && !b) */
    struct range left = evaluate(term->operands[0], scratch, row);
    if (is_or)
        left = negated(left);
    if (!may_hold(left) && !left.may_not_apply)
        return between(is_or, is_or);
    const struct range right = evaluate(term->operands[1], scratch, row);
    return is_or ? negated(both(left, negated(right))) : both(left, right);
}

static struct range either(struct range a, struct range b)
{
    struct range result = a.may_apply ? a : b;
    result.may_not_apply = a.may_not_apply || b.may_not_apply;
    if (a.may_apply && b.may_apply) {
        result.decimals = (uint16_t)max_u64(a.decimals, b.decimals);
        if (!set_decimals(&a, result.decimals) || !set_decimals(&b, result.decimals))
            a = any;
        result.low = a.low < b.low ? a.low : b.low;
        result.high = a.high > b.high ? a.high : b.high;
    }
    return caused_by(result, a, b);
}

static struct range evaluate_choice(const struct expr_term *term, struct arena *scratch,
                                    const struct row *row)
{
    const struct range condition = evaluate(term->operands[0], scratch, row);
    struct range result = {.may_not_apply = condition.may_not_apply};
    if (may_hold(condition))
        result = either(result, evaluate(term->operands[1], scratch, row));
    if (may_fail(condition))
        result = either(result, evaluate(term->operands[2], scratch, row));
    return caused_by(result, condition, result);
}

static struct range evaluate_binary(const struct expr_term *term, struct arena *scratch,
                                    const struct row *row)
{
    const struct range a = evaluate(term->operands[0], scratch, row),
                       b = evaluate(term->operands[1], scratch, row);
    if (!a.may_apply || !b.may_apply)
        return does_not_apply;
    struct range result = calculate_ranges(term->operation, a, b);
    result.may_not_apply = a.may_not_apply || b.may_not_apply;
    return caused_by(result, a, b);
}

static struct range evaluate(const struct expr_term *term, struct arena *scratch,
                             const struct row *row)
{
    switch (term->operation) {
    case EXPR_CONSTANT:
        return range_of(term->constant, NULL);
    case EXPR_KEY:
        return range_of(row_value(scratch, row, term->column), term->column);
    case EXPR_DEFINED:
        return range_of(flag_value(!value_is_null(row_value(scratch, row, term->column))), NULL);
    case EXPR_NOT:
        return negated(evaluate(term->operands[0], scratch, row));
    case EXPR_CHOOSE:
        return evaluate_choice(term, scratch, row);
    case EXPR_OR:
    case EXPR_AND:
        return evaluate_logic(term, scratch, row);
    default:
        return term->operands[0]->is_text ? evaluate_texts(term, scratch, row)
                                          : evaluate_binary(term, scratch, row);
    }
}

struct expr_result expr_test(const struct expr *expr, struct arena *scratch, const struct row *row)
{
    const struct range range = evaluate(expr->root, scratch, row);
    return (struct expr_result){.may_hold = may_hold(range),
                                .may_fail = may_fail(range),
                                .may_not_apply = range.may_not_apply,
                                .key = range.key,
                                .reason = range.reason};
}
