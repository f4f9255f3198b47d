#include "src/keys/variable_keys.h"

#include "src/base/printable.h"
#include "src/code/users.h"
#include "src/engine/node_id.h"
#include "src/keys/keys.h"
#include "src/tree/variables.h"

/* ---- What it is ---- */

static const struct variable_info *info(const struct node *variable)
{
    return variable->branch.variable;
}

static struct value as_for_kernel(struct arena *arena, void *variable, const struct column *column)
{
    return key_value(arena, variable, key_named(column->key));
}

struct value key_of_object(struct arena *arena, void *variable, const struct column *column)
{
    return as_for_kernel(arena, object_around(variable), column);
}

static struct value demangled(struct arena *arena, void *variable, const struct column *column)
{
    (void)arena, (void)column;
    return lasting_value(node_demangled(variable)->text);
}

static struct value space(struct arena *arena, void *variable, const struct column *column)
{
    (void)arena, (void)column;
    return string_value(memory_space_name(info(variable)->space));
}

static const char *space_words(struct arena *arena)
{
    return arena_print(arena, "%s %s %s", memory_space_name(MEMORY_CONSTANT),
                       memory_space_name(MEMORY_GLOBAL), memory_space_name(MEMORY_SHARED));
}

static struct value size(struct arena *arena, void *variable, const struct column *column)
{
    (void)arena, (void)column;
    if (info(variable)->size == UNKNOWN)
        return unknown_value(why_no_value(info(variable)));
    return number_value(info(variable)->size);
}

static struct value is_string(struct arena *arena, void *variable, const struct column *column)
{
    (void)arena, (void)column;
    return flag_value(info(variable)->flags & VARIABLE_STRING);
}

/* ---- What it holds ---- */

enum { BYTES_SHOWN = 16 };

/* Shared memory has no initial value, so there it is null rather than unknown. */
static struct value no_value(const struct variable_info *variable)
{
    if (variable->space == MEMORY_SHARED)
        return (struct value){0};
    return unknown_value(why_no_value(variable));
}

static struct value hex_value(struct arena *arena, const struct variable_info *variable,
                              size_t most)
{
    if (why_no_value(variable))
        return no_value(variable);
    const size_t count = min_u64(variable_known_size(variable), most);
    const struct span stored = span_slice(variable->value, 0, count);
    struct text hex = {.arena = arena};
    text_hex_bytes(&hex, stored);
    text_repeat(&hex, "00", count - stored.size);
    return known_text_value(text_span(&hex));
}

static struct value brief_value(struct arena *arena, void *variable, const struct column *column)
{
    (void)column;
    const struct span text = variable_text(info(variable));
    return text.data ? known_text_value(text) : hex_value(arena, info(variable), BYTES_SHOWN);
}

/* With quotes around a string, a mark where hex is cut short, and names in place of addresses. */
static struct value readable_value(struct arena *arena, void *variable, const struct column *column)
{
    enum { POINTERS_WIDTH = 2 * BYTES_SHOWN };
    const struct value brief = brief_value(arena, variable, column);
    if (value_is_null(brief))
        return brief;
    if (pointers_in(variable).count)
        return text_value(value_preview(arena, variable, NULL, POINTERS_WIDTH));
    struct text text = {.arena = arena};
    if (variable_text(info(variable)).data) {
        text_quoted(&text, value_span(brief));
    } else {
        text_add(&text, value_span(brief));
        text_put(&text, info(variable)->size > BYTES_SHOWN ? glyph("…", "..") : "");
    }
    return text_value(text_span(&text));
}

const struct column value_for_people = {"value", NULL, COLUMN_PROSE, .is_searched = true,
                                        .compute = readable_value};

static struct value all_bytes(struct arena *arena, void *variable, const struct column *column)
{
    (void)column;
    return hex_value(arena, info(variable), MAX_VALUE_KEPT);
}

static struct value numbers(struct arena *arena, void *variable, const struct column *column)
{
    if (why_no_value(info(variable)))
        return no_value(info(variable));
    struct text text = {.arena = arena};
    text_variable_numbers(&text, info(variable), column->context, SIZE_MAX);
    return text_value(text_span(&text));
}

struct column_list number_columns(struct arena *arena)
{
    struct column_list columns = {0};
    for (const struct number_type *type = number_types; type->name; type++) {
        struct column *column = arena_allocate(arena, 1, sizeof *column);
        *column = (struct column){type->name, .type = COLUMN_PROSE, .is_on_request = true,
                                  .compute = numbers, .context = type};
        PUSH_IN(arena, &columns, column);
    }
    return columns;
}

/* ---- Who uses it, and what it points to ---- */

/* Returns NULL, or why nothing is known of the list. */
typedef const char *lister_fn(struct name_list *list, struct node *variable);

static const char *list_users(struct name_list *list, struct node *variable)
{
    const struct users users = kernels_using(list->text.arena, variable);
    for (size_t i = 0; i < users.kernels.count; i++)
        name_list_add(list, node_name(users.kernels.items[i]));
    return users.kernels.count ? NULL : users.doubt;
}

static const char *list_user_ids(struct name_list *list, struct node *variable)
{
    const struct users users = kernels_using(list->text.arena, variable);
    for (size_t i = 0; i < users.kernels.count; i++)
        name_list_add(list, node_id(list->text.arena, users.kernels.items[i]));
    return users.kernels.count ? NULL : users.doubt;
}

static const char *list_pointees(struct name_list *list, struct node *variable)
{
    const struct pointers pointers = pointers_in(variable);
    if (pointers.doubt)
        return pointers.doubt;
    for (uint32_t i = 0; i < pointers.count; i++)
        name_list_add(list, pointers.items[i].symbol);
    return NULL;
}

static struct value list_value(struct arena *arena, struct node *variable, lister_fn *lister,
                               bool is_json)
{
    if (lister != list_pointees && is_address_table(variable))
        return (struct value){0};
    struct name_list list = {{.arena = arena}, is_json};
    const char *why_unknown = lister(&list, variable);
    return why_unknown ? unknown_value(why_unknown) : name_list_value(&list);
}

enum { USERS, USER_IDS, POINTEES };

static lister_fn *const listers[] = {
    [USERS] = list_users, [USER_IDS] = list_user_ids, [POINTEES] = list_pointees};

static struct value as_words(struct arena *arena, void *variable, const struct column *column)
{
    return list_value(arena, variable, listers[column->index], false);
}

static struct value as_array(struct arena *arena, void *variable, const struct column *column)
{
    return list_value(arena, variable, listers[column->index], true);
}

static struct value user_count(struct arena *arena, void *variable, const struct column *column)
{
    (void)column;
    if (is_address_table(variable))
        return (struct value){0};
    const struct users users = kernels_using(arena, variable);
    if (users.doubt)
        return at_least(users.sure_count, users.doubt);
    return number_value(users.kernels.count);
}

#define LIST_OF(lister)                                                                            \
    .index = (lister), .compute = as_words, .compute_json = as_array, .context = &kernel_users

const struct column variable_columns[] = {
    {"name", NULL, COLUMN_TEXT, .compute = as_for_kernel},
    {"demangled", "variable", COLUMN_NAME, .compute = demangled},
    {"target", NULL, COLUMN_TARGET, .compute = key_of_object},
    {"space", NULL, COLUMN_TEXT, .compute = space, .words = space_words},
    {"size", NULL, COLUMN_BYTES, .compute = size},
    {"value", NULL, COLUMN_PROSE, .compute = brief_value},
    {"used_by", NULL, COLUMN_PROSE, LIST_OF(USERS)},
    {"id", NULL, COLUMN_TEXT, .compute = as_for_kernel},
    {"is_string", NULL, COLUMN_FLAG, .compute = is_string},
    {"kernels", NULL, COLUMN_NUMBER, .compute = user_count, .context = &kernel_users},
    {"points_to", NULL, COLUMN_PROSE, LIST_OF(POINTEES)},
    {"user_ids", NULL, COLUMN_PROSE, LIST_OF(USER_IDS)},
    {"bytes", NULL, COLUMN_PROSE, .is_on_request = true, .compute = all_bytes},
    {0},
};
