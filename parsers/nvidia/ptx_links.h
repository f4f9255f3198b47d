/* The functions and variables that PTX names, in its instructions and its initialisers. */
#ifndef PARSERS_NVIDIA_PTX_LINKS_H
#define PARSERS_NVIDIA_PTX_LINKS_H

#include "parsers/links.h"
#include "parsers/parser.h"

void ptx_list_links(struct parse *parse, struct object_map *map);

#endif
