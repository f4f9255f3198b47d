#include "src/table/value.h"

#include "src/base/json.h"

bool values_are_equal(struct value a, struct value b)
{
    if (a.type != b.type)
        return false;
    if (value_has_text(a))
        return span_equal(value_span(a), value_span(b));
    return a.type == VALUE_UNKNOWN || a.number == b.number;
}

void value_add_to(struct text *text, struct value value)
{
    if (value.type == VALUE_UNKNOWN)
        text_put(text, "unknown");
    else if (!value_has_text(value))
        text_number(text, (uint64_t)value.number);
    else
        text_print(text, "%.*s", SPAN_PRINT(value_span(value)));
}

void value_add_plain(struct text *text, struct value value)
{
    if (value.type == VALUE_FLAG)
        json_bool(text, value.number);
    else
        json_number(text, (uint64_t)value.number);
}

void value_json_member(struct text *json, const char *key, struct value value)
{
    if ((value.type == VALUE_TEXT && value.size) || value.type == VALUE_UNKNOWN) {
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
