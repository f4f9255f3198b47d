/* Which operands of a SASS instruction are read and written, and how many registers each spans. */
#include "src/isa/sass/parts.h"

bool sass_find_uses(const struct sass_parts *parts, struct operands *operands)
{
    (void)parts;
    (void)operands;
    return false;
}
