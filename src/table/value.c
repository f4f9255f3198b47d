#include "src/table/value.h"

#include "src/base/json.h"
#include "src/base/printable.h"

int64_t value_low(struct value value)
{
    return value.type == VALUE_UNKNOWN && value.is_at_most ? 0 : value_amount(value);
}

int64_t value_high(struct value value)
{
    if (value.type == VALUE_UNKNOWN && !value.is_at_most)
        return MAX_EXACT_INTEGER;
    return value_amount(value);
}

static const char *reason_of_either(struct value a, struct value b)
{
    return a.type == VALUE_UNKNOWN ? a.reason : b.reason;
}

struct value lower_value(struct value a, struct value b)
{
    if (b.type == VALUE_NONE || (a.type != VALUE_NONE && value_high(a) <= value_low(b)))
        return a;
    if (a.type == VALUE_NONE || value_high(b) <= value_low(a))
        return b;
    const uint64_t high = min_u64((uint64_t)value_high(a), (uint64_t)value_high(b));
    if (high <= UINT32_MAX)
        return at_most((uint32_t)high, reason_of_either(a, b));
    return at_least(min_u64((uint64_t)value_low(a), (uint64_t)value_low(b)),
                    reason_of_either(a, b));
}

struct value higher_value(struct value a, struct value b)
{
    if (b.type == VALUE_NONE || (a.type != VALUE_NONE && value_low(a) >= value_high(b)))
        return a;
    if (a.type == VALUE_NONE || value_low(b) >= value_high(a))
        return b;
    return at_least(max_u64((uint64_t)value_low(a), (uint64_t)value_low(b)),
                    reason_of_either(a, b));
}

void name_list_add(struct name_list *list, struct span name)
{
    text_separate(&list->text, list->is_json ? "," : " ");
    if (list->is_json)
        json_text(&list->text, name);
    else
        text_add(&list->text, name);
}

struct value name_list_value(struct name_list *list)
{
    const struct span names = text_span(&list->text);
    if (!list->is_json)
        return known_text_value(names);
    return json_value(span_of(arena_print(list->text.arena, "[%s]", span_chars(names))));
}

const char *bound_sign(struct value value)
{
    if (value.type != VALUE_UNKNOWN)
        return "";
    return value.is_at_most ? glyph("≤ ", "<= ") : glyph("≥ ", ">= ");
}

bool values_are_equal(struct value a, struct value b)
{
    if (a.type != b.type)
        return false;
    if (value_has_text(a))
        return span_equal(value_span(a), value_span(b));
    if (a.type == VALUE_NUMBER)
        return a.number == b.number && a.shortfall == b.shortfall;
    return value_low(a) == value_low(b) && value_high(a) == value_high(b);
}

void value_add_to(struct text *text, struct value value)
{
    if (value_has_text(value))
        text_print(text, "%.*s", SPAN_PRINT(value_span(value)));
    else if (!value_has_amount(value))
        text_put(text, value.type == VALUE_NONE ? "none" : "unknown");
    else if (value.type == VALUE_UNKNOWN)
        text_print(text, "%s%" PRIu32, value.is_at_most ? "<=" : ">=", value.bound);
    else if (value.shortfall)
        value_add_plain(text, value);
    else
        text_number(text, (uint64_t)value.number);
}

void value_add_plain(struct text *text, struct value value)
{
    if (value.type == VALUE_FLAG)
        json_bool(text, value.number);
    else if (value.shortfall % 10)
        text_print(text, "%" PRId64 ".%02" PRIu32, value.number - 1, 100 - value.shortfall);
    else if (value.shortfall)
        text_print(text, "%" PRId64 ".%" PRIu32, value.number - 1, 10 - value.shortfall / 10);
    else if (value.number < 0)
        text_print(text, "%" PRId64, value.number);
    else
        json_number(text, (uint64_t)value.number);
}

void value_json_member(struct text *json, const char *key, struct value value)
{
    if ((value.type == VALUE_TEXT && value.size) || value_is_null(value)) {
        json_text_member(json, key, value_span(value));
        return;
    }
    json_key(json, key);
    if (value.type == VALUE_JSON)
        text_add(json, value_span(value));
    else if (value.type == VALUE_TEXT)
        text_put(json, "\"\"");
    else
        value_add_plain(json, value);
}
