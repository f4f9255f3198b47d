#include "parsers/spirv/decorations.h"

enum {
    DECORATION_SPEC_ID = 1,
    DECORATION_BLOCK = 2,
    DECORATION_BUFFER_BLOCK = 3,
    DECORATION_ROW_MAJOR = 4,
    DECORATION_ARRAY_STRIDE = 6,
    DECORATION_MATRIX_STRIDE = 7,
    DECORATION_PACKED = 10,
    DECORATION_BUILT_IN = 11,
    DECORATION_NON_WRITABLE = 24,
    DECORATION_BINDING = 33,
    DECORATION_SET = 34,
    DECORATION_OFFSET = 35,
    DECORATION_PARAMETER = 38,
    DECORATION_LINKAGE = 41,
    LINKAGE_IMPORT = 1,
    BUILT_IN_WORKGROUP_SIZE = 25,
    PARAMETER_NO_WRITE = 6,
};

/* `word` is that of the decoration's kind. */
static void decorate_member(struct member *member, const struct spirv_instruction *in,
                            uint64_t word)
{
    const uint32_t kind = operand(in, word);
    if (kind == DECORATION_OFFSET)
        member->offset = stated_in(in, word + 1);
    else if (kind == DECORATION_NON_WRITABLE)
        member->read_only = true;
    else if (kind == DECORATION_MATRIX_STRIDE)
        member->matrix_stride = operand(in, word + 1);
    else if (kind == DECORATION_ROW_MAJOR)
        member->row_major = true;
}

static void specialise(struct module *module, struct definition *constant, struct stated id)
{
    if (constant->spec_id.value != UNKNOWN || id.value == UNKNOWN)
        return;
    constant->spec_id = id;
    PUSH_IN(module->parse->scratch, &module->specialised, constant);
}

void decorate(struct module *module, struct definition *target, const struct spirv_instruction *in)
{
    const uint32_t kind = operand(in, 2), value = operand(in, 3);
    if (target->instruction.opcode == OP_DECORATION_GROUP)
        decorate_member(target->members, in, 2);
    if (kind == DECORATION_BINDING)
        target->binding = stated_in(in, 3);
    else if (kind == DECORATION_SPEC_ID)
        specialise(module, target, stated_in(in, 3));
    else if (kind == DECORATION_SET)
        target->set = stated_in(in, 3);
    else if (kind == DECORATION_ARRAY_STRIDE)
        target->stride = value;
    else if (kind == DECORATION_BLOCK)
        target->block = true;
    else if (kind == DECORATION_BUFFER_BLOCK)
        target->buffer_block = true;
    else if (kind == DECORATION_PACKED)
        target->packed = true;
    else if (kind == DECORATION_LINKAGE)
        target->imported = operand(in, word_count(in) - 1) == LINKAGE_IMPORT;
    else if (kind == DECORATION_NON_WRITABLE ||
             (kind == DECORATION_PARAMETER && value == PARAMETER_NO_WRITE))
        target->read_only = true;
    else if (kind == DECORATION_BUILT_IN && value == BUILT_IN_WORKGROUP_SIZE &&
             !declares_variable(&target->instruction))
        module->workgroup_size = target;
}

static struct member *member_at(const struct definition *type, uint32_t index)
{
    const bool exists =
        type->instruction.opcode == OP_TYPE_STRUCT && index < word_count(&type->instruction) - 2;
    return exists ? &type->members[index] : NULL;
}

void annotate_member(const struct definition *type, const struct spirv_instruction *in)
{
    struct member *member = member_at(type, operand(in, 2));
    if (member && in->opcode == OP_MEMBER_NAME)
        member->name = operand_text(in, 3);
    else if (member)
        decorate_member(member, in, 3);
}

static void inherit(struct module *module, struct definition *target,
                    const struct definition *group)
{
    if (group->binding.value != UNKNOWN)
        target->binding = group->binding;
    if (group->set.value != UNKNOWN)
        target->set = group->set;
    if (group->stride != UNKNOWN)
        target->stride = group->stride;
    target->block |= group->block;
    target->buffer_block |= group->buffer_block;
    target->packed |= group->packed;
    target->imported |= group->imported;
    target->read_only |= group->read_only;
    if (module->workgroup_size == group)
        module->workgroup_size = declares_variable(&target->instruction) ? NULL : target;
}

static void inherit_as_member(struct member *member, const struct member *group)
{
    if (group->offset.value != UNKNOWN)
        member->offset = group->offset;
    if (group->matrix_stride)
        member->matrix_stride = group->matrix_stride;
    member->read_only |= group->read_only;
    member->row_major |= group->row_major;
}

void apply_group(struct module *module, const struct definition *group,
                 const struct spirv_instruction *in)
{
    if (group->instruction.opcode != OP_DECORATION_GROUP)
        return;
    const bool to_members = in->opcode == OP_GROUP_MEMBER_DECORATE;
    for (uint64_t word = 2; word < word_count(in); word += to_members ? 2 : 1) {
        struct definition *target = module_find(module, operand(in, word));
        if (target && !to_members)
            inherit(module, target, group);
        else if (target && member_at(target, operand(in, word + 1)))
            inherit_as_member(member_at(target, operand(in, word + 1)), group->members);
    }
}
