/*
 * One spelling for three. These are alike:
 *
 *   GNU     k<64u, false, (anonymous namespace)::f()::{lambda(int)#2}>(half const*)
 *   LLVM    k<64u, false, (anonymous namespace)::f()::'lambda0'(int)>(half const*)
 *   NVIDIA  k<(unsigned int)64, (bool)0, <unnamed>::f()::[lambda(int) (instance 2)]>(const T1 *)
 *
 * NVIDIA's older tools write `unsigned int=64` for `(unsigned int)64`.
 * A qualifier becomes one mark after its type, wherever it stood: `const half *` is `half^*`.
 */
#include <inttypes.h>
#include <stdio.h>

#include "src/names/names.h"
#include "src/names/syntax.h"

enum { MAX_CAST_SIZE = 512, MAX_DEPTH = 64 };

/* An open bracket. Its places are in the plain name. */
struct level {
    size_t bracket;
    size_t argument;            /* where the one in hand starts */
    size_t past_type;           /* and where it goes on after a blank between two names */
    bool is_const, is_volatile; /* and that is yet to be put */
};

struct rewriting {
    struct span rest;
    uint8_t *plain;
    size_t size;
    struct level levels[MAX_DEPTH];
    size_t depth;
    bool is_typed; /* so it may be any part of a name, or no name at all */
};

static uint8_t last_of(const struct rewriting *r)
{
    return r->size ? r->plain[r->size - 1] : '\0';
}

/* An empty pack leaves a comma in some spellings. */
static void put(struct rewriting *r, uint8_t c)
{
    if (last_of(r) == ',' && (c == '>' || c == ')'))
        r->size--;
    if (c != ',' || !r->size || !strchr("<(,", last_of(r)))
        r->plain[r->size++] = is_letter(c) ? c | 0x20 : c;
}

static void put_all(struct rewriting *r, struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        put(r, text.data[i]);
}

static bool take(struct rewriting *r, struct span prefix)
{
    const bool is_there = span_starts(r->rest, prefix);
    if (is_there)
        r->rest = span_from(r->rest, prefix.size);
    return is_there;
}

static struct span take_while(struct rewriting *r, bool (*accepts)(uint8_t))
{
    size_t size = 0;
    while (size < r->rest.size && accepts(r->rest.data[size]))
        size++;
    const struct span taken = span_slice(r->rest, 0, size);
    r->rest = span_from(r->rest, size);
    return taken;
}

/* Of the parentheses that `text` starts with. */
static size_t group_size(struct span text)
{
    size_t size = 0;
    for (size_t depth = 0; size < text.size && (depth || (!size && text.data[0] == '(')); size++)
        depth += (size_t)(text.data[size] == '(') - (size_t)(text.data[size] == ')');
    return size;
}

static bool take_cast(struct rewriting *r)
{
    if (span_byte(r->rest, 0) != '(' || (r->size && !strchr("<,", last_of(r))))
        return false;
    const size_t size = group_size(span_slice(r->rest, 0, MAX_CAST_SIZE));
    if (!is_digit(span_byte(r->rest, size)) && span_byte(r->rest, size) != '-')
        return false;
    r->rest = span_from(r->rest, size);
    return true;
}

/* Only its number is kept, which LLVM counts from the second, and from 0. */
static bool take_lambda(struct rewriting *r)
{
    uint64_t number = 1;
    const bool is_llvms = take(r, SPAN("'lambda"));
    if (!is_llvms && !take(r, SPAN("{lambda")) && !take(r, SPAN("[lambda")))
        return false;
    if (is_llvms && span_number(take_while(r, is_digit), 10, &number))
        number += 2;
    else
        number = 1;
    take(r, SPAN("'"));
    r->rest = span_from(r->rest, group_size(r->rest));
    put(r, '#');
    if (is_llvms) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, number);
        put_all(r, span_of(digits));
    } else if (take(r, SPAN("#")) || take(r, SPAN(" (instance "))) {
        put_all(r, take_while(r, is_digit));
        (void)(take(r, SPAN("}")) || take(r, SPAN(")]")));
    }
    return true;
}

static struct level *level_of(struct rewriting *r)
{
    return &r->levels[min_u64(r->depth, MAX_DEPTH - 1)];
}

static void put_qualifiers(struct rewriting *r)
{
    struct level *level = level_of(r);
    if (level->is_const)
        put(r, '^');
    if (level->is_volatile)
        put(r, '~');
    level->is_const = level->is_volatile = false;
}

static void put_word(struct rewriting *r, struct span word)
{
    if (is_digit(word.data[0]))
        while (strchr("uUlL", word.data[word.size - 1]))
            word.size--;
    if (span_is(word, "true") || span_is(word, "false")) {
        put(r, span_is(word, "true") ? '1' : '0');
    } else if (span_is(word, "const")) {
        level_of(r)->is_const = true;
    } else if (span_is(word, "volatile")) {
        level_of(r)->is_volatile = true;
    } else {
        put_all(r, word);
    }
}

/* Only some spellings give a function's return type. */
static void drop_return_type(struct rewriting *r)
{
    struct level *level = level_of(r);
    if (level->past_type <= level->argument || level->past_type > r->size)
        return;
    memmove(r->plain + level->argument, r->plain + level->past_type, r->size - level->past_type);
    r->size -= level->past_type - level->argument;
    level->past_type = level->argument;
    level->is_const = level->is_volatile = false;
}

static void close_bracket(struct rewriting *r, uint8_t c)
{
    const size_t bracket = level_of(r)->bracket;
    const bool was_open = r->depth > 0;
    r->depth -= was_open;
    put(r, c);
    if (c == ')')
        take(r, SPAN(" const"));
    /* A function as a scope, or as an argument. Its parameters are spelled in too many ways. */
    const size_t argument = level_of(r)->argument;
    const bool is_address = bracket > argument + 1 && r->plain[argument] == '&';
    if (was_open && c == ')' && (is_address || span_starts(r->rest, SPAN("::")))) {
        r->size = min_u64(r->size, bracket);
        drop_return_type(r);
    }
}

/* Kernels return void, and of other functions only a template's name has the type. */
static bool has_put_return_type(const struct rewriting *r)
{
    if (r->depth || !is_word_byte(span_byte(r->rest, 0)))
        return false;
    return !r->is_typed || span_ends((struct span){r->plain, r->size}, SPAN("void")) ||
           span_find(r->rest, SPAN(">(")) != NOT_FOUND;
}

static void take_mark(struct rewriting *r)
{
    const uint8_t c = r->rest.data[0];
    r->rest = span_from(r->rest, 1);
    if (c && strchr("*&[,>)", c))
        put_qualifiers(r);
    if (c == ')' || c == '>') {
        close_bracket(r, c);
    } else if (c == '=' && r->depth && is_word_byte(last_of(r)) &&
               (is_digit(span_byte(r->rest, 0)) || span_byte(r->rest, 0) == '-')) {
        r->size = min_u64(r->size, level_of(r)->argument);
    } else if (!is_space(c)) {
        const size_t bracket = r->size;
        put(r, c);
        r->depth += c == '(' || c == '<';
        if (c == '(' || c == '<' || c == ',')
            *level_of(r) = (struct level){c == ',' ? level_of(r)->bracket : bracket, r->size,
                                          .past_type = r->size};
    } else if (!span_starts(r->rest, SPAN("()")) && !span_starts(r->rest, SPAN(">"))) {
        level_of(r)->past_type = r->size;
        if (has_put_return_type(r))
            drop_return_type(r);
    }
}

/* NVIDIA's demangler leaves T1 and T2 in a template's parameters, and its arguments say enough. */
static bool is_at_template_parameters(const struct rewriting *r)
{
    return !r->depth && last_of(r) == '>' && r->rest.data[0] == '(' &&
           span_find(span_slice(span_from(r->rest, group_size(r->rest)), 0, 8), SPAN("::")) ==
               NOT_FOUND;
}

static struct span rewrite(struct arena *arena, struct span name, bool is_typed)
{
    struct rewriting r = {.rest = name_stable(arena, name),
                          .plain = arena_allocate(arena, name.size + 1, 1),
                          .is_typed = is_typed};
    while (r.rest.size && !is_at_template_parameters(&r)) {
        if (is_word_byte(r.rest.data[0])) {
            put_word(&r, take_while(&r, is_word_byte));
        } else if (take(&r, SPAN("(anonymous namespace)")) || take(&r, SPAN("<unnamed>"))) {
            put(&r, '?');
        } else if (!take_cast(&r) && !take_lambda(&r)) {
            take_mark(&r);
        }
    }
    return (struct span){r.plain, r.size};
}

struct span name_plain(struct arena *arena, struct span name)
{
    return rewrite(arena, name, false);
}

struct span name_plain_part(struct arena *arena, struct span typed)
{
    struct rewriting word = {.rest = typed};
    return take_while(&word, is_word_byte).size == typed.size ? SPAN("")
                                                              : rewrite(arena, typed, true);
}

bool plain_name_holds(struct span name, struct span part)
{
    return part.size && span_find(name, part) != NOT_FOUND;
}
