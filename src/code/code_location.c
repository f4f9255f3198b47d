#include "src/code/code_location.h"

#include <ctype.h>

static bool take(struct span *text, const char *prefix)
{
    if (!span_starts(*text, span_of(prefix)))
        return false;
    *text = span_trim(span_from(*text, strlen(prefix)));
    return true;
}

/* Takes the digits off the front, and returns how many there were. 0 if they are no number. */
static size_t take_number(struct span *text, unsigned base, uint64_t *number)
{
    size_t size = 0;
    while (base == 16 ? isxdigit(span_byte(*text, size)) : isdigit(span_byte(*text, size)))
        size++;
    if (!span_number(span_slice(*text, 0, size), base, number))
        return 0;
    *text = span_from(*text, size);
    return size;
}

/* Cuts the text short at a mark, and returns what follows that. Empty if there is no such mark. */
static struct span cut_at(struct span *text, const char *mark)
{
    const size_t at = span_find(*text, span_of(mark));
    if (at == NOT_FOUND)
        return (struct span){0};
    const struct span rest = span_from(*text, at + strlen(mark));
    *text = span_trim(span_slice(*text, 0, at));
    return rest;
}

/* Takes "/src/f.cu:20" off the front. The file has a dot in its name, which a C++ name has not. */
static bool take_source(struct span *text, struct code_location *location)
{
    for (size_t colon = 0; colon < text->size && !strchr("<(", text->data[colon]); colon++) {
        struct span file = span_slice(*text, 0, colon), rest = span_from(*text, colon + 1);
        uint64_t line;
        if (text->data[colon] != ':' || !take_number(&rest, 10, &line))
            continue;
        file = span_from(file, span_find_last(file, '/') + 1);
        file = span_from(file, span_find_last(file, '\\') + 1);
        if (!span_count(file, '.') || line > UINT32_MAX)
            return false;
        location->file = file;
        location->line = (uint32_t)line;
        take(&rest, ":");
        *text = rest;
        return true;
    }
    return false;
}

/* Drops what leads up to the place, such as "Race reported between Read access at ". */
static bool take_lead(struct span *text)
{
    if (take(text, "Device Frame:") || take(text, "at "))
        return true;
    int depth = 0; /* clang calls a lambda "(lambda at f.cu:3:9)" */
    for (size_t i = 0; i < text->size; i++) {
        depth += (text->data[i] == '(') - (text->data[i] == ')');
        if (!depth && span_starts(span_from(*text, i), SPAN(" at "))) {
            *text = span_trim(span_from(*text, i + strlen(" at ")));
            return true;
        }
    }
    return false;
}

/* gdb's "0x7f31 <k+192>", with "<+192>" or "<...+192>" within a listing. */
static bool read_symbol_and_offset(struct span text, struct code_location *location)
{
    const size_t open = span_find(text, SPAN("<"));
    if (open == NOT_FOUND || (open && !is_space(text.data[open - 1])))
        return false;
    for (size_t plus = open; plus < text.size; plus++) {
        struct span rest = span_from(text, plus + 1);
        if (text.data[plus] != '+' || !take_number(&rest, 10, &location->offset) ||
            !span_starts(rest, SPAN(">")))
            continue;
        location->name = span_slice(text, open + 1, plus - open - 1);
        if (span_is(location->name, "..."))
            location->name.size = 0;
        return location->has_offset = location->is_printed = true;
    }
    return false;
}

/* "k+0xc0 in f.cu:20 [8 hazards]"; or gdb's "k + 192 in section .text.k". */
static bool read_name_and_offset(struct span text, struct code_location *location)
{
    for (size_t plus = text.size; plus-- > 1;) {
        if (text.data[plus] != '+')
            continue;
        struct span rest = span_trim(span_from(text, plus + 1));
        const bool is_decimal =
            !take(&rest, "0x") && span_find(rest, SPAN(" in section ")) != NOT_FOUND;
        if (!take_number(&rest, is_decimal ? 10 : 16, &location->offset) ||
            (rest.size && !is_space(rest.data[0])))
            continue;
        location->name = span_trim(span_slice(text, 0, plus));
        rest = span_trim(rest);
        if (take(&rest, "in "))
            take_source(&rest, location);
        return location->has_offset = true;
    }
    return false;
}

/* gdb's "k<<<(1,1,1),(32,1,1)>>> (n=3) at f.cu:20", or "k(int)  (f.cu:20)". */
static bool read_frame(struct span text, struct code_location *location)
{
    struct span source = text;
    if (!take_lead(&source))
        source = span_from(text, span_find_last(text, '(') + 1);
    const size_t before = (size_t)(source.data - text.data);
    if (before && take_source(&source, location))
        text = span_slice(text, 0, before - (text.data[before - 1] == '(' ? 1 : strlen(" at ")));
    cut_at(&text, "<<<");
    const size_t arguments = span_find_last(text, '(');
    if (arguments != NOT_FOUND && arguments && text.data[arguments - 1] == ' ')
        text.size = arguments;
    location->name = span_trim(text);
    location->is_printed = true;
    return location->name.size || location->line;
}

/* "0xc0 in f.cu:20:k". gdb gives an address in memory, which it pads to 16 digits. */
static bool read_offset_and_name(struct span text, struct code_location *location)
{
    enum { MAX_OFFSET_DIGITS = 8 };
    const bool is_pc = take(&text, "PC ");
    const size_t digits = take(&text, "0x") ? take_number(&text, 16, &location->offset) : 0;
    text = span_trim(text);
    if (!digits || (!take(&text, "in ") && !is_pc))
        return false;
    if (is_pc || digits > MAX_OFFSET_DIGITS)
        return read_frame(text, location);
    take_source(&text, location);
    if (span_ends(text, SPAN(" hazards]")))
        text = span_slice(text, 0, span_find_last(text, '['));
    location->name = span_trim(text);
    return location->has_offset = true;
}

/* What follows "Device Frame:" in older releases: "f.cu:20:k(int) [0xc0]". */
static bool read_old_frame(struct span text, struct code_location *location)
{
    struct span offset = cut_at(&text, " [0x");
    if (!offset.size) { /* cuda-memcheck's "k(int) (k(int) : 0xc0)" */
        offset = cut_at(&text, " : 0x");
        cut_at(&text, " (");
    }
    take_source(&text, location);
    location->name = text;
    return location->has_offset = take_number(&offset, 16, &location->offset) > 0;
}

/* gdb's 'Thread 1 "a.out" hit Breakpoint 1, k<<<(1,1,1),(32,1,1)>>> () at f.cu:20'. */
static bool read_breakpoint(struct span text, struct code_location *location)
{
    struct span number = cut_at(&text, "reakpoint "); /* a temporary one has a small b */
    const struct span frame = cut_at(&number, ", ");
    return frame.size && !span_count(number, ' ') &&
           (read_offset_and_name(frame, location) || read_frame(frame, location));
}

/* A failed assert's "f.cu:20: void k(int): block: [0,0,0], thread: [0,0,0] Assertion ...". */
static bool read_assertion(struct span text, struct code_location *location)
{
    if (!cut_at(&text, ": block: [").size || !take_source(&text, location))
        return false;
    if (cut_at(&text, " [with ").size) /* a template's parameters are not those of its instance */
        cut_at(&text, "(");
    location->name = text;
    return location->is_printed = true;
}

bool code_location_from_text(struct span text, struct code_location *location)
{
    *location = (struct code_location){0};
    text = span_trim(text);
    while (take(&text, "="))
        location->is_printed = true;
    if (!text.size || take(&text, "Host Frame:"))
        return false;
    if (read_assertion(text, location) || read_breakpoint(text, location) ||
        read_symbol_and_offset(text, location))
        return true;
    uint64_t depth;
    const bool is_backtrace = take(&text, "#") && take_number(&text, 10, &depth);
    text = span_trim(text);
    if (read_offset_and_name(text, location))
        return true;
    if (is_backtrace)
        return read_frame(text, location);
    location->is_printed |= take_lead(&text);
    if (read_offset_and_name(text, location) || read_name_and_offset(text, location) ||
        read_old_frame(text, location))
        return true;
    return location->line && !location->name.size;
}
