/*
 * PyTorch's traces, which its library Kineto writes: JSON with an array of events.
 *
 * They reach 2 GB, and the events of Python calls may be invalid JSON, with bare quotes that would
 * derail any parser. So the text is searched for what marks a launch or a device, and jansson gets
 * only the object around each mark.
 */
#include <jansson.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "src/profile/read.h"

enum {
    MAX_EVENT_SIZE = 512 << 10, /* on each side of its mark */
    MAX_DEVICES = 64,
    CALL_SLOTS = 1 << 21,
    MAX_CALL_SHAPES = 1 << 17,
};
#define MAX_MEMO_SIZE (8 * MIB)
#define SPARE_EFFORT (64 * MIB)

/* What an event says, apart from its times and ids. That repeats, so it is parsed only once. */
struct event {
    struct name text;
    enum { EVENT_UNREAD, EVENT_OTHER, EVENT_KERNEL, EVENT_HIP_CALL } type;
    struct span name;
    struct launch_shape shape;
    uint32_t device;
    uint32_t call_shape; /* of a call: 1 + its index among the trace's */
};

/* On AMD, the shape of a launch is in the earlier event of the call that has its correlation id. */
struct hip_call {
    uint32_t correlation, shape;
};

struct trace {
    struct profile *profile;
    uint64_t base;   /* of the text at hand, in the file */
    size_t searched; /* in that text */
    uint8_t opener;  /* of the whole file */
    struct store *memo;
    struct text steady;
    struct hip_call *calls; /* by the low bits of their ids */
    VECTOR(struct launch_shape) call_shapes;
    struct device {
        uint32_t major, minor, processors;
        bool is_listed, is_used;
    } devices[MAX_DEVICES];
    bool has_amd_device;
    uint64_t register_marks, launches_with_registers;
    uint64_t effort; /* the bytes that were gone through to find objects */
};

/* ---- Finding an object in text that is not sound as a whole ---- */

/* Of the quote that opens the string which ends at `end`. 0 if there is none. */
static size_t string_start(struct span text, size_t end)
{
    for (;;) {
        end = span_find_last(span_slice(text, 0, end), '"');
        if (end == NOT_FOUND)
            return 0;
        if (span_byte(text, end - 1) != '\\')
            return end;
    }
}

/* Of the brace that is still open at the end of the text, which is in no string; or NOT_FOUND. */
static size_t object_start(struct span text)
{
    size_t depth = 0;
    for (size_t at = text.size; at--;) {
        if (text.data[at] == '"')
            at = string_start(text, at);
        else if (text.data[at] == '}')
            depth++;
        else if (text.data[at] == '{' && !depth--)
            return at;
    }
    return NOT_FOUND;
}

/* Of the string that the text starts with; all of the text if it has no end. */
static size_t string_size(struct span text)
{
    for (size_t end = 1; end < text.size; end++) {
        end += span_until(span_from(text, end), '"').size;
        size_t backslashes = 0;
        while (text.data[end - 1 - backslashes] == '\\')
            backslashes++;
        if (end < text.size && backslashes % 2 == 0)
            return end + 1;
    }
    return text.size;
}

static struct span number_at(struct span text)
{
    size_t size = 0;
    while (size < text.size && text.data[size] &&
           strchr("0123456789.+-eE: \t\r\n", text.data[size]))
        size++;
    return span_slice(text, 0, size);
}

/* Of a member's value, which follows its key. Negative if it is no number. */
static double number_in(struct span after_key)
{
    char digits[48] = "", *end;
    const struct span number = span_trim(span_from(span_trim(after_key), 1));
    memcpy(digits, span_chars(number), min_u64(number.size, sizeof digits - 1));
    const double value = strtod(digits, &end);
    return *digits && !*end ? value : -1;
}

struct found {
    size_t size; /* 0 if the object has no end */
    double microseconds, correlation;
};

static bool differs_in_each_event(struct span key)
{
    static const struct span keys[] = {SPAN_INIT("\"ts\""),          SPAN_INIT("\"dur\""),
                                       SPAN_INIT("\"correlation\""), SPAN_INIT("\"External id\""),
                                       SPAN_INIT("\"external id\""), SPAN_INIT("\"queued\"")};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (span_equal(key, keys[i]))
            return true;
    return false;
}

/* Copies the object that the text starts with to `steady`, with 0 for its times and ids. */
static struct found copy_steady_part(struct text *steady, struct span text)
{
    struct found found = {.microseconds = -1, .correlation = -1};
    size_t depth = 0, copied = 0;
    steady->size = 0;
    for (size_t at = 0; at < text.size && !found.size;) {
        const uint8_t c = text.data[at];
        if (c != '"') {
            at++;
            depth += (size_t)(c == '{') - (size_t)(c == '}');
            found.size = depth ? 0 : at;
            continue;
        }
        const struct span key = span_slice(text, at, string_size(span_from(text, at)));
        at += key.size;
        const struct span value =
            differs_in_each_event(key) ? number_at(span_from(text, at)) : SPAN("");
        if (span_trim(value).size < 2)
            continue;
        if (depth == 1 && span_is(key, "\"dur\""))
            found.microseconds = number_in(value);
        else if (span_is(key, "\"correlation\""))
            found.correlation = number_in(value);
        text_add(steady, span_slice(text, copied, at - copied));
        text_put(steady, ":0");
        copied = at += value.size;
    }
    if (found.size)
        text_add(steady, span_slice(text, copied, found.size - copied));
    return found;
}

static void lose(struct trace *trace, size_t mark, const char *cause)
{
    profile_lose(trace->profile, "the event at byte %" PRIu64 " cannot be read: %s",
                 trace->base + mark, cause);
}

/* The object in which a string starts at `mark`. */
static struct found find_object(struct trace *trace, struct span text, size_t mark)
{
    const size_t first = mark - min_u64(mark, MAX_EVENT_SIZE);
    const size_t start = object_start(span_slice(text, first, mark - first));
    struct found found = {0};
    if (start != NOT_FOUND)
        found = copy_steady_part(
            &trace->steady, span_slice(text, first + start, mark - first - start + MAX_EVENT_SIZE));
    trace->effort += found.size ? found.size : 2 * MAX_EVENT_SIZE;
    if (found.size && first + start + found.size > mark)
        found.size += first + start - mark; /* from the mark on */
    else
        found.size = 0;
    if (!found.size)
        lose(trace, mark, "it is truncated, or its quotes or braces do not pair");
    return found;
}

static json_t *parse_steady_part(struct trace *trace, size_t mark)
{
    json_error_t error;
    json_t *object = json_loadb(span_chars(text_span(&trace->steady)), trace->steady.size,
                                JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    if (!object)
        lose(trace, mark, error.text);
    return object;
}

/* ---- Events ---- */

static uint32_t count_of(const json_t *value)
{
    const double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < UINT32_MAX ? (uint32_t)number
                                                                       : FIGURE_UNKNOWN;
}

static struct span text_in(const json_t *object, const char *key)
{
    return span_of(json_string_value(json_object_get(object, key)));
}

static struct launch_shape shape_in(const json_t *args)
{
    struct launch_shape shape = launch_shape_unknown();
    for (size_t i = 0; i < 3; i++) {
        shape.block[i] = count_of(json_array_get(json_object_get(args, "block"), i));
        shape.grid[i] = count_of(json_array_get(json_object_get(args, "grid"), i));
    }
    shape.registers = count_of(json_object_get(args, "registers per thread"));
    shape.all_shared = count_of(json_object_get(args, "shared memory"));
    return shape;
}

static void read_hip_call(struct trace *trace, struct event *event)
{
    if (trace->call_shapes.count == MAX_CALL_SHAPES)
        return;
    struct launch_shape shape = event->shape;
    shape.dynamic_shared = shape.all_shared; /* it is the call's argument */
    shape.all_shared = FIGURE_UNKNOWN;
    if (span_is(event->name, "hipExtModuleLaunchKernel") ||
        span_is(event->name, "hipHccModuleLaunchKernel"))
        grid_from_threads(&shape);
    PUSH(&trace->call_shapes, shape);
    event->call_shape = (uint32_t)trace->call_shapes.count;
    event->type = EVENT_HIP_CALL;
}

static void read_event(struct trace *trace, struct event *event, const json_t *object)
{
    const json_t *args = json_object_get(object, "args");
    const struct span category = text_in(object, "cat");
    event->type = EVENT_OTHER;
    event->name = store_name(trace->memo, text_in(object, "name"))->text;
    event->shape = shape_in(args);
    event->device = count_of(json_object_get(args, "device"));
    if (!span_is(category, "kernel") && !span_is(category, "Kernel"))
        read_hip_call(trace, event);
    else if (span_is(text_in(object, "ph"), "X") || json_object_get(object, "dur"))
        event->type = EVENT_KERNEL;
}

static void add_launch(struct trace *trace, const struct event *event, uint64_t time_ns,
                       uint32_t correlation)
{
    struct launch launch = {event->name, .calls = 1, .time_ns = time_ns, .shape = event->shape};
    const struct hip_call *call = trace->calls ? &trace->calls[correlation % CALL_SLOTS] : NULL;
    if (launch.shape.registers != FIGURE_UNKNOWN)
        trace->launches_with_registers++;
    else if (call && call->shape && call->correlation == correlation)
        launch.shape = trace->call_shapes.items[call->shape - 1];
    else /* only the call tells whether it is in blocks or in threads */
        memset(launch.shape.grid, 0xff, sizeof launch.shape.grid);
    trace->devices[min_u64(event->device, MAX_DEVICES - 1)].is_used = true;
    profile_add(trace->profile, &launch);
}

static void take_event(struct trace *trace, const struct event *event, struct found found,
                       size_t mark)
{
    const bool has_id = found.correlation >= 0 && found.correlation < UINT32_MAX;
    const uint32_t correlation = has_id ? (uint32_t)found.correlation : FIGURE_UNKNOWN;
    if (event->type == EVENT_HIP_CALL && has_id) {
        if (!trace->calls)
            trace->calls = allocate(CALL_SLOTS, sizeof *trace->calls);
        trace->calls[correlation % CALL_SLOTS] = (struct hip_call){correlation, event->call_shape};
    } else if (event->type == EVENT_KERNEL) {
        if (event->name.size && found.microseconds >= 0 && found.microseconds < 1e15)
            add_launch(trace, event, (uint64_t)(found.microseconds * 1000 + 0.5), correlation);
        else
            lose(trace, mark, "it lacks a name or a duration");
    }
}

/* ---- Marks. Each function returns how many bytes from its mark on it is done with. ---- */

static bool is_value_of(struct span text, size_t quote, struct span key)
{
    size_t end = quote;
    while (end && quote - end < 64 && (is_space(text.data[end - 1]) || text.data[end - 1] == ':'))
        end--;
    return span_ends(span_slice(text, 0, end), key);
}

/* It may end the category "kernel", or the name of a call such as "hipLaunchKernel". */
static size_t on_kernel_word(struct trace *trace, struct span text, size_t mark)
{
    size_t quote = mark;
    while (quote && mark - quote < 64 && is_letter(text.data[quote]))
        quote--;
    const struct span word = span_slice(text, quote, mark - quote);
    const bool is_launch = word.size == 2 && is_value_of(text, quote, SPAN("\"cat\""));
    const bool is_call = span_starts(word, SPAN("\"hip")) &&
                         span_find(word, SPAN("Launch")) != NOT_FOUND &&
                         is_value_of(text, quote, SPAN("\"name\""));
    const struct found found =
        is_launch || is_call ? find_object(trace, text, quote) : (struct found){0};
    if (!found.size)
        return 0;
    if (trace->memo && store_size(trace->memo) > MAX_MEMO_SIZE) {
        store_destroy(trace->memo);
        trace->memo = NULL;
    }
    if (!trace->memo)
        trace->memo = store_create(sizeof(struct event));
    struct event *event = (struct event *)store_name(trace->memo, text_span(&trace->steady));
    if (event->type == EVENT_UNREAD) {
        json_t *object = parse_steady_part(trace, quote);
        if (!object)
            return 0;
        read_event(trace, event, object);
        json_decref(object);
    }
    take_event(trace, event, found, quote);
    return found.size - word.size;
}

static size_t on_device(struct trace *trace, struct span text, size_t mark)
{
    const struct found found = find_object(trace, text, mark);
    json_t *object = found.size ? parse_steady_part(trace, mark) : NULL;
    if (!object)
        return 0;
    const uint32_t id = count_of(json_object_get(object, "id"));
    struct device *device = &trace->devices[min_u64(id, MAX_DEVICES - 1)];
    device->major = count_of(json_object_get(object, "computeMajor"));
    device->minor = count_of(json_object_get(object, "computeMinor"));
    device->processors = count_of(json_object_get(object, "numSms"));
    device->is_listed = true;
    trace->has_amd_device |= count_of(json_object_get(object, "warpSize")) == 64 ||
                             json_object_get(object, "maxSharedMemoryPerMultiProcessor") ||
                             span_starts(text_in(object, "name"), SPAN("AMD"));
    json_decref(object);
    return found.size;
}

/* A second witness of a launch, in case the first is damaged. */
static size_t on_registers(struct trace *trace, struct span text, size_t mark)
{
    (void)text, (void)mark;
    trace->register_marks++;
    return 0;
}

static size_t on_hole(struct trace *trace, struct span text, size_t mark)
{
    profile_lose(trace->profile, "there are zeros in place of text at byte %" PRIu64,
                 trace->base + mark);
    return text.size - mark;
}

static const struct {
    struct span text;
    size_t (*take)(struct trace *trace, struct span text, size_t mark);
} marks[] = {
    {SPAN_INIT("ernel\""), on_kernel_word},
    {SPAN_INIT("\"computeMajor\""), on_device},
    {SPAN_INIT("\"registers per thread\""), on_registers},
    {SPAN_INIT("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), on_hole},
};

/* ---- The end ---- */

/* Whether an array of objects ends just within the outermost object, or is the outermost itself. */
static bool ends_whole(struct span text, uint8_t opener)
{
    text = span_trim(text);
    if (span_byte(text, text.size - 1) != (opener == '[' ? ']' : '}'))
        return false;
    size_t depth = opener == '[';
    uint8_t next = 0;
    for (size_t at = text.size; at--;) {
        const uint8_t c = text.data[at];
        if (c == '"')
            at = string_start(text, at);
        else if (next == ']' && depth == 2 && (c == '}' || c == '['))
            return true;
        else if (c == '}' || c == ']')
            depth++;
        else if ((c == '{' || c == '[') && !--depth)
            return false;
        if (!is_space(c) && c != ',')
            next = c;
    }
    return false;
}

/* HIP's version leaves out the last digit of a processor's name, which few cases make up for. */
static const char *amd_processor(const struct device *device)
{
    if (device->major != 9)
        return NULL;
    if (device->minor == 4 || device->minor == 5)
        return device->minor == 4 ? "gfx942" : "gfx950";
    if (device->processors == 104 || device->processors == 110)
        return "gfx90a";
    return device->processors == 120 ? "gfx908" : NULL;
}

/* AMD's launches number the devices otherwise than its list does. */
static void name_gpus(struct trace *trace)
{
    struct profile *profile = trace->profile;
    profile->vendor = trace->launches_with_registers ? VENDOR_NVIDIA : VENDOR_NONE;
    bool knows_which = profile->vendor == VENDOR_NVIDIA;
    for (size_t i = 0; i < MAX_DEVICES; i++)
        knows_which &= trace->devices[i].is_listed || !trace->devices[i].is_used;
    if (!trace->launches_with_registers && (trace->calls || trace->has_amd_device))
        profile->vendor = VENDOR_AMD;
    const bool is_amd = profile->vendor == VENDOR_AMD;
    for (const struct device *device = trace->devices; device < trace->devices + MAX_DEVICES;
         device++) {
        if (!device->is_listed || (knows_which && !device->is_used))
            continue;
        profile_add_gpu(profile, is_amd ? amd_processor(device)
                                        : arena_print(&profile->arena, "sm_%" PRIu32 "%" PRIu32,
                                                      device->major, device->minor));
    }
}

static void finish(struct trace *trace, struct span text)
{
    if (!ends_whole(text, trace->opener))
        profile_lose(trace->profile, "it is truncated after %" PRIu64 " bytes",
                     trace->base + text.size);
    if (trace->register_marks > trace->launches_with_registers)
        profile_lose(trace->profile,
                     "it has register counts for %" PRIu64 " launches, but only %" PRIu64
                     " are marked as kernels",
                     trace->register_marks, trace->launches_with_registers);
    name_gpus(trace);
    if (trace->memo)
        store_destroy(trace->memo);
    text_free(&trace->steady);
    free(trace->calls);
    free(trace->call_shapes.items);
}

static size_t read_part(struct profile *profile, void *state, struct span text, bool is_last)
{
    struct trace *trace = state;
    trace->profile = profile;
    if (!trace->opener)
        trace->opener = span_byte(span_trim(text), 0);
    const size_t end = is_last ? text.size : text.size - MAX_EVENT_SIZE;
    for (size_t i = 0; i < COUNT(marks); i++) {
        for (size_t at = trace->searched; at < end;) {
            if (trace->effort > 4 * (trace->base + text.size) + SPARE_EFFORT) {
                profile_lose(profile, "its events are nested inside each other");
                break;
            }
            const size_t reach = end - at + marks[i].text.size - 1;
            const size_t found = span_find(span_slice(text, at, reach), marks[i].text);
            if (found == NOT_FOUND)
                break;
            at += found;
            at += max_u64(marks[i].take(trace, text, at), marks[i].text.size);
        }
    }
    if (is_last) {
        finish(trace, text);
        return text.size;
    }
    trace->searched = MAX_EVENT_SIZE;
    trace->base += end - MAX_EVENT_SIZE;
    return end - MAX_EVENT_SIZE;
}

static bool probe(struct span head)
{
    return span_byte(span_trim(head), 0) == '{' &&
           (span_find(head, SPAN("\"traceEvents\"")) != NOT_FOUND ||
            span_find(head, SPAN("\"deviceProperties\"")) != NOT_FOUND);
}

const struct profile_format kineto_format = {probe, .read_part = read_part,
                                             .state_size = sizeof(struct trace)};
