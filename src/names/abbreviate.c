#include "src/names/abbreviate.h"

/* ---- Lambdas ---- */

/* Takes the parameters of the function that a lambda stands in off the end of the text. */
static void drop_parameters(struct text *text, size_t list)
{
    if (span_ends(text_span(text), SPAN(") const")))
        text->size -= strlen(" const");
    if (list < text->size && span_ends(text_span(text), SPAN(")")))
        text->size = list;
}

/* The size of the "(int)" in "(int)#1}", or 0. A lambda among the parameters ends the search. */
static size_t lambda_parameters_size(struct span rest)
{
    const struct span head = span_until(rest, '#');
    return span_ends(head, SPAN(")")) && head.size < rest.size && !span_count(head, '{') ? head.size
                                                                                         : 0;
}

/* Adds the lambda whose parameters `rest` starts with, and returns how much of `rest` that was. */
static size_t add_lambda(struct text *text, struct span rest, size_t parameters)
{
    size_t end = parameters + 1;
    while (is_digit(span_byte(rest, end)))
        end++;
    const struct span number = span_slice(rest, parameters, end - parameters);
    end += span_byte(rest, end) == '}';
    const bool is_innermost = !span_starts(span_from(rest, end), SPAN("::operator()"));
    if (!is_innermost || !span_is(number, "#1"))
        text_add(text, number);
    if (is_innermost)
        text_add(text, span_slice(rest, 0, parameters));
    return end;
}

struct span name_with_brief_lambdas(struct arena *arena, struct span name)
{
    enum { LONGEST_PARAMETERS = 4096 };
    const struct span lambda = SPAN("::{lambda"), call = SPAN("::operator()");
    if (span_find(name, lambda) == NOT_FOUND)
        return name;
    struct text text = {.arena = arena};
    VECTOR(size_t) open = {0}; /* where the text has parentheses that are not closed yet */
    size_t list = NOT_FOUND;   /* and the last one that is */
    for (struct span rest = name; rest.size;) {
        const uint8_t c = rest.data[0];
        size_t taken = 1, parameters = 0;
        if (c == ':' && span_starts(rest, lambda))
            parameters = lambda_parameters_size(span_slice(
                rest, lambda.size, min_u64(rest.size - lambda.size, LONGEST_PARAMETERS)));
        if (parameters) {
            drop_parameters(&text, list);
            list = text.size;
            taken = lambda.size + add_lambda(&text, span_from(rest, lambda.size), parameters);
        } else if (c == ':' && span_starts(rest, call) && span_byte(rest, call.size) == '(') {
            taken = call.size;
        } else if (c == ':' && span_starts(rest, call) && span_byte(rest, call.size) == '<') {
            taken = call.size;
            if (span_ends(text_span(&text), SPAN(">"))) { /* two lists of arguments become one */
                text.size--;
                text_put(&text, ", ");
                taken++;
            }
        } else if (c == '(' || c == ')' || c == ':') {
            if (c == '(')
                PUSH_IN(arena, &open, text.size);
            else if (c == ')' && open.count)
                list = open.items[--open.count];
            text_add(&text, span_slice(rest, 0, 1));
        } else {
            while (taken < rest.size && rest.data[taken] != '(' && rest.data[taken] != ')' &&
                   rest.data[taken] != ':')
                taken++;
            text_add(&text, span_slice(rest, 0, taken));
        }
        rest = span_from(rest, taken);
    }
    return text_span(&text);
}

struct span name_without_lambda_numbers(struct arena *arena, struct span name)
{
    struct text text = {.arena = arena};
    while (name.size) {
        const struct span plain = span_until(name, '#');
        size_t end = plain.size + 1;
        while (is_digit(span_byte(name, end)))
            end++;
        const bool is_number = end > plain.size + 1 && span_byte(name, end) != '}';
        text_add(&text, is_number ? plain : span_slice(name, 0, min_u64(end, name.size)));
        name = span_from(name, end);
    }
    return text_span(&text);
}

/* ---- Literals and blanks ---- */

static bool is_flag(struct span word)
{
    return span_is(word, "true") || span_is(word, "false");
}

static struct span compact_word(struct span word)
{
    if (is_flag(word))
        return word.data[0] == 't' ? SPAN("T") : SPAN("F");
    while (is_digit(word.data[0]) &&
           (word.data[word.size - 1] == 'u' || word.data[word.size - 1] == 'l'))
        word.size--;
    return word;
}

struct span name_compact(struct arena *arena, struct span name)
{
    uint8_t *copy = arena_allocate(arena, name.size + 1, 1);
    size_t size = 0, after_flag = 0;
    for (size_t at = 0, end; at < name.size; at = end) {
        for (end = at; is_word_byte(span_byte(name, end));)
            end++;
        if (end == at) {
            end++;
            if (name.data[at] != ' ' ||
                (span_byte(name, at - 1) != ',' && span_byte(name, end) != '>'))
                copy[size++] = name.data[at];
            continue;
        }
        struct span word = span_slice(name, at, end - at);
        if (is_flag(word)) {
            if (after_flag && size == after_flag + 1 && copy[after_flag] == ',')
                size--;
            after_flag = size + 1;
        }
        word = compact_word(word);
        if (span_is(word, "unsigned") && span_byte(name, end) == ' ') {
            word.size = 1;
            end++;
        }
        memcpy(copy + size, word.data, word.size);
        size += word.size;
    }
    return (struct span){copy, size};
}

/* ---- The gist ---- */

bool term_is_small_constant(const struct terms *terms, uint32_t index)
{
    enum { LONGEST_NUMBER = 4 };
    const struct span text = term_text(terms, index);
    size_t digits = 0;
    for (size_t at = span_byte(text, 0) == '-'; at < text.size; at++) {
        if (is_digit(text.data[at]))
            digits++;
        else if (text.data[at] != 'T' && text.data[at] != 'F')
            return false;
    }
    return text.size && digits <= LONGEST_NUMBER;
}

/* The last word before the term's first list: "MulFunctor" of "native::MulFunctor<float>". */
static struct extent head_of(const struct terms *terms, const struct name_term *term)
{
    size_t end = term->child ? terms->items[term->child].start : term->end;
    while (end > term->start && !is_word_byte(terms->text.data[end - 1]))
        end--;
    const struct span before =
        span_until(span_slice(terms->text, term->start, end - term->start), '#');
    size_t start = end = term->start + before.size;
    while (start > term->start && is_word_byte(terms->text.data[start - 1]))
        start--;
    return (struct extent){start, end - start};
}

static bool is_functor_word(struct span word)
{
    static const struct span endings[] = {SPAN_INIT("Op"),   SPAN_INIT("Ops"), SPAN_INIT("_op"),
                                          SPAN_INIT("_ops"), SPAN_INIT("Fn"),  SPAN_INIT("_fn"),
                                          SPAN_INIT("Func"), SPAN_INIT("_f")};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (span_ends(word, endings[i]))
            return true;
    return span_find(word, SPAN("unctor")) != NOT_FOUND;
}

static bool is_type_word(struct span word)
{
    /* Wider unsigned ones are nearly always indices. */
    static const struct span integers[] = {
        SPAN_INIT("char"), SPAN_INIT("uchar"), SPAN_INIT("short"), SPAN_INIT("ushort"),
        SPAN_INIT("int"),  SPAN_INIT("long"),  SPAN_INIT("bool")};
    static const struct span stems[] = {
        SPAN_INIT("float"),  SPAN_INIT("Float"),   SPAN_INIT("half"), SPAN_INIT("Half"),
        SPAN_INIT("double"), SPAN_INIT("complex"), SPAN_INIT("_fp")};
    enum { LONGEST = 20 };
    for (size_t i = 0; i < COUNT(integers); i++)
        if (span_equal(word, integers[i]))
            return true;
    for (size_t i = 0; i < COUNT(stems) && word.size <= LONGEST; i++)
        if (span_find(word, stems[i]) != NOT_FOUND)
            return true;
    return false;
}

/* The addresses of PyTorch's tensors, and the extents of CUTLASS's problems. */
static bool is_plumbing(const struct terms *terms, uint32_t index)
{
    const struct span text = term_text(terms, index);
    const struct extent holder = head_of(terms, &terms->items[terms->items[index].parent]);
    return span_is(text, "char*") || (span_is(span_at(terms->text, holder), "tuple") &&
                                      (span_is(text, "int") || span_is(text, "long")));
}

/* A lambda goes by the function that it stands in, and ends with its parameters. */
static bool is_lambda(const struct terms *terms, const struct name_term *term)
{
    return term->child && span_byte(terms->text, term->end - 1) == ')';
}

/* Functors wrap each other, so the innermost one does the work. */
struct gist gist_of(const struct terms *terms)
{
    enum { TERMS_SEARCHED = 512, LONGEST_TYPE = 20 };
    const size_t count = min_u64(terms->count, TERMS_SEARCHED);
    uint16_t depths[TERMS_SEARCHED] = {0}, deepest = 0; /* 0 within parameters */
    struct gist gist = {0};
    for (uint32_t i = 1; i < count; i++) {
        const struct name_term *term = &terms->items[i];
        if (term->opener == '<' && (!term->parent || depths[term->parent]))
            depths[i] = (uint16_t)(depths[term->parent] + 1);
        if (!term->parent && term->opener != '<')
            break;
        const struct extent head = head_of(terms, term);
        const struct span word = span_at(terms->text, head), whole = term_text(terms, i);
        if (!gist.size.size && term_is_small_constant(terms, i) && is_digit(span_byte(whole, 0)))
            gist.size = head;
        if (!word.size || is_digit(word.data[0]))
            continue;
        if (depths[i] > deepest && (is_lambda(terms, term) || is_functor_word(word)) &&
            !span_is(word, "void")) {
            gist.functor = head;
            deepest = depths[i];
        } else if (!gist.type.size && is_type_word(word) && !is_plumbing(terms, i)) {
            gist.type =
                whole.size <= LONGEST_TYPE ? (struct extent){term->start, whole.size} : head;
        }
    }
    return gist;
}
