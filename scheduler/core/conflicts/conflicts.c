#include "scheduler/core/conflicts/conflicts.h"

#include "scheduler/core/conflicts/binds.h"
#include "scheduler/core/conflicts/harm.h"

/* A survey reads the whole node. Each is charged by the node's size, and a node that has run up too much waits for a
 * tick, so a large or busy one takes a bounded share of the time however often it changes. */
#define CHARGE_PER_ITEM_US 20
#define MAX_CHARGE_US (500 * G_TIME_SPAN_MILLISECOND)
#define CREDIT_US (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    gint64 due_us; /* steady: when a tick is to survey it */
    gint64 charged_until_us, reword_at_us;
    bool overflowing;
    NodeMemory memory;
    History history;
} Watch;

struct Conflicts {
    Ledger *ledger;
    GHashTable *watches; /* Watch, by the node's name as an atom */
    gint64 due_us;       /* no watch is due sooner */
    Survey survey;
    Journal journal;
};

static void watch_free(gpointer data)
{
    Watch *watch = data;

    node_memory_clear(&watch->memory);
    history_clear(&watch->history);
    atom_unref(watch->history.node);
    g_free(watch);
}

Conflicts *conflicts_new(Ledger *ledger, Outbox *outbox)
{
    Conflicts *conflicts = g_new0(Conflicts, 1);

    conflicts->ledger = ledger;
    conflicts->watches = g_hash_table_new_full(NULL, NULL, NULL, watch_free);
    survey_init(&conflicts->survey, ledger);
    journal_init(&conflicts->journal, outbox);
    return conflicts;
}

void conflicts_free(Conflicts *conflicts)
{
    if (!conflicts)
        return;
    journal_clear(&conflicts->journal);
    survey_clear(&conflicts->survey);
    g_hash_table_unref(conflicts->watches);
    g_free(conflicts);
}

static Watch *find_watch(Conflicts *conflicts, const NodeState *node)
{
    Watch *watch = g_hash_table_lookup(conflicts->watches, node->name);

    if (!watch && node->node) {
        watch = g_new0(Watch, 1);
        watch->history.node = atom_ref(node->name);
        g_hash_table_insert(conflicts->watches, (gpointer)node->name, watch);
    }
    return watch;
}

static void set_due(Conflicts *conflicts, Watch *watch, gint64 due_us)
{
    watch->due_us = due_us;
    conflicts->due_us = MIN(conflicts->due_us, due_us);
}

/* False, with a later survey arranged, if @node has had its share for now. */
static bool charge(Conflicts *conflicts, Watch *watch, const NodeState *node)
{
    const gint64 now_us = conflicts->ledger->now.steady_us;
    const gint64 sockets = node->observation ? g_hash_table_size(node->observation->sockets) : 0;
    const gint64 items = sockets + node->pods->len + node->placeholders->len;

    if (watch->charged_until_us - CREDIT_US > now_us) {
        set_due(conflicts, watch, watch->charged_until_us - CREDIT_US);
        return false;
    }
    watch->charged_until_us = MAX(watch->charged_until_us, now_us) + MIN(items * CHARGE_PER_ITEM_US, MAX_CHARGE_US);
    return true;
}

/* @node may be NULL. Frees @watch once neither the node nor its conflicts are left. */
static void review(Conflicts *conflicts, Watch *watch, const NodeState *node)
{
    Survey *survey = &conflicts->survey;

    if (node && !node->node)
        node = NULL;
    if (node && !charge(conflicts, watch, node))
        return;
    survey_take(survey, node, &watch->memory);
    history_update(&watch->history, &conflicts->journal, survey);
    if (node)
        harm_update(conflicts->ledger, survey, &watch->history, &watch->reword_at_us);
    conflicts->journal.stats.overflowing_nodes += survey->overflowed - watch->overflowing;
    watch->overflowing = survey->overflowed;
    set_due(conflicts, watch, survey->due_us);
    if (!node && !watch->history.records)
        g_hash_table_remove(conflicts->watches, watch->history.node);
}

void conflicts_review(Conflicts *conflicts, const NodeState *node)
{
    Watch *watch = find_watch(conflicts, node);

    if (watch)
        review(conflicts, watch, node);
}

void conflicts_note_attempt(Conflicts *conflicts, const NodeState *node, const BindAttempt *attempt)
{
    Watch *watch = find_watch(conflicts, node);

    if (!watch)
        return;
    binds_note(&watch->memory, attempt, conflicts->ledger->now.steady_us);
    review(conflicts, watch, node);
}

static int compare_watches(gconstpointer a, gconstpointer b)
{
    return g_strcmp0((*(Watch *const *)a)->history.node, (*(Watch *const *)b)->history.node);
}

void conflicts_tick(Conflicts *conflicts)
{
    const gint64 now_us = conflicts->ledger->now.steady_us;

    if (now_us < conflicts->due_us)
        return;

    g_autoptr(GPtrArray) due = g_ptr_array_new();
    conflicts->due_us = G_MAXINT64;
    FOR_EACH_VALUE (Watch, watch, conflicts->watches) {
        if (watch->due_us <= now_us)
            g_ptr_array_add(due, watch);
        else
            conflicts->due_us = MIN(conflicts->due_us, watch->due_us);
    }
    g_ptr_array_sort(due, compare_watches);
    FOR_EACH_PTR (Watch, watch, due)
        review(conflicts, watch, ledger_node(conflicts->ledger, watch->history.node));
}

void conflicts_announce(Conflicts *conflicts)
{
    FOR_EACH_VALUE (Watch, watch, conflicts->watches) {
        history_retell(&watch->history);
        if (watch->history.records)
            set_due(conflicts, watch, 0);
    }
    conflicts_tick(conflicts);
}

const ConflictStats *conflicts_stats(const Conflicts *conflicts)
{
    return &conflicts->journal.stats;
}

GPtrArray *conflicts_on_node(const Conflicts *conflicts, const NodeState *node)
{
    const Watch *watch = g_hash_table_lookup(conflicts->watches, node->name);
    GPtrArray *active = g_ptr_array_new();

    if (!watch || !watch->history.records)
        return active;
    FOR_EACH_PTR (Conflict, conflict, watch->history.records) {
        if (conflict->active)
            g_ptr_array_add(active, conflict);
    }
    return active;
}

const Conflict *conflicts_changed_after(const Conflicts *conflicts, guint64 revision)
{
    GTreeNode *next = g_tree_upper_bound(conflicts->journal.by_revision, &(Conflict){ .revision = revision });
    return next ? g_tree_node_value(next) : NULL;
}
