#include "ui/term/terminal.h"

#include <errno.h>
#include <openssl/evp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "src/app/signals.h"
#include "ui/term/canvas.h"
#include "ui/term/theme.h"

#include <term.h> /* last, as it has macros with names such as `lines` */

enum { ESCAPE_DELAY_MS = 25, MAX_COPIED = 1 << 16, MOUSE_BUTTONS = 5 };

/* The loop acts on these. Curses' own handlers would draw inside a signal, and would lose a resize
 * that comes just before the loop sleeps. */
static const int caught_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH};

/* Signal handlers need these. */
static int wake_descriptor = -1, output_descriptor;
static volatile sig_atomic_t ending_signal, is_to_suspend, is_resized;
static struct termios saved_modes;
static char reset_sequence[256];
static struct sigaction saved_actions[COUNT(caught_signals)];

void terminal_prepare_waking(void)
{
    if (wake_descriptor < 0)
        wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void terminal_wake(void)
{
    const int saved = errno;
    eventfd_write(wake_descriptor, 1);
    errno = saved;
}

int terminal_ending_signal(void)
{
    return ending_signal;
}

static void release_signals(void)
{
    for (size_t i = 0; i < COUNT(caught_signals); i++)
        sigaction(caught_signals[i], &saved_actions[i], NULL);
}

static void on_overdue(int number)
{
    (void)number;
    release_signals();
    raise(ending_signal);
}

/* The loop may be stuck on a terminal that no longer reads, or be stopped for writing to it. */
static void end_soon(int number)
{
    ending_signal = number;
    signal(SIGTTOU, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGALRM, on_overdue);
    alarm(1);
}

static void on_signal(int number)
{
    if (number == SIGTSTP)
        is_to_suspend = true;
    else if (number == SIGWINCH)
        is_resized = true;
    else if (!ending_signal)
        end_soon(number);
    terminal_wake();
}

static void reset_without_curses(void)
{
    struct pollfd output = {.fd = output_descriptor, .events = POLLOUT};
    if (poll(&output, 1, 0) == 1) {
        const ssize_t written = write(output_descriptor, reset_sequence, strlen(reset_sequence));
        (void)written;
    }
    tcsetattr(output_descriptor, TCSANOW, &saved_modes);
}

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value ? value : "";
}

/* Terminals that report the mouse as xterm does can also bracket what is pasted. */
static void mark_pastes(FILE *out, bool on)
{
    if (*capability("kmous"))
        fputs(on ? "\033[?2004h" : "\033[?2004l", out);
    fflush(out);
}

static void prepare_for_crashes(FILE *out)
{
    output_descriptor = fileno(out);
    snprintf(reset_sequence, sizeof reset_sequence, "%s%s%s%s%s",
             *capability("kmous") ? "\033[?1006;1000l\033[?2004l" : "", capability("sgr0"),
             capability("cnorm"), capability("rmkx"), capability("rmcup"));
    signals_on_death(reset_without_curses);
}

/* Before curses starts, or it would put in handlers of its own. */
static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = on_signal};
    for (size_t i = 0; i < COUNT(caught_signals); i++) {
        sigaction(caught_signals[i], NULL, &saved_actions[i]);
        if (saved_actions[i].sa_handler != SIG_IGN)
            sigaction(caught_signals[i], &action, NULL);
    }
}

/* Returns NULL, or why there is no type that will do. */
static const char *choose_type(struct terminal *terminal)
{
    static const char *const types[] = {NULL, "xterm-256color", "vt100"};
    for (size_t i = 0; i < COUNT(types); i++) {
        int error;
        if (setupterm(types[i], fileno(terminal->out), &error) != OK)
            continue;
        const bool moves_cursor = *capability("cup");
        del_curterm(cur_term);
        terminal->stand_in = types[i];
        return moves_cursor ? NULL : "this terminal cannot move its cursor";
    }
    return "no description of this terminal is installed";
}

const char *terminal_open(struct terminal *terminal, FILE *in, FILE *out)
{
    *terminal = (struct terminal){.in = in, .out = out};
    if (wake_descriptor < 0)
        return "too many files are open";
    tcgetattr(fileno(out), &saved_modes);
    const char *error = choose_type(terminal);
    if (error)
        return error;
    catch_signals();
    terminal->screen = must_have(newterm(terminal->stand_in, out, in));
    prepare_for_crashes(out);
    cbreak(); /* not raw, so that Ctrl-Z and Ctrl-C keep their meanings */
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    mouseinterval(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    define_key("\033[200~", KEY_PASTE_START);
    define_key("\033[201~", KEY_PASTE_END);
    mark_pastes(out, true);
    theme_start();
    return NULL;
}

void terminal_close(struct terminal *terminal)
{
    mark_pastes(terminal->out, false);
    endwin();
    signals_on_death(NULL);
    release_signals();
    delscreen(terminal->screen);
}

void terminal_set_mouse(struct terminal *terminal, bool on)
{
    /* After an event that is not in the mask, curses waits for the next key, even with nodelay. */
    mmask_t events = REPORT_MOUSE_POSITION;
    for (int button = 1; button <= MOUSE_BUTTONS; button++)
        events |=
            (mmask_t)NCURSES_MOUSE_MASK(button, NCURSES_BUTTON_PRESSED | NCURSES_BUTTON_RELEASED);
    terminal->has_mouse = on;
    mousemask(on ? events : 0, NULL);
}

void terminal_copy(const struct terminal *terminal, struct span text)
{
    text = span_slice(text, 0, MAX_COPIED);
    uint8_t *encoded = allocate(text.size / 3 + 2, 4);
    EVP_EncodeBlock(encoded, text.data, (int)text.size);
    fprintf(terminal->out, "\033]52;c;%s\a", (const char *)encoded);
    fflush(terminal->out);
    free(encoded);
}

static void suspend(const struct terminal *terminal)
{
    is_to_suspend = false;
    mark_pastes(terminal->out, false);
    endwin();
    signals_on_death(NULL); /* the terminal is the shell's now */
    release_signals();
    raise(SIGTSTP);
    tcdrain(output_descriptor); /* which stops us again if we go on in the background */
    catch_signals();
    signals_on_death(reset_without_curses);
    mark_pastes(terminal->out, true);
    wrefresh(stdscr);
    is_resized = true; /* for all that we know */
}

static void take_new_size(const struct terminal *terminal)
{
    struct winsize size;
    is_resized = false;
    if (ioctl(fileno(terminal->out), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resizeterm(size.ws_row, size.ws_col);
    clearok(curscr, true); /* even at the old size, the terminal may have lost some of it */
}

enum event terminal_wait(const struct terminal *terminal, int watched, int milliseconds)
{
    struct pollfd sources[] = {
        {fileno(terminal->in), POLLIN, 0}, {wake_descriptor, POLLIN, 0}, {watched, POLLIN, 0}};
    poll(sources, COUNT(sources), milliseconds);
    eventfd_t wakes;
    if (sources[1].revents)
        eventfd_read(wake_descriptor, &wakes);
    if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        return EVENT_HANG_UP;
    if (is_to_suspend)
        suspend(terminal);
    if (is_resized)
        take_new_size(terminal);
    return sources[2].revents ? EVENT_WATCHED : EVENT_NONE;
}
