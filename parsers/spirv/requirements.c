#include "parsers/spirv/requirements.h"

#include "parsers/spirv/module.h"

static const struct constant capabilities[] = {
#include "parsers/spirv/capabilities.def"
    {0, NULL},
};

struct words {
    char *items;
    size_t count, capacity;
};

static void add_word(struct arena *arena, struct words *words, struct span word)
{
    if (words->count)
        PUSH_IN(arena, words, ' ');
    for (size_t i = 0; i < word.size; i++)
        PUSH_IN(arena, words, span_chars(word)[i]);
}

static const char *finished(struct arena *arena, struct words *words)
{
    PUSH_IN(arena, words, '\0');
    return words->items;
}

/* One that is newer than the table goes by its number. */
static struct span capability_name(struct arena *arena, uint32_t number)
{
    const char *name = constant_name(capabilities, number);
    return span_of(name ? name : arena_print(arena, "%" PRIu32, number));
}

void read_requirements(struct parse *parse)
{
    struct arena *arena = parse->scratch;
    struct words extensions = {0}, needed = {0};
    /* They come first in a module. */
    for (struct spirv_instruction in = instruction_at(parse->bytes, SPIRV_HEADER_SIZE);
         (in.opcode == OP_CAPABILITY || in.opcode == OP_EXTENSION) &&
         parse_spend(parse, COUNT(capabilities));
         in = instruction_at(parse->bytes, in.at + in.bytes.size)) {
        if (in.opcode == OP_EXTENSION)
            add_word(arena, &extensions, operand_text(&in, 1));
        else
            add_word(arena, &needed, capability_name(arena, operand(&in, 1)));
    }
    parse->identity.extensions = finished(arena, &extensions);
    parse->identity.capabilities = finished(arena, &needed);
}
