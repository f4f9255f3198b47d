#include "src/gpus/releases.h"

#include <inttypes.h>

enum { LEAST_BRANCH = 100 };

/* From the release notes of the toolkit, and of the PTX ISA. */
static const struct {
    uint32_t release, driver, ptx;
} releases[] = {
    {800, 367, 500},  {900, 384, 600},  {901, 390, 601},  {902, 396, 602},  {1000, 410, 603},
    {1001, 418, 604}, {1002, 440, 605}, {1100, 450, 700}, {1101, 455, 701}, {1102, 460, 702},
    {1103, 465, 703}, {1104, 470, 704}, {1105, 495, 705}, {1106, 510, 706}, {1107, 515, 707},
    {1108, 520, 708}, {1200, 525, 800}, {1201, 530, 801}, {1202, 535, 802}, {1203, 545, 803},
    {1204, 550, 804}, {1205, 555, 805}, {1206, 560, 805}, {1207, 565, 806}, {1208, 570, 807},
    {1209, 575, 808}, {1300, 580, 900}, {1301, 590, 901}, {1302, 595, 902}, {1303, 0, 903},
    {1304, 0, 904},   {1305, 0, 905},
};

uint32_t release_for_ptx(uint32_t version)
{
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].ptx == version)
            return releases[i].release;
    return 0;
}

/* "12.9", or "12.9.1". */
static uint32_t read_release(struct span text)
{
    uint64_t major, minor = 0;
    const bool is_sound = span_number(span_split(&text, '.'), 10, &major) && major < LEAST_BRANCH &&
                          (!text.data || span_number(span_until(text, '.'), 10, &minor)) &&
                          minor < 100;
    return is_sound ? (uint32_t)(major * 100 + minor) : 0;
}

/* From CUDA 11 on, any driver of a major release loads the machine code of all its minor ones. */
uint32_t release_for_cubins(const char *compiler)
{
    const struct span prefix = SPAN("CUDA "), text = span_of(compiler);
    const uint32_t release =
        span_starts(text, prefix) ? read_release(span_until(span_from(text, prefix.size), ' ')) : 0;
    return release < 1100 ? release : release / 100 * 100;
}

uint32_t release_for_gpu(uint32_t sm)
{
    static const struct {
        uint32_t sm, release;
    } firsts[] = {{60, 800},   {61, 800},   {62, 800},   {70, 900},   {72, 901},   {75, 1000},
                  {80, 1100},  {86, 1101},  {87, 1104},  {88, 1300},  {89, 1108},  {90, 1108},
                  {100, 1208}, {101, 1208}, {103, 1209}, {110, 1300}, {120, 1208}, {121, 1209}};
    for (size_t i = 0; i < COUNT(firsts); i++)
        if (firsts[i].sm == sm)
            return firsts[i].release;
    return 0;
}

uint32_t release_driver(uint32_t release)
{
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].release == release)
            return releases[i].driver;
    return 0;
}

const char *release_name(struct arena *arena, uint32_t release)
{
    return arena_print(arena, "%" PRIu32 ".%" PRIu32, release / 100, release % 100);
}

const char *release_label(struct arena *arena, uint32_t release)
{
    const char *name = release_name(arena, release);
    return release_driver(release)
               ? arena_print(arena, "CUDA %s (driver %" PRIu32 ")", name, release_driver(release))
               : arena_print(arena, "CUDA %s", name);
}

uint32_t release_from_text(struct span text)
{
    text = span_trim(text);
    uint64_t branch, part;
    if (!span_number(span_until(text, '.'), 10, &branch) || branch > 9999)
        return 0;
    for (struct span rest = text; rest.data;)
        if (!span_number(span_split(&rest, '.'), 10, &part))
            return 0;
    if (branch < LEAST_BRANCH)
        return read_release(text) < releases[0].release ? 0 : read_release(text);
    uint32_t newest = 0;
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].driver && releases[i].driver <= branch)
            newest = releases[i].release;
    return newest;
}
