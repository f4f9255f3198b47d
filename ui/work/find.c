#include "ui/work/find.h"

#include "src/analysis/code.h"
#include "src/engine/node_id.h"
#include "ui/panes/pane.h"

enum { SEARCH_NODES, SEARCH_PANE };

struct search {
    struct errand errand;
    struct node *start, *found;
    const char *text, *target, *id;
    const char *failure;
    enum kind object_kind;
    bool backwards, has_wrapped;
    enum pane_id pane; /* to show its code in; PANE_COUNT leaves the panes as they are */
};

static void go_to_found(struct errand *errand, struct explorer *explorer)
{
    const struct search *search = (struct search *)errand;
    if (!search->found) {
        tell(explorer, ROLE_WARNING, "%s", search->failure);
        return;
    }
    const bool is_reload = search->id != NULL;
    if (is_reload)
        select_node(explorer, search->found);
    else
        jump_to_node(explorer, search->found);
    if (search->pane != PANE_COUNT)
        focus_pane(explorer, code_pane(explorer));
    if (search->has_wrapped)
        tell(explorer, ROLE_PLAIN, "went round past the %s", search->backwards ? "start" : "end");
}

static struct search *new_search(const struct errand_type *type, struct node *start,
                                 struct span text)
{
    struct search *search = errand_create(type);
    search->start = start;
    search->text = span_chars(arena_copy(&search->errand.arena, text));
    search->pane = PANE_COUNT;
    return search;
}

/* ---- A walk over all nodes, in the tree's order, round and round ---- */

static size_t searched_children(struct task *task, struct node *node)
{
    if (node->flags & CHILD_AUXILIARY)
        return 0;
    node_open(task, node);
    return node_child_count(node);
}

static struct node *node_after(struct task *task, struct node *node)
{
    if (searched_children(task, node))
        return node_child(node, 0);
    for (; node->parent; node = node->parent)
        if ((size_t)node->ordinal + 1 < node_child_count(node->parent))
            return node_child(node->parent, (size_t)node->ordinal + 1);
    return node;
}

static struct node *node_before(struct task *task, struct node *node)
{
    if (node->parent && !node->ordinal)
        return node->parent;
    node = node->parent ? node_child(node->parent, node->ordinal - 1) : node;
    for (size_t count; (count = searched_children(task, node));)
        node = node_child(node, count - 1);
    return node;
}

static struct node *walk(struct search *search, struct task *task,
                         bool (*matches)(const struct search *, const struct node *))
{
    task->passing = true;
    struct node *start = search->start;
    if (start->parent && start->parent->kind == KIND_GROUP)
        start = start->parent; /* the walk does not go in there, so it would never come back */
    struct node *node = start;
    do {
        search->has_wrapped |= search->backwards && !node->parent;
        node = (search->backwards ? node_before : node_after)(task, node);
        search->has_wrapped |= !search->backwards && !node->parent;
        if (matches(search, node))
            return node;
    } while (node != start && !*task->cancel);
    return NULL;
}

/* A function that was compiled into a kernel is named after both: "$kernel$function". */
static bool only_its_kernel_mentions(const struct node *node, const char *text)
{
    if (node->kind != KIND_FUNCTION || !span_starts(node_name(node), SPAN("$")))
        return false;
    const char *stored = span_chars(node_name(node)),
               *readable = span_chars(node_demangled(node)->text);
    const char *kernel = strstr(readable, " [in "), *match = strcasestr(readable, text);
    return kernel && !(match && match < kernel) && !strchr(text, '$') &&
           !strcasestr(strrchr(stored, '$'), text);
}

static bool mentions_text(const struct search *search, const struct node *node)
{
    if (kind_is_object(node_kind(node)) &&
        span_is(span_until(node_target(node), ':'), search->text))
        return true;
    /* The root's name is a path, and much of that is beside the point. */
    return node->parent && !(node->flags & CHILD_AUXILIARY) && node_mentions(node, search->text) &&
           !only_its_kernel_mentions(node, search->text);
}

static void search_names(struct errand *errand, struct task *task)
{
    struct search *search = (struct search *)errand;
    search->found = walk(search, task, mentions_text);
    search->failure = arena_print(&errand->arena, "no name holds \"%s\"", search->text);
}

static bool searches_pane(const struct explorer *explorer)
{
    return explorer->at.focus != PANE_TREE && explorer->at.focus != PANE_DETAIL;
}

void find_next(struct explorer *explorer, bool backwards)
{
    static const struct errand_type type = {sizeof(struct search), search_names, go_to_found, NULL};
    const bool in_pane = searches_pane(explorer) && *explorer->searches[SEARCH_PANE];
    const char *text = explorer->searches[in_pane ? SEARCH_PANE : SEARCH_NODES];
    if (!*text) {
        tell(explorer, ROLE_PLAIN, "there is nothing to look for yet: / starts a search");
    } else if (!in_pane) {
        struct search *search = new_search(&type, explorer->at.node, span_of(text));
        search->backwards = backwards;
        lane_start(&explorer->lanes[LANE_FIND], &search->errand);
    } else if (explorer->at.focus == PANE_LISTING) {
        listing_search(explorer, text, backwards);
    } else {
        find_bytes(explorer, text, backwards);
    }
}

static struct mistake accept_search(struct explorer *explorer, const char *text)
{
    if (*text)
        set_line(explorer->searches[searches_pane(explorer) ? SEARCH_PANE : SEARCH_NODES], text);
    find_next(explorer, false);
    return (struct mistake){0};
}

void find_prompt(struct explorer *explorer)
{
    static const struct prompt_type type = {"Search: ", .accept = accept_search};
    const char *hint =
        searches_pane(explorer)
            ? "text in this pane"
            : "part of the name of a kernel, section or file, in any case; or a target";
    prompt_open(&explorer->prompt, &type, "",
                explorer->at.focus == PANE_HEX
                    ? "text, or hex bytes with blanks between: 7f 45 4c 46. \"Quotes\" make it text"
                    : hint);
}

/* ---- Other ways to a node ---- */

static void resolve(struct errand *errand, struct task *task)
{
    struct search *search = (struct search *)errand;
    search->found = node_resolve(task, node_top(search->start), span_of(search->text));
    search->failure = arena_print(&errand->arena, "there is no node %s", search->text);
}

void find_by_id(struct explorer *explorer, struct span id)
{
    static const struct errand_type type = {sizeof(struct search), resolve, go_to_found, NULL};
    lane_start(&explorer->lanes[LANE_FIND], &new_search(&type, explorer->at.node, id)->errand);
}

static bool suits_pane(const struct node *kernel, enum pane_id pane)
{
    return pane == PANE_COUNT || (node_kind(kernel->parent) == KIND_PTX) == (pane == PANE_TEXT);
}

static void search_copies(struct errand *errand, struct task *task)
{
    struct search *search = (struct search *)errand;
    struct node *copy = search->start;
    do
        copy = kernel_elsewhere(task, copy, search->backwards);
    while (copy != search->start && !suits_pane(copy, search->pane) && !*task->cancel);
    search->found = copy == search->start ? NULL : copy;
}

static void go_to_copy(struct errand *errand, struct explorer *explorer)
{
    const struct search *search = (struct search *)errand;
    go_to_found(errand, explorer);
    if (search->found)
        tell(explorer, ROLE_PLAIN, "the same kernel in %s",
             brief_name(&explorer->frame, search->found->parent, 60));
}

static void find_elsewhere(struct explorer *explorer, bool backwards, enum pane_id pane,
                           const char *failure)
{
    static const struct errand_type type = {sizeof(struct search), search_copies, go_to_copy, NULL};
    if (!kind_is_code(explorer->at.node->kind)) {
        tell(explorer, ROLE_PLAIN, "select a kernel first");
        return;
    }
    struct search *search = new_search(&type, explorer->at.node, SPAN(""));
    search->backwards = backwards;
    search->pane = pane;
    search->failure = failure;
    lane_start(&explorer->lanes[LANE_FIND], &search->errand);
}

void find_copy(struct explorer *explorer, bool backwards)
{
    find_elsewhere(explorer, backwards, PANE_COUNT, "this kernel stands nowhere else in the file");
}

void find_code(struct explorer *explorer, enum pane_id pane)
{
    /* Its PTX most likely comes after the cubins, and the newest of those just before it. */
    find_elsewhere(explorer, pane == PANE_LISTING, pane,
                   pane == PANE_TEXT ? "there is no PTX for this kernel; d disassembles it"
                                     : "there is no machine code for this kernel; t shows its PTX");
}

static bool has_name(const struct search *search, const struct node *node)
{
    return kind_is_code(node->kind) && span_is(node_name(node), search->text);
}

static bool has_name_and_image(const struct search *search, const struct node *node)
{
    return has_name(search, node) && span_is(node_target(node), search->target) &&
           node_kind(node->parent) == search->object_kind;
}

static void search_again(struct errand *errand, struct task *task)
{
    struct search *search = (struct search *)errand;
    struct node *same_place = node_resolve(task, search->start, span_of(search->id));
    if (!*search->text || (same_place && has_name_and_image(search, same_place)))
        search->found = same_place;
    if (*search->text && !search->found)
        search->found = walk(search, task, has_name_and_image);
    if (*search->text && !search->found)
        search->found = walk(search, task, has_name);
    search->has_wrapped = false;
    search->failure = "reloaded; what was selected is no longer there";
    search->pane = search->found && *search->text ? search->pane : PANE_COUNT;
}

struct errand *find_again(const struct explorer *explorer, struct node *new_root)
{
    static const struct errand_type type = {sizeof(struct search), search_again, go_to_found, NULL};
    struct node *node = explorer->at.node;
    const bool is_code = kind_is_code(node->kind);
    const size_t input = node_top(node)->ordinal;
    if (new_root->kind == KIND_INPUTS && input < node_child_count(new_root))
        new_root = node_child(new_root, input);
    struct search *search = new_search(&type, new_root, is_code ? node_name(node) : SPAN(""));
    search->id = span_chars(node_id(&search->errand.arena, node));
    search->target = span_chars(arena_copy(&search->errand.arena, node_target(node)));
    search->object_kind = is_code ? node_kind(node->parent) : KIND_UNKNOWN;
    search->pane = explorer->at.main == PANE_TREE ? PANE_COUNT : explorer->at.main;
    return &search->errand;
}

const char *find_status(const struct explorer *explorer)
{
    return lane_pending(&explorer->lanes[LANE_FIND]) ? "searching" : NULL;
}
