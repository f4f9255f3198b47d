/* The relocations of a cubin or an AMD code object, as links. */
#ifndef PARSERS_ELF_RELOCATIONS_H
#define PARSERS_ELF_RELOCATIONS_H

#include "parsers/links.h"
#include "parsers/parser.h"

void elf_list_links(struct parse *parse, struct object_map *map);

#endif
