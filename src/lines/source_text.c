#include "src/lines/source_text.h"

#include "src/base/printable.h"
#include "src/base/small_file.h"

enum { TAB_WIDTH = 4, MAX_LINE_SIZE = 2000 };

/* NULL if no map fits. A prefix ends where a part of the path does. */
static const char *mapped_path(struct arena *arena, const char *path,
                               const struct source_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++) {
        struct span new = span_of(maps->items[i]);
        const struct span old = span_split(&new, '=');
        if (!span_starts(span_of(path), old))
            continue;
        const char *rest = path + old.size;
        if (*rest && !strchr("/\\", *rest) && !span_ends(old, SPAN("/")) &&
            !span_ends(old, SPAN("\\")))
            continue;
        struct text joined = {.arena = arena};
        text_print(&joined, "%s%s%s", new.size ? span_chars(new) : ".",
                   *rest && !strchr("/\\", *rest) ? "/" : "", rest);
        for (size_t at = new.size; at < joined.size; at++) /* it may have been built on Windows */
            joined.bytes[at] = joined.bytes[at] == '\\' ? '/' : joined.bytes[at];
        return span_chars(text_span(&joined));
    }
    return NULL;
}

static void split_lines(struct arena *arena, struct source_text *text, struct span rest,
                        uint8_t separator)
{
    const struct span mark = SPAN("\xef\xbb\xbf");
    for (rest = span_from(rest, span_starts(rest, mark) ? mark.size : 0); rest.size;) {
        struct span line = span_split(&rest, separator);
        line.size -= span_ends(line, SPAN("\r"));
        PUSH_IN(arena, &text->lines, line);
    }
}

/* A copy has another time, so that of a file which has moved says nothing. */
static const char *staleness(const struct source_name *name, const struct small_file *file,
                             bool has_moved, int64_t built)
{
    if (name->size && name->size != file->bytes.size)
        return "stale: its size is not the one that was compiled";
    if (has_moved)
        return NULL;
    if (name->changed)
        return name->changed == (uint64_t)file->changed
                   ? NULL
                   : "stale: it was saved after it was compiled";
    return file->changed > built ? "perhaps stale: it is newer than the binary" : NULL;
}

struct source_text source_text_read(struct arena *arena, const struct source_name *name,
                                    const struct source_maps *maps, int64_t built)
{
    const char *mapped = mapped_path(arena, name->path, maps);
    struct source_text text = {.name = name, .path = mapped ? mapped : name->path};
    const struct small_file file = read_small_file(arena, text.path, MAX_SOURCE_SIZE);
    text.fault = file.exists
                     ? file.error
                     : "it is not there; --source-map OLD=NEW finds sources that have moved";
    if (span_starts(file.bytes, SPAN("\xff\xfe")) || span_starts(file.bytes, SPAN("\xfe\xff")))
        text.fault = "it is UTF-16: save it as UTF-8";
    if (text.fault)
        return text;
    split_lines(arena, &text, file.bytes, '\n');
    text.warning = staleness(name, &file, mapped != NULL, built);
    return text;
}

struct source_text source_text_of(struct arena *arena, const struct source_name *name,
                                  struct span bytes, uint8_t separator)
{
    struct source_text text = {.name = name, .path = name->path};
    if (bytes.size > MAX_SOURCE_SIZE)
        text.fault = "it is over the limit of 16 MiB";
    else
        split_lines(arena, &text, arena_copy(arena, bytes), separator);
    return text;
}

struct span source_line(struct arena *arena, const struct source_text *text, uint32_t line)
{
    struct text shown = {.arena = arena};
    if (!line || line > text->lines.count)
        return SPAN("");
    for (struct span rest = span_slice(text->lines.items[line - 1], 0, MAX_LINE_SIZE); rest.size;) {
        text_printable(&shown, span_split(&rest, '\t'), terminal_charset());
        if (rest.size)
            text_repeat(&shown, " ", TAB_WIDTH - text_width(text_span(&shown)) % TAB_WIDTH);
    }
    return text_span(&shown);
}
