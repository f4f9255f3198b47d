#include "src/code/fingerprints.h"

#include "src/code/decode.h"
#include "src/code/digests.h"
#include "src/engine/describe.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/names/names.h"

/* A referent while it is hashed. */
struct draft {
    struct fingerprint print;
    uint32_t number;      /* among those that are kept; or NO_PART */
    uint32_t seen_by;     /* 1 + the last referent that has referred to it */
    uint32_t first_place; /* among the targets of that one */
    bool is_target, is_reached;
};

struct printer {
    struct task *task;
    struct arena *arena;
    struct node *object;
    struct span bytes;
    bool is_text;
    struct survey survey;
    VECTOR(struct referent) referents; /* the survey's, then the pieces, then sets of them */
    VECTOR(struct extent) pieces;
    uint32_t tables; /* the set of all that code which strays may read; or 0 */
    struct draft *drafts;
    struct text copy;
};

uint64_t whole_print(const struct fingerprint *print)
{
    return mix_hash(mix_hash(0, print->own), print->reach);
}

static const struct variable *variable_of(const struct printer *p, uint32_t referent)
{
    const uint32_t index = referent - p->survey.graph.code_count;
    return index < p->survey.graph.variable_count ? &p->survey.map.variables.items[index] : NULL;
}

/* ---- Pieces ---- */

/*
 * AMD's linker drops the names of the compiler's own tables and strings, and leaves them in a row.
 * So each address that leads there starts a piece, which runs up to the next.
 */
static bool is_in_pieces(const struct variable *variable)
{
    return variable && (variable->flags & VARIABLE_NAMELESS) && !variable->bank &&
           !variable->owner && variable->at.size;
}

struct cut {
    uint64_t offset;
    uint32_t referent;
};

static int compare_cuts(const void *a, const void *b)
{
    return compare_u64(((const struct cut *)a)->offset, ((const struct cut *)b)->offset);
}

static bool is_cut(const struct printer *p, const struct reference *reference, struct cut *cut)
{
    const struct variable *variable = variable_of(p, reference->to);
    if (reference->offset == WHOLE_REFERENT || !is_in_pieces(variable) ||
        (uint64_t)reference->addend >= variable->at.size)
        return false;
    *cut = (struct cut){variable->at.offset + (uint64_t)reference->addend, reference->to};
    return true;
}

static bool are_one_run(const struct printer *p, uint32_t referent, uint32_t neighbour)
{
    const struct variable *a = variable_of(p, referent), *b = variable_of(p, neighbour);
    return is_in_pieces(b) && a->section == b->section;
}

static void add_piece(struct printer *p, struct cut cut, uint64_t previous, uint64_t next)
{
    const struct variable *variable = variable_of(p, cut.referent);
    uint32_t first = cut.referent, last = cut.referent;
    while (are_one_run(p, last, last + 1) && variable_of(p, last + 1)->at.offset < next)
        last++;
    while (are_one_run(p, first, first - 1) && variable_of(p, first)->at.offset > previous)
        first--;
    /* What stands before the first address of a run may be read through it. */
    uint64_t start = cut.offset, end = min_u64(next, extent_end(variable_of(p, last)->at));
    if (variable_of(p, first)->at.offset > previous)
        start = span_skip_zeros(span_slice(p->bytes, 0, start), variable_of(p, first)->at.offset);
    struct referent piece = {.kind = REFERENT_VARIABLE,
                             .flags = REFERENT_IS_TABLE,
                             .name = span_until(variable->name, '+')};
    if (variable->flags & VARIABLE_STRING) { /* a shorter string may be the end of this one */
        piece.text =
            span_from(p->referents.items[cut.referent].text, cut.offset - variable->at.offset);
        end = max_u64(end, min_u64(extent_end(variable->at), cut.offset + MIB / 256));
    }
    VECTOR(struct reference) pointers = {0};
    for (uint32_t i = first; i <= last; i++) {
        const uint64_t base = variable_of(p, i)->at.offset;
        struct referent *whole = &p->referents.items[i];
        whole->flags &= (uint8_t)~REFERENT_IS_TABLE; /* its pieces are */
        for (const struct reference *each = references_from(whole, start > base ? start - base : 0);
             each && each < whole->references + whole->count && base + each->offset < end; each++) {
            PUSH_IN(p->arena, &pointers, *each);
            pointers.items[piece.count++].offset = (uint32_t)(base + each->offset - start);
        }
    }
    piece.references = pointers.items;
    PUSH_IN(p->arena, &p->referents, piece);
    PUSH_IN(p->arena, &p->pieces, ((struct extent){start, end - start}));
}

static void cut_into_pieces(struct printer *p)
{
    const uint32_t count = p->survey.graph.count;
    VECTOR(struct cut) cuts = {0};
    struct cut cut;
    for (uint32_t from = 0; from < count; from++)
        for (uint32_t i = 0; i < p->referents.items[from].count; i++)
            if (is_cut(p, &p->referents.items[from].references[i], &cut))
                PUSH_IN(p->arena, &cuts, cut);
    sort_array(cuts.items, cuts.count, sizeof cut, compare_cuts);
    size_t distinct = 0;
    for (size_t i = 0; i < cuts.count; i++)
        if (!distinct || cuts.items[i].offset != cuts.items[distinct - 1].offset)
            cuts.items[distinct++] = cuts.items[i];
    for (size_t i = 0; i < distinct; i++)
        add_piece(p, cuts.items[i], i ? cuts.items[i - 1].offset : 0,
                  i + 1 < distinct ? cuts.items[i + 1].offset : UINT64_MAX);
    for (size_t i = 0; distinct && i < p->referents.count; i++) {
        struct referent *referent = &p->referents.items[i];
        struct reference *moved = arena_allocate(p->arena, referent->count, sizeof *moved);
        for (uint32_t k = 0; k < referent->count; k++) {
            moved[k] = referent->references[k];
            if (!is_cut(p, &moved[k], &cut))
                continue;
            const size_t piece = lower_bound(&cut, cuts.items, distinct, sizeof cut, compare_cuts);
            moved[k].to = count + (uint32_t)piece;
            moved[k].addend = (int64_t)(cut.offset - p->pieces.items[piece].offset);
            if (cut.offset + moved[k].span > extent_end(p->pieces.items[piece]))
                referent->flags |= REFERENT_STRAYS;
        }
        referent->references = moved;
    }
}

/* ---- Where an index may stray ---- */

static uint32_t add_set_of_tables(struct printer *p)
{
    VECTOR(struct reference) members = {0};
    for (uint32_t i = p->survey.graph.code_count; i < p->referents.count; i++)
        if (p->referents.items[i].flags & REFERENT_IS_TABLE)
            PUSH_IN(p->arena, &members,
                    ((struct reference){WHOLE_REFERENT, i, .kind = REFERENCE_ADDRESS}));
    PUSH_IN(p->arena, &p->referents,
            ((struct referent){REFERENT_SET, .count = (uint32_t)members.count,
                               .references = members.items}));
    return (uint32_t)p->referents.count - 1;
}

static void add_strays(struct printer *p)
{
    for (uint32_t from = 0; from < p->survey.graph.code_count; from++) {
        if (!(p->referents.items[from].flags & REFERENT_STRAYS))
            continue;
        if (!p->tables)
            p->tables = add_set_of_tables(p);
        struct referent *code = &p->referents.items[from];
        struct reference *all = arena_allocate(p->arena, code->count + 1, sizeof *all);
        for (uint32_t i = 0; i < code->count; i++)
            all[i] = code->references[i];
        all[code->count++] =
            (struct reference){WHOLE_REFERENT, p->tables, .kind = REFERENCE_ADDRESS};
        code->references = all;
    }
}

/* A hash of the tables in the order of their addresses. They must have been hashed. */
static uint64_t hash_order(const struct printer *p)
{
    const struct referent *set = &p->referents.items[p->tables];
    struct cut *places = arena_allocate(p->arena, set->count, sizeof *places);
    for (uint32_t i = 0; i < set->count; i++) {
        const uint32_t table = set->references[i].to;
        const struct variable *variable = variable_of(p, table);
        const struct extent at =
            variable ? variable->at : p->pieces.items[table - p->survey.graph.count];
        places[i] = (struct cut){at.offset, table};
    }
    sort_array(places, set->count, sizeof *places, compare_cuts);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < set->count; i++)
        hash = mix_hash(hash, whole_print(&p->drafts[places[i].referent].print));
    return short_digest(hash, DIGEST_BYTES);
}

static void add_source(struct fingerprints *kept, struct span name)
{
    kept->sources ^= short_digest(mix_bytes(0, name), DIGEST_BYTES);
    kept->link_order = short_digest(mix_bytes(kept->link_order, name), DIGEST_BYTES);
}

/* Where no variable marks the source files, code stands for them. */
static void hash_link_order(const struct printer *p, struct fingerprints *kept)
{
    const struct object_map *map = &p->survey.map;
    for (size_t i = 0; i < map->variables.count; i++)
        if (variable_marks_source(&map->variables.items[i]))
            add_source(kept, map->variables.items[i].name);
    if (kept->sources || (node_kind(p->object) == KIND_CUBIN && !map->is_from_nvlink))
        return;
    for (uint32_t i = 0; i < map->code_count; i++)
        if (node_child(p->object, map->code[i].number)->kind == KIND_KERNEL)
            add_source(kept, name_stable(p->arena, map->code[i].name));
}

/* ---- A referent's own bytes ---- */

static int compare_with_hole(const void *offset, const void *hole)
{
    return compare_u64(*(const uint64_t *)offset, ((const struct hole *)hole)->offset);
}

static const struct hole *holes_in(const struct printer *p, struct extent at, size_t *count)
{
    const struct hole *all = p->survey.holes.items;
    const uint64_t end = extent_end(at);
    const size_t total = p->survey.holes.count,
                 first = lower_bound(&at.offset, all, total, sizeof *all, compare_with_hole);
    *count = lower_bound(&end, all, total, sizeof *all, compare_with_hole) - first;
    return *count ? all + first : NULL;
}

static uint64_t hash_machine_code(struct printer *p, struct extent at)
{
    size_t count;
    const struct hole *holes = holes_in(p, at, &count);
    if (!count)
        return mix_bytes(0, span_at(p->bytes, at));
    p->copy.size = 0;
    text_add(&p->copy, span_at(p->bytes, at));
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = holes[i].offset - at.offset;
        for (size_t k = 0; k < min_u64(sizeof holes->bits, p->copy.size - start); k++)
            p->copy.bytes[start + k] &= (uint8_t) ~(holes[i].bits[k / 8] >> k % 8 * 8);
    }
    return mix_bytes(0, text_span(&p->copy));
}

/* It stands for any name, and looks mangled, as `normalise` expects of a function's own. */
#define ANY_NAME "_Z$$"

/* A function's name stands in its heading, and starts those of its parameters. */
static void add_without_own_name(struct text *copy, struct span text, struct span name)
{
    for (size_t at; name.size && (at = span_find(text, name)) != NOT_FOUND;) {
        const struct span rest = span_from(text, at + name.size);
        const bool is_own = (is_space(span_byte(text, at - 1)) || span_byte(text, at - 1) == '[' ||
                             span_byte(text, at - 1) == ')') &&
                            (span_starts(rest, SPAN("_param_")) || span_byte(rest, 0) == '(');
        text_add(copy, span_slice(text, 0, at));
        text_add(copy, is_own ? SPAN(ANY_NAME) : name);
        text = rest;
    }
    text_add(copy, text);
}

/* Whether `normalise` alone leaves all names out. Then the loose digest is the same hash. */
static bool is_plain_text(const struct printer *p, struct extent at, struct span name)
{
    size_t count;
    return p->is_text && span_starts(name, SPAN("_Z")) && !holes_in(p, at, &count);
}

static uint64_t hash_text(struct printer *p, struct extent at, struct span name)
{
    size_t count;
    const struct hole *holes = holes_in(p, at, &count);
    if (is_plain_text(p, at, name))
        return hash_of_tokens(p->object, span_at(p->bytes, at));
    p->copy.size = 0;
    uint64_t done = at.offset;
    for (size_t i = 0; i < count; i++) {
        add_without_own_name(&p->copy, span_from(span_slice(p->bytes, 0, holes[i].offset), done),
                             name);
        text_put(&p->copy, ANY_NAME);
        done = holes[i].offset + holes[i].size;
    }
    add_without_own_name(&p->copy, span_from(span_slice(p->bytes, 0, extent_end(at)), done), name);
    return hash_of_tokens(p->object, text_span(&p->copy));
}

static void hash_code(struct printer *p, bool wants_kernels)
{
    uint64_t allowance = MAX_OVERLAP * (uint64_t)p->bytes.size;
    for (uint32_t i = 0; i < p->survey.map.code_count && !task_is_cancelled(p->task); i++) {
        const struct code_part *part = &p->survey.map.code[i];
        struct node *node = node_child(p->object, part->number);
        const struct extent at = {part->at.offset, p->referents.items[part->number].own_size};
        struct draft *draft = &p->drafts[part->number];
        draft->print.flags =
            PRINT_IS_CODE | (part->host == NO_PART ? PRINT_IS_NAMED : PRINT_IS_IN_CALLER);
        if (!wants_kernels && node->kind == KIND_KERNEL && !draft->is_target)
            continue;
        if (at.size > allowance) {
            draft->print.own = exact_digest(node);
            continue;
        }
        allowance -= at.size;
        if (is_plain_text(p, at, part->name) && has_digest(node, &loose_digests))
            draft->print.own = stable_digest(node);
        else
            draft->print.own = short_digest(
                p->is_text ? hash_text(p, at, part->name) : hash_machine_code(p, at), DIGEST_BYTES);
    }
}

/* The host can read and write a variable by its name, so two with one value are not the same. But
 * a compiler numbers its literals and the like through a whole file. */
static bool is_named(const struct variable *variable)
{
    const struct span name = variable->name;
    return !(variable->flags & VARIABLE_NAMELESS) && !variable->owner &&
           !span_starts(name, SPAN(".")) && span_until(name, '$').size == name.size &&
           span_find(name, SPAN("__unnamed_")) == NOT_FOUND &&
           !span_starts(name, SPAN("__const.")) && !variable_marks_source(variable);
}

static uint64_t hash_variable(struct printer *p, const struct variable *variable)
{
    uint64_t hash = mix_hash(variable->space, variable->size);
    if (variable->owner && variable->bank && p->survey.map.is_from_nvlink) {
        /* The linker orders it, and each use already counts by its value. */
        hash = 0;
        for (size_t at = 0; at < variable->value.size; at += sizeof(uint32_t)) {
            const uint64_t word = span_uint(span_from(variable->value, at), 0,
                                            min_u64(variable->value.size - at, sizeof(uint32_t)));
            hash += word ? mix_hash(0, word) : 0;
        }
        return hash;
    }
    if (is_named(variable))
        hash = mix_bytes(hash, name_stable(p->arena, variable->name));
    if (p->is_text && (variable->flags & VARIABLE_UNREAD))
        return mix_hash(hash, hash_of_tokens(p->object, span_at(p->bytes, variable->at)));
    return mix_bytes(hash, span_trim_zeros(variable->value));
}

/* Code that no symbol covers could be reached too. */
static uint64_t hash_all_code(const struct printer *p)
{
    const struct object_map *map = &p->survey.map;
    uint64_t hash = 0, allowance = p->bytes.size;
    for (size_t i = 0; i < map->sections.count && !map->lacks_links; i++) {
        const struct extent at = map->sections.items[i].at;
        if (!map->sections.items[i].is_code)
            continue;
        if (at.size > allowance)
            return mix_bytes(0, p->bytes);
        allowance -= at.size;
        hash = mix_bytes(hash, span_at(p->bytes, at));
    }
    return hash ? hash : mix_bytes(0, p->bytes);
}

static void hash_data(struct printer *p)
{
    uint64_t allowance = MAX_OVERLAP * (uint64_t)p->bytes.size;
    for (uint32_t i = p->survey.graph.code_count;
         i < p->referents.count && !task_is_cancelled(p->task); i++) {
        const struct referent *referent = &p->referents.items[i];
        const struct variable *variable = variable_of(p, i);
        struct draft *draft = &p->drafts[i];
        uint64_t hash;
        if (variable && !p->is_text && variable->value.size > allowance) {
            hash = object_digest(p->object);
        } else if (variable) {
            allowance -= p->is_text ? 0 : variable->value.size;
            hash = hash_variable(p, variable);
            draft->print.flags = is_named(variable) ? PRINT_IS_NAMED : 0;
            if ((variable->flags & VARIABLE_EXTERNAL) && variable->space != MEMORY_SHARED &&
                !span_starts(variable->name, SPAN("__U"))) /* those are the linker's own tables */
                draft->print.flags |= PRINT_NEEDS_LINKING;
        } else if (referent->kind == REFERENT_VARIABLE) {
            const struct extent piece = p->pieces.items[i - p->survey.graph.count];
            hash = mix_bytes(1, span_trim_zeros(span_at(p->bytes, piece)));
        } else if (referent->kind == REFERENT_EXTERNAL) {
            hash = mix_bytes(2, name_stable(p->arena, referent->name));
            if (!(referent->flags & REFERENT_IS_DRIVERS) &&
                !span_starts(referent->name, SPAN(".nv.")))
                draft->print.flags = PRINT_NEEDS_LINKING;
        } else if (i == p->survey.anything) {
            hash = hash_all_code(p);
            draft->print.flags = PRINT_IS_CODE;
        } else {
            continue;
        }
        draft->print.own = short_digest(hash, DIGEST_BYTES);
    }
}

/* ---- What it reaches ---- */

/* A kernel's own shared variables are left out, since its figures cover them. */
static bool is_hashed(const struct printer *p, const struct reference *reference)
{
    const struct variable *variable = variable_of(p, reference->to);
    return reference->offset != WHOLE_REFERENT || !variable || variable->space != MEMORY_SHARED;
}

static void list_targets(struct printer *p, uint32_t from)
{
    const struct referent *referent = &p->referents.items[from];
    uint32_t *targets = arena_allocate(p->arena, referent->count, sizeof *targets);
    struct fingerprint *print = &p->drafts[from].print;
    for (const struct reference *each = referent->references;
         referent->count && each < referent->references + referent->count; each++) {
        struct draft *target = &p->drafts[each->to];
        if (target->seen_by == from + 1 || !is_hashed(p, each))
            continue;
        target->seen_by = from + 1;
        target->first_place = print->count;
        targets[print->count++] = each->to;
        if (each->to != from && each->kind == REFERENCE_CALL &&
            p->referents.items[each->to].kind == REFERENT_EXTERNAL)
            target->print.flags |= PRINT_IS_CODE;
    }
    print->targets = targets;
}

/* Within a cycle a target has no finished hash yet, and its name stands in for the rest. */
static uint64_t hash_target(const struct printer *p, const uint32_t *components, uint32_t from,
                            uint32_t to)
{
    const struct draft *target = &p->drafts[to];
    if (to == from)
        return 0;
    if (components[to] == components[from]) {
        const struct span name = p->referents.items[to].name;
        if (!(target->print.flags & (PRINT_IS_NAMED | PRINT_IS_IN_CALLER)))
            return target->print.own;
        return mix_bytes(target->print.own,
                         name_stable(p->arena, name_is_nested(name) ? name_of_callee(name) : name));
    }
    /* Variables that start empty and have no name differ only in which is used where. */
    const struct variable *variable = variable_of(p, to);
    const bool is_blank = variable && !variable->value.size && !is_named(variable);
    return mix_hash(whole_print(&target->print), is_blank ? target->first_place : 0);
}

static uint64_t hash_references(struct printer *p, const uint32_t *components, uint32_t from)
{
    const struct referent *referent = &p->referents.items[from];
    const bool is_code = from < p->survey.graph.code_count;
    uint64_t hash = is_code ? p->survey.own_links[from] : 0;
    list_targets(p, from);
    for (uint32_t i = 0; i < referent->count; i++) {
        const struct reference *each = &referent->references[i];
        if (!is_hashed(p, each))
            continue;
        uint64_t link =
            mix_hash(hash_target(p, components, from, each->to), (uint64_t)each->addend);
        link = mix_hash(link, (uint64_t)each->form << 8 | each->kind);
        link = mix_hash(link, is_code && p->is_text ? 0 : each->offset);
        /* The order of a set's members is that of the layout, unless their offsets tell it. */
        hash = referent->kind == REFERENT_SET ? hash + link : mix_hash(hash, link);
    }
    for (size_t i = 0; i < MODE_GROUPS; i++)
        if (p->drafts[from].print.modes[i])
            hash = mix_bytes(hash + i, p->drafts[from].print.modes[i]->text);
    return hash;
}

/* PTX names what it calls, and its shared variables have no value. */
static bool is_told_by_text(const struct printer *p, uint32_t target)
{
    const struct variable *variable = variable_of(p, target);
    if (!p->is_text)
        return false;
    return variable ? variable->space == MEMORY_SHARED
                    : p->referents.items[target].kind != REFERENT_SET;
}

/* The flags that pass from what is reached to what reaches it. */
static uint8_t inherited_flags(const struct printer *p, const struct fingerprint *print)
{
    uint8_t flags =
        print->modes[MODES_OF_ARITHMETIC] || print->modes[MODES_OF_LAUNCH] ? PRINT_LOOKS_OUT : 0;
    for (uint32_t i = 0; i < print->count; i++) {
        const struct fingerprint *target = &p->drafts[print->targets[i]].print;
        flags |= target->flags & (PRINT_LOOKS_OUT | PRINT_NEEDS_LINKING | PRINT_STRAYS);
        if (target->own && !(target->flags & PRINT_IS_IN_CALLER) &&
            !is_told_by_text(p, print->targets[i]))
            flags |= PRINT_LOOKS_OUT;
    }
    return flags;
}

/* A component comes after all that it reaches. Its members share a sum of them all. */
static void hash_components(struct printer *p)
{
    const struct references graph = {p->referents.items, .count = (uint32_t)p->referents.count};
    const struct components components = find_components(p->arena, &graph, ANY_REFERENCE);
    const uint32_t *order = components.order;
    for (uint32_t first = 0, end = 0; first < graph.count; first = end) {
        uint64_t sum = 0;
        uint8_t flags = 0;
        for (; end < graph.count && components.of[order[end]] == components.of[order[first]];
             end++) {
            struct fingerprint *print = &p->drafts[order[end]].print;
            print->reach = hash_references(p, components.of, order[end]);
            sum += whole_print(print);
            flags |= inherited_flags(p, print);
        }
        for (uint32_t i = first; i < end; i++) {
            struct fingerprint *print = &p->drafts[order[i]].print;
            print->flags |= flags;
            if (print->reach || end - first > 1)
                print->reach =
                    short_digest(mix_hash(print->reach, end - first > 1 ? sum : 0), DIGEST_BYTES);
        }
    }
}

/* ---- What is kept ---- */

static void mark_reached(struct printer *p, struct referent_numbers *reached, uint32_t from)
{
    size_t next = reached->count;
    if (!p->drafts[from].is_reached)
        PUSH_IN(p->arena, reached, from);
    p->drafts[from].is_reached = true;
    for (; next < reached->count; next++) {
        const struct fingerprint *print = &p->drafts[reached->items[next]].print;
        for (uint32_t i = 0; i < print->count; i++) {
            if (!p->drafts[print->targets[i]].is_reached)
                PUSH_IN(p->arena, reached, print->targets[i]);
            p->drafts[print->targets[i]].is_reached = true;
        }
    }
}

/* What no kernel of the object reaches may still be used: by another object, or through an address
 * that the host passes. Only a name lets it be compared. */
static void choose_what_is_kept(struct printer *p)
{
    struct referent_numbers reached = {0};
    const uint32_t code_count = p->survey.graph.code_count;
    for (uint32_t i = 0; i < code_count; i++)
        if (node_child(p->object, i)->kind == KIND_KERNEL)
            mark_reached(p, &reached, i);
    for (uint32_t i = 0; i < p->referents.count; i++) {
        const struct variable *variable = variable_of(p, i);
        if (!p->drafts[i].is_reached &&
            (i < code_count || (variable && is_named(variable) && variable_has_value(variable))))
            p->drafts[i].print.flags |= PRINT_IS_UNREACHED;
    }
    for (uint32_t i = 0; i < p->referents.count; i++)
        if (p->drafts[i].print.flags & PRINT_IS_UNREACHED)
            mark_reached(p, &reached, i);
}

static const struct name *label_of(const struct printer *p, uint32_t number)
{
    const struct referent *referent = &p->referents.items[number];
    const struct variable *variable = variable_of(p, number);
    struct text label = {.arena = p->arena};
    if (variable && variable->bank && !is_named(variable))
        text_print(&label, "constant bank %u", variable->bank);
    else if (variable && is_named(variable))
        text_add(&label, referent->name);
    else if (referent->kind != REFERENT_SET)
        referent_print(&label, referent->name, referent->text);
    else if (number == p->survey.anything)
        text_put(&label, "or other data that it may read");
    return label.size ? store_name(p->object->document->store, text_span(&label)) : NULL;
}

static const struct fingerprints *keep(struct printer *p)
{
    struct store *store = p->object->document->store;
    struct fingerprints *kept = store_allocate(store, sizeof *kept);
    for (uint32_t i = 0; i < p->referents.count; i++)
        p->drafts[i].number = p->drafts[i].is_reached ? kept->count++ : NO_PART;
    if (p->tables) {
        kept->order = hash_order(p);
        hash_link_order(p, kept);
    }
    kept->of = store_allocate(store, kept->count * sizeof *kept->of);
    for (uint32_t i = 0; i < p->referents.count; i++) {
        const struct draft *draft = &p->drafts[i];
        if (!draft->is_reached)
            continue;
        struct fingerprint *print = memcpy(&kept->of[draft->number], &draft->print, sizeof *print);
        uint32_t *targets = store_allocate(store, print->count * sizeof *targets);
        for (uint32_t k = 0; k < print->count; k++)
            targets[k] = p->drafts[print->targets[k]].number;
        print->targets = targets;
        if (i >= p->survey.graph.code_count)
            print->label = label_of(p, i);
    }
    return kept;
}

static void add_modes(struct printer *p)
{
    const struct code_origin *origins = node_origins(p->task, p->object, p->arena);
    for (uint32_t i = 0; i < p->survey.graph.code_count; i++)
        for (size_t k = 0; k < MODE_GROUPS; k++)
            if (origins[i].modes[k].size)
                p->drafts[i].print.modes[k] =
                    store_name(p->object->document->store, origins[i].modes[k]);
}

static const void *derive(struct task *task, struct node *object, bool wants_kernels)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return NULL;
    node_derive(task, object, &exact_digests);
    if (!has_digest(object, &exact_digests)) {
        lease_end(&lease);
        return NULL;
    }
    struct arena arena = {0};
    struct printer p = {.task = task,
                        .arena = &arena,
                        .object = object,
                        .bytes = lease.bytes,
                        .is_text = !kind_is_machine_code(node_kind(object)),
                        .survey = survey_object(task, &arena, object, lease.bytes)};
    RESERVE_IN(&arena, &p.referents, p.survey.graph.count + 1);
    for (uint32_t i = 0; i < p.survey.graph.count; i++)
        PUSH_IN(&arena, &p.referents, p.survey.graph.of[i]);
    cut_into_pieces(&p);
    add_strays(&p);
    p.drafts = arena_allocate(&arena, p.referents.count, sizeof *p.drafts);
    for (size_t i = 0; i < p.referents.count; i++)
        for (uint32_t k = 0; k < p.referents.items[i].count; k++)
            p.drafts[p.referents.items[i].references[k].to].is_target = true;
    if (!p.is_text)
        add_modes(&p);
    hash_code(&p, wants_kernels);
    hash_data(&p);
    if (p.tables)
        p.drafts[p.tables].print.flags = PRINT_STRAYS;
    hash_components(&p);
    choose_what_is_kept(&p);
    const struct fingerprints *kept = keep(&p);
    text_free(&p.copy);
    arena_free(&arena);
    lease_passed(&lease, lease.bytes.size);
    lease_end(&lease);
    return kept;
}

static const void *derive_all(struct task *task, struct node *object)
{
    return derive(task, object, true);
}

static const void *derive_reach(struct task *task, struct node *object)
{
    return derive(task, object, false);
}

/* ---- In a snapshot ---- */

/* Beside the first six flags: what is stored of it, and PRINT_STRAYS. */
enum {
    HAS_OWN = 1 << 6,
    OWN_IS_EXACT = 1 << 7,
    HAS_REACH = 1 << 8,
    HAS_NEW_MODES = 1 << 9,
    STRAYS = 1 << 10
};

static struct span text_of(const struct name *name)
{
    return name ? name->text : (struct span){0};
}

static unsigned stored_flags(const struct node *object, size_t code_count,
                             const struct fingerprint *all, uint32_t i)
{
    static const struct fingerprint none;
    const struct fingerprint *print = &all[i], *previous = i ? print - 1 : &none;
    unsigned flags = print->flags % HAS_OWN | (print->reach ? HAS_REACH : 0);
    if (print->flags & PRINT_STRAYS)
        flags |= STRAYS;
    if (print->own && i < code_count && print->own == exact_digest(node_child(object, i)))
        flags |= OWN_IS_EXACT;
    else if (print->own)
        flags |= HAS_OWN;
    return flags | (memcmp(print->modes, previous->modes, sizeof none.modes) ? HAS_NEW_MODES : 0);
}

/* The graph comes first and the hashes after it, which compresses better than mixing them. */
static void pack(struct text *out, const struct node *object, const void *facts)
{
    const struct fingerprints *all = facts;
    const size_t code_count = node_code_count(object);
    uint64_t last = 0;
    pack_number(out, all->count);
    for (uint32_t i = 0; i < all->count; i++) {
        const struct fingerprint *print = &all->of[i];
        const unsigned flags = stored_flags(object, code_count, all->of, i);
        pack_number(out, flags);
        for (size_t k = 0; (flags & HAS_NEW_MODES) && k < MODE_GROUPS; k++)
            pack_bytes(out, text_of(print->modes[k]));
        if (i >= code_count)
            pack_bytes(out, text_of(print->label));
        pack_number(out, print->count);
        for (uint32_t k = 0; k < print->count; k++)
            pack_step(out, &last, print->targets[k]);
    }
    for (uint32_t i = 0; i < all->count; i++) {
        const unsigned flags = stored_flags(object, code_count, all->of, i);
        pack_fixed(out, all->of[i].own, flags & HAS_OWN ? DIGEST_BYTES : 0);
        pack_fixed(out, all->of[i].reach, flags & HAS_REACH ? DIGEST_BYTES : 0);
    }
    if (all->order) {
        pack_fixed(out, all->order, DIGEST_BYTES);
        pack_fixed(out, all->sources, DIGEST_BYTES);
        pack_fixed(out, all->link_order, DIGEST_BYTES);
    }
}

static const struct name *unpack_name(struct store *store, struct reader *in)
{
    const struct span text = unpack_bytes(in);
    return text.size ? store_name(store, text) : NULL;
}

/* Every item takes a byte at least, so a count cannot exceed the bytes that are left. */
static uint32_t unpack_count(struct reader *in)
{
    const uint64_t count = read_varint(in);
    in->failed |= count > UINT32_MAX || !span_has(in->bytes, in->at, count);
    return in->failed ? 0 : (uint32_t)count;
}

static const void *unpack(struct node *object, struct reader *in, uint32_t version)
{
    (void)version;
    struct store *store = object->document->store;
    struct task task = task_begin(NULL);
    node_derive(&task, object, &exact_digests);
    task_end(&task);
    const size_t code_count = node_code_count(object);
    struct fingerprints *all = store_allocate(store, sizeof *all);
    all->count = unpack_count(in);
    if (all->count < code_count || !has_digest(object, &exact_digests))
        return NULL;
    all->of = store_allocate(store, all->count * sizeof *all->of);
    uint64_t last = 0;
    for (uint32_t i = 0; i < all->count && !in->failed; i++) {
        struct fingerprint *print = &all->of[i];
        const uint64_t flags = print->own = read_varint(in); /* until the hashes are read */
        print->flags = flags % HAS_OWN | (flags & STRAYS ? PRINT_STRAYS : 0);
        for (size_t k = 0; k < MODE_GROUPS; k++)
            if (flags & HAS_NEW_MODES)
                print->modes[k] = unpack_name(store, in);
            else if (i)
                print->modes[k] = print[-1].modes[k];
        if (i >= code_count)
            print->label = unpack_name(store, in);
        print->count = unpack_count(in);
        uint32_t *targets = store_allocate(store, print->count * sizeof *targets);
        for (uint32_t k = 0; k < print->count; k++) {
            targets[k] = (uint32_t)unpack_step(in, &last);
            in->failed |= last >= all->count;
        }
        print->targets = targets;
    }
    for (uint32_t i = 0; i < all->count && !in->failed; i++) {
        const uint64_t flags = all->of[i].own;
        all->of[i].own = flags & HAS_OWN ? read_uint(in, DIGEST_BYTES) : 0;
        if ((flags & OWN_IS_EXACT) && i < code_count)
            all->of[i].own = exact_digest(node_child(object, i));
        all->of[i].reach = flags & HAS_REACH ? read_uint(in, DIGEST_BYTES) : 0;
    }
    if (span_has(in->bytes, in->at, 1)) {
        all->order = read_uint(in, DIGEST_BYTES);
        all->sources = read_uint(in, DIGEST_BYTES);
        all->link_order = read_uint(in, DIGEST_BYTES);
    }
    return all;
}

const struct derivation reach_fingerprints = {.is_about_kernels = true,
                                              .applies = object_has_references,
                                              .derive = derive_reach,
                                              .record_name = "reach",
                                              .unpack = unpack};
const struct derivation all_fingerprints = {.is_about_kernels = true,
                                            .includes = &reach_fingerprints,
                                            .applies = object_has_references,
                                            .derive = derive_all,
                                            .record_name = "reach",
                                            .pack = pack,
                                            .unpack = unpack};

/* ---- Of one node ---- */

const struct fingerprint *fingerprint_of(const struct node *code)
{
    const struct fingerprints *all = node_derived(code->parent, &all_fingerprints);
    return all ? &all->of[code->ordinal] : NULL;
}

struct span fingerprint_label(struct arena *arena, const struct node *object, uint32_t number)
{
    const struct fingerprints *all = node_derived(object, &all_fingerprints);
    const struct fingerprint *print = &all->of[number];
    if (number >= node_code_count(object) && !(print->flags & PRINT_IS_NAMED))
        return text_of(print->label);
    const struct span name = number < node_code_count(object)
                                 ? node_name(node_child(object, number))
                                 : text_of(print->label);
    struct text label = {.arena = arena};
    referent_print(&label, name, (struct span){0});
    return name_stable(arena, text_span(&label));
}
