/* The spellings of GPUs and targets, and their order. */
#include "src/gpus/gpus.h"

#include <stdio.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/gpus/devices.h"
#include "src/gpus/releases.h"

static bool take(struct span *text, const char *prefix)
{
    const bool found = span_starts(*text, span_of(prefix));
    if (found)
        *text = span_from(*text, strlen(prefix));
    return found;
}

static struct span take_digits(struct span *text)
{
    size_t count = 0;
    while (is_digit(span_byte(*text, count)))
        count++;
    const struct span digits = span_slice(*text, 0, count);
    *text = span_from(*text, count);
    return digits;
}

/* "90a" or "9.0a". */
static bool read_capability(struct span text, struct gpu *gpu)
{
    uint64_t sm, minor;
    if (!span_number(take_digits(&text), 10, &sm) || sm > 999)
        return false;
    if (take(&text, ".")) {
        if (!span_number(take_digits(&text), 10, &minor) || minor > 9)
            return false;
        sm = sm * 10 + minor;
    }
    if (sm < 10 || sm > 999 || (text.size && !span_is(text, "a") && !span_is(text, "f")))
        return false;
    *gpu = (struct gpu){
        .vendor = VENDOR_NVIDIA, .sm = (uint32_t)sm, .suffix = (char)span_byte(text, 0)};
    /* Not by snprintf, as this runs for each kernel. */
    char *end = stpcpy(gpu->name, "sm_");
    for (uint64_t unit = sm < 100 ? 10 : 100; unit; unit /= 10)
        *end++ = (char)('0' + sm / unit % 10);
    *end = gpu->suffix;
    return true;
}

/* Puts "90a", "1100" and "10-3-generic" in order of version. 0 if it is no such thing. */
static uint64_t amd_version(struct span text)
{
    uint64_t major, rest = 0;
    if (span_ends(text, SPAN("-strict"))) /* the first silicon of gfx1250, a target of its own */
        text.size -= strlen("-strict");
    if (span_ends(text, SPAN("-generic"))) {
        if (!span_number(take_digits(&text), 10, &major) || major > 99 || !take(&text, "-"))
            return 0;
        if (span_is(text, "generic"))
            return major << 8 | 0xff;
        const bool valid = span_number(take_digits(&text), 10, &rest) && span_is(text, "-generic");
        return valid && rest <= 9 ? major << 8 | rest << 4 | 0xf : 0;
    }
    if (text.size < 3 || text.size > 4 || !is_digit(span_byte(text, text.size - 2)) ||
        !span_number(span_slice(text, 0, text.size - 2), 10, &major) ||
        !span_number(span_from(text, text.size - 2), 16, &rest))
        return 0;
    return major ? major << 8 | rest : 0;
}

static bool read_feature(struct span text, struct gpu *gpu)
{
    enum feature *feature = NULL;
    if (take(&text, "xnack"))
        feature = &gpu->xnack;
    else if (take(&text, "sramecc"))
        feature = &gpu->sramecc;
    if (!feature || *feature != FEATURE_ANY || !(span_is(text, "+") || span_is(text, "-")))
        return false;
    *feature = span_is(text, "+") ? FEATURE_ON : FEATURE_OFF;
    return true;
}

/* What follows "gfx". */
static bool read_processor(struct span text, struct gpu *gpu)
{
    static const char *const sramecc[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":sramecc-", [FEATURE_ON] = ":sramecc+"};
    static const char *const xnack[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":xnack-", [FEATURE_ON] = ":xnack+"};
    const struct span version = span_split(&text, ':');
    if (version.size + sizeof "gfx" > sizeof gpu->processor || !amd_version(version))
        return false;
    *gpu = (struct gpu){.vendor = VENDOR_AMD};
    while (text.data)
        if (!read_feature(span_split(&text, ':'), gpu))
            return false;
    snprintf(gpu->processor, sizeof gpu->processor, "gfx%.*s", (int)version.size, version.data);
    snprintf(gpu->name, sizeof gpu->name, "%s%s%s", gpu->processor, sramecc[gpu->sramecc],
             xnack[gpu->xnack]);
    return true;
}

struct gpu gpu_from_target(struct span target)
{
    struct gpu gpu;
    bool valid = false;
    if (take(&target, "gfx"))
        valid = read_processor(target, &gpu);
    else if (take(&target, "sm_") || take(&target, "compute_") || take(&target, "lto_"))
        valid = read_capability(target, &gpu);
    return valid ? gpu : (struct gpu){0};
}

/* "geforce rtx 4090", "a100-sxm4-80gb", "mi300x:xnack-". */
static struct gpu read_product(struct span text)
{
    const struct span name = span_until(text, ':');
    const struct product product = product_named(name);
    const char *target = product.target;
    const struct span features = span_from(text, name.size);
    if (!target || memchr(span_chars(features), '\0', features.size))
        return (struct gpu){0};
    /* What the user says about sramecc replaces what the product suggests. */
    const bool overridden = span_find(features, SPAN("sramecc")) != NOT_FOUND;
    const struct span base = overridden ? span_until(span_of(target), ':') : span_of(target);
    char spelled[2 * MAX_PRODUCT_SIZE];
    snprintf(spelled, sizeof spelled, "%.*s%.*s", (int)base.size, span_chars(base),
             (int)features.size, span_chars(features));
    struct gpu gpu = gpu_from_target(span_of(spelled));
    if (gpu.vendor != VENDOR_NONE)
        gpu.host = product.host;
    return gpu;
}

bool gpu_from_text(struct span text, struct gpu *gpu)
{
    *gpu = (struct gpu){0};
    text = span_trim(text);
    uint8_t lowered[MAX_PRODUCT_SIZE] = {0};
    if (text.size > sizeof lowered)
        return false;
    for (size_t i = 0; i < text.size; i++)
        lowered[i] = is_letter(text.data[i]) ? text.data[i] | 0x20 : text.data[i];
    text.data = lowered;
    take(&text, "amdgcn-amd-amdhsa--"); /* as rocminfo prints it */

    *gpu = gpu_from_target(text);
    if (gpu->vendor == VENDOR_NONE)
        *gpu = read_product(text);
    if (gpu->vendor != VENDOR_NONE)
        return true;
    /* A bare 906 is more likely a gfx number than an SM. */
    const bool marked = take(&text, "sm") || span_count(text, '.');
    struct gpu numbered;
    if (!read_capability(text, &numbered) || (!marked && numbered.sm >= 600))
        return false;
    *gpu = numbered;
    return true;
}

static struct span generation_members(struct span name)
{
    static const char *const generations[][2] = {
        {"Maxwell", "5.0 5.2"}, {"Pascal", "6.0 6.1"},
        {"Volta", "7.0"},       {"Turing", "7.5"},
        {"Ampere", "8.0 8.6"},  {"Ada", "8.9"},
        {"Hopper", "9.0"},      {"Blackwell", "10.0 10.3 12.0 12.1"}};
    for (size_t i = 0; i < COUNT(generations); i++)
        if (name.size == strlen(generations[i][0]) &&
            strncasecmp(span_chars(name), generations[i][0], name.size) == 0)
            return span_of(generations[i][1]);
    return name;
}

/* A product's name may have spaces, so those part the items only if nothing else will do. */
static bool add_listed(struct arena *arena, struct gpus *gpus, struct span text,
                       const char *separators)
{
    struct gpu gpu;
    text = span_trim(text);
    if (!*separators && span_ends(text, SPAN("+PTX")))
        text.size -= strlen("+PTX");
    if (!text.size)
        return true;
    if (!span_count(text, ';') && !span_count(text, ',') && gpu_from_text(text, &gpu)) {
        PUSH_IN(arena, gpus, gpu);
        return true;
    }
    if (!*separators)
        return generation_members(text).data != text.data &&
               add_listed(arena, gpus, generation_members(text), " ");
    while (text.data)
        if (!add_listed(arena, gpus, span_split(&text, (uint8_t)*separators), separators + 1))
            return false;
    return true;
}

struct gpus gpus_from_text(struct arena *arena, struct span text)
{
    struct gpus gpus = {0};
    return add_listed(arena, &gpus, text, ";, ") ? gpus : (struct gpus){0};
}

static uint64_t target_rank(struct span target)
{
    const struct gpu gpu = gpu_from_target(target);
    if (gpu.vendor == VENDOR_NONE)
        return UINT64_MAX;
    const uint64_t version =
        gpu.vendor == VENDOR_AMD ? amd_version(span_from(span_of(gpu.processor), 3)) : gpu.sm;
    return (uint64_t)gpu.vendor << 32 | version;
}

int target_compare(struct span a, struct span b)
{
    if (span_equal(a, b))
        return 0;
    const int order = compare_u64(target_rank(a), target_rank(b));
    return order ? order : span_compare(a, b);
}

static uint64_t amd_major(const struct gpu *gpu)
{
    return amd_version(span_from(span_of(gpu->processor), strlen("gfx"))) >> 8;
}

bool gpus_share_architecture(const struct gpu *a, const struct gpu *b)
{
    return a->vendor == b->vendor && current_sm(a->sm) / 10 == current_sm(b->sm) / 10 &&
           strcmp(a->processor, b->processor) == 0;
}

bool gpu_is_newer(const struct gpu *a, const struct gpu *b)
{
    if (a->vendor != b->vendor)
        return false;
    if (a->vendor != VENDOR_AMD)
        return current_sm(a->sm) > current_sm(b->sm);
    return (amd_major(a) >= 10) == (amd_major(b) >= 10) &&
           target_rank(span_of(a->processor)) > target_rank(span_of(b->processor));
}

struct span target_prefix(struct span target)
{
    static const struct span prefixes[] = {SPAN_INIT("sm_"), SPAN_INIT("gfx")};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (span_starts(target, prefixes[i]))
            return prefixes[i];
    return (struct span){0};
}

/* ---- Lists of GPUs ---- */

void gpus_add(struct arena *arena, struct gpus *gpus, struct gpu gpu)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (strcmp(gpus->items[i].name, gpu.name) == 0)
            return;
    PUSH_IN(arena, gpus, gpu);
}

int compare_gpus(const void *left, const void *right)
{
    const struct gpu *a = left, *b = right;
    return target_compare(span_of(a->name), span_of(b->name));
}

void sort_gpus(struct gpus *gpus)
{
    sort_array(gpus->items, gpus->count, sizeof(struct gpu), compare_gpus);
}

const struct gpu future_gpus = {VENDOR_NVIDIA, "future GPUs", .sm = 990};

struct gpus known_amd_gpus(struct arena *arena)
{
    struct gpus gpus = {0};
    for (size_t i = 0; amd_device_at(i); i++) {
        for (struct span rest = span_of(amd_device_at(i)->processors); rest.size;) {
            const struct span processor = span_split(&rest, ' ');
            if (!span_ends(processor, SPAN("-generic")))
                PUSH_IN(arena, &gpus, gpu_from_target(processor));
        }
    }
    sort_gpus(&gpus);
    return gpus;
}

bool gpus_are_equal(const struct gpu *a, const struct gpu *b)
{
    return strcmp(a->name, b->name) == 0 && a->release == b->release && a->host == b->host;
}

const char *gpu_names(struct arena *arena, const struct gpus *gpus)
{
    struct text names = {.arena = arena};
    for (size_t i = 0; i < gpus->count; i++) {
        text_separate(&names, ", ");
        text_put(&names, gpus->items[i].name);
    }
    return span_chars(text_span(&names));
}

/* A range can pass over the others: embedded parts, and those that are only announced. */
static bool is_mainstream(uint32_t sm)
{
    return nvidia_device(sm) && !nvidia_is_embedded(sm);
}

static uint32_t next_mainstream(uint32_t sm)
{
    do
        sm = next_known_sm(sm);
    while (sm && !is_mainstream(sm));
    return sm;
}

static bool has_sm(const struct gpus *gpus, uint32_t sm)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i].sm == sm)
            return true;
    return false;
}

/* The index of the last of three or more mainstream GPUs in a row; else `first`. */
static size_t end_of_nvidia_range(const struct gpus *gpus, size_t first)
{
    size_t last = first, length = 1;
    for (size_t i = first + 1; i < gpus->count && is_mainstream(gpus->items[first].sm); i++) {
        if (gpus->items[i].sm == next_mainstream(gpus->items[last].sm) && gpus->items[i].sm) {
            last = i;
            length++;
        } else if (is_mainstream(gpus->items[i].sm) ||
                   gpu_lifetime(gpus->items[i].sm).first == RELEASE_FUTURE) {
            break;
        }
    }
    return length > 2 ? last : first;
}

/* People look for AMD's processors by name, so only a run of more than one family is a range. */
static size_t end_of_amd_range(const struct gpus *gpus, size_t first)
{
    enum { SHORTEST = 10 };
    if (gpus->count - first < SHORTEST)
        return first;
    struct arena arena = {0};
    const struct gpus known = known_amd_gpus(&arena);
    size_t end = first;
    for (size_t k = lower_bound(&gpus->items[first], known.items, known.count, sizeof(struct gpu),
                                compare_gpus);
         k < known.count && end < gpus->count && !compare_gpus(&known.items[k], &gpus->items[end]);
         k++)
        end++;
    arena_free(&arena);
    return end - first < SHORTEST ? first : end - 1;
}

const char *gpu_ranges(struct arena *arena, const struct gpus *gpus)
{
    struct text ranges = {.arena = arena};
    for (size_t i = 0; i < gpus->count; i++) {
        const struct gpu *first = &gpus->items[i];
        i = first->vendor == VENDOR_AMD ? end_of_amd_range(gpus, i) : end_of_nvidia_range(gpus, i);
        const struct gpu *last = &gpus->items[i];
        text_separate(&ranges, gpu_is_future(first) ? " and " : ", ");
        text_put(&ranges, first->name);
        if (last == first)
            continue;
        text_print(&ranges, " to %s", last->name);
        size_t gaps = 0;
        for (uint32_t sm = next_known_sm(first->sm); sm && sm < last->sm; sm = next_known_sm(sm))
            if (!has_sm(gpus, sm))
                text_print(&ranges, "%ssm_%" PRIu32, gaps++ ? ", " : " (not ", sm);
        text_put(&ranges, gaps ? ")" : "");
    }
    return span_chars(text_span(&ranges));
}
