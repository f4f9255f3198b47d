/* Searching the bytes that the hex or the text pane shows. */
#include "ui/work/find.h"
#include "ui/work/window.h"

enum { SLICE = 1 << 20 };

struct byte_search {
    struct errand errand;
    struct place within;
    struct span needle;
    uint64_t cursor, found; /* in the space; UNKNOWN if there is no match */
    bool backwards;
};

/* The first or last match that starts in [from, to). */
static uint64_t search_range(const struct byte_search *search, const struct lease *lease,
                             uint64_t from, uint64_t to)
{
    uint64_t found = UNKNOWN;
    while (from < to && found == UNKNOWN && !search->errand.cancel) {
        const uint64_t size = min_u64(to - from, SLICE);
        const uint64_t start = search->backwards ? to - size : from;
        const struct span slice = span_slice(lease->bytes, start, size + search->needle.size - 1);
        for (size_t at = 0, next;
             (next = span_find(span_from(slice, at), search->needle)) != NOT_FOUND;) {
            found = start + at + next;
            at = search->backwards ? at + next + 1 : slice.size;
        }
        lease_passed(lease, size);
        from += search->backwards ? 0 : size;
        to -= search->backwards ? size : 0;
    }
    return found;
}

static void run(struct errand *errand, struct task *task)
{
    struct byte_search *search = (struct byte_search *)errand;
    struct lease lease;
    search->found = UNKNOWN;
    if (!lease_begin(task, search->within, &lease))
        return;
    const uint64_t base = search->within.at.offset;
    const uint64_t split = min_u64(
        search->cursor - min_u64(search->cursor, base) + !search->backwards, lease.bytes.size);
    const uint64_t edges[] = {0, split, lease.bytes.size};
    for (size_t turn = 0; turn < 2 && search->found == UNKNOWN; turn++) {
        const size_t half = search->backwards ? turn : 1 - turn;
        search->found =
            add_capped(base, search_range(search, &lease, edges[half], edges[half + 1]));
    }
    lease_end(&lease);
}

static void finish(struct errand *errand, struct explorer *explorer)
{
    const struct byte_search *search = (struct byte_search *)errand;
    if (search->within.space != explorer->at.highlight.space)
        return;
    if (search->found == UNKNOWN) {
        tell(explorer, ROLE_WARNING, "not found in these bytes");
        return;
    }
    remember(explorer);
    show_place(explorer,
               (struct place){search->within.space, {search->found, search->needle.size}});
    if (search->backwards ? search->found >= search->cursor : search->found <= search->cursor)
        tell(explorer, ROLE_PLAIN, "went round past the %s", search->backwards ? "start" : "end");
}

/* "7f 45 4c" and "0x7f454c" are bytes. Empty for anything else. */
static struct span read_hex(struct arena *arena, struct span typed)
{
    const bool is_joined = span_starts(typed, SPAN("0x"));
    struct text bytes = {.arena = arena};
    for (struct span rest = span_from(typed, is_joined ? 2 : 0); rest.size;) {
        uint64_t value;
        if (rest.size < 2 || !span_number(span_slice(rest, 0, 2), 16, &value) ||
            (!is_joined && rest.size > 2 && rest.data[2] != ' '))
            return (struct span){0};
        text_add(&bytes, (struct span){&(uint8_t){(uint8_t)value}, 1});
        rest = span_trim(span_from(rest, 2));
    }
    return text_span(&bytes);
}

void find_bytes(struct explorer *explorer, const char *typed, bool backwards)
{
    static const struct errand_type type = {sizeof(struct byte_search), run, finish, NULL};
    struct node *space = explorer->at.highlight.space;
    if (!space) {
        tell(explorer, ROLE_PLAIN, "a directory has no bytes of its own");
        return;
    }
    struct byte_search *search = errand_create(&type);
    struct span text = arena_copy(&search->errand.arena, span_of(typed));
    search->within = (struct place){space, {0, space_size(space)}};
    if (explorer->at.focus == PANE_TEXT)
        search->within = node_contents(selected_object(explorer));
    else if (text.size > 2 && text.data[0] == '"' && span_ends(text, SPAN("\"")))
        text = span_slice(text, 1, text.size - 2);
    else
        search->needle = read_hex(&search->errand.arena, text);
    search->needle = search->needle.size ? search->needle : text;
    search->cursor = explorer->at.cursor;
    search->backwards = backwards;
    lane_start(&explorer->lanes[LANE_FIND], &search->errand);
}
