#include "parsers/yaml/yaml.h"

#include <yaml.h>

enum { MAX_DEPTH = 16, MAX_BLANKS = 1024 };

/* A mapping or list that has not ended yet. */
struct level {
    struct yaml *node, *last;
    bool is_mapping, has_key;
    struct span key;
};

struct tree {
    struct parse *parse;
    struct extent at;
    uint64_t fed, blanks; /* all bytes so far, and the white space at their end */
    const char *refusal;
    struct level levels[MAX_DEPTH + 1]; /* the first holds the root */
    size_t depth;
};

/*
 * Two things that no compiler writes make libyaml quadratic. It searches all %TAG directives for
 * each one, and copies a directive's prefix into each tag. And after every word of a scalar it
 * clears a buffer as large as the scalar's longest run of white space.
 */
static const char *refusal_at(const struct tree *tree, struct span text)
{
    const uint8_t before = tree->fed ? span_byte(text, tree->fed - 1) : '\n';
    if ((before == '\n' || before == '\r') && span_starts(span_from(text, tree->fed), SPAN("%TAG")))
        return "a %TAG directive";
    return tree->blanks > MAX_BLANKS ? "over 1,024 bytes of white space in a row" : NULL;
}

/* libyaml counts places in characters. It gets a plain one for every byte, so they are offsets. */
static int feed(void *context, unsigned char *buffer, size_t room, size_t *size)
{
    struct tree *tree = context;
    const struct span text = span_at(tree->parse->bytes, tree->at);
    for (*size = 0; *size < room && tree->fed < text.size; tree->fed++) {
        tree->refusal = refusal_at(tree, text);
        if (tree->refusal)
            return *size > 0; /* what comes before it is still read */
        const uint8_t c = span_byte(text, tree->fed);
        const bool is_blank = c == ' ' || c == '\n' || c == '\r' || c == '\t';
        tree->blanks = is_blank ? tree->blanks + 1 : 0;
        buffer[(*size)++] = is_blank || (c > ' ' && c <= '~') ? c : '_';
    }
    return 1;
}

static struct extent place_of(const struct tree *tree, const yaml_event_t *event)
{
    const uint64_t end = min_u64(event->end_mark.index, tree->at.size),
                   start = min_u64(event->start_mark.index, end);
    return (struct extent){tree->at.offset + start, end - start};
}

/* The file's own bytes, unless the scalar has escapes or is folded. */
static struct span text_of(const struct tree *tree, const yaml_event_t *event)
{
    const struct span value = {event->data.scalar.value, event->data.scalar.length},
                      source = span_at(tree->parse->bytes, place_of(tree, event));
    const size_t quote = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (source.size == value.size + 2 * quote)
        return span_slice(source, quote, value.size);
    return arena_copy(tree->parse->scratch, value);
}

/* Returns NULL for a key, which goes to the value that follows. */
static struct yaml *add_node(struct tree *tree, const yaml_event_t *event)
{
    struct level *level = &tree->levels[tree->depth];
    const struct span text = event->type == YAML_SCALAR_EVENT ? text_of(tree, event) : SPAN("");
    if (level->is_mapping && !level->has_key) {
        level->has_key = true;
        level->key = text;
        return NULL;
    }
    struct yaml *node = arena_allocate(tree->parse->scratch, 1, sizeof *node);
    *node = (struct yaml){.key = level->key, .text = text, .at = place_of(tree, event)};
    if (level->last)
        level->last->next = node;
    else
        level->node->first = node;
    level->last = node;
    level->has_key = false;
    for (size_t i = 1; i <= tree->depth; i++) {
        struct extent *around = &tree->levels[i].node->at;
        around->size = max_u64(extent_end(*around), extent_end(node->at)) - around->offset;
    }
    return node;
}

/* False if the rest cannot be read. */
static bool take_event(struct tree *tree, const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT || event->type == YAML_ALIAS_EVENT) {
        add_node(tree, event);
    } else if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
        tree->depth--;
    } else if (event->type == YAML_MAPPING_START_EVENT ||
               event->type == YAML_SEQUENCE_START_EVENT) {
        struct yaml *node = tree->depth < MAX_DEPTH ? add_node(tree, event) : NULL;
        if (!node) {
            report(tree->parse, &tree->parse->diagnostics, MALFORMED, place_of(tree, event).offset,
                   "the YAML has over %d levels, or a key that is not a string", MAX_DEPTH);
            return false;
        }
        tree->levels[++tree->depth] =
            (struct level){node, .is_mapping = event->type == YAML_MAPPING_START_EVENT};
    }
    return event->type != YAML_DOCUMENT_END_EVENT && event->type != YAML_STREAM_END_EVENT;
}

/* Stops once a value at `depth` is whole. */
static const struct yaml *read_to_depth(struct parse *parse, struct extent at, size_t depth)
{
    at.size = span_trim_zeros(span_at(parse->bytes, at)).size;
    struct yaml holder = {0};
    struct tree tree = {.parse = parse, .at = at, .levels[0].node = &holder};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        memory_exhausted();
    yaml_parser_set_input(&parser, feed, &tree);
    yaml_event_t event;
    for (bool goes_on = true; goes_on && yaml_parser_parse(&parser, &event);) {
        goes_on = parse_spend(parse, sizeof holder / 2) && take_event(&tree, &event) &&
                  !(tree.depth == depth && tree.levels[depth].last);
        yaml_event_delete(&event);
    }
    if (parser.error == YAML_MEMORY_ERROR)
        memory_exhausted();
    if (parser.error == YAML_READER_ERROR && tree.refusal)
        report(parse, &parse->diagnostics, CAPACITY, at.offset + tree.fed,
               "the YAML is not read past %s", tree.refusal);
    else if (parser.error)
        report(parse, &parse->diagnostics, MALFORMED, at.offset + parser.problem_mark.index,
               "the YAML is broken: %s", parser.problem);
    yaml_parser_delete(&parser);
    return holder.first;
}

const struct yaml *yaml_read(struct parse *parse, struct extent at)
{
    return read_to_depth(parse, at, 0);
}

const struct yaml *yaml_read_item(struct parse *parse, struct extent at)
{
    const struct yaml *list = read_to_depth(parse, at, 1);
    return list ? list->first : NULL;
}

const struct yaml *yaml_member(const struct yaml *mapping, const char *key)
{
    const struct yaml *member = mapping ? mapping->first : NULL;
    while (member && !span_is(member->key, key))
        member = member->next;
    return member;
}

const struct yaml *yaml_first(const struct yaml *mapping, const char *key)
{
    const struct yaml *list = yaml_member(mapping, key);
    return list ? list->first : NULL;
}

struct span yaml_text(const struct yaml *mapping, const char *key)
{
    const struct yaml *scalar = yaml_member(mapping, key);
    return scalar ? scalar->text : (struct span){0};
}

uint64_t yaml_number(const struct yaml *scalar)
{
    uint64_t value;
    return scalar && span_number(scalar->text, 10, &value) ? value : UNKNOWN;
}

uint64_t field_yaml_number(const struct reader *r, const char *key, const struct yaml *scalar)
{
    const uint64_t value = yaml_number(scalar);
    if (scalar && value != UNKNOWN)
        show_number(r, key, value, scalar->at);
    return value;
}

void yaml_read_block(const struct reader *r, const struct yaml *sides, struct kernel *kernel)
{
    static const char *const keys[] = {"block_x", "block_y", "block_z"};
    const struct yaml *side = sides ? sides->first : NULL;
    for (unsigned i = 0; i < COUNT(keys) && side; i++, side = side->next)
        kernel_set(kernel, FIGURE_BLOCK_X + i, field_yaml_number(r, keys[i], side));
}
