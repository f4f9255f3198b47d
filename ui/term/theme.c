#include "ui/term/theme.h"

#include <stdlib.h>

enum { DEFAULT_COLOUR = -1 };

static const struct {
    short of_256, of_8;
    attr_t always, without_colour;
} looks[ROLE_COUNT] = {
    [ROLE_PLAIN] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [ROLE_DIM] = {244, DEFAULT_COLOUR, A_NORMAL, A_DIM},
    [ROLE_STRONG] = {DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, A_BOLD},
    [ROLE_ACCENT] = {32, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [ROLE_TARGET] = {29, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [ROLE_NUMBER] = {130, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [ROLE_KEYWORD] = {133, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [ROLE_REGISTER] = {67, DEFAULT_COLOUR, A_NORMAL, A_NORMAL},
    [ROLE_SHARED_MEMORY] = {37, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [ROLE_LOCAL_MEMORY] = {136, COLOR_RED, A_NORMAL, A_NORMAL},
    [ROLE_LIT] = {16, DEFAULT_COLOUR, A_UNDERLINE, A_UNDERLINE},
    [ROLE_LIT_WRITTEN] = {16, DEFAULT_COLOUR, A_UNDERLINE | A_BOLD, A_UNDERLINE | A_BOLD},
    [ROLE_WARNING] = {166, COLOR_RED, A_NORMAL, A_BOLD},
    [ROLE_ERROR] = {160, COLOR_RED, A_BOLD, A_BOLD},
};

static bool is_coloured;

static int colour_of(enum role role)
{
    return COLORS == 256 ? looks[role].of_256 : looks[role].of_8;
}

static int background_of(enum role role)
{
    static const short of_256[ROLE_COUNT] = {[ROLE_LIT] = 187, [ROLE_LIT_WRITTEN] = 216};
    return COLORS == 256 && of_256[role] ? of_256[role] : DEFAULT_COLOUR;
}

void theme_start(void)
{
    const char *refusal = getenv("NO_COLOR");
    is_coloured =
        !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (enum role role = 0; is_coloured && role < ROLE_COUNT; role++)
        init_extended_pair((int)role + 1, colour_of(role), background_of(role));
}

attr_t theme_attributes(enum role role, enum emphasis emphasis)
{
    static const attr_t overlays[] = {
        [EMPHASIS_NONE] = A_NORMAL,
        [EMPHASIS_BOLD] = A_BOLD,
        [EMPHASIS_UNDERLINED] = A_UNDERLINE,
        [EMPHASIS_SELECTED] = A_REVERSE,
        [EMPHASIS_CURSOR] = A_REVERSE | A_BOLD | A_UNDERLINE,
    };
    if (emphasis == EMPHASIS_SELECTED)
        return overlays[emphasis];
    if (!is_coloured || colour_of(role) == DEFAULT_COLOUR)
        return overlays[emphasis] | looks[role].without_colour;
    return overlays[emphasis] | (attr_t)COLOR_PAIR((int)role + 1) | looks[role].always;
}
