#include "src/profile/csv.h"

#include "src/base/text.h"
#include "src/profile/read.h"

enum { MAX_CELLS = 64, MAX_DIGITS = 19 };

/* nsys writes this above each of its tables. */
#define NSYS_NOTICE "Processing ["

static const struct csv_layout *const layouts[] = {&nsys_summary_layout, &rocprof_layout};

struct csv {
    const struct csv_layout *layout; /* NULL above the header, and below the table */
    const struct csv_layout *found;
    const char *lacking; /* the column without which some line is no header */
    struct text name;
    uint8_t separator;
    size_t width;
    size_t place[MAX_CSV_COLUMNS];
    struct csv_row row;
};

/* ---- Numbers ---- */

void csv_lose(struct csv_row *row, const char *cause)
{
    row->is_lost = true;
    profile_lose(row->profile, "line %" PRIu64 ": %s", row->line, cause);
}

/* A number without its marks. */
struct decimal {
    uint64_t digits;
    int exponent;
    const char *fault;
};

/*
 * The offset of the mark before the fraction, or the size if there is none. Only "1.234" and
 * "1,234" can be read in two ways. In a column of whole numbers they are thousands.
 */
static size_t decimal_point(struct span number, uint8_t known_mark, bool is_whole)
{
    size_t at = number.size;
    while (at && is_digit(number.data[at - 1]))
        at--;
    const uint8_t mark = span_byte(number, at - 1);
    if ((mark != '.' && mark != ',') || span_count(number, mark) > 1)
        return number.size;
    const bool may_be_thousands = number.size - at == 3 && at <= 4 && number.data[0] != '0';
    if (!may_be_thousands || mark == known_mark)
        return at - 1;
    if (known_mark || (is_whole && !span_ends(number, SPAN("000"))))
        return number.size;
    return NOT_FOUND;
}

static struct decimal read_digits(struct span number, size_t point)
{
    struct decimal decimal = {.fault = is_digit(span_byte(number, 0)) ? NULL : "is not a number"};
    size_t group = 0;
    bool is_grouped = false;
    for (size_t i = 0; i <= number.size; i++) {
        const uint8_t c = span_byte(number, i);
        if (is_digit(c)) {
            if (i > point && decimal.digits > UINT64_MAX / 100)
                continue;
            decimal.digits = add_capped(multiply_capped(decimal.digits, 10), c - (unsigned)'0');
            decimal.exponent -= i > point;
            group++;
        } else if (i <= point) {
            /* A space that does not break takes several bytes. */
            const bool is_separator = i == point || c >= 0x80 || (c && strchr(".,' ", c));
            if (!is_separator || (is_grouped && group != 3 && (group || c < 0x80)))
                decimal.fault = "is not a number";
            is_grouped = true;
            group = 0;
        }
    }
    return decimal;
}

static struct decimal read_decimal(struct span cell, uint8_t known_mark, unsigned scale)
{
    const size_t size = min_u64(span_until(cell, 'E').size, span_until(cell, 'e').size);
    const struct span mantissa = span_slice(cell, 0, size);
    const bool is_scientific = size < cell.size;
    const size_t point =
        decimal_point(mantissa, is_scientific ? span_byte(cell, 1) : known_mark, !scale);
    if (point == NOT_FOUND)
        return (struct decimal){.fault =
                                    "is ambiguous: its separator may mark decimals or thousands"};
    struct decimal decimal = read_digits(mantissa, point);
    if (!is_scientific)
        return decimal;
    const uint8_t sign = span_byte(cell, size + 1);
    uint64_t power;
    if (!span_number(span_from(cell, size + 1 + (sign == '+' || sign == '-')), 10, &power) ||
        power > MAX_DIGITS)
        return (struct decimal){.fault = "is not a number"};
    decimal.exponent += sign == '-' ? -(int)power : (int)power;
    if (decimal.exponent > 0 && !decimal.fault)
        decimal.fault = "was rounded by a spreadsheet; use the profiler's original file";
    return decimal;
}

uint64_t csv_number(struct csv_row *row, size_t column, unsigned scale)
{
    const struct span cell = row->cells[column];
    struct decimal decimal = {0};
    size_t plain = 0; /* most cells are only digits, and there are millions */
    for (; plain < min_u64(cell.size, MAX_DIGITS) && is_digit(cell.data[plain]); plain++)
        decimal.digits = 10 * decimal.digits + cell.data[plain] - '0';
    if (!plain || plain < cell.size)
        decimal = read_decimal(cell, row->decimal_mark, scale);
    uint64_t number = decimal.digits;
    int exponent = decimal.exponent + (int)scale;
    for (; exponent > 0; exponent--)
        number = multiply_capped(number, 10);
    for (; exponent < 0; exponent++) {
        if (!scale && number % 10 && !decimal.fault)
            decimal.fault = "is not a whole number";
        number /= 10;
    }
    if (number == UINT64_MAX && !decimal.fault)
        decimal.fault = "is too large";
    if (decimal.fault) {
        row->is_lost = true;
        profile_lose(row->profile, "line %" PRIu64 ": \"%.*s\" %s", row->line, SPAN_PRINT(cell),
                     decimal.fault);
    }
    return number;
}

/* ---- Lines ---- */

struct cells {
    struct span of[MAX_CELLS];
    size_t count; /* up to the last that is not empty */
    bool is_unclosed;
};

/* A quote within a cell stays doubled. No kernel's name has one. */
static void split_line(struct span line, uint8_t separator, struct cells *cells)
{
    cells->count = 0;
    cells->is_unclosed = false;
    for (size_t i = 0; line.size && i < MAX_CELLS; i++) {
        while (span_byte(line, 0) == ' ')
            line = span_from(line, 1);
        size_t end = 0;
        while (span_byte(line, end) == '"')
            end += span_until(span_from(line, end + 1), '"').size + 2;
        cells->is_unclosed |= end > line.size;
        const struct span quoted = span_slice(line, 1, end - 2);
        line = span_from(line, end);
        const struct span bare = span_split(&line, separator);
        cells->of[i] = span_trim(end ? quoted : bare);
        if (cells->of[i].size)
            cells->count = i + 1;
    }
}

static bool is_heading(struct span cell, const char *heading)
{
    for (size_t i = 0; i < cell.size; i++)
        if (is_alphanumeric(cell.data[i]) || cell.data[i] == '%' || cell.data[i] >= 0x80)
            if (!*heading || (cell.data[i] | 0x20) != (*heading++ | 0x20))
                return false;
    return !*heading;
}

static bool take_header(struct csv *csv, const struct cells *cells, const struct csv_layout *layout)
{
    bool has[MAX_CSV_COLUMNS] = {0};
    size_t place[MAX_CSV_COLUMNS] = {0}, found = 0;
    for (size_t i = 0; i < MAX_CSV_COLUMNS && layout->columns[i]; i++) {
        while (place[i] < cells->count && !is_heading(cells->of[place[i]], layout->columns[i]))
            place[i]++;
        found += has[i] = place[i] < cells->count;
    }
    if (layout->lacks(has)) {
        if (found > 2)
            csv->lacking = layout->lacks(has);
        return false;
    }
    memcpy(csv->row.has, has, sizeof has);
    memcpy(csv->place, place, sizeof place);
    csv->width = cells->count;
    csv->found = csv->layout = layout;
    return true;
}

static void look_for_header(struct csv *csv, struct span line)
{
    struct cells cells;
    for (const char *separator = ",;\t|"; *separator && !csv->layout; separator++) {
        csv->separator = (uint8_t)*separator;
        split_line(line, csv->separator, &cells);
        for (size_t i = 0; i < COUNT(layouts) && cells.count > 2 && !csv->layout; i++)
            take_header(csv, &cells, layouts[i]);
    }
}

/* Pasting can turn a blank into one that does not break. */
static struct span with_plain_blanks(struct text *copy, struct span name)
{
    if (span_until(name, 0xc2).size == name.size)
        return name;
    copy->size = 0;
    for (size_t at; (at = span_find(name, SPAN("\xc2\xa0"))) != NOT_FOUND;
         name = span_from(name, at + 2)) {
        text_add(copy, span_slice(name, 0, at));
        text_put(copy, " ");
    }
    text_add(copy, name);
    return span_trim(text_span(copy));
}

static void read_line(struct csv *csv, struct span line)
{
    struct csv_row *row = &csv->row;
    row->line++;
    if (span_find(span_slice(line, 0, 16), SPAN(NSYS_NOTICE)) != NOT_FOUND)
        csv->layout = NULL;
    if (!csv->layout) {
        look_for_header(csv, line);
        return;
    }
    struct cells cells;
    split_line(line, csv->separator, &cells);
    const struct span first = cells.count > csv->place[1] ? cells.of[csv->place[1]] : SPAN("");
    if (!cells.count || (!is_digit(span_byte(first, 0)) && take_header(csv, &cells, csv->layout)))
        return;
    row->is_lost = false;
    for (size_t i = 0; i < MAX_CSV_COLUMNS; i++)
        row->cells[i] =
            row->has[i] && csv->place[i] < cells.count ? cells.of[csv->place[i]] : SPAN("");
    row->cells[0] = with_plain_blanks(&csv->name, row->cells[0]);
    if (cells.is_unclosed)
        csv_lose(row, "a quote is not closed");
    else if (cells.count > csv->width)
        csv_lose(row, "it has more cells than the header");
    else if (!row->cells[0].size)
        csv_lose(row, "it names no kernel");
    else
        csv->layout->read_row(row);
}

/* Returns the size of the line that the text starts with, and sets `end` past its line break. */
static size_t line_size(struct span text, size_t *end)
{
    enum { STEP = 512 }; /* a file may have only one of the two breaks */
    size_t size = 0;
    for (size_t step = STEP; step == STEP; size += step)
        step = span_until(span_until(span_slice(text, size, STEP), '\n'), '\r').size;
    *end = size + (span_starts(span_from(text, size), SPAN("\r\n")) ? 2 : 1);
    return size;
}

static size_t read_part(struct profile *profile, void *state, struct span text, bool is_last)
{
    struct csv *csv = state;
    csv->row.profile = profile;
    csv->name.arena = &profile->arena;
    size_t done = 0;
    for (size_t end; done < text.size; done += end) {
        const size_t size = line_size(span_from(text, done), &end);
        if (!is_last && done + end >= text.size)
            break;
        read_line(csv, span_slice(text, done, size));
    }
    if (!is_last && text.size - done >= MAX_TEXT_KEPT) {
        profile_refuse(profile, "line %" PRIu64 " is over the limit of 2 MiB", csv->row.line + 1);
        return text.size;
    }
    if (is_last && !csv->found) {
        if (csv->lacking)
            profile_refuse(profile, "its header lacks the column %s, so " NOT_A_PROFILE,
                           csv->lacking);
        profile_refuse(profile, NOT_A_PROFILE);
    } else if (is_last) {
        profile->vendor = csv->found->vendor;
        profile->has_own_spelling = true;
        if (csv->found->finish)
            csv->found->finish(&csv->row);
    }
    return done;
}

static bool probe(struct span head)
{
    struct csv csv = {0};
    for (size_t at = 0, end; at < head.size && !csv.layout; at += end)
        look_for_header(&csv, span_slice(head, at, line_size(span_from(head, at), &end)));
    return csv.layout || csv.lacking ||
           (span_starts(span_trim(head), SPAN(NSYS_NOTICE)) &&
            span_find(head, SPAN("/reports/")) != NOT_FOUND);
}

const struct profile_format csv_profile_format = {probe, .read_part = read_part,
                                                  .state_size = sizeof(struct csv)};
