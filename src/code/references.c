#include "src/code/references.h"

#include "src/code/decode.h"
#include "src/engine/describe.h"
#include "src/engine/lease.h"
#include "src/gpus/gpus.h"
#include "src/isa/code_hashes.h"

enum {
    MAX_BANKS = 32,
    REACH_BEFORE_TABLE = 64,
    SLOT_SIZE = 8,
    MAX_TEXT = 200,
    FORM_OF_SLOT = 1 << 30, /* the address is that of a slot, which points to the referent */
};

#define CANNOT_DECODE "its instructions cannot be decoded"
#define LEADS_NOWHERE "it uses an address that matches no symbol"

/* A use of the compiler's own bank, in a cubin that has been linked. */
struct literal_use {
    uint32_t from;
    uint64_t start;
    struct code_address address;
};

struct surveyor {
    struct task *task;
    struct arena *arena;
    struct node *object;
    struct span bytes;
    bool wants_only_calls;
    struct survey result;
    struct object_map *map;
    VECTOR(struct referent) referents;
    const struct variable **by_bank; /* by owner, bank and address */
    const struct loaded_section *address_bank;
    bool *is_taken; /* for each code: its address is */
    /* The sets are made when they are first needed, and are 0 until then. */
    uint32_t pointees, banks[MAX_BANKS], pointed_constants;

    VECTOR(struct literal_use) literals;
    const struct code_origin *origins; /* for each code, once a switch has needed them */

    /* The referent in hand. */
    uint32_t from;
    uint64_t start, host_start;
    const struct loaded_section *section;
    uint32_t inner_pointees;
    VECTOR(struct reference) references;
    struct code_addresses addresses;
};

/* ---- Referents ---- */

static uint32_t add_referent(struct surveyor *s, struct referent referent)
{
    PUSH_IN(s->arena, &s->referents, referent);
    return (uint32_t)s->referents.count - 1;
}

static int by_place(const void *left, const void *right)
{
    const struct code_part *a = left, *b = right;
    if (a->at.offset != b->at.offset)
        return compare_u64(a->at.offset, b->at.offset);
    if (a->at.size != b->at.size)
        return compare_u64(b->at.size, a->at.size);
    return compare_u64(a->number, b->number);
}

static void add_code(struct surveyor *s)
{
    const uint32_t count = (uint32_t)node_code_count(s->object);
    const uint64_t base = node_contents(s->object).at.offset;
    struct code_part *parts = arena_allocate(s->arena, count, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        const struct node *code = node_child(s->object, i);
        const uint64_t offset = code->at.offset - base;
        const uint64_t size = span_slice(s->bytes, offset, min_u64(code->at.size, INT32_MAX)).size;
        parts[i] = (struct code_part){node_name(code), {size ? offset : 0, size}, i, NO_PART};
        add_referent(s, (struct referent){.name = parts[i].name, .own_size = (uint32_t)size});
    }
    sort_array(parts, count, sizeof *parts, by_place);
    const struct code_part *host = NULL;
    for (struct code_part *part = parts; part < parts + count; part++) {
        if (!host || !extent_holds(host->at, part->at.offset) ||
            !function_is_in_caller(node_child(s->object, part->number))) {
            host = part;
            continue;
        }
        /* Each runs up to the next, so that no byte of the host is left out. */
        struct referent *inner = &s->referents.items[part->number];
        s->referents.items[part[-1].number].own_size =
            (uint32_t)(part->at.offset - part[-1].at.offset);
        part->at.size = inner->own_size = (uint32_t)(extent_end(host->at) - part->at.offset);
        part->host = inner->host = host->number;
        inner->start = (uint32_t)(part->at.offset - host->at.offset);
        inner->flags = REFERENT_IS_IN_CALLER;
    }
    s->map->code = parts;
    s->map->code_count = count;
    s->is_taken = arena_allocate(s->arena, count, sizeof *s->is_taken);
    s->result.own_links = arena_allocate(s->arena, count, sizeof *s->result.own_links);
}

static int compare_in_banks(const void *left, const void *right)
{
    const struct variable *a = *(const struct variable *const *)left,
                          *b = *(const struct variable *const *)right;
    if (a->owner != b->owner)
        return compare_u64(a->owner, b->owner);
    if (a->bank != b->bank)
        return compare_u64(a->bank, b->bank);
    return a->address != b->address ? compare_u64(a->address, b->address)
                                    : compare_u64(a->anchor, b->anchor);
}

/* Objects record no types, so any variable that could be indexed counts as a table. */
static bool is_table(const struct surveyor *s, const struct variable *variable)
{
    if (node_kind(s->object) == KIND_CUBIN && variable->bank != USER_BANK)
        return false;
    return variable->at.size && !variable->owner && !(variable->flags & VARIABLE_ADDRESS_TABLE) &&
           !span_starts(variable->name, SPAN("_ZTV")) && !variable_marks_source(variable);
}

static void add_variables(struct surveyor *s)
{
    const struct variables *all = &s->map->variables;
    s->by_bank = arena_allocate(s->arena, all->count + 1, sizeof(struct variable *));
    for (size_t i = 0; i < all->count; i++) {
        const struct variable *variable = s->by_bank[i] = &all->items[i];
        struct referent referent = {.kind = REFERENT_VARIABLE, .name = variable->name};
        referent.flags = is_table(s, variable) ? REFERENT_IS_TABLE : 0;
        if (variable->flags & VARIABLE_STRING)
            referent.text = span_until(span_slice(variable->value, 0, MAX_TEXT), '\0');
        if (variable->bank == LITERAL_BANK && variable->owner)
            referent.literals = variable->value;
        add_referent(s, referent);
    }
    sort_array(s->by_bank, all->count, sizeof(struct variable *), compare_in_banks);
}

static uint32_t number_of(const struct surveyor *s, const struct variable *variable)
{
    return s->map->code_count + (uint32_t)(variable - s->map->variables.items);
}

/* The variables of an owner, from a bank on. The list ends with NULL. */
static const struct variable *const *variables_from(const struct surveyor *s, uint64_t owner,
                                                    uint8_t bank)
{
    const struct variable *key = &(struct variable){.owner = owner, .bank = bank};
    return s->by_bank + lower_bound(&key, s->by_bank, s->map->variables.count,
                                    sizeof(struct variable *), compare_in_banks);
}

static int by_name(const void *a, const void *b)
{
    return span_compare((*(struct link *const *)a)->name, (*(struct link *const *)b)->name);
}

static int by_holder_and_place(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    if (a->holder != b->holder)
        return compare_u64(a->holder, b->holder);
    return a->at.offset != b->at.offset ? compare_u64(a->at.offset, b->at.offset)
                                        : compare_u64(a->type, b->type);
}

static bool is_drivers(const struct surveyor *s, struct span name)
{
    if (node_kind(s->object) == KIND_CUBIN && !node_identity(s->object)->is_unlinked)
        return true;
    return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free") ||
           span_is(name, "__assertfail") || span_starts(name, SPAN("__cuda_syscall"));
}

static void add_externals(struct surveyor *s)
{
    struct link *const links = s->map->links.items;
    sort_array(links, s->map->links.count, sizeof *links, by_holder_and_place);
    VECTOR(struct link *) named = {0};
    for (size_t i = 0; i < s->map->links.count; i++)
        if (links[i].to.part == NO_PART && links[i].name.size)
            PUSH_IN(s->arena, &named, &links[i]);
    sort_array(named.items, named.count, sizeof(struct link *), by_name);
    for (size_t i = 0; i < named.count; i++) {
        const struct span name = named.items[i]->name;
        if (!i || !span_equal(name, named.items[i - 1]->name))
            add_referent(s, (struct referent){.kind = REFERENT_EXTERNAL,
                                              .flags = is_drivers(s, name) * REFERENT_IS_DRIVERS,
                                              .name = name});
        named.items[i]->to.part = (uint32_t)s->referents.count - 1;
    }
}

/* ---- Sets ---- */

static void fill_set(struct surveyor *s, uint32_t set, const struct referent_numbers *members,
                     enum reference_kind kind)
{
    struct reference *references = arena_allocate(s->arena, members->count, sizeof *references);
    for (size_t i = 0; i < members->count; i++)
        references[i] =
            (struct reference){WHOLE_REFERENT, members->items[i], .kind = (uint8_t)kind};
    s->referents.items[set].references = references;
    s->referents.items[set].count = (uint32_t)members->count;
}

static uint32_t set_of(struct surveyor *s, uint32_t *set, const char *name)
{
    if (!*set || *set == NO_PART)
        *set = add_referent(s, (struct referent){.kind = REFERENT_SET, .name = span_of(name)});
    return *set;
}

/* For an index, which may start at any of its variables, it also counts where those lie. */
static uint32_t whole_bank(struct surveyor *s, uint8_t bank, bool is_by_pointer)
{
    uint32_t *set = is_by_pointer ? &s->pointed_constants : &s->banks[bank];
    if (*set)
        return *set;
    VECTOR(struct reference) members = {0};
    for (const struct variable *const *each = variables_from(s, 0, bank);
         *each && !(*each)->owner && (*each)->bank == bank; each++)
        PUSH_IN(s->arena, &members,
                ((struct reference){is_by_pointer ? WHOLE_REFERENT : (uint32_t)(*each)->address,
                                    number_of(s, *each), .kind = REFERENCE_ADDRESS}));
    if (members.count)
        *set = add_referent(s, (struct referent){.kind = REFERENT_SET,
                                                 .count = (uint32_t)members.count,
                                                 .references = members.items});
    return *set;
}

static void fill_late_sets(struct surveyor *s)
{
    struct referent_numbers taken = {0}, all = {0};
    for (uint32_t i = 0; i < s->map->code_count + s->map->variables.count; i++) {
        const bool is_code = i < s->map->code_count;
        if (is_code && (node_child(s->object, i)->kind != KIND_FUNCTION ||
                        (s->referents.items[i].flags & REFERENT_IS_IN_CALLER)))
            continue;
        if (is_code && s->is_taken[i])
            PUSH_IN(s->arena, &taken, i);
        if (is_code || s->map->variables.items[i - s->map->code_count].at.size)
            PUSH_IN(s->arena, &all, i);
    }
    if (s->pointees)
        fill_set(s, s->pointees, &taken, REFERENCE_POINTER_CALL);
    if (s->result.anything != NO_PART)
        fill_set(s, s->result.anything, &all, REFERENCE_ADDRESS);
}

/* ---- References ---- */

static void refer(struct surveyor *s, uint32_t offset, enum reference_kind kind,
                  struct part_place to, uint32_t form)
{
    PUSH_IN(s->arena, &s->references,
            ((struct reference){offset, to.part, to.addend, (uint8_t)kind, .form = form}));
}

static void refer_to_whole(struct surveyor *s, uint32_t offset, uint32_t part)
{
    refer(s, offset, REFERENCE_ADDRESS, (struct part_place){part, 0}, 0);
}

static void doubt(struct surveyor *s, const char *reason)
{
    if (s->referents.items[s->from].doubt)
        return;
    s->referents.items[s->from].doubt = reason;
    refer_to_whole(s, WHOLE_REFERENT, set_of(s, &s->result.anything, NULL));
}

static const struct link *links_from(const struct surveyor *s, uint32_t holder, uint64_t offset)
{
    const struct link key = {.holder = holder, .at.offset = offset}, *links = s->map->links.items;
    const size_t first =
        lower_bound(&key, links, s->map->links.count, sizeof key, by_holder_and_place);
    return first < s->map->links.count ? &links[first] : NULL;
}

/* The link, if it is one and lies before `end`. */
static const struct link *if_before(const struct surveyor *s, const struct link *link,
                                    uint32_t holder, uint64_t end)
{
    const bool is_before = link && link < s->map->links.items + s->map->links.count &&
                           link->holder == holder && link->at.offset < end;
    return is_before ? link : NULL;
}

/* A relative relocation counts from its own place, which lies `bias` after what the code adds to.
 */
static struct part_place destination_of(const struct surveyor *s, const struct link *link,
                                        uint64_t bias)
{
    const uint64_t addend = (uint64_t)link->to.addend - bias;
    if (link->to.part == NO_PART)
        return map_address(s->map, link->section, addend);
    return (struct part_place){link->to.part, (int64_t)addend};
}

/* What a slot of a table of addresses points to. */
static struct part_place slot_at(const struct surveyor *s, const struct loaded_section *table,
                                 uint64_t offset)
{
    const uint64_t slot = table->at.offset + offset / SLOT_SIZE * SLOT_SIZE;
    const struct link *link = if_before(s, links_from(s, 0, slot), 0, slot + 1);
    if (!link || offset >= table->at.size)
        return (struct part_place){NO_PART, 0};
    return destination_of(s, link, 0);
}

static void leave_hole(struct surveyor *s, const struct code_address *address)
{
    const struct hole hole = {
        s->start + address->offset, address->size, {address->bits[0], address->bits[1]}};
    if (hole.bits[0] && !s->wants_only_calls)
        PUSH_IN(s->arena, &s->result.holes, hole);
}

static bool is_callable(const struct surveyor *s, uint32_t part)
{
    const enum referent_kind kind = s->referents.items[part].kind;
    return kind == REFERENT_CODE || kind == REFERENT_EXTERNAL;
}

/* Returns whether the reference stands for the address. */
static bool use(struct surveyor *s, const struct code_address *address, struct part_place to,
                uint32_t form)
{
    if (to.part == s->from && to.addend) /* a branch, or an address to return to */
        return false;
    if (to.part == NO_PART) {
        if (address->is_call || !s->wants_only_calls)
            doubt(s, LEADS_NOWHERE);
        return false;
    }
    const bool is_call = address->is_call && is_callable(s, to.part);
    if (!is_call && !address->is_only_called && to.part < s->map->code_count)
        s->is_taken[to.part] = true;
    refer(s, address->offset, is_call ? REFERENCE_CALL : REFERENCE_ADDRESS, to, form);
    return true;
}

/* In a whole program, a kernel has its own copy of each function that it could call. */
static void call_by_pointer(struct surveyor *s, uint32_t offset)
{
    uint32_t *set = s->inner_pointees ? &s->inner_pointees : &s->pointees;
    const struct part_place to = {set_of(s, set, NULL), 0};
    refer(s, offset, REFERENCE_POINTER_CALL, to, 0);
}

static void call_earlier(struct surveyor *s, const struct code_address *call)
{
    enum { MOST_STEPS_BACK = 4096 };
    const size_t count = s->references.count;
    for (size_t i = count; i > count - min_u64(count, MOST_STEPS_BACK); i--) {
        const struct reference earlier = s->references.items[i - 1];
        if (earlier.offset != call->value)
            continue;
        if (is_callable(s, earlier.to) && call->is_loaded == (earlier.form >= FORM_OF_SLOT))
            use(s, call, (struct part_place){earlier.to, earlier.addend}, 0);
        else
            call_by_pointer(s, call->offset);
        return;
    }
    /* The address has made no reference: it leads to a subroutine of this code, or nowhere. */
    for (size_t i = (size_t)(call - s->addresses.items), steps = 0; i-- && steps < MOST_STEPS_BACK;
         steps++) {
        const struct code_address *maker = &s->addresses.items[i];
        if (maker->offset != call->value || maker->kind != ADDRESS_RELATIVE)
            continue;
        if ((uint64_t)maker->value < s->referents.items[s->from].own_size)
            return;
        if (!call->is_loaded)
            doubt(s, LEADS_NOWHERE);
    }
    call_by_pointer(s, call->offset);
}

static struct part_place relative_destination(const struct surveyor *s, int64_t distance,
                                              uint32_t *form)
{
    const uint64_t offset = s->start + (uint64_t)distance;
    if (!s->map->has_one_address_space || !s->section)
        return map_code_at(s->map, offset);
    const uint64_t address = s->section->address + (offset - s->section->at.offset);
    const struct loaded_section *section = map_section_around(s->map, address);
    if (section && section->holds_addresses && address % SLOT_SIZE == 0) {
        *form = FORM_OF_SLOT;
        return slot_at(s, section, address - section->address);
    }
    return map_address(s->map, 0, address);
}

/* A kernel's own bank goes before the module's. */
static struct part_place bank_destination(const struct surveyor *s, uint8_t bank, uint64_t offset)
{
    if (s->address_bank && bank == ADDRESS_BANK)
        return slot_at(s, s->address_bank, offset);
    const uint64_t owners[] = {s->host_start, 0};
    for (size_t i = 0; i < COUNT(owners); i++) {
        const struct variable *first = *variables_from(s, owners[i], bank);
        if (first && first->owner == owners[i] && first->bank == bank)
            return map_address(s->map, first->section, offset);
    }
    return (struct part_place){NO_PART, 0};
}

static void use_whole_bank(struct surveyor *s, const struct code_address *address)
{
    const bool is_by_pointer = address->kind == ADDRESS_BY_POINTER && address->bank == USER_BANK;
    const uint32_t set = whole_bank(s, address->bank % MAX_BANKS, is_by_pointer);
    if (set)
        refer_to_whole(s, address->offset, set);
}

/* One load can take in several neighbours. */
static void use_bank(struct surveyor *s, const struct code_address *address)
{
    const uint64_t offset = (uint64_t)address->value;
    struct part_place last = bank_destination(s, address->bank, offset);
    if (last.part == NO_PART) {
        use_whole_bank(s, address);
        return;
    }
    const uint32_t half = address->bank == ADDRESS_BANK ? offset % SLOT_SIZE : 0;
    if (use(s, address, last, half))
        leave_hole(s, address);
    for (uint32_t i = 1; i < address->width; i++) {
        const struct part_place next = bank_destination(s, address->bank, offset + i);
        if (next.part != last.part && next.part != NO_PART)
            use(s, address, last = next, i);
    }
}

/* ---- Indexed addresses ---- */

static const struct variable *variable_in(const struct surveyor *s, uint32_t part)
{
    const uint32_t index = part - s->map->code_count;
    return index < s->map->variables.count ? &s->map->variables.items[index] : NULL;
}

/* What an address that seems to lead to one place is meant for. */
struct aim {
    struct part_place place;
    bool strays;
    uint16_t span;
};

/* `first` and `last` are the places of the bytes that its reach is bounded by. */
static struct aim aim_of(const struct surveyor *s, struct address_reach reach,
                         struct part_place seeming, struct part_place first, struct part_place last)
{
    const struct variable *bounded =
        reach.is_bounded && first.part == last.part ? variable_in(s, first.part) : NULL;
    if (bounded) {
        const struct part_place place = {first.part, first.addend - reach.first};
        if (!(bounded->flags & VARIABLE_NAMELESS) ||
            ((bounded->flags & VARIABLE_STRING) && place.addend >= 0 && reach.first >= 0))
            return (struct aim){.place = place};
        /* Nothing tells where a nameless table ends, so all its accesses must be known. */
        if (!reach.is_indexed && !reach.escapes && place.addend >= 0 && reach.first >= 0 &&
            reach.last < UINT16_MAX - reach.slack)
            return (struct aim){place, .span = (uint16_t)(reach.last + reach.slack + 1)};
    }
    const struct variable *variable = variable_in(s, seeming.part);
    if (reach.is_indexed || reach.is_bounded || !variable)
        return (struct aim){seeming, .strays = reach.is_indexed || reach.is_bounded};
    /* A pointer that is only handed on may be `table + size`, or `table - 1`. */
    return (struct aim){seeming,
                        .strays = is_table(s, variable) && !(variable->flags & VARIABLE_STRING)};
}

/* The fixed part of `table[i - 1]` leads into what lies before the table, or to a lone constant. */
static bool may_be_for_next(const struct surveyor *s, struct part_place place,
                            uint64_t element_size)
{
    const struct variable *variable = variable_in(s, place.part),
                          *next = variable_in(s, place.part + 1);
    if (!variable || !next || next->section != variable->section || !is_table(s, next) ||
        place.addend < 0)
        return false;
    if (variable->flags & VARIABLE_NAMELESS)
        return (variable->flags & VARIABLE_STRING) &&
               (uint64_t)place.addend + element_size >= variable->size && place.addend;
    return place.addend || (variable->space == MEMORY_CONSTANT && variable->size <= element_size);
}

/* Returns whether a reference stands for the address. */
static bool use_aimed(struct surveyor *s, const struct code_address *address, struct aim aim,
                      uint32_t form)
{
    if (aim.strays)
        s->referents.items[s->from].flags |= REFERENT_STRAYS;
    if (!use(s, address, aim.place, form))
        return false;
    struct reference *made = &s->references.items[s->references.count - 1];
    made->span = aim.span;
    made->aim = aim.strays ? AIM_LIKELY : AIM_SURE;
    if (aim.strays && (address->reach.is_indexed || address->reach.is_bounded) &&
        may_be_for_next(s, aim.place, address->width ? address->width : SLOT_SIZE))
        made->aim = AIM_OR_NEXT;
    return true;
}

static struct aim aim_in_bank(const struct surveyor *s, const struct code_address *address,
                              struct part_place seeming)
{
    const uint64_t offset = (uint64_t)address->value;
    return aim_of(s, address->reach, seeming,
                  bank_destination(s, address->bank, offset + (uint64_t)address->reach.first),
                  bank_destination(s, address->bank, offset + (uint64_t)address->reach.last));
}

/*
 * A term that is the start of a variable names the table, unless the rest leads beyond it. Else the
 * fixed terms lead into the table; or outside it, as those of `table[i - 1]` do.
 */
static void use_table(struct surveyor *s, const struct code_address *address)
{
    const struct part_place start = bank_destination(s, address->bank, address->start),
                            first = bank_destination(s, address->bank, (uint64_t)address->value);
    const int64_t rest = address->value - address->start;
    const struct aim aim = aim_in_bank(s, address, first);
    /* ptxas may have added a constant to the start, and nvlink has not. */
    if (start.part != NO_PART && !start.addend &&
        (s->map->is_from_nvlink ||
         (aim.strays ? rest < 0 || first.part == start.part : aim.place.part == start.part))) {
        const bool is_start = address->kind == ADDRESS_OF_TABLE;
        if (use(s, address, (struct part_place){start.part, is_start ? 0 : rest}, 0) &&
            aim.strays && !s->map->is_from_nvlink) {
            s->references.items[s->references.count - 1].aim = AIM_LIKELY;
            s->referents.items[s->from].flags |= REFERENT_STRAYS;
        }
        if (is_start)
            leave_hole(s, address);
    } else if (address->kind != ADDRESS_OF_TABLE && aim.place.part == NO_PART) {
        use_whole_bank(s, address);
    } else if (address->kind != ADDRESS_OF_TABLE) {
        use_aimed(s, address, aim, 0);
        leave_hole(s, address);
    }
}

/* ---- Links, and all addresses ---- */

static void add_own_link(struct surveyor *s, uint64_t place, uint64_t value)
{
    s->result.own_links[s->from] += mix_hash(mix_hash(0, place), value);
}

static void use_link(struct surveyor *s, const struct link *link,
                     const struct code_address *address)
{
    const uint64_t bias = address->kind == ADDRESS_RELATIVE
                              ? link->at.offset - s->start - (uint64_t)address->value
                              : 0;
    const struct part_place to = destination_of(s, link, bias);
    /* As in those by which nvlink can turn a YIELD into a NOP. */
    const bool is_number = to.part == NO_PART && !link->section && !s->map->has_one_address_space;
    struct aim aim = {.place = to};
    if (link->to.part == NO_PART && address->kind == ADDRESS_RELATIVE && !address->is_call &&
        !address->is_only_called)
        aim = aim_of(s, address->reach, to,
                     destination_of(s, link, bias - (uint64_t)address->reach.first),
                     destination_of(s, link, bias - (uint64_t)address->reach.last));
    if (link->use == LINK_POINTER_CALL) {
        call_by_pointer(s, address->offset);
    } else if (is_number) {
        add_own_link(s, (uint64_t)address->offset << 32 | link->type, (uint64_t)link->to.addend);
    } else if (!use_aimed(s, address, aim,
                          link->use == LINK_SLOT ? FORM_OF_SLOT | link->type : link->type)) {
        add_own_link(s, (uint64_t)address->offset << 32 | link->type, (uint64_t)to.addend);
    } else if (link->at.size && !s->wants_only_calls) {
        PUSH_IN(s->arena, &s->result.holes,
                ((struct hole){.offset = link->at.offset, .size = link->at.size}));
    }
}

/* What lies so many bytes on from a relative address, unless that is a table of addresses. */
static struct part_place relative_place(const struct surveyor *s, int64_t distance, int64_t more)
{
    uint32_t form = 0;
    const struct part_place place =
        relative_destination(s, (int64_t)((uint64_t)distance + (uint64_t)more), &form);
    return form ? (struct part_place){NO_PART, 0} : place;
}

static void use_relative(struct surveyor *s, const struct code_address *address)
{
    uint32_t form = 0;
    struct part_place to = relative_destination(s, address->value, &form);
    /* Where nothing lies, it is the address of what follows, less a constant in an index. */
    for (int64_t ahead = 1;
         to.part == NO_PART && !form && !s->wants_only_calls && ahead <= REACH_BEFORE_TABLE;
         ahead++) {
        const struct part_place next = relative_place(s, address->value, ahead);
        if (next.part != NO_PART && next.part >= s->map->code_count)
            to = (struct part_place){next.part, -ahead};
    }
    struct aim aim = {.place = to};
    if (!form && !s->wants_only_calls)
        aim = aim_of(s, address->reach, to, relative_place(s, address->value, address->reach.first),
                     relative_place(s, address->value, address->reach.last));
    if (use_aimed(s, address, aim, form))
        leave_hole(s, address);
}

static void use_address(struct surveyor *s, const struct code_address *address)
{
    if (address->bank == LITERAL_BANK && s->map->is_from_nvlink) {
        PUSH_IN(s->arena, &s->literals, ((struct literal_use){s->from, s->start, *address}));
        return;
    }
    switch (address->kind) {
    case ADDRESS_RELATIVE:
        use_relative(s, address);
        break;
    case ADDRESS_IN_BANK:
        use_bank(s, address);
        break;
    case ADDRESS_INDEXED:
    case ADDRESS_OF_TABLE:
        use_table(s, address);
        break;
    case ADDRESS_OF_BANK:
    case ADDRESS_BY_POINTER:
        use_whole_bank(s, address);
        break;
    case ADDRESS_FROM_EARLIER:
        call_earlier(s, address);
        break;
    default:
        call_by_pointer(s, address->offset);
        break;
    }
}

/* Takes the instructions' addresses and the links together, in the order of the code. */
static void use_all(struct surveyor *s, uint64_t size, bool is_decoded)
{
    const struct code_address *address = s->addresses.items;
    const struct code_address *end = address ? address + s->addresses.count : NULL;
    const struct link *link = if_before(s, links_from(s, 0, s->start), 0, s->start + size);
    for (; link; link = if_before(s, link + 1, 0, s->start + size)) {
        const uint32_t offset = (uint32_t)(link->at.offset - s->start);
        for (; address < end && (address->offset + address->size <= offset ||
                                 (address->offset <= offset && address->kind >= ADDRESS_INDEXED));
             address++)
            use_address(s, address);
        const bool is_call = link->use == LINK_CALL || !is_decoded;
        const struct code_address plain = {offset, .kind = ADDRESS_ABSOLUTE, .is_call = is_call};
        use_link(s, link, address < end && address->offset <= offset ? address++ : &plain);
    }
    for (; address < end; address++)
        use_address(s, address);
}

static int by_offset(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    if (a->offset != b->offset)
        return compare_u64(a->offset, b->offset);
    if (a->form != b->form)
        return compare_u64(a->form, b->form);
    return a->kind != b->kind ? compare_u64(a->kind, b->kind) : compare_u64(a->to, b->to);
}

static void finish_referent(struct surveyor *s)
{
    struct reference *all = s->references.items;
    sort_array(all, s->references.count, sizeof *all, by_offset);
    size_t count = 0;
    for (size_t i = 0; i < s->references.count; i++)
        if (!count || by_offset(&all[count - 1], &all[i]))
            all[count++] = all[i];
    const struct span bytes = {(const uint8_t *)all, count * sizeof *all};
    struct referent *referent = &s->referents.items[s->from];
    if (count)
        referent->references =
            memcpy(arena_allocate(s->arena, count, sizeof *all), bytes.data, bytes.size);
    referent->count = (uint32_t)count;
    s->references.count = 0;
}

/* ---- Code ---- */

/* Its own banks and shared memory, and the functions within it, whatever its instructions say. */
static void adopt(struct surveyor *s, const struct code_part *part, bool is_decoded)
{
    s->addresses.literals = (struct span){0};
    for (const struct variable *const *each = variables_from(s, s->start, 0);
         s->start && *each && (*each)->owner == s->start; each++) {
        refer_to_whole(s, WHOLE_REFERENT, number_of(s, *each));
        if ((*each)->bank == LITERAL_BANK && !(*each)->address && !s->map->is_from_nvlink)
            s->addresses.literals = (*each)->value;
    }
    struct referent_numbers inner = {0};
    while (++part < s->map->code + s->map->code_count && part->host == s->from) {
        refer(s, WHOLE_REFERENT, is_decoded ? REFERENCE_ADDRESS : REFERENCE_CALL,
              (struct part_place){part->number, 0}, s->referents.items[part->number].start);
        PUSH_IN(s->arena, &inner, part->number);
    }
    s->inner_pointees = 0;
    if (inner.count)
        fill_set(s, set_of(s, &s->inner_pointees, NULL), &inner, REFERENCE_POINTER_CALL);
}

/* A cubin's other addresses need a relocation, or else lead within the kernel. */
static void allow_for_unread_code(struct surveyor *s)
{
    enum { FIRST_SCANNED = 50 };
    if (node_kind(s->object) != KIND_CUBIN) {
        doubt(s, CANNOT_DECODE);
        return;
    }
    if (gpu_from_target(node_target(s->object)).sm < FIRST_SCANNED)
        for (uint8_t bank = 1; bank < MAX_BANKS && s->addresses.has_banks; bank++)
            use_whole_bank(s, &(struct code_address){WHOLE_REFERENT, .bank = bank});
    s->referents.items[s->from].doubt = CANNOT_DECODE;
}

/* Where switches lead is known only by reading the object again, which few need. */
static void scan_code(struct surveyor *s, const struct isa *isa, struct span target,
                      struct span code)
{
    s->addresses.jumps = s->origins ? &s->origins[s->from].jumps : NULL;
    s->addresses.wants_jumps = false;
    isa->find_addresses(target, code, &s->addresses);
    if (!s->addresses.wants_jumps || s->origins)
        return;
    s->origins = node_origins(s->task, s->object, s->arena);
    if (s->origins) {
        s->addresses.count = 0;
        scan_code(s, isa, target, code);
    }
}

static void survey_code(struct surveyor *s)
{
    const struct span target = node_target(s->object);
    const struct isa *isa = isa_of(node_kind(s->object)); /* PTX has none */
    const bool is_decoded = !isa || object_is_decodable(s->object);
    uint64_t allowance = MAX_OVERLAP * (uint64_t)s->bytes.size;
    for (size_t i = 0; s->map->has_one_address_space && i < s->map->sections.count; i++)
        if (s->map->sections.items[i].is_code && !s->section)
            s->section = &s->map->sections.items[i];
    for (size_t i = 0; i < s->map->code_count && !task_is_cancelled(s->task); i++) {
        const struct code_part *part = &s->map->code[i];
        s->from = part->number;
        s->start = part->at.offset;
        const uint64_t size = s->referents.items[s->from].own_size;
        if (size > min_u64(allowance, MAX_CODE_SIZE)) {
            doubt(s, "its code is over a limit");
            finish_referent(s);
            continue;
        }
        allowance -= size;
        if (part->host == NO_PART) {
            s->host_start = s->start;
            adopt(s, part, is_decoded);
        }
        s->addresses.count = 0;
        s->addresses.start = s->referents.items[s->from].start;
        if (s->map->lacks_links)
            doubt(s, "its relocations cannot all be read");
        if (isa)
            scan_code(s, isa, target, span_slice(s->bytes, s->start, size));
        if (isa && !is_decoded)
            allow_for_unread_code(s);
        use_all(s, size, is_decoded);
        finish_referent(s);
    }
}

/* ---- The literals of linked functions ---- */

/* nvlink puts a function's literals in the bank of each kernel that calls it, at one offset. */
static struct span *find_literal_banks(const struct surveyor *s)
{
    struct span *banks = arena_allocate(s->arena, s->referents.count, sizeof *banks);
    struct referent_numbers waiting = {0};
    for (const struct code_part *part = s->map->code; part < s->map->code + s->map->code_count;
         part++) {
        const struct variable *bank = *variables_from(s, part->at.offset, LITERAL_BANK);
        if (bank && bank->owner == part->at.offset && bank->bank == LITERAL_BANK &&
            bank->value.size) {
            const struct loaded_section *section = map_section(s->map, bank->section);
            banks[part->number] = section ? span_at(s->bytes, section->at) : bank->value;
            PUSH_IN(s->arena, &waiting, part->number);
        }
    }
    for (size_t i = 0; i < waiting.count; i++) {
        const struct referent *caller = &s->referents.items[waiting.items[i]];
        for (uint32_t k = 0; k < caller->count; k++) {
            const struct reference *call = &caller->references[k];
            if (call->kind == REFERENCE_ADDRESS || banks[call->to].size)
                continue;
            banks[call->to] = banks[waiting.items[i]];
            PUSH_IN(s->arena, &waiting, call->to);
        }
    }
    return banks;
}

/* Hashes each use of a literal by its value. A switch's table ends at its first entry that is no
 * offset in the code. */
static void use_literals(struct surveyor *s)
{
    enum { INDEX_BIAS = 0x8000, LONGEST_TABLE = 4096, INSTRUCTION = 16 };
    const struct span *banks = s->literals.count ? find_literal_banks(s) : NULL;
    for (size_t i = 0; i < s->literals.count; i++) {
        const struct code_address *address = &s->literals.items[i].address;
        s->from = s->literals.items[i].from;
        s->start = s->literals.items[i].start;
        const uint64_t offset = (uint64_t)address->value % INDEX_BIAS;
        const struct span rest = span_slice(span_from(banks[s->from], offset), 0, LONGEST_TABLE);
        size_t size = max_u64(address->width, offset % SLOT_SIZE ? 4 : SLOT_SIZE);
        if (address->kind != ADDRESS_IN_BANK) {
            const uint32_t end = s->referents.items[s->from].own_size;
            for (size = 0;
                 span_uint(rest, size, 4) - 1 < end && span_uint(rest, size, 4) % INSTRUCTION == 0;)
                size += 4;
            size = address->cases ? min_u64(size, 4 * address->cases) : size;
        }
        if (rest.size)
            leave_hole(s, address);
        const struct span value = size ? span_slice(rest, 0, size) : rest;
        add_own_link(s, address->offset, mix_bytes(0, value));
    }
}

/* ---- Data ---- */

static void survey_data(struct surveyor *s)
{
    uint64_t allowance = MAX_OVERLAP * (uint64_t)s->map->links.count;
    const bool is_text = !kind_is_machine_code(node_kind(s->object));
    for (uint32_t i = 0; i < s->map->variables.count && !task_is_cancelled(s->task); i++) {
        const uint32_t holder = is_text ? 1 + i : 0;
        const struct extent at =
            is_text ? (struct extent){0, UINT32_MAX} : s->map->variables.items[i].at;
        s->from = s->map->code_count + i;
        for (const struct link *link = links_from(s, holder, at.offset);
             if_before(s, link, holder, extent_end(at)); link++) {
            const struct part_place to = destination_of(s, link, 0);
            if (to.part == NO_PART || !allowance)
                doubt(s, LEADS_NOWHERE);
            if (!allowance)
                break;
            allowance--;
            if (to.part != NO_PART)
                refer(s, (uint32_t)(link->at.offset - at.offset), REFERENCE_ADDRESS, to,
                      link->type);
        }
        finish_referent(s);
    }
    for (size_t i = 0; i < s->map->links.count; i++) {
        const struct link *link = &s->map->links.items[i];
        if (!link->holder && map_code_at(s->map, link->at.offset).part != NO_PART)
            continue;
        const uint32_t part = destination_of(s, link, 0).part;
        if (part < s->map->code_count)
            s->is_taken[part] = true;
    }
}

/* ---- The whole ---- */

static int compare_holes(const void *a, const void *b)
{
    return compare_u64(((const struct hole *)a)->offset, ((const struct hole *)b)->offset);
}

static struct survey survey(struct surveyor *s)
{
    const struct format *format = node_format(s->object);
    struct parse parse = parse_alone(s->bytes, s->arena);
    parse.cancel = s->task->cancel;
    s->map = &s->result.map;
    s->result.anything = NO_PART;
    s->addresses = (struct code_addresses){s->arena, .wants_only_calls = s->wants_only_calls,
                                           .has_banks = !node_identity(s->object)->is_unlinked};
    add_code(s);
    if (!s->wants_only_calls || !kind_is_machine_code(node_kind(s->object)))
        format->list_variables(&parse, &s->map->variables);
    add_variables(s);
    format->list_links(&parse, s->map);
    s->map->lacks_links |= parse.stopped;
    for (size_t i = 0; i < s->map->sections.count; i++)
        if (s->map->sections.items[i].holds_addresses)
            s->address_bank = &s->map->sections.items[i];
    add_externals(s);
    survey_code(s);
    survey_data(s);
    fill_late_sets(s);
    use_literals(s);
    sort_array(s->result.holes.items, s->result.holes.count, sizeof(struct hole), compare_holes);
    s->result.graph =
        (struct references){s->referents.items, s->map->code_count,
                            (uint32_t)s->map->variables.count, (uint32_t)s->referents.count};
    return s->result;
}

struct survey survey_object(struct task *task, struct arena *arena, struct node *object,
                            struct span bytes)
{
    return survey(
        &(struct surveyor){.task = task, .arena = arena, .object = object, .bytes = bytes});
}

/* Most referents and references only serve to find the calls, and a library has millions. */
static void drop_all_but_calls(struct surveyor *s)
{
    struct references *graph = &s->result.graph;
    const uint32_t count = graph->count;
    uint32_t *numbers = arena_allocate(s->arena, count, sizeof *numbers); /* from 1 */
    for (uint32_t from = 0; from < count; from++) {
        const struct referent *each = &graph->of[from];
        for (uint32_t i = 0; i < each->count; i++)
            numbers[each->references[i].to] |= each->references[i].kind != REFERENCE_ADDRESS;
    }
    graph->count = graph->variable_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i < graph->code_count || numbers[i])
            numbers[i] = ++graph->count;
    for (uint32_t i = 0; i < count; i++) {
        if (!numbers[i])
            continue;
        struct referent referent = graph->of[i];
        VECTOR(struct reference) kept = {0};
        for (uint32_t k = 0; k < referent.count; k++) {
            struct reference reference = referent.references[k];
            reference.to = numbers[reference.to] - 1;
            if (reference.to < graph->count)
                PUSH_IN(s->arena, &kept, reference);
        }
        referent.references = kept.items;
        referent.count = (uint32_t)kept.count;
        s->referents.items[numbers[i] - 1] = referent;
    }
}

static const struct references *keep(struct store *store, const struct references *graph)
{
    struct referent *all = store_allocate(store, (graph->count + 1) * sizeof *all);
    for (uint32_t i = 0; i < graph->count; i++) {
        struct referent *referent = memcpy(&all[i], &graph->of[i], sizeof *all);
        const size_t size = referent->count * sizeof *referent->references;
        if (size)
            referent->references = memcpy(store_allocate(store, size), referent->references, size);
        if (i >= graph->code_count && referent->name.size)
            referent->name = store_name(store, referent->name)->text;
        if (referent->literals.size)
            referent->literals = store_name(store, referent->literals)->text;
        if (referent->text.size)
            referent->text = store_name(store, referent->text)->text;
    }
    struct references *kept = memcpy(store_allocate(store, sizeof *kept), graph, sizeof *kept);
    kept->of = all;
    return kept;
}

static const void *derive(struct task *task, struct node *object, bool wants_only_calls)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return NULL;
    struct arena arena = {0};
    struct surveyor s = {task, &arena, object, lease.bytes, .wants_only_calls = wants_only_calls};
    survey(&s);
    if (wants_only_calls)
        drop_all_but_calls(&s);
    const struct references *graph = keep(object->document->store, &s.result.graph);
    arena_free(&arena);
    lease_passed(&lease, lease.bytes.size);
    lease_end(&lease);
    return graph;
}

static const void *derive_all(struct task *task, struct node *object)
{
    return derive(task, object, false);
}

static const void *derive_calls(struct task *task, struct node *object)
{
    return derive(task, object, true);
}

bool object_has_references(const struct node *node)
{
    return kind_is_object(node_kind(node)) && node_was_read(node) && node_format(node)->list_links;
}

const struct derivation call_graph = {
    .is_about_kernels = true, .applies = object_has_references, .derive = derive_calls};
const struct derivation reference_graph = {.is_about_kernels = true,
                                           .includes = &call_graph,
                                           .applies = object_has_references,
                                           .derive = derive_all};

const struct references *derive_references(struct task *task, struct node *object,
                                           const struct derivation *graph)
{
    if (node_is_restored(object))
        return NULL;
    node_derive(task, object, graph);
    return node_derived(object, graph);
}
