/* Colours that can be read on both dark and light, over the terminal's own background. */
#ifndef UI_TERM_THEME_H
#define UI_TERM_THEME_H

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>

enum role {
    ROLE_PLAIN = 0,
    ROLE_DIM,
    ROLE_STRONG,
    ROLE_ACCENT,
    ROLE_TARGET,
    ROLE_NUMBER,
    ROLE_KEYWORD,
    ROLE_REGISTER,
    ROLE_SHARED_MEMORY,
    ROLE_LOCAL_MEMORY,
    ROLE_LIT, /* these two have a background */
    ROLE_LIT_WRITTEN,
    ROLE_WARNING,
    ROLE_ERROR,
    ROLE_COUNT
};

/* Laid over a role. None of these depends on colour. */
enum emphasis {
    EMPHASIS_NONE = 0,
    EMPHASIS_SELECTED,
    EMPHASIS_BOLD,
    EMPHASIS_UNDERLINED,
    EMPHASIS_CURSOR, /* within a selected row */
};

void theme_start(void);
attr_t theme_attributes(enum role role, enum emphasis emphasis);

#endif
