#include <string.h>

#include "scheduler/core/diagnosis.h"
#include "scheduler/core/nominees.h"
#include "scheduler/core/placement.h"
#include "scheduler/core/state.h"

const Ledger *core_ledger(Core *core)
{
    ledger_settle(core->ledger);
    return core->ledger;
}

const Conflicts *core_conflicts(const Core *core)
{
    return core->conflicts;
}

CoreStats core_stats(const Core *core)
{
    CoreStats stats = core->stats;

    stats.active = (guint)g_sequence_get_length(core->queue.active);
    stats.backing_off = core->queue.woken;
    stats.waiting = (guint)g_sequence_get_length(core->queue.parked) - core->queue.woken;
    stats.writes_outstanding = core->writes.length;
    return stats;
}

static void clear_verdict(gpointer verdict)
{
    g_free(((NodeVerdict *)verdict)->why);
}

static int by_rank(gconstpointer a, gconstpointer b, gpointer attempt)
{
    const NodeVerdict *first = a, *second = b;

    if (first->reason || second->reason)
        return !second->reason - !first->reason;
    return placement_compare(attempt, first->node->index, second->node->index);
}

static int by_node_name(gconstpointer a, gconstpointer b)
{
    return strcmp(((const NodeVerdict *)a)->node->name, ((const NodeVerdict *)b)->node->name);
}

static GArray *verdicts_of(Attempt *attempt)
{
    GArray *verdicts = g_array_new(FALSE, FALSE, sizeof(NodeVerdict));

    g_array_set_clear_func(verdicts, clear_verdict);
    placement_choose(attempt);
    for (guint index = 0; index < attempt->end; index++) {
        const Reason reason = attempt->verdicts[index];
        if (reason == REASON_NO_NODE)
            continue;
        const NodeVerdict verdict = {
            .node = attempt_node(attempt, index),
            .reason = reason,
            .why = reason ? diagnosis_of_node(attempt, index) : NULL,
            .score = reason ? 0 : attempt->scores[index],
            .reservation = placement_reservation(attempt, index),
        };
        g_array_append_val(verdicts, verdict);
    }
    g_array_sort_with_data(verdicts, by_rank, attempt);
    for (guint i = 0; i < verdicts->len && !g_array_index(verdicts, NodeVerdict, i).reason; i++)
        g_array_index(verdicts, NodeVerdict, i).rank = i + 1;
    g_array_sort(verdicts, by_node_name);
    return verdicts;
}

GArray *core_explain(Core *core, const Pod *pod, Now now)
{
    PodState *state = ledger_pod(core->ledger, pod->meta.uid);
    Occupant *placed = state && state->occupant.node ? &state->occupant : NULL;

    core->ledger->now = now;
    GPtrArray *nominees = nominees_enter(core, pod);
    ledger_settle(core->ledger);
    if (placed)
        ledger_set_lifted(core->ledger, placed, true);
    placement_begin(core->attempt, pod, NULL);
    placement_filter(core->attempt);
    GArray *verdicts = verdicts_of(core->attempt);
    if (placed)
        ledger_set_lifted(core->ledger, placed, false);
    nominees_leave(core, nominees);
    return verdicts;
}
