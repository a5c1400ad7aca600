#include "scheduler/core/rules/query/peers.h"

#include "scheduler/core/rules/index/parts.h"

bool pod_has_spread(const Pod *pod, bool required)
{
    FOR_EACH (spread, pod->constraints->spreads) {
        if (spread->required == required)
            return true;
    }
    return false;
}

void node_set_keep_keyed(NodeSet *set, const Pod *pod, bool required)
{
    FOR_EACH (spread, pod->constraints->spreads) {
        if (spread->required == required)
            node_set_keep_covered(set, topology_by_label(set->ledger, spread->topology_key));
    }
}

NodeSet spread_scope(const Attempt *attempt, const Spread *spread, const NodeSet *keyed)
{
    NodeSet scope = node_set_copy(keyed);

    if (spread->honours_affinity)
        node_set_keep_selected(&scope, attempt->pod);
    if (spread->honours_taints)
        node_set_keep_tolerated(&scope, attempt->pod);
    return scope;
}

const GPtrArray *spread_peers(const Attempt *attempt, const Spread *spread)
{
    /* Here alone, kube-scheduler takes an empty selector to match no pod. */
    bool selects = spread->selector && spread->selector->count > 0;
    return cohorts_matching(attempt->ledger->rule_index->cohorts, selects ? spread->selector : NULL);
}

Census count_peers(const Attempt *attempt, const Topology *topology, const GPtrArray *peers, const NodeSet *scope)
{
    Census census = census_new(topology);

    FOR_EACH_PTR (const Cohort, cohort, peers) {
        if (cohort->sample->meta.namespace == attempt->pod->meta.namespace && !cohort->sample->meta.deleting)
            census_add(&census, attempt, cohort, 1, scope->has);
    }
    return census;
}

Census mark_presence(const Topology *topology, const NodeSet *set, guint *domains)
{
    Census marks = census_new(topology);
    guint in_use = g_hash_table_size(topology->numbers), found = 0;

    /* With a few zones, the first few nodes settle it. */
    marks.counts[NO_DOMAIN] = 1;
    for (size_t i = set->first; i < set->end && found < in_use; i++) {
        gint32 *mark = &marks.counts[topology->domain_of[i]];

        found += set->has[i] > *mark;
        *mark |= set->has[i];
    }
    marks.counts[NO_DOMAIN] = 0;
    *domains = found;
    return marks;
}

guint count_domains(const Topology *topology, const NodeSet *set)
{
    guint domains = 0;

    if (g_hash_table_size(topology->numbers) == topology->covered) { /* each node is a domain to itself */
        g_auto(NodeSet) covered = node_set_copy(set);

        node_set_keep_covered(&covered, topology);
        return node_set_count(&covered);
    }

    Census marks = mark_presence(topology, set, &domains);
    census_clear(&marks);
    return domains;
}
