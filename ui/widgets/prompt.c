#include "ui/widgets/prompt.h"

#include <stdlib.h>
#include <unistr.h>

#include "ui/term/terminal.h"

enum { MAX_HINT_ROWS = 6 };

static const uint32_t enter_keys[] = {ENTER_KEYS}, backspace_keys[] = {BACKSPACE_KEYS};

static bool is_among(uint32_t press, const uint32_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i] == press)
            return true;
    return false;
}

void set_line(char line[LINE_SIZE], const char *text)
{
    const size_t size = strnlen(text, LINE_SIZE - 1);
    memmove(line, text, size);
    line[size] = '\0';
}

const char *typed_path(struct arena *arena, const char *typed)
{
    const char *home = getenv("HOME");
    if (home && strncmp(typed, "~/", 2) == 0)
        return arena_print(arena, "%s%s", home, typed + 1);
    return arena_print(arena, "%s%s", strcmp(typed, "-") == 0 ? "./" : "", typed);
}

void prompt_open(struct prompt *prompt, const struct prompt_type *type, void *context,
                 const char *text, const char *hint)
{
    set_line(prompt->original, text);
    set_line(prompt->text, prompt->original);
    set_line(prompt->hint, hint);
    prompt->type = type;
    prompt->context = context;
    prompt->cursor = strlen(prompt->text);
    prompt->completes = false;
    prompt->is_untouched = true;
    *prompt->complaint = '\0';
}

static void replace(struct prompt *prompt, size_t from, size_t to, struct span with)
{
    const size_t size = strlen(prompt->text);
    if (size - (to - from) + with.size >= LINE_SIZE)
        return;
    memmove(prompt->text + from + with.size, prompt->text + to, size - to + 1);
    memcpy(prompt->text + from, span_chars(with), with.size);
    prompt->cursor = from + with.size;
}

static size_t before_cursor(const struct prompt *prompt)
{
    size_t at = prompt->cursor - (prompt->cursor > 0);
    while (at && (prompt->text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

static size_t after_cursor(const struct prompt *prompt)
{
    const struct span text = span_of(prompt->text);
    return min_u64(prompt->cursor + character_at(text, prompt->cursor).size, text.size);
}

static size_t word_start(const struct prompt *prompt)
{
    size_t at = prompt->cursor;
    for (const struct span text = span_of(prompt->text); at; at--)
        if (!is_alphanumeric(text.data[at - 1]) && text.data[at - 1] != '_')
            break;
    return at;
}

/* Extends the word at the cursor as far as the keys that start with it agree. */
static void complete(struct prompt *prompt)
{
    const size_t start = word_start(prompt);
    const struct span typed = span_slice(span_of(prompt->text), start, prompt->cursor - start);
    struct span rest = span_of(prompt->hint), common = {0};
    for (rest = span_from(rest, span_find_last(rest, ':') + 1); rest.size;) {
        const struct span word = span_trim(span_split(&rest, ','));
        if (!span_starts(word, typed))
            continue;
        if (!common.data)
            common = word;
        while (!span_starts(word, common))
            common.size--;
    }
    if (common.data)
        replace(prompt, start, prompt->cursor, common);
}

static void insert(struct prompt *prompt, uint32_t press)
{
    uint8_t encoded[6];
    if (press >= FUNCTION_KEY || !character_is_printable(press, CHARSET_UTF8))
        return;
    const int size = u8_uctomb(encoded, press, sizeof encoded);
    if (size > 0)
        replace(prompt, prompt->is_untouched ? 0 : prompt->cursor, prompt->cursor,
                (struct span){encoded, (size_t)size});
}

static void paste(struct prompt *prompt, uint32_t character)
{
    if (character != '\r' && character != '\n')
        insert(prompt, character == '\t' ? ' ' : character);
    else if (prompt->type->takes_lines)
        replace(prompt, prompt->cursor, prompt->cursor, SPAN("\n"));
}

static void edit(struct prompt *prompt, uint32_t press)
{
    const size_t size = strlen(prompt->text);
    if (press & PASTED)
        paste(prompt, press - PASTED);
    else if (press == SPECIAL(LEFT))
        prompt->cursor = before_cursor(prompt);
    else if (press == SPECIAL(RIGHT))
        prompt->cursor = after_cursor(prompt);
    else if (press == SPECIAL(HOME) || press == CONTROL('A'))
        prompt->cursor = 0;
    else if (press == SPECIAL(END) || press == CONTROL('E'))
        prompt->cursor = size;
    else if (is_among(press, backspace_keys, COUNT(backspace_keys)))
        replace(prompt, before_cursor(prompt), prompt->cursor, SPAN(""));
    else if (press == SPECIAL(DC))
        replace(prompt, prompt->cursor, after_cursor(prompt), SPAN(""));
    else if (press == CONTROL('W'))
        replace(prompt, min_u64(word_start(prompt), before_cursor(prompt)), prompt->cursor,
                SPAN(""));
    else if (press == CONTROL('U'))
        replace(prompt, 0, size, SPAN(""));
    else if (press == '\t' && prompt->completes)
        complete(prompt);
    else
        insert(prompt, press);
}

static void complain(struct prompt *prompt, struct mistake mistake)
{
    set_line(prompt->complaint, mistake.message ? mistake.message : "");
    prompt->complaint_position = mistake.position;
}

static void submit(struct prompt *prompt)
{
    const struct prompt_type *type = prompt->type;
    char text[LINE_SIZE]; /* `accept` may open the next prompt */
    set_line(text, prompt->text);
    prompt->type = NULL;
    const struct mistake mistake = type->accept(prompt->context, text);
    if (mistake.message) {
        prompt->type = type;
        complain(prompt, mistake);
    }
}

void prompt_press(struct prompt *prompt, uint32_t press)
{
    const struct prompt_type *type = prompt->type;
    const bool is_yes = press == 'y' || press == 'Y';
    if (type->is_yes_or_no ? is_yes : is_among(press, enter_keys, COUNT(enter_keys))) {
        submit(prompt);
    } else if (press == ESCAPE || type->is_yes_or_no) {
        prompt->type = NULL;
        if (type->change)
            type->change(prompt->context, prompt->original);
    } else {
        edit(prompt, press);
        prompt->is_untouched = false;
        complain(prompt,
                 type->change ? type->change(prompt->context, prompt->text) : (struct mistake){0});
    }
}

static struct pen blank_row(struct rect screen, int from_foot)
{
    struct pen pen = pen_in(screen, screen.height - 1 - from_foot), eraser = pen;
    pen_repeat(&eraser, ROLE_PLAIN, " ", pen_room(&eraser));
    pen.x++;
    return pen;
}

/* It covers the foot of the panes, so it closes their frame above itself. */
static void draw_foot_rows(struct rect screen, int from_foot, enum role role, const char *text)
{
    struct span rows[MAX_HINT_ROWS], rest = span_of(text);
    const int most = clamp(screen.height / 3, 1, MAX_HINT_ROWS);
    int count = 0;
    for (; rest.size && count < most; count++)
        rows[count] = count + 1 < most ? wrap_next(&rest, (size_t)screen.width - 2) : rest;
    for (int i = 0; i < count; i++) {
        struct pen pen = blank_row(screen, from_foot + count - 1 - i);
        pen_write(&pen, role, rows[i]);
    }
    if (from_foot + count <= 1) /* the frame is whole */
        return;
    struct pen edge = pen_in(screen, screen.height - 1 - from_foot - count);
    pen_put(&edge, ROLE_DIM, glyph("└", "+"));
    pen_put_right(&edge, ROLE_DIM, glyph("┘", "+"));
    pen_repeat(&edge, ROLE_DIM, glyph("─", "-"), pen_room(&edge));
}

void prompt_draw(struct arena *arena, const struct prompt *prompt, struct rect screen)
{
    draw_foot_rows(screen, *prompt->complaint ? 2 : 1, ROLE_DIM, prompt->hint);
    if (*prompt->complaint) {
        struct pen pen = blank_row(screen, 1);
        const struct span before = span_slice(span_of(prompt->text), 0, prompt->complaint_position);
        if (prompt->completes)
            pen_put(&pen, ROLE_ERROR, arena_print(arena, "column %zu: ", text_width(before) + 1));
        pen_write(&pen, ROLE_ERROR, printable(arena, span_of(prompt->complaint)));
    }
    struct pen pen = blank_row(screen, 0);
    pen_put(&pen, ROLE_STRONG, prompt->type->label);
    const struct span text = span_of(prompt->type->is_yes_or_no ? "" : prompt->text);
    struct span head = printable(arena, span_slice(text, 0, prompt->cursor));
    while (head.size && text_width(head) >= pen_room(&pen))
        head = span_from(head, character_at(head, 0).size);
    pen.emphasis = prompt->is_untouched ? EMPHASIS_UNDERLINED : EMPHASIS_NONE;
    pen_write(&pen, ROLE_PLAIN, head);
    const int cursor_x = pen.x;
    pen_write(&pen, ROLE_PLAIN, printable(arena, span_from(text, prompt->cursor)));
    wmove(stdscr, pen.y, cursor_x);
}

void message_draw(const struct message *message, struct rect screen)
{
    draw_foot_rows(screen, 0, message->role, message->text);
}

void show_message(struct message *message, enum role role, const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(&arena, format, arguments);
    va_end(arguments);
    set_line(message->text, span_chars(printable(&arena, span_of(text))));
    message->role = role;
    arena_free(&arena);
}
