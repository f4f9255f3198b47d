#include "src/tree/variables.h"

#include "src/base/printable.h"
#include "src/engine/open.h"

static bool has_variables(const struct node *node)
{
    return kind_is_object(node_kind(node)) && node_data(node);
}

static const void *open_variables(struct task *task, struct node *object)
{
    node_open(task, node_data(object));
    return node_data(object);
}

const struct derivation variable_nodes = {
    .is_about_kernels = true, .applies = has_variables, .derive = open_variables};

struct node *object_around(struct node *node)
{
    while (node && !kind_is_object(node_kind(node)))
        node = node->parent;
    return node;
}

bool is_address_table(const struct node *node)
{
    return node && node->kind == KIND_VARIABLE &&
           (node->branch.variable->flags & VARIABLE_ADDRESS_TABLE);
}

/* ---- Values ---- */

struct span variable_text(const struct variable_info *variable)
{
    if (!(variable->flags & VARIABLE_STRING))
        return (struct span){0};
    return span_until(variable->value, '\0');
}

uint64_t variable_known_size(const struct variable_info *variable)
{
    return why_no_value(variable) ? 0 : min_u64(variable->size, MAX_VALUE_KEPT);
}

const char *why_no_value(const struct variable_info *variable)
{
    const bool is_external = variable->flags & VARIABLE_EXTERNAL;
    if (variable->space == MEMORY_SHARED)
        return is_external && variable->size == UNKNOWN ? "sized at launch" : "no initial value";
    if (is_external)
        return "defined in another object";
    return variable->has_value && variable->size != UNKNOWN ? NULL : "its value cannot be read";
}

bool variable_has_numbers(const struct variable_info *variable)
{
    enum { FEW_ZEROS = 16 };
    return !why_no_value(variable) &&
           (variable->size <= FEW_ZEROS || variable->value.size == MAX_VALUE_KEPT ||
            !span_is_zeros(variable->value));
}

const struct number_type *variable_type(const struct variable_info *variable,
                                        const struct number_type *picked)
{
    if (picked && picked->size <= variable->size)
        return picked;
    return number_type_guessed(variable->value, variable->size);
}

bool text_variable_numbers(struct text *text, const struct variable_info *variable,
                           const struct number_type *type, size_t most)
{
    uint64_t at = 0;
    for (; at + type->size <= variable_known_size(variable) && text->size < most;
         at += type->size) {
        text_separate(text, " ");
        text_number_in(text, span_from(variable->value, at), type);
    }
    return at == variable->size;
}

struct span variable_preview(struct arena *arena, const struct variable_info *variable,
                             const struct number_type *picked, size_t width)
{
    enum { MAX_CHARACTER_SIZE = 4 };
    const struct span string = variable_text(variable);
    struct text text = {.arena = arena};
    if (why_no_value(variable))
        text_put(&text, why_no_value(variable));
    else if (string.data)
        text_quoted(&text, span_slice(string, 0, MAX_CHARACTER_SIZE * width));
    else if (!variable_has_numbers(variable))
        text_put(&text, "all zeros");
    else if (!text_variable_numbers(&text, variable, variable_type(variable, picked), width))
        text_put(&text, glyph(" …", " .."));
    return text_clipped(arena, printable(arena, text_span(&text)), width);
}
