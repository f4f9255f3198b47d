/* Evaluates an expression over ranges, so that a bound on an unknown value can decide it. */
#include "src/table/expr.h"
#include "src/table/expr_terms.h"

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
