#include "src/gpus/releases.h"

#include <inttypes.h>

enum { LEAST_BRANCH = 100, BRANCH_STEP = 5 };

/*
 * Each release, the branch of drivers that came with it, and the newest PTX that those compile.
 * From the release notes of the toolkit (docs.nvidia.com/cuda/cuda-toolkit-release-notes) and of
 * the PTX ISA. Branches 610 to 620 are listed at docs.nvidia.com/datacenter/tesla/drivers, and
 * nvidia-smi prints their releases: "NVIDIA-SMI 615.71.08 ... CUDA UMD Version: 13.4". PTX 9.3 and
 * 9.4 are from LLVM's pull request 211677.
 */
static const struct release {
    uint32_t release, driver, ptx;
} releases[] = {
    {800, 367, 500},  {900, 384, 600},  {901, 390, 601},  {902, 396, 602},  {1000, 410, 603},
    {1001, 418, 604}, {1002, 440, 605}, {1100, 450, 700}, {1101, 455, 701}, {1102, 460, 702},
    {1103, 465, 703}, {1104, 470, 704}, {1105, 495, 705}, {1106, 510, 706}, {1107, 515, 707},
    {1108, 520, 708}, {1200, 525, 800}, {1201, 530, 801}, {1202, 535, 802}, {1203, 545, 803},
    {1204, 550, 804}, {1205, 555, 805}, {1206, 560, 805}, {1207, 565, 806}, {1208, 570, 807},
    {1209, 575, 808}, {1300, 580, 900}, {1301, 590, 901}, {1302, 595, 902}, {1303, 610, 903},
    {1304, 615, 904}, {1305, 620, 905},
};

static const struct release *const newest = &releases[COUNT(releases) - 1];

/*
 * The first and last release whose drivers know each GPU. From NVIDIA's "CUDA Toolkit, Driver, and
 * Architecture Matrix" (docs.nvidia.com/datacenter/tesla/drivers): branch 390 is the last for
 * Fermi, 470 for Kepler, and 580 for Maxwell, Pascal and Volta. sm_107 is from LLVM's pull request
 * 211677.
 */
static const struct {
    uint32_t sm;
    struct lifetime lifetime;
} lifetimes[] = {
    {20, {0, 901}},    {21, {0, 901}},    {30, {0, 1104}},   {32, {0, 1104}},   {35, {0, 1104}},
    {37, {0, 1104}},   {50, {0, 1300}},   {52, {0, 1300}},   {53, {0, 1300}},   {60, {800, 1300}},
    {61, {800, 1300}}, {62, {800, 1300}}, {70, {900, 1300}}, {72, {901, 1300}}, {75, {1000, 0}},
    {80, {1100, 0}},   {86, {1101, 0}},   {87, {1104, 0}},   {88, {1300, 0}},   {89, {1108, 0}},
    {90, {1108, 0}},   {100, {1208, 0}},  {101, {1208, 0}},  {103, {1209, 0}},  {107, {1304, 0}},
    {110, {1300, 0}},  {120, {1208, 0}},  {121, {1209, 0}},
};

static uint32_t known_or_future(uint32_t release)
{
    return release > newest->release ? RELEASE_FUTURE : release;
}

uint32_t release_for_ptx(uint32_t version)
{
    if (version < releases[0].ptx)
        return 0;
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].ptx >= version)
            return releases[i].release;
    return RELEASE_FUTURE;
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
    return known_or_future(release < 1100 ? release : release / 100 * 100);
}

struct lifetime gpu_lifetime(uint32_t sm)
{
    for (size_t i = 0; i < COUNT(lifetimes); i++)
        if (lifetimes[i].sm == sm)
            return lifetimes[i].lifetime;
    return (struct lifetime){.first = RELEASE_FUTURE};
}

uint32_t next_known_sm(uint32_t sm)
{
    enum { MAXWELL = 50 };
    for (size_t i = 0; i < COUNT(lifetimes); i++)
        if (lifetimes[i].sm > sm && lifetimes[i].sm >= MAXWELL)
            return lifetimes[i].sm;
    return 0;
}

uint32_t newest_release(void)
{
    return newest->release;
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
    if (release == RELEASE_FUTURE)
        return arena_print(arena, "a driver after %" PRIu32, newest->driver);
    const char *name = release_name(arena, release);
    if (!release_driver(release))
        return arena_print(arena, "CUDA %s", name);
    return arena_print(arena, "CUDA %s (driver %" PRIu32 ")", name, release_driver(release));
}

/* Branch 540 is Jetson's alone, and from 540.4 on it is ahead of its number: nvidia-smi prints
 * "CUDA Version: 12.6" in github.com/dusty-nv/jetson-containers/issues/1403. */
static uint32_t release_of_driver(uint64_t branch, uint64_t minor)
{
    if (branch == 540 && minor >= 4)
        return 1206;
    if (branch >= newest->driver + BRANCH_STEP)
        return RELEASE_FUTURE;
    uint32_t release = 0;
    for (size_t i = 0; i < COUNT(releases) && releases[i].driver <= branch; i++)
        release = releases[i].release;
    return release;
}

uint32_t release_from_text(struct span text)
{
    text = span_trim(text);
    uint64_t parts[2] = {0}, part;
    struct span rest = text;
    for (size_t i = 0; rest.data; i++)
        if (!span_number(span_split(&rest, '.'), 10, i < COUNT(parts) ? &parts[i] : &part))
            return 0;
    if (parts[0] > 9999)
        return 0;
    if (parts[0] >= LEAST_BRANCH)
        return release_of_driver(parts[0], parts[1]);
    const uint32_t release = read_release(text);
    return release < releases[0].release ? 0 : known_or_future(release);
}
