/* The columns of a table, and how a row gives its value for one. */
#ifndef SRC_TABLE_COLUMN_H
#define SRC_TABLE_COLUMN_H

#include "src/table/mistake.h"
#include "src/table/value.h"

enum column_type {
    COLUMN_NUMBER = 0,
    COLUMN_BYTES,        /* shown to people as "4.0 M" */
    COLUMN_GROWTH,       /* bytes, which may be negative: "+4.0 M" */
    COLUMN_RANGE,        /* the high end; the cell before it has the low one */
    COLUMN_BAR,          /* for people only */
    COLUMN_PLAIN_NUMBER, /* with no commas */
    COLUMN_OFFSET,       /* shown to people in hex */
    COLUMN_FLAG,
    COLUMN_TEXT,
    COLUMN_WORDS, /* any of a few words, in their order */
    COLUMN_PATH,  /* shown to people by its last part */
    COLUMN_NAME,  /* a C++ name, which may be shortened */
    COLUMN_PROSE, /* may be cut at its end */
    COLUMN_TARGET,
    COLUMN_MARK, /* blank when there is none */
    COLUMN_JSON,
};

struct column {
    const char *key;
    const char *heading; /* for people, if the key will not do */
    enum column_type type;
    uint16_t index;     /* of the row's cell, or else for `compute` */
    bool is_on_request; /* it costs time, so it is left out unless it is named */
    bool is_searched;   /* a filter by a word looks in it, though it is prose */
    /* If set, the value is not stored, but worked out from the row's subject when it is wanted. */
    struct value (*compute)(struct arena *arena, void *subject, const struct column *column);
    /* If set, JSON gets this instead: the array of a list, which is words everywhere else. */
    struct value (*compute_json)(struct arena *arena, void *subject, const struct column *column);
    const void *context; /* for those two */
    /* If set, its texts come from a few words, which this lists: "added removed changed". */
    const char *(*words)(struct arena *arena);
};

/* A column that is stored in the row's cells. */
#define CELL(cell, name, title, look)                                                              \
    {                                                                                              \
        .key = (name), .heading = (title), .type = (look), .index = (cell)                         \
    }
/* One whose texts are a few words. */
#define WORD_CELL(cell, name, list)                                                                \
    {                                                                                              \
        .key = (name), .type = COLUMN_TEXT, .index = (cell), .words = (list)                       \
    }

struct column_list {
    const struct column **items;
    size_t count, capacity;
};

struct row {
    void *subject; /* what it is about; without one, the first cell names the row */
    const struct value *cells;
    void *counterpart; /* what the subject is compared with, in a table of pairs; or NULL */
};

struct value row_value(struct arena *arena, const struct row *row, const struct column *column);
/* Adds the same as a member of a JSON object. */
void row_json_member(struct text *json, struct arena *arena, const struct row *row,
                     const struct column *column);

const char *column_heading(const struct column *column);
/* A number, in any of its looks. */
bool column_is_quantity(const struct column *column);
bool column_is_text(const struct column *column);
/* Whether its texts may be cut to fit. */
bool column_is_elastic(const struct column *column);

const struct column *column_named(const struct column_list *columns, struct span key);
/* For what a user types: a key, or else a heading, in which _ can stand for a space or a dash. */
const struct column *column_typed(const struct column_list *columns, struct span word);
/* These two leave out the bars, and the lists unless asked. The names are "name, target, ...". */
struct column_list columns_with_data(struct arena *arena, const struct column_list *columns,
                                     bool with_lists);
const char *column_names(struct arena *arena, const struct column_list *columns, bool with_lists);

struct mistake no_such_key(struct arena *arena, struct span word, size_t position);

enum { MAX_SORT_KEYS = 8 };
enum key_list_use { KEYS_TO_SHOW, KEYS_TO_SORT_BY };

/* Keys with commas, as the user typed them: "id,name", or to sort by, "-spills,name". */
struct key_list {
    struct column_list columns; /* all that were found, even after a mistake */
    bool descends[MAX_SORT_KEYS];
    struct mistake mistake; /* the first */
};

struct key_list key_list_parse(struct arena *arena, const struct column_list *columns,
                               const char *text, enum key_list_use use);

#endif
