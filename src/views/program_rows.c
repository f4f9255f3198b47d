#include "src/views/program_rows.h"

#include "src/analysis/programs.h"
#include "src/engine/source.h"
#include "src/views/columns.h"

void add_program_columns(struct table *table)
{
    static const struct column columns[] = {CELL(PROGRAM_FILE, "file", NULL, COLUMN_TEXT),
                                            CELL(PROGRAM_MEMBER, "member", NULL, COLUMN_TEXT)};
    add_columns(table, columns, COUNT(columns));
}

void add_program_row(struct table *table, struct node *object, struct value *cells, size_t count)
{
    struct node *program = program_of(object) ? program_of(object) : object;
    cells[PROGRAM_FILE] = string_value(node_source(program)->path);
    cells[PROGRAM_MEMBER] = text_value(program_member(&table->arena, object));
    cells[PROGRAM_LABEL] = cells[cells[PROGRAM_MEMBER].size ? PROGRAM_MEMBER : PROGRAM_FILE];
    table_add_row(table, program, cells, count);
}

void show_program(struct table *table)
{
    static const struct column file = CELL(PROGRAM_LABEL, "file", "program", COLUMN_PATH),
                               member = CELL(PROGRAM_LABEL, "member", "program", COLUMN_PATH);
    bool has_members = false;
    for (size_t i = 0; i < table->rows.count; i++)
        has_members |= table->rows.items[i].cells[PROGRAM_MEMBER].size > 0;
    PUSH_IN(&table->arena, &table->shown, has_members ? &member : &file);
}
