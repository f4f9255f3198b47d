#include "src/isa/flow.h"

static uint32_t *numbers(struct arena *arena, size_t count)
{
    return arena_allocate(arena, count, sizeof(uint32_t));
}

/* ptxas leaves some long loops by a call past the branch back, and never returns from it. */
bool instruction_is_call(const struct instructions *code, const struct instruction *instruction)
{
    const struct instruction *next = instruction + 1;
    if (instruction->flow != FLOW_CALL)
        return false;
    return !(instruction->marks & MARK_CONDITIONAL) || !(instruction->marks & MARK_TARGET) ||
           next == code->items + code->count || next->flow != FLOW_BRANCH ||
           instruction->target != (int64_t)next->offset + next->size;
}

bool calls_within(const struct instructions *code, const struct instruction *instruction)
{
    return instruction_is_call(code, instruction) && (instruction->marks & MARK_TARGET) &&
           instruction_index(code, instruction->target) != NOT_FOUND;
}

/* ---- Basic blocks ---- */

/* The index of the instruction that it branches to or calls, or NOT_FOUND. */
static size_t destination(const struct instructions *code, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_ON || !(instruction->marks & MARK_TARGET))
        return NOT_FOUND;
    return instruction_index(code, instruction->target);
}

/* The index of the instruction that it leads to, or NOT_FOUND if it does not fit the code. */
static size_t jump_destination(const struct instructions *code, struct jump jump)
{
    const size_t from = instruction_index(code, jump.from);
    if (from == NOT_FOUND || code->items[from].flow != FLOW_INDIRECT)
        return NOT_FOUND;
    return instruction_index(code, jump.to);
}

void doubt_unrecorded_jumps(struct instructions *code, struct jumps jumps)
{
    for (size_t i = 0; i < code->count; i++)
        if (code->items[i].flow == FLOW_INDIRECT)
            code->items[i].class = CLASS_UNKNOWN;
    for (size_t i = 0; i < jumps.count; i++)
        if (jump_destination(code, jumps.items[i]) != NOT_FOUND)
            code->items[instruction_index(code, jumps.items[i].from)].class = CLASS_CONTROL;
}

/* Returns whether the mark is new. An index past the code gets none. */
static bool mark_start(const struct instructions *code, size_t index, uint32_t *starts_block)
{
    if (index >= code->count || starts_block[index])
        return false;
    starts_block[index] = true;
    return true;
}

/* Sets `starts_block` for the first instruction of each block. Returns how many there are. */
static size_t mark_starts(const struct instructions *code, struct jumps jumps,
                          uint32_t *starts_block)
{
    size_t count = mark_start(code, 0, starts_block);
    for (size_t i = 0; i < jumps.count; i++)
        count += mark_start(code, jump_destination(code, jumps.items[i]), starts_block);
    for (size_t i = 0; i < code->count; i++) {
        if (code->items[i].flow != FLOW_ON) {
            count += mark_start(code, i + 1, starts_block);
            count += mark_start(code, destination(code, &code->items[i]), starts_block);
        }
    }
    return count;
}

/* `block_at` gets the number of the block that each instruction starts, if it starts one. */
static struct blocks cut_blocks(struct arena *arena, const struct instructions *code,
                                struct jumps jumps, uint32_t *block_at)
{
    struct blocks blocks = {
        arena_allocate(arena, mark_starts(code, jumps, block_at), sizeof(struct block)), 0};
    for (uint32_t first = 0, end; first < code->count; first = end) {
        for (end = first + 1; end < code->count && !block_at[end];)
            end++;
        block_at[first] = (uint32_t)blocks.count;
        blocks.items[blocks.count++] = (struct block){.first = first, .length = end - first};
    }
    block_at[code->count] = (uint32_t)blocks.count;
    return blocks;
}

static void add_direct_successors(struct arena *arena, const struct instructions *code,
                                  const struct blocks *blocks, const uint32_t *block_at)
{
    enum { MOST = 2 };
    uint32_t *room = numbers(arena, MOST * blocks->count);
    for (uint32_t i = 0; i < blocks->count; i++, room += MOST) {
        struct block *block = &blocks->items[i];
        const struct instruction *end = block_end(code, block);
        const size_t target = destination(code, end);
        block->successors.items = room;
        block->successors.capacity = MOST;
        if (instruction_goes_on(end) && i + 1 < blocks->count)
            room[block->successors.count++] = i + 1;
        if (target != NOT_FOUND)
            room[block->successors.count++] = block_at[target];
    }
}

static void reach(const struct blocks *blocks, uint32_t *stack)
{
    size_t depth = 0;
    stack[depth++] = 0;
    blocks->items[0].is_reached = true;
    while (depth) {
        const struct block *block = &blocks->items[stack[--depth]];
        for (size_t i = 0; i < block->successors.count; i++) {
            const uint32_t next = block->successors.items[i];
            if (!blocks->items[next].is_reached) {
                blocks->items[next].is_reached = true;
                stack[depth++] = next;
            }
        }
    }
}

struct blocks find_blocks(struct arena *arena, const struct instructions *code, struct jumps jumps)
{
    uint32_t *block_at = numbers(arena, code->count + 1);
    const struct blocks blocks = cut_blocks(arena, code, jumps, block_at);
    if (!blocks.count)
        return blocks;
    add_direct_successors(arena, code, &blocks, block_at);
    for (size_t i = 0; i < jumps.count; i++) {
        const size_t target = jump_destination(code, jumps.items[i]);
        if (target == NOT_FOUND)
            continue;
        const uint32_t after = block_at[instruction_index(code, jumps.items[i].from) + 1];
        PUSH_IN(arena, &blocks.items[after - 1].successors, block_at[target]);
    }
    reach(&blocks, block_at);
    return blocks;
}

uint32_t block_callee(const struct instructions *code, const struct block *block)
{
    if (!calls_within(code, block_end(code, block)))
        return NO_BLOCK;
    return block->successors.items[block->successors.count - 1];
}

bool block_is_stranded(const struct instructions *code, const struct block *block)
{
    for (uint32_t i = block->first; !block->is_reached && i < block->first + block->length; i++)
        if (code->items[i].class != CLASS_PADDING && code->items[i].class != CLASS_WAIT)
            return true;
    return false;
}

bool always_traps(const struct instructions *code, const struct blocks *blocks)
{
    bool traps = false;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        const struct instruction *end = block_end(code, block);
        if (!block->is_reached)
            continue;
        if (end->flow == FLOW_END || (end->flow == FLOW_INDIRECT && end->class == CLASS_UNKNOWN) ||
            (end->flow == FLOW_BRANCH && destination(code, end) == NOT_FOUND))
            return false;
        traps |= end->flow == FLOW_TRAP;
    }
    return traps;
}

/*
 * ---- Loops ----
 *
 * This is Havlak's method, which also finds a cycle with several ways in. A depth-first search
 * makes a head of each block that an edge leads back to. Then, from the deepest block up, each head
 * takes in the blocks below it that lead to such an edge. As Ramalingam showed, time stays almost
 * linear if an edge across the search's tree is held back until the common ancestor of its ends is
 * reached.
 */

/* One of a list. Lists are numbers of edges, from 1, so that 0 ends them. */
struct edge {
    uint32_t from, to, next;
};

enum progress { UNSEEN = 0, ON_PATH, FINISHED };

/* What the search knows of a block. */
struct vertex {
    enum progress progress;
    uint32_t parent, successors_seen;
    uint32_t back_edges, held_edges, cross_edges; /* lists; the first and the last lead to it */
};

struct found_loop {
    struct loop loop;
    uint32_t head, lowest;  /* blocks */
    uint32_t way_to_lowest; /* the last block that leads to that one */
    uint32_t number;        /* in the order of finding, an inner one first */
};

struct finder {
    struct arena *arena;
    const struct instructions *code;
    struct blocks blocks;
    struct vertex *vertices;
    VECTOR(struct edge) edges;
    VECTOR(uint32_t) order; /* the blocks as the search met them */
    VECTOR(struct found_loop) found;
    uint32_t *innermost;
    uint32_t *stands_in; /* by block: one that heads a loop around it, or itself */
    VECTOR(uint32_t) pending;
};

/* Most kernels without a loop branch back only in an idle branch that nothing reaches. */
static bool may_have_loops(const struct instructions *code)
{
    size_t count = code->count;
    while (count && code->items[count - 1].class == CLASS_PADDING)
        count--;
    bool last_is_target = false;
    for (size_t i = 0; i < count; i++) {
        const struct instruction *branch = &code->items[i];
        if (branch->flow == FLOW_ON || !(branch->marks & MARK_TARGET))
            continue;
        const bool is_last = i && i + 1 == count;
        if (is_last && branch->target == (int64_t)branch->offset)
            return last_is_target || instruction_goes_on(branch - 1);
        if (branch->target <= (int64_t)branch->offset)
            return true;
        last_is_target |= branch->target == (int64_t)code->items[count - 1].offset;
    }
    return false;
}

/* A forest of sets, in which each block is alone at first. */
static uint32_t *single_sets(struct arena *arena, size_t count)
{
    uint32_t *links = numbers(arena, count);
    for (uint32_t i = 0; i < count; i++)
        links[i] = i;
    return links;
}

uint32_t set_root(uint32_t *links, uint32_t member)
{
    for (; links[member] != member; member = links[member])
        links[member] = links[links[member]];
    return member;
}

static void add_edge(struct finder *finder, uint32_t *list, uint32_t from, uint32_t to)
{
    PUSH_IN(finder->arena, &finder->edges, ((struct edge){from, to, *list}));
    *list = (uint32_t)finder->edges.count;
}

/* Whether an edge is only a call. A recursive one leads back, but makes no loop. */
static bool only_calls(const struct finder *finder, uint32_t from, uint32_t to)
{
    return block_end(finder->code, &finder->blocks.items[from])->flow == FLOW_CALL &&
           from + 1 != to;
}

static void search_depth_first(struct finder *finder)
{
    struct vertex *vertices = finder->vertices;
    /* The root of a finished block is its nearest ancestor on the path. */
    uint32_t *ancestors = single_sets(finder->arena, finder->blocks.count);
    vertices[0] = (struct vertex){ON_PATH, .parent = NO_BLOCK};
    PUSH_IN(finder->arena, &finder->order, 0);
    for (uint32_t at = 0; at != NO_BLOCK;) {
        const struct block *block = &finder->blocks.items[at];
        if (vertices[at].successors_seen == block->successors.count) {
            vertices[at].progress = FINISHED;
            ancestors[at] = vertices[at].parent;
            at = vertices[at].parent;
            continue;
        }
        /* A branch's target first: where it skips the top of a loop, every round passes there. */
        const uint32_t next =
            block->successors.items[block->successors.count - ++vertices[at].successors_seen];
        if (finder->blocks.items[next].is_slow_path)
            continue;
        if (vertices[next].progress == UNSEEN) {
            vertices[next] = (struct vertex){ON_PATH, .parent = at};
            PUSH_IN(finder->arena, &finder->order, next);
            at = next;
        } else if (vertices[next].progress == FINISHED) {
            add_edge(finder, &vertices[set_root(ancestors, next)].held_edges, at, next);
        } else if (!only_calls(finder, at, next)) {
            add_edge(finder, &vertices[next].back_edges, at, next);
        }
    }
}

/* A way into the middle of a loop counts as a way to its head. */
static void release_edges(struct finder *finder, uint32_t list)
{
    while (list) {
        const struct edge edge = finder->edges.items[list - 1];
        struct vertex *head = &finder->vertices[set_root(finder->stands_in, edge.to)];
        finder->edges.items[list - 1].next = head->cross_edges;
        head->cross_edges = list;
        list = edge.next;
    }
}

/* Makes the blocks that the edges come from pending. Returns the last of them and of `last`. */
static uint32_t follow_back(struct finder *finder, uint32_t list, uint32_t last)
{
    for (; list; list = finder->edges.items[list - 1].next) {
        const uint32_t from = finder->edges.items[list - 1].from;
        PUSH_IN(finder->arena, &finder->pending, from);
        last = (uint32_t)max_u64(last, from);
    }
    return last;
}

/* The block may be the head of a loop, and then stands for all of that. */
static void take_in(struct finder *finder, uint32_t block, struct found_loop *found)
{
    const struct vertex *vertex = &finder->vertices[block];
    PUSH_IN(finder->arena, &finder->pending, vertex->parent);
    uint32_t lowest = block, way = follow_back(finder, vertex->cross_edges, vertex->parent);
    finder->stands_in[block] = found->head;
    if (finder->innermost[block] == NO_LOOP) {
        finder->innermost[block] = found->number;
    } else {
        struct found_loop *inner = &finder->found.items[finder->innermost[block]];
        inner->loop.parent = found->number;
        lowest = inner->lowest;
        way = 0;
    }
    if (lowest < found->lowest) {
        found->lowest = lowest;
        found->way_to_lowest = way;
    }
}

static void gather_loop(struct finder *finder, uint32_t head)
{
    struct found_loop found = {.loop.parent = NO_LOOP,
                               .head = head,
                               .lowest = head,
                               .number = (uint32_t)finder->found.count};
    const uint32_t way_to_head = follow_back(finder, finder->vertices[head].back_edges, head);
    finder->innermost[head] = found.number;
    while (finder->pending.count) {
        const uint32_t block =
            set_root(finder->stands_in, finder->pending.items[--finder->pending.count]);
        if (block != head)
            take_in(finder, block, &found);
    }
    /* A loop that is entered in its middle goes round to its lowest block. */
    const struct block *last = &finder->blocks.items[max_u64(way_to_head, found.way_to_lowest)];
    found.loop.start = finder->code->items[finder->blocks.items[found.lowest].first].offset;
    found.loop.end = block_end(finder->code, last)->offset;
    PUSH_IN(finder->arena, &finder->found, found);
}

static void measure(struct finder *finder)
{
    struct found_loop *found = finder->found.items;
    for (size_t i = 0; i < finder->blocks.count; i++) {
        const struct block *block = &finder->blocks.items[i];
        if (finder->innermost[i] != NO_LOOP)
            counts_add_run(&found[finder->innermost[i]].loop.counts,
                           finder->code->items + block->first, block->length);
    }
    for (size_t i = 0; i < finder->found.count; i++)
        if (found[i].loop.parent != NO_LOOP)
            counts_add(&found[found[i].loop.parent].loop.counts, &found[i].loop.counts);
    for (size_t i = finder->found.count; i--;) {
        found[i].loop.depth = 1;
        if (found[i].loop.parent != NO_LOOP)
            found[i].loop.depth += found[found[i].loop.parent].loop.depth;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct found_loop *a = *(const struct found_loop *const *)left,
                            *b = *(const struct found_loop *const *)right;
    if (a->lowest != b->lowest)
        return compare_u64(a->lowest, b->lowest);
    return compare_u64(a->loop.depth, b->loop.depth);
}

static struct loops in_order(const struct finder *finder)
{
    const size_t count = finder->found.count;
    const struct found_loop **sorted =
        arena_allocate(finder->arena, count, sizeof(struct found_loop *));
    uint32_t *place = arena_allocate(finder->arena, count, sizeof *place);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &finder->found.items[i];
    sort_array(sorted, count, sizeof(struct found_loop *), by_start);
    for (uint32_t i = 0; i < count; i++)
        place[sorted[i]->number] = i;

    const struct loops loops = {arena_allocate(finder->arena, count, sizeof(struct loop)), count,
                                finder->blocks, finder->innermost};
    for (size_t i = 0; i < count; i++) {
        loops.items[i] = sorted[i]->loop;
        if (loops.items[i].parent != NO_LOOP)
            loops.items[i].parent = place[loops.items[i].parent];
    }
    for (size_t i = 0; i < loops.blocks.count; i++)
        if (loops.innermost[i] != NO_LOOP)
            loops.innermost[i] = place[loops.innermost[i]];
    return loops;
}

static void mark_slow_paths(const struct blocks *blocks, const struct extents *paths)
{
    for (size_t i = 0, next = 0; i < blocks->count && next < paths->count;) {
        if (blocks->items[i].first >= extent_end(paths->items[next])) {
            next++;
        } else {
            blocks->items[i].is_slow_path = blocks->items[i].first >= paths->items[next].offset;
            i++;
        }
    }
}

struct loops find_loops(struct arena *arena, const struct instructions *code, struct jumps jumps,
                        struct extents slow_paths)
{
    if (!jumps.count && !may_have_loops(code))
        return (struct loops){0};
    struct finder finder = {
        .arena = arena, .code = code, .blocks = find_blocks(arena, code, jumps)};
    if (!finder.blocks.count)
        return (struct loops){0};
    mark_slow_paths(&finder.blocks, &slow_paths);
    const size_t count = finder.blocks.count;
    finder.vertices = arena_allocate(arena, count, sizeof *finder.vertices);
    finder.stands_in = single_sets(arena, count);
    finder.innermost = numbers(arena, count);
    for (size_t i = 0; i < count; i++)
        finder.innermost[i] = NO_LOOP;
    RESERVE_IN(arena, &finder.order, count);
    search_depth_first(&finder);
    for (size_t i = finder.order.count; i--;) {
        const uint32_t block = finder.order.items[i];
        release_edges(&finder, finder.vertices[block].held_edges);
        if (finder.vertices[block].back_edges)
            gather_loop(&finder, block);
    }
    if (!finder.found.count)
        return (struct loops){0};
    measure(&finder);
    return in_order(&finder);
}

struct counts counts_in_loops(const struct loops *loops)
{
    struct counts sum = {0};
    for (size_t i = 0; i < loops->count; i++)
        if (loops->items[i].parent == NO_LOOP)
            counts_add(&sum, &loops->items[i].counts);
    return sum;
}
