#include "src/isa/lane_values.h"

#define SIGN (UINT32_C(1) << 31)

enum {
    NEAR = 1 << 20, /* lanes within this of each other are taken not to straddle a wrap */
    FAR_SHIFT = 28, /* nor a multiple of 1 << this */
};

typedef struct lane_value value;

/* ---- Sets of bits ---- */

static uint32_t lowest_bit(uint32_t bits)
{
    return bits & -bits;
}

static uint32_t from_lowest(uint32_t bits)
{
    return -lowest_bit(bits);
}

static uint32_t bits_up_to(uint64_t most)
{
    return up_to_highest((uint32_t)min_u64(most, UINT32_MAX));
}

static uint32_t bits_of_sum(uint32_t a, uint32_t b)
{
    return a & b ? from_lowest(a | b) & bits_up_to((uint64_t)a + b) : a | b;
}

static uint32_t bits_of_product(uint32_t a, uint32_t b)
{
    if (a == lowest_bit(a) || b == lowest_bit(b))
        return a * b;
    return from_lowest(a * b) & bits_up_to((uint64_t)a * b);
}

/* ---- Values that cannot be told from their inputs ---- */

static struct exact exact_part(const value *a)
{
    return (struct exact){a->constant, a->vector};
}

/* `a` with another exact part. */
static value with_exact(value a, struct exact exact)
{
    a.constant = exact.constant;
    a.vector = exact.vector;
    return a;
}

static bool is_constant(const value *a)
{
    return !a->rest && !a->vector;
}

static bool is_same(const value *a, const value *b)
{
    return a->symbol == b->symbol && is_same_exact(exact_part(a), exact_part(b)) &&
           a->on == b->on && a->off == b->off;
}

static uint64_t signed_symbol(uint32_t constant)
{
    return (uint64_t)(int64_t)(int32_t)constant;
}

static uint64_t whole_symbol(const struct thread_vectors *vectors, const value *a)
{
    const uint64_t of_vector = a->vector ? vectors->all.items[a->vector].hash : 0;
    return a->symbol + signed_symbol(a->constant) + of_vector;
}

static uint64_t result_symbol(const struct thread_vectors *vectors, unsigned op, const value *a,
                              const value *b)
{
    return mix_symbols(mix_symbols(op, whole_symbol(vectors, a)), whole_symbol(vectors, b));
}

/* The bits that the rest may have. A pointer counts as aligned only in sums, so here it has any. */
static uint32_t rest_bits(const value *a)
{
    return a->pointer ? UINT32_MAX : a->bits;
}

static uint32_t whole_bits(const struct thread_vectors *vectors, const value *a)
{
    return bits_of_sum(rest_bits(a), bits_used(vectors, exact_part(a)).any | a->flips);
}

static enum cost_gap gap_of(const value *a, const value *b)
{
    if (a->gap || b->gap)
        return worse_gap(a->gap, b->gap);
    return COST_BY_PARAMETER;
}

static value opaque(const struct thread_vectors *vectors, unsigned op, const value *a,
                    const value *b, uint32_t bits)
{
    value result = uniform_value(result_symbol(vectors, op, a, b), bits);
    if (!value_is_uniform(vectors, a) || !value_is_uniform(vectors, b)) {
        result.rest = REST_VARYING;
        result.gap = (uint8_t)gap_of(a, b);
    }
    return bits ? result : constant_value(0);
}

/* ---- Sums and products ---- */

void make_varying(value *a, enum cost_gap why)
{
    a->rest = REST_VARYING;
    a->gap = (uint8_t)why;
    a->bits = bits_of_sum(a->bits, from_lowest(a->flips));
    a->flips = a->factor_symbol = 0;
    a->steps = a->factor = a->factor_origins = 0;
}

static void set_steps(const struct thread_vectors *vectors, value *a, vector_id steps)
{
    a->steps = steps;
    if (!spread_of(vectors, steps)) {
        a->rest = REST_UNIFORM;
        a->factor_symbol = 0;
        a->steps = a->factor = a->factor_origins = 0;
    }
}

static vector_id combine(struct thread_vectors *vectors, enum term_op op, vector_id a,
                         struct exact b)
{
    return exactly(vectors, op, (struct exact){0, a}, b).vector;
}

static void add_scaled(struct thread_vectors *vectors, value *sum, const value *b)
{
    if (sum->factor_symbol == b->factor_symbol) {
        set_steps(vectors, sum,
                  combine(vectors, TERM_ADD, sum->steps, (struct exact){0, b->steps}));
    } else if (sum->steps == b->steps) {
        sum->factor_symbol += b->factor_symbol;
        sum->factor_origins |= b->factor_origins;
        sum->factor = NO_POINTER;
    } else {
        make_varying(sum, COST_BY_PARAMETER);
    }
}

/* (x ^ flips) + y is (x + y) ^ flips, unless a carry can arise at or below a flipped bit. */
static void add_to_flipped(struct thread_vectors *vectors, value *sum, value *b)
{
    const uint32_t taken = bits_used(vectors, exact_part(sum)).any | sum->flips;
    const struct used_bits added = bits_used(vectors, exact_part(b));
    if (!b->flips && !(added.any & taken & up_to_highest(sum->flips)))
        return;
    if (b->flips || added.differing) {
        make_varying(sum, COST_BY_OPERATION);
        make_varying(b, COST_BY_OPERATION);
        return;
    }
    b->symbol = whole_symbol(vectors, b);
    b->bits = bits_of_sum(b->bits, added.any);
    b->constant = b->vector = 0;
}

static value add(struct thread_vectors *vectors, const value *a, const value *b)
{
    const bool swaps = b->rest > a->rest || (b->rest == a->rest && b->flips);
    value sum = swaps ? *b : *a, other = swaps ? *a : *b;
    if (other.flips && sum.rest > REST_UNIFORM) {
        make_varying(&other, COST_BY_PARAMETER);
        make_varying(&sum, gap_of(a, b));
    } else if (sum.flips) {
        add_to_flipped(vectors, &sum, &other);
    }
    const struct exact exact = exactly(vectors, TERM_ADD, exact_part(&sum), exact_part(&other));
    sum.symbol += other.symbol;
    if (!sum.symbol)
        return without_rest(exact);
    sum = with_exact(sum, exact);
    sum.bits = bits_of_sum(sum.bits, other.bits);
    sum.gap = (uint8_t)worse_gap(sum.gap, other.gap);
    if (sum.pointer && other.pointer) {
        sum.pointer = SOME_POINTER;
        sum.bits = UINT32_MAX;
    } else {
        sum.pointer |= other.pointer;
    }
    if (sum.rest == REST_SCALED && other.rest == REST_SCALED)
        add_scaled(vectors, &sum, &other);
    return sum;
}

static value scale(struct thread_vectors *vectors, const value *a, uint32_t factor)
{
    if (factor <= 1)
        return factor ? *a : constant_value(0);
    value product = *a;
    if (a->flips && factor != lowest_bit(factor))
        make_varying(&product, COST_BY_OPERATION);
    const struct exact exact = exactly(vectors, TERM_MULTIPLY, exact_part(a), just(factor));
    product = with_exact(product, exact);
    product.bits = bits_of_product(rest_bits(&product), factor);
    product.flips *= factor;
    product.symbol *= signed_symbol(factor);
    product.pointer = NO_POINTER;
    if (!product.bits && !product.flips)
        return without_rest(exact);
    product.symbol += !product.symbol;
    if (product.rest == REST_SCALED)
        set_steps(vectors, &product, combine(vectors, TERM_MULTIPLY, a->steps, just(factor)));
    return product;
}

static value subtract(struct thread_vectors *vectors, const value *a, const value *b)
{
    const value negated = scale(vectors, b, UINT32_MAX);
    return add(vectors, a, &negated);
}

static value multiply(struct thread_vectors *vectors, const value *a, const value *b)
{
    if (is_constant(a) || is_constant(b))
        return is_constant(b) ? scale(vectors, a, b->constant) : scale(vectors, b, a->constant);
    const value *factor = value_is_uniform(vectors, b) ? b : a, *other = factor == b ? a : b;
    const uint32_t bits = bits_of_product(whole_bits(vectors, a), whole_bits(vectors, b));
    value product = opaque(vectors, TERM_MULTIPLY, a, b, bits);
    const bool is_scaled = other->rest == REST_SCALED;
    if (product.rest != REST_VARYING || !value_is_uniform(vectors, factor) || other->flips ||
        other->rest == REST_VARYING || (is_scaled && spread_of(vectors, other->vector)))
        return product;
    product.rest = REST_SCALED;
    product.gap = COST_KNOWN;
    product.steps = is_scaled ? other->steps : other->vector;
    product.factor_symbol =
        (uint32_t)(mix_symbols(other->factor_symbol, whole_symbol(vectors, factor)) >> 32);
    product.factor_origins = other->factor_origins | factor->origins;
    if (!is_scaled && !factor->bits && !factor->constant && !factor->vector)
        product.factor = factor->pointer;
    return product;
}

/* Whether its lanes are near each other, and on one side of 0 and of the sign. */
static bool stays_together(const struct thread_vectors *vectors, const value *a)
{
    if (a->rest > REST_UNIFORM || (spread_of(vectors, a->vector) | a->flips) >= NEAR)
        return false;
    return rest_bits(a) & SIGN || !(bits_used(vectors, exact_part(a)).differing & SIGN);
}

/* A sum of indices is far from wrapping, but a difference may pass through 0 at some bound. */
static bool may_be_negative(const struct thread_vectors *vectors, const value *a)
{
    return (a->origins & FROM_DIFFERENCE) || (bits_used(vectors, exact_part(a)).any & SIGN);
}

/* A result that the lanes share if `a` does not wrap between them. */
static value unless_wrapping(const struct thread_vectors *vectors, const value *a, value result)
{
    result.rest = REST_UNIFORM;
    result.gap = COST_KNOWN;
    if (!value_is_uniform(vectors, a) && may_be_negative(vectors, a))
        result.assumes |= ASSUMES_IN_BOUNDS;
    return result;
}

static bool descends(const struct thread_vectors *vectors, const value *a)
{
    return vector_numbers(vectors, a->vector)[vectors->warp_size - 1] & SIGN;
}

/*
 * To unroll `for (i = index; i < n; i += step)`, compilers divide n - i by the step. Like the test
 * itself, that is the same for a whole warp, except at the bounds. The step is 0 if it is not
 * known.
 */
static value trip_count(const struct thread_vectors *vectors, const value *left, uint32_t step,
                        value quotient)
{
    if (quotient.rest != REST_VARYING || left->rest != REST_UNIFORM || left->flips ||
        (step && step <= spread_of(vectors, left->vector)) || !descends(vectors, left))
        return quotient;
    quotient = uniform_value(quotient.symbol, quotient.bits);
    quotient.assumes = ASSUMES_IN_BOUNDS;
    quotient.origins = step / 2 > spread_of(vectors, left->vector) ? 0 : FROM_TRIP_COUNT;
    return quotient;
}

static value multiply_high(struct thread_vectors *vectors, enum term_op op, const value *a,
                           const value *b)
{
    value result = opaque(vectors, op, a, b, UINT32_MAX);
    const value *factor = value_is_uniform(vectors, b) ? b : a, *other = factor == b ? a : b;
    if (is_constant(factor) && stays_together(vectors, other) &&
        (uint64_t)(spread_of(vectors, other->vector) | other->flips) * factor->constant < NEAR)
        return unless_wrapping(vectors, other, result);
    return value_is_uniform(vectors, factor) ? trip_count(vectors, other, 0, result) : result;
}

static value carry(struct thread_vectors *vectors, const value *const inputs[3])
{
    const value *a = inputs[0], *b = inputs[1], *c = inputs[2];
    if (!a->rest && !b->rest && !c->rest) {
        const struct exact part = exactly(vectors, TERM_ADD, exact_part(a), exact_part(b));
        const struct exact sum = exactly(vectors, TERM_ADD, part, exact_part(c));
        const struct exact first = exactly(vectors, TERM_BELOW, part, exact_part(a));
        const struct exact minus =
            exactly(vectors, TERM_ADD, first, exactly(vectors, TERM_BELOW, sum, part));
        return without_rest(exactly(vectors, TERM_SUBTRACT, just(0), minus));
    }
    const value first = opaque(vectors, TERM_CARRY, a, b, 3);
    const value result = opaque(vectors, TERM_CARRY, &first, c, 3);
    const bool has_wide_rest = (rest_bits(a) | rest_bits(b) | rest_bits(c)) >= NEAR;
    if (has_wide_rest && stays_together(vectors, a) && stays_together(vectors, b) &&
        stays_together(vectors, c))
        return unless_wrapping(vectors, a,
                               unless_wrapping(vectors, b, unless_wrapping(vectors, c, result)));
    return result;
}

/* ---- Operations on bits ---- */

/* A value as `known ^ x`, where the lanes share x, and it has no bits but the open ones. */
struct bitwise {
    struct exact known;
    uint32_t open;
};

/* It has no such form if the rest may carry into the bits in which its lanes differ. */
static bool as_bitwise(struct thread_vectors *vectors, const value *a, struct bitwise *result)
{
    *result = (struct bitwise){exact_part(a), a->flips | rest_bits(a)};
    if (a->rest != REST_UNIFORM)
        return !a->rest;
    const struct used_bits used = bits_used(vectors, exact_part(a));
    const uint32_t meeting = (used.any | a->flips) & rest_bits(a);
    if (!meeting)
        return true;
    const uint32_t carried = from_lowest(meeting);
    result->open |= carried & bits_up_to((uint64_t)(used.any | a->flips) + rest_bits(a));
    return !((used.differing | a->flips) & carried);
}

static value from_bitwise(struct thread_vectors *vectors, struct bitwise a, uint64_t symbol)
{
    if (!a.open)
        return without_rest(a.known);
    const uint32_t flips = a.open & bits_used(vectors, a.known).differing, bits = a.open & ~flips;
    value result = without_rest(exactly(vectors, TERM_AND, a.known, just(~bits)));
    result.rest = REST_UNIFORM;
    result.symbol = symbol;
    result.bits = bits;
    result.flips = flips;
    return result;
}

/* Applies `op` to the exact parts alone, if b is exact and keeps or clears all of a's rest. */
static bool passes_rest_by(struct thread_vectors *vectors, enum term_op op, const value *a,
                           const value *b, value *result)
{
    if (b->rest || a->flips)
        return false;
    const uint32_t reached = from_lowest(rest_bits(a));
    const bool is_clear = !(bits_used(vectors, exact_part(b)).any & reached);
    const bool is_set = is_constant(b) && (b->constant & reached) == reached;
    if (!is_clear && !(op == TERM_AND && is_set))
        return false;
    const struct exact exact = exactly(vectors, op, exact_part(a), exact_part(b));
    *result = op == TERM_AND && is_clear ? without_rest(exact) : with_exact(*a, exact);
    return true;
}

static value on_bits(struct thread_vectors *vectors, enum term_op op, const value *a,
                     const value *b)
{
    value result;
    if (passes_rest_by(vectors, op, a, b, &result) || passes_rest_by(vectors, op, b, a, &result))
        return result;
    if (op == TERM_XOR && is_constant(b) && b->constant == UINT32_MAX && !a->flips)
        return subtract(vectors, b, a);
    const uint32_t of_a = whole_bits(vectors, a), of_b = whole_bits(vectors, b);
    if (op != TERM_AND && !(of_a & of_b))
        return add(vectors, a, b);
    result = opaque(vectors, op, a, b, op == TERM_AND ? of_a & of_b : of_a | of_b);
    struct bitwise x, y;
    if (!result.rest)
        return result;
    if (!as_bitwise(vectors, a, &x) || !as_bitwise(vectors, b, &y))
        return op == TERM_AND && is_constant(b)
                   ? trip_count(vectors, a, lowest_bit(b->constant), result)
                   : result;
    if (op != TERM_XOR && (bits_used(vectors, x.known).differing & y.open ||
                           bits_used(vectors, y.known).differing & x.open))
        return result;
    const struct bitwise both = {exactly(vectors, op, x.known, y.known),
                                 (x.open | y.open) & result.bits};
    return from_bitwise(vectors, both, result.symbol);
}

static value shift_left(struct thread_vectors *vectors, const value *a, const value *b)
{
    if (is_constant(b))
        return scale(vectors, a, compute_word(TERM_SHIFT_LEFT, 1, b->constant));
    const value one = constant_value(1);
    value power = opaque(vectors, TERM_SHIFT_LEFT, &one, b, UINT32_MAX);
    power.origins = b->origins;
    return multiply(vectors, a, &power);
}

static value shift_right(struct thread_vectors *vectors, enum term_op op, const value *a,
                         const value *b)
{
    if (!is_constant(b))
        return opaque(vectors, op, a, b, UINT32_MAX);
    const uint32_t count = b->constant;
    if (!count)
        return *a;
    const value unknown =
        opaque(vectors, op, a, b, compute_word(op, whole_bits(vectors, a), count));
    struct bitwise x;
    if (!unknown.rest)
        return unknown;
    if ((count < 31 || !spread_of(vectors, a->vector)) && as_bitwise(vectors, a, &x)) {
        const struct bitwise shifted = {exactly(vectors, op, x.known, just(count)),
                                        compute_word(op, x.open, count)};
        return from_bitwise(vectors, shifted, unknown.symbol);
    }
    const bool is_wide = rest_bits(a) & SIGN;
    if (!stays_together(vectors, a) || a->flips || (!is_wide && whole_bits(vectors, a) & SIGN))
        return unknown;
    if (count == 31 && !may_be_negative(vectors, a))
        return (value){.assumes = ASSUMES_IN_BOUNDS}; /* so that a signed division keeps its form */
    if (count >= FAR_SHIFT)
        return is_wide ? unless_wrapping(vectors, a, unknown) : unknown;
    if (lowest_bit(rest_bits(a)) >> count == 0)
        return trip_count(vectors, a, 1U << count, unknown);
    /* Whatever of the constant is as round as the rest goes with that. */
    const uint32_t round = a->constant & from_lowest(a->bits);
    const struct exact low = {a->constant - round, a->vector};
    value result = without_rest(exactly(vectors, TERM_SHIFT_RIGHT_SIGNED, low, just(count)));
    result.symbol = mix_symbols(mix_symbols(op, count), a->symbol + round);
    result.bits = from_lowest(a->bits >> count);
    return unless_wrapping(vectors, a, result);
}

/* ---- Truths ---- */

/* A loop's counter may step through a warp's values one by one. */
static bool creeps(const value *a, uint32_t spread)
{
    return (a->origins & FROM_SHORT_STEPS) && a->bits && lowest_bit(a->bits) <= spread;
}

/* In `i < (n & 7)` and `(unsigned)(i - n) < 4`, the bound lets no whole warp through. */
static bool is_tight(const struct thread_vectors *vectors, enum term_op op, const value *index,
                     const value *bound)
{
    if (!value_is_uniform(vectors, bound) || descends(vectors, index) ||
        whole_bits(vectors, bound) > spread_of(vectors, index->vector))
        return false;
    return !index->rest || (op == TERM_BELOW && may_be_negative(vectors, index));
}

static value compare(struct thread_vectors *vectors, enum term_op op, const value *a,
                     const value *b)
{
    if (is_same(a, b))
        return constant_value(op == TERM_EQUAL ? UINT32_MAX : 0);
    value result = opaque(vectors, op, a, b, UINT32_MAX);
    if (result.rest == REST_UNIFORM || a->rest == REST_VARYING || b->rest == REST_VARYING)
        return result;
    const value difference = subtract(vectors, a, b);
    const bool is_even = value_is_uniform(vectors, &difference);
    const uint32_t spread = spread_of(vectors, difference.vector);
    if (!is_even && (op == TERM_EQUAL || creeps(a, spread) || creeps(b, spread) ||
                     is_tight(vectors, op, a, b) || is_tight(vectors, op, b, a)))
        return result;
    result = uniform_value(result.symbol, UINT32_MAX);
    if (op != TERM_EQUAL)
        result.assumes = ASSUMES_IN_BOUNDS;
    return result;
}

vector_id threads_without(struct thread_vectors *vectors, const value *truth)
{
    return truth->rest ? truth->off : threads_where(vectors, exact_part(truth), false);
}

static vector_id combine_threads(struct thread_vectors *vectors, enum term_op op, vector_id a,
                                 vector_id b)
{
    if (!a || !b || a == b)
        return op == TERM_OR || a == b ? a | b : 0;
    return threads_where(vectors, exactly(vectors, op, (struct exact){0, a}, (struct exact){0, b}),
                         true);
}

static value negate(const value *a)
{
    value result = *a;
    result.symbol = ~a->symbol;
    result.on = a->off;
    result.off = a->on;
    return result;
}

/* AND or OR, where a has a rest. */
static value both_or_either(struct thread_vectors *vectors, enum term_op op, const value *a,
                            const value *b)
{
    if (is_constant(b))
        return (b->constant != 0) == (op == TERM_AND) ? *a : *b;
    value result = *a;
    if (b->rest && b->symbol != a->symbol) {
        /* Where one is decided in some lanes, those follow the other alone. */
        const vector_id of_a = op == TERM_AND ? a->on : a->off;
        const vector_id of_b = op == TERM_AND ? b->on : b->off;
        result.symbol = mix_symbols(mix_symbols(op, a->symbol), b->symbol);
        if (a->rest != REST_UNIFORM || b->rest != REST_UNIFORM || spread_of(vectors, of_a) ||
            spread_of(vectors, of_b))
            make_varying(&result, gap_of(a, b));
    }
    const vector_id on = b->rest ? b->on : threads_where(vectors, exact_part(b), true);
    result.on = combine_threads(vectors, op, a->on, on);
    result.off = combine_threads(vectors, op == TERM_AND ? TERM_OR : TERM_AND, a->off,
                                 threads_without(vectors, b));
    return result;
}

/* A mask is a number that the lanes share, and arithmetic knows nothing of `on` and `off`. */
static const value *as_number(const struct thread_vectors *vectors, const value *a, value *room)
{
    if (a->form != FORM_BALLOT && !a->on && !a->off)
        return a;
    const uint64_t symbol = mix_symbols(whole_symbol(vectors, a), (uint64_t)a->on << 16 | a->off);
    if (a->form == FORM_BALLOT || value_is_uniform(vectors, a))
        *room = uniform_value(symbol, UINT32_MAX);
    else
        *room = varying_value(symbol, gap_of(a, a));
    room->assumes = a->assumes;
    room->origins = a->origins;
    room->newest = a->newest;
    return room;
}

value value_as_number(const struct thread_vectors *vectors, const value *a)
{
    value room;
    return *as_number(vectors, a, &room);
}

static value on_truths(struct thread_vectors *vectors, enum term_op op, const value *a,
                       const value *b)
{
    if (!a->rest && !b->rest)
        return without_rest(exactly(vectors, op, exact_part(a), exact_part(b)));
    value x = a->rest ? *a : *b, y = a->rest ? *b : *a, rooms[2];
    if (op != TERM_XOR)
        return both_or_either(vectors, op, &x, &y);
    if (is_constant(&y))
        return y.constant ? negate(&x) : x;
    x.form = y.form = FORM_TRUTH;
    return opaque(vectors, op, as_number(vectors, &x, &rooms[0]), as_number(vectors, &y, &rooms[1]),
                  UINT32_MAX);
}

/* ---- Choices ---- */

static uint16_t either_pointer(const value *a, const value *b)
{
    if (a->pointer == b->pointer)
        return a->pointer;
    return a->pointer && b->pointer ? SOME_POINTER : NO_POINTER;
}

static value either_varying(const struct thread_vectors *vectors, const value *a, const value *b,
                            uint64_t name, enum cost_gap why)
{
    value result = varying_value(name, worse_gap(why, worse_gap(a->gap, b->gap)));
    result.pointer = either_pointer(a, b);
    if (result.pointer)
        result.bits = from_lowest(a->bits | b->bits | a->flips | b->flips |
                                  bits_used(vectors, exact_part(a)).any |
                                  bits_used(vectors, exact_part(b)).any);
    else
        result.bits = whole_bits(vectors, a) | whole_bits(vectors, b);
    return result;
}

/* Either a or b, where all lanes of a warp choose alike. */
static value either(struct thread_vectors *vectors, const value *a, const value *b, uint64_t name)
{
    if (b->rest > a->rest)
        return either(vectors, b, a, name);
    const struct exact apart = exactly(vectors, TERM_SUBTRACT, exact_part(b), exact_part(a));
    const bool has_other_steps = b->rest == REST_SCALED && a->steps != b->steps;
    const bool has_other_flips = (a->flips || b->flips) && (apart.vector || apart.constant);
    if (a->rest != REST_VARYING && !spread_of(vectors, apart.vector) && !has_other_steps &&
        !has_other_flips && !(a->rest == REST_SCALED && b->flips)) {
        value result = *a;
        result.symbol = name;
        result.rest = (uint8_t)max_u64(a->rest, REST_UNIFORM);
        result.pointer = either_pointer(a, b);
        result.flips |= b->flips;
        result.bits = result.pointer ? a->bits | b->bits : rest_bits(a) | rest_bits(b);
        if (apart.vector || apart.constant)
            result.bits = from_lowest(result.bits | bits_used(vectors, apart).any);
        if (a->factor_symbol != b->factor_symbol) {
            result.factor_symbol = (uint32_t)(name >> 32);
            result.factor_origins |= FROM_DATA;
            result.factor = NO_POINTER;
        }
        return result;
    }
    struct bitwise x, y;
    if (as_bitwise(vectors, a, &x) && as_bitwise(vectors, b, &y)) {
        const struct used_bits used =
            bits_used(vectors, exactly(vectors, TERM_XOR, x.known, y.known));
        if (!used.differing)
            return from_bitwise(vectors, (struct bitwise){x.known, x.open | y.open | used.any},
                                name);
    }
    return either_varying(vectors, a, b, name, COST_BY_PARAMETER);
}

static value choose_number(struct thread_vectors *vectors, const value *truth, const value *a,
                           const value *b, uint64_t name)
{
    if (!truth->rest && a->symbol == b->symbol && !a->flips) {
        const struct exact apart = exactly(vectors, TERM_SUBTRACT, exact_part(a), exact_part(b));
        const struct exact chosen = exactly(vectors, TERM_ADD, exact_part(b),
                                            exactly(vectors, TERM_AND, apart, exact_part(truth)));
        return with_exact(*a, chosen);
    }
    /* In `i < n ? i : 0`, the warp that counts is one within the bounds. */
    const bool a_is_uniform = value_is_uniform(vectors, a);
    if (value_is_uniform(vectors, truth) && truth->assumes &&
        a_is_uniform != value_is_uniform(vectors, b)) {
        value inside = a_is_uniform ? *b : *a;
        inside.symbol = name;
        inside.rest = (uint8_t)max_u64(inside.rest, REST_UNIFORM);
        return inside;
    }
    if (value_is_uniform(vectors, truth))
        return either(vectors, a, b, name);
    return either_varying(vectors, a, b, name, gap_of(truth, truth));
}

static value choose_truth(struct thread_vectors *vectors, const value *truth, const value *a,
                          const value *b, uint64_t name)
{
    if (!truth->rest && !a->rest && !b->rest)
        return choose_number(vectors, truth, a, b, name);
    const value ones = constant_value(UINT32_MAX);
    const value contrary = on_truths(vectors, TERM_XOR, truth, &ones);
    const value first = on_truths(vectors, TERM_AND, truth, a);
    const value second = on_truths(vectors, TERM_AND, &contrary, b);
    value result = on_truths(vectors, TERM_OR, &first, &second);
    if (result.rest)
        result.symbol = name;
    return result;
}

static value choose(struct thread_vectors *vectors, const value *const inputs[3], uint64_t name)
{
    const value *truth = inputs[0], *a = inputs[1], *b = inputs[2];
    value result, rooms[2];
    if (a->form && b->form) {
        result = choose_truth(vectors, truth, a, b, name);
        result.form = (uint8_t)max_u64(a->form, b->form);
    } else {
        result = choose_number(vectors, truth, as_number(vectors, a, &rooms[0]),
                               as_number(vectors, b, &rooms[1]), name);
        result.form = FORM_NUMBER;
    }
    return result;
}

/* ---- Across lanes ---- */

static value shuffle(struct thread_vectors *vectors, const value *a, const value *lane,
                     uint64_t name)
{
    if (value_is_uniform(vectors, a))
        return *a;
    if (lane->rest || a->rest > REST_UNIFORM) {
        if (value_is_uniform(vectors, lane))
            return uniform_value(name, UINT32_MAX);
        return varying_value(name, gap_of(a, lane));
    }
    const uint32_t *from = vector_numbers(vectors, a->vector);
    const uint32_t *lanes = vector_numbers(vectors, lane->vector), last = vectors->warp_size - 1;
    uint32_t numbers[MAX_BLOCK_THREADS] = {0};
    for (uint32_t i = 0; i < vectors->threads; i++)
        numbers[i] = a->constant + from[(i & ~last) | ((lane->constant + lanes[i]) & last)];
    value result = with_exact(*a, exact_of(vectors, numbers));
    if (a->flips)
        result.symbol = name;
    return result;
}

static value own_bit(struct thread_vectors *vectors, const value *low, const value *high,
                     uint64_t name)
{
    if (vectors->warp_size <= 32)
        high = low;
    /* Two words that went through the same choices have a name each. */
    if (low->form && high->form && (is_same(low, high) || (low->rest && high->rest)) &&
        (low->form == FORM_BALLOT || value_is_uniform(vectors, low)))
        return *low;
    if (!is_constant(low) || !is_constant(high))
        return varying_value(name, COST_BY_OPERATION);
    const uint64_t mask = (uint64_t)high->constant << 32 | low->constant;
    uint32_t numbers[MAX_BLOCK_THREADS] = {0};
    for (uint32_t i = 0; i < vectors->threads; i++)
        numbers[i] = -(uint32_t)(mask >> i % vectors->warp_size & 1);
    return without_rest(exact_of(vectors, numbers));
}

/* ---- Any operation ---- */

static value on_numbers(struct thread_vectors *vectors, enum term_op op,
                        const value *const inputs[3], uint64_t name)
{
    const value *a = inputs[0], *b = inputs[1];
    if (!a->rest && !b->rest && (op <= TERM_LESS || op == TERM_COUNT_ONES))
        return without_rest(exactly(vectors, op, exact_part(a), exact_part(b)));
    switch (op) {
    case TERM_ADD:
        return add(vectors, a, b);
    case TERM_SUBTRACT:
        return subtract(vectors, a, b);
    case TERM_MULTIPLY:
        return multiply(vectors, a, b);
    case TERM_MULTIPLY_HIGH:
    case TERM_MULTIPLY_HIGH_SIGNED:
        return multiply_high(vectors, op, a, b);
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR:
        return on_bits(vectors, op, a, b);
    case TERM_SHIFT_LEFT:
        return shift_left(vectors, a, b);
    case TERM_SHIFT_RIGHT:
    case TERM_SHIFT_RIGHT_SIGNED:
        return shift_right(vectors, op, a, b);
    case TERM_EQUAL:
    case TERM_BELOW:
    case TERM_LESS:
        return compare(vectors, op, a, b);
    case TERM_SHUFFLE:
        return shuffle(vectors, a, b, name);
    case TERM_NARROW:
        return a->rest ? *a : *b;
    case TERM_ANY_LANE:
        return value_is_uniform(vectors, a) ? *a : uniform_value(name, whole_bits(vectors, a) | 1);
    case TERM_LOAD:
        if (value_is_uniform(vectors, a) && value_is_uniform(vectors, b))
            return uniform_value(name, UINT32_MAX);
        return varying_value(name, COST_BY_DATA);
    case TERM_CARRY:
        return carry(vectors, inputs);
    default: {
        const value first = opaque(vectors, op, a, b, UINT32_MAX);
        value result = opaque(vectors, op, &first, inputs[2], UINT32_MAX);
        if (result.gap && !a->gap && !b->gap && !inputs[2]->gap)
            result.gap = COST_BY_OPERATION;
        result.symbol = name;
        return result;
    }
    }
}

/* Whether a truth stays one beside a ballot, which it does if it is the same for all lanes. */
static bool are_truths(const struct thread_vectors *vectors, const value *a, const value *b)
{
    if (!a->form || !b->form || a->form == b->form)
        return a->form && b->form;
    return value_is_uniform(vectors, a->form == FORM_BALLOT ? b : a);
}

/* For a value that is used as a truth, though its form is that of a number. */
static value as_truth(const struct thread_vectors *vectors, const value *a)
{
    if (a->form || !a->rest)
        return *a;
    return opaque(vectors, TERM_BALLOT, a, a, UINT32_MAX);
}

static uint16_t origins_of(enum term_op op, const value *const inputs[3])
{
    const value *a = inputs[0], *b = inputs[1];
    unsigned origins = a->origins | b->origins | inputs[2]->origins;
    const bool multiplies = op == TERM_MULTIPLY || op == TERM_SHIFT_LEFT;
    if (multiplies && !is_constant(a) && !is_constant(b))
        origins &= ~(unsigned)FROM_COUNTER;
    else if (op == TERM_SUBTRACT || op == TERM_XOR ||
             (multiplies && (a->constant | b->constant) & SIGN))
        origins |= FROM_DIFFERENCE;
    return (uint16_t)origins;
}

value value_of(struct thread_vectors *vectors, enum term_op op, const value *const inputs[3],
               uint64_t name)
{
    const value *a = inputs[0], *b = inputs[1], *c = inputs[2];
    value result;
    if (op == TERM_ADD && a->rest && !a->form && !a->flips && is_constant(b) && !b->assumes) {
        result = *a; /* the commonest case by far */
        result.constant += b->constant;
        return result;
    }
    if (op == TERM_SELECT) {
        if (is_constant(a) || (is_same(b, c) && b->form == c->form)) {
            result = a->constant || a->rest || a->vector ? *b : *c;
            result.assumes |= is_constant(a) ? a->assumes : b->assumes | c->assumes;
            return result;
        }
        const value truth = as_truth(vectors, a);
        result = choose(vectors, (const value *[]){&truth, b, c}, name);
    } else if (op >= TERM_AND && op <= TERM_XOR && are_truths(vectors, a, b)) {
        result = on_truths(vectors, op, a, b);
        result.form = (uint8_t)max_u64(a->form, b->form);
    } else if (op == TERM_BALLOT) {
        result = as_truth(vectors, a);
        result.form = FORM_BALLOT;
    } else if (op == TERM_OWN_BIT) {
        result = own_bit(vectors, a, b, name);
        result.form = FORM_TRUTH;
    } else {
        value rooms[3];
        const value *numbers[] = {as_number(vectors, a, &rooms[0]),
                                  as_number(vectors, b, &rooms[1]),
                                  as_number(vectors, c, &rooms[2])};
        result = on_numbers(vectors, op, numbers, name);
        const bool is_truth = (op >= TERM_EQUAL && op <= TERM_LESS) ||
                              (is_constant(&result) && constant_value(result.constant).form);
        result.form = is_truth ? FORM_TRUTH : FORM_NUMBER;
    }
    result.assumes |= a->assumes | b->assumes | c->assumes;
    result.origins = result.rest ? origins_of(op, inputs) | (result.origins & FROM_TRIP_COUNT) : 0;
    if (result.form)
        result.origins &= (uint16_t)~FROM_TRIP_COUNT;
    result.newest = result.rest ? (uint32_t)max_u64(a->newest, max_u64(b->newest, c->newest)) : 0;
    return result;
}

static value of_two(struct thread_vectors *vectors, enum term_op op, const value *a, const value *b)
{
    static const value zero;
    return value_of(vectors, op, (const value *[]){a, b, &zero}, 0);
}

static value inverted(struct thread_vectors *vectors, const value *a)
{
    const value ones = constant_value(UINT32_MAX);
    return of_two(vectors, TERM_XOR, a, &ones);
}

/* Gives the two truth tables that are left if that input is 0, and if it is 1. */
static void split_table(uint8_t table, size_t input, uint8_t halves[2])
{
    static const uint8_t columns[] = {0xf0, 0xcc, 0xaa};
    const unsigned shift = 4U >> input, low = table & ~columns[input],
                   high = table & columns[input];
    halves[0] = (uint8_t)(low | low << shift);
    halves[1] = (uint8_t)(high | high >> shift);
}

/* Takes out one input at a time, so that each operation loses as little as it can. */
value value_by_table(struct thread_vectors *vectors, uint8_t table, const value *const inputs[3])
{
    if (table == 0 || table == UINT8_MAX)
        return constant_value(table ? UINT32_MAX : 0);
    size_t chooser = 0;
    uint8_t halves[2];
    for (size_t i = 3; i--;) {
        const value *input = inputs[i];
        split_table(table, i, halves);
        if (halves[0] == halves[1])
            continue;
        if ((halves[0] ^ halves[1]) == UINT8_MAX && (!halves[0] || !halves[1]))
            return halves[0] ? inverted(vectors, input) : *input;
        if ((halves[0] ^ halves[1]) == UINT8_MAX) {
            const value others = value_by_table(vectors, halves[0], inputs);
            return of_two(vectors, TERM_XOR, &others, input);
        }
        for (size_t half = 0; half < 2; half++) {
            if (halves[half] != 0 && halves[half] != UINT8_MAX)
                continue;
            const enum term_op op = halves[half] ? TERM_OR : TERM_AND;
            const value own = (op == TERM_OR) == half ? *input : inverted(vectors, input);
            const value others = value_by_table(vectors, halves[!half], inputs);
            return of_two(vectors, op, &others, &own);
        }
        if (is_constant(input))
            chooser = i;
    }
    split_table(table, chooser, halves);
    const value contrary = inverted(vectors, inputs[chooser]);
    const value without = value_by_table(vectors, halves[0], inputs);
    const value with = value_by_table(vectors, halves[1], inputs);
    const value first = of_two(vectors, TERM_AND, &without, &contrary);
    const value second = of_two(vectors, TERM_AND, &with, inputs[chooser]);
    return of_two(vectors, TERM_OR, &first, &second);
}

/* ---- Loops ---- */

/* A set that grows again may go on doing so a bit at a time, so it goes all the way at once. */
static uint32_t widened_bits(uint32_t bits, uint32_t more)
{
    const uint32_t added = more & ~bits;
    if (!bits || !added)
        return bits | more;
    return added & ~from_lowest(bits) ? UINT32_MAX : from_lowest(bits);
}

void widen_slack(struct thread_vectors *vectors, struct slack *slack, const value *head,
                 const value *round)
{
    slack->assumes |= round->assumes;
    if (is_same(head, round))
        return;
    value rooms[2], joined = {.rest = REST_UNIFORM};
    const bool is_truth = head->form && round->form;
    if (!is_truth)
        joined = either(vectors, as_number(vectors, head, &rooms[0]),
                        as_number(vectors, round, &rooms[1]), 1);
    else if (!value_is_uniform(vectors, head) || !value_is_uniform(vectors, round))
        joined = varying_value(1, gap_of(head, round));
    slack->is_loose = true;
    slack->is_number |= !is_truth;
    slack->is_ballot |= round->form == FORM_BALLOT;
    slack->origins |= (uint8_t)round->origins;
    if (round->symbol == head->symbol)
        slack->origins |= (round->constant - head->constant) & SIGN ? FROM_COUNTER | FROM_DIFFERENCE
                                                                    : FROM_COUNTER;
    const uint32_t step = round->symbol == head->symbol ? round->constant - head->constant : 1;
    if (lowest_bit(step) <= (spread_of(vectors, head->vector) | (vectors->warp_size - 1)))
        slack->origins |= FROM_SHORT_STEPS;
    slack->bits = widened_bits(slack->bits, is_truth ? UINT32_MAX : joined.bits);
    slack->flips = widened_bits(slack->flips, joined.flips);
    slack->gap = (uint8_t)worse_gap(slack->gap, joined.gap);
    slack->changes_pointer |= round->pointer != head->pointer;
    slack->changes_factor |= round->factor_symbol != head->factor_symbol;
    if (joined.rest == REST_SCALED && head->rest != REST_SCALED)
        slack->gap = (uint8_t)worse_gap(slack->gap, COST_BY_PARAMETER);
}

value value_with_slack(struct thread_vectors *vectors, const value *entry,
                       const struct slack *slack, uint64_t name)
{
    value result = *entry, room;
    result.assumes |= slack->assumes;
    if (!slack->is_loose)
        return result;
    struct bitwise x;
    const value *number = as_number(vectors, entry, &room);
    const enum cost_gap gap = worse_gap(slack->gap, number->gap);
    if (entry->form && !slack->is_number) {
        result = uniform_value(name, UINT32_MAX);
        if (gap || !value_is_uniform(vectors, entry))
            result = varying_value(name, worse_gap(gap, COST_BY_PARAMETER));
        result.form = slack->is_ballot ? FORM_BALLOT : entry->form;
    } else if (!gap && !(slack->flips & ~number->flips)) {
        result = *number;
        result.symbol = name;
        result.rest = (uint8_t)max_u64(number->rest, REST_UNIFORM);
        result.form = FORM_NUMBER;
        result.bits |= slack->bits;
    } else if (!gap && as_bitwise(vectors, number, &x)) {
        x.open |= slack->flips | slack->bits;
        result = from_bitwise(vectors, x, name);
    } else {
        result = either_varying(vectors, number, number, name, worse_gap(gap, COST_BY_PARAMETER));
        result.bits = from_lowest(result.bits | slack->bits | slack->flips);
    }
    if (slack->changes_pointer && result.pointer) {
        result.pointer = NO_POINTER;
        result.bits = UINT32_MAX;
    }
    if (slack->changes_factor && result.rest == REST_SCALED) {
        result.factor_symbol = (uint32_t)(name >> 32);
        result.factor_origins |= FROM_LOOP;
        result.factor = NO_POINTER;
    }
    result.assumes = entry->assumes | slack->assumes;
    result.origins = entry->origins | slack->origins | FROM_LOOP;
    return result;
}

void widen_lanes(struct thread_vectors *vectors, struct slack *slack, const value *head,
                 const value *round)
{
    slack->assumes |= round->assumes;
    if (truth_parts_lanes(vectors, round) ||
        threads_without(vectors, round) != threads_without(vectors, head))
        slack->gap = COST_BY_PATH;
}

value lanes_with_slack(struct thread_vectors *vectors, const value *entry,
                       const struct slack *slack, uint64_t name)
{
    value result = *entry;
    if (slack->gap) {
        result = varying_value(name, slack->gap);
        result.form = FORM_TRUTH;
        result.off = threads_without(vectors, entry);
        result.origins = entry->origins;
    }
    result.assumes = entry->assumes | slack->assumes;
    return result;
}
