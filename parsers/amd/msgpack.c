#include "parsers/amd/msgpack.h"

#include <mpack.h> /* after <stdbool.h>, or it defines a bool of its own */

struct reader msgpack_reader(const struct parse *parse, struct extent at, const char *group)
{
    struct reader reader = parse_reader(parse, at.offset, group);
    reader.bytes = span_slice(reader.bytes, 0, extent_end(at));
    return reader;
}

/* Small enough to be returned in registers: a large library has ten million of these. */
struct token {
    enum msgpack_type type;
    uint64_t number; /* of a text, its length */
};

/* Reads one token, and steps over the bytes that belong to it. */
static inline struct token read_token(struct reader *reader)
{
    const struct span rest = span_from(reader->bytes, reader->at);
    const char *next = span_chars(rest);
    size_t left = rest.size;
    mpack_tokbuf_t state = MPACK_TOKBUF_INITIAL_VALUE;
    mpack_token_t token;
    if (reader->failed || !left || mpack_read(&state, &next, &left, &token) != MPACK_OK) {
        reader->failed = true;
        return (struct token){0};
    }
    reader->at += rest.size - left;
    if (token.type == MPACK_TOKEN_STR)
        return (struct token){MSGPACK_TEXT, read_bytes(reader, token.length).size};
    if (token.type == MPACK_TOKEN_UINT || token.type == MPACK_TOKEN_BOOLEAN)
        return (struct token){MSGPACK_NUMBER,
                              (uint64_t)token.data.value.hi << 32 | token.data.value.lo};
    if (token.type == MPACK_TOKEN_ARRAY || token.type == MPACK_TOKEN_MAP)
        return (struct token){token.type == MPACK_TOKEN_MAP ? MSGPACK_MAP : MSGPACK_ARRAY,
                              token.length};
    if (token.type == MPACK_TOKEN_BIN || token.type == MPACK_TOKEN_EXT)
        read_bytes(reader, token.length);
    return (struct token){0};
}

static uint64_t tokens_within(struct token token)
{
    if (token.type == MSGPACK_MAP)
        return 2 * token.number;
    return token.type == MSGPACK_ARRAY ? token.number : 0;
}

struct msgpack_item msgpack_value(struct reader *reader)
{
    const uint64_t start = reader->at;
    const struct token token = read_token(reader);
    /* One count of the tokens still owed serves for any depth. */
    for (uint64_t owed = tokens_within(token); msgpack_more(reader, &owed);)
        owed = add_capped(owed, tokens_within(read_token(reader)));
    const uint64_t length = token.type == MSGPACK_TEXT ? token.number : 0;
    return (struct msgpack_item){.type = token.type,
                                 .number = token.number,
                                 .text = span_slice(reader->bytes, reader->at - length, length),
                                 .at = {start, reader->at - start}};
}

uint64_t msgpack_enter(struct reader *reader, enum msgpack_type type)
{
    const uint64_t start = reader->at;
    const struct token token = read_token(reader);
    if (token.type == type)
        return token.number;
    reader->at = start;
    reader->failed = true;
    return 0;
}
