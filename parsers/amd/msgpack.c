#include "parsers/amd/msgpack.h"

#include <mpack.h> /* after <stdbool.h>, or it defines a bool of its own */

struct reader msgpack_reader(const struct parse *parse, struct extent at, const char *group)
{
    struct reader reader = parse_reader(parse, at.offset, group);
    reader.bytes = span_slice(reader.bytes, 0, extent_end(at));
    return reader;
}

/* Reads one token, with the bytes that belong to it. */
static inline struct value read_token(struct reader *reader)
{
    struct value value = {.at = {reader->at, 0}};
    const struct span rest = span_from(reader->bytes, reader->at);
    const char *next = span_chars(rest);
    size_t left = rest.size;
    mpack_tokbuf_t state = MPACK_TOKBUF_INITIAL_VALUE;
    mpack_token_t token;
    if (reader->failed || !left || mpack_read(&state, &next, &left, &token) != MPACK_OK) {
        reader->failed = true;
        return value;
    }
    reader->at += rest.size - left;
    if (token.type == MPACK_TOKEN_STR) {
        value.type = VALUE_TEXT;
        value.text = read_bytes(reader, token.length);
    } else if (token.type == MPACK_TOKEN_UINT || token.type == MPACK_TOKEN_BOOLEAN) {
        value.type = VALUE_NUMBER;
        value.number = (uint64_t)token.data.value.hi << 32 | token.data.value.lo;
    } else if (token.type == MPACK_TOKEN_ARRAY || token.type == MPACK_TOKEN_MAP) {
        value.type = token.type == MPACK_TOKEN_MAP ? VALUE_MAP : VALUE_ARRAY;
        value.number = token.length;
    } else if (token.type == MPACK_TOKEN_BIN || token.type == MPACK_TOKEN_EXT) {
        read_bytes(reader, token.length);
    }
    return value;
}

static uint64_t tokens_within(struct value value)
{
    if (value.type == VALUE_MAP)
        return 2 * value.number;
    return value.type == VALUE_ARRAY ? value.number : 0;
}

struct value msgpack_value(struct reader *reader)
{
    struct value value = read_token(reader);
    /* One count of the tokens still owed serves for any depth. */
    for (uint64_t owed = tokens_within(value); msgpack_more(reader, &owed);)
        owed = add_capped(owed, tokens_within(read_token(reader)));
    value.at.size = reader->at - value.at.offset;
    return value;
}

uint64_t msgpack_enter(struct reader *reader, enum value_type type)
{
    const struct value value = read_token(reader);
    if (value.type == type)
        return value.number;
    reader->at = value.at.offset;
    reader->failed = true;
    return 0;
}

void show_value(const struct reader *reader, const char *key, struct value value)
{
    if (value.type == VALUE_NUMBER)
        show_number(reader, key, value.number, value.at);
    else
        show_text(reader, key, value.text);
}
