/* The foot of the screen: a prompt, which gets every key while it is open, or a message. */
#ifndef UI_WIDGETS_PROMPT_H
#define UI_WIDGETS_PROMPT_H

#include "src/table/mistake.h"
#include "ui/term/canvas.h"

enum { LINE_SIZE = 8192 };

struct prompt_type {
    const char *label;
    bool is_yes_or_no; /* then `accept` is called on y alone */
    /* With a mistake, the prompt stays open and points at it. */
    struct mistake (*accept)(void *context, const char *text);
    /* For prompts that act as one types. On Esc it gets the text that the prompt began with. */
    struct mistake (*change)(void *context, const char *text);
    bool takes_lines; /* so pasted text keeps its line feeds */
};

struct prompt {
    const struct prompt_type *type; /* NULL when it is closed */
    void *context;                  /* for the type's functions */
    char text[LINE_SIZE], original[LINE_SIZE];
    size_t cursor;
    bool is_untouched; /* so typing replaces what it began with */
    char hint[LINE_SIZE];
    bool completes; /* Tab completes the words of the hint */
    char complaint[LINE_SIZE];
    size_t complaint_position;
};

/* The hint must be printable. */
void prompt_open(struct prompt *prompt, const struct prompt_type *type, void *context,
                 const char *text, const char *hint);
void prompt_press(struct prompt *prompt, uint32_t press);
/* Draws upwards from the last row of `screen`, and leaves the terminal's cursor in place. */
void prompt_draw(struct arena *arena, const struct prompt *prompt, struct rect screen);

/* A path as it was typed at a prompt: ~/ is the home folder, and - is a file like any other. */
const char *typed_path(struct arena *arena, const char *typed);

/* Copies as much as fits, and always ends it. */
void set_line(char line[LINE_SIZE], const char *text);

/* A line that stays until the next key. Zeroed, there is none. */
struct message {
    char text[LINE_SIZE]; /* printable */
    enum role role;
};

void show_message(struct message *message, enum role role, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline void clear_message(struct message *message)
{
    *message->text = '\0';
}

/* At the foot of the screen, on as many rows as it needs. */
void message_draw(const struct message *message, struct rect screen);

#endif
