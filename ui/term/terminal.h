/* The terminal: taking it, waiting on it, and giving it back whatever happens. */
#ifndef UI_TERM_TERMINAL_H
#define UI_TERM_TERMINAL_H

#include <stdio.h>

#include "parsers/base/span.h"
#include "src/base/threads.h"

/* A key press is a character, or one of curses' codes with FUNCTION_KEY added. */
enum { FUNCTION_KEY = 0x200000, ESCAPE = 27, DELETE = 127 };

/* The terminal puts these around pasted text, whose characters then get PASTED added. */
enum { KEY_PASTE_START = 0x7000, KEY_PASTE_END, PASTED = 0x400000 };

#define CONTROL(letter) ((letter) - 'A' + 1)
#define SPECIAL(name) (FUNCTION_KEY + KEY_##name)

/* Terminals differ in what these two send. */
#define ENTER_KEYS '\r', '\n', SPECIAL(ENTER)
#define BACKSPACE_KEYS SPECIAL(BACKSPACE), DELETE, '\b'

struct terminal {
    struct screen *screen;
    FILE *in, *out;
    const char *stand_in; /* the type that we assumed, if TERM is unknown */
    bool has_mouse;
};

/* Returns NULL, or why this terminal will not do. The streams stay the caller's. */
const char *terminal_open(struct terminal *terminal, FILE *in, FILE *out);
void terminal_close(struct terminal *terminal);
void terminal_set_mouse(struct terminal *terminal, bool on);
/* Asks the terminal to put text on the clipboard (OSC 52). */
void terminal_copy(const struct terminal *terminal, struct span text);

/* Call before any thread is started. */
void terminal_prepare_waking(void);
/* Ends the wait below. For any thread, and for signal handlers. */
void terminal_wake(void);

enum event { EVENT_NONE = 0, EVENT_WATCHED = 1, EVENT_HANG_UP = 2 };

/* Sleeps until a key, a wake, the `watched` descriptor or the timeout (-1: none). */
enum event terminal_wait(const struct terminal *terminal, int watched, int milliseconds);
/* The signal that has asked us to end, or 0. */
int terminal_ending_signal(void);

#endif
