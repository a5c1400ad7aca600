#include "scheduler/core/rules/query/census.h"

const Node *domain_sample(const Ledger *ledger, const Topology *topology, guint domain)
{
    if (topology->domains.items[domain].size == 0)
        return NULL;
    return ledger->columns.states[topology_sample(topology, domain)]->node;
}

Census census_new(const Topology *topology)
{
    return (Census){ topology, g_new0(gint32, topology->domains.count) };
}

void census_clear(Census *census)
{
    g_clear_pointer(&census->counts, g_free);
}

guint census_add(Census *census, const Attempt *attempt, const Cohort *cohort, gint32 weight, const guint8 *only)
{
    const guint32 *domain_of = census->topology->domain_of;
    guint added = 0;

    FOR_EACH (member, cohort->members) {
        guint domain = domain_of[member->node];

        if (domain != NO_DOMAIN && (!only || only[member->node]) && attempt_sees(attempt, member->occupant)) {
            census->counts[domain] += weight;
            added++;
        }
    }
    return added;
}

Census *censuses_for(Censuses *censuses, Ledger *ledger, Atom topology_key)
{
    const Topology *topology = topology_by_label(ledger, topology_key);

    FOR_EACH (census, *censuses) {
        if (census->topology == topology)
            return census;
    }
    censuses->items = g_renew(Census, censuses->items, censuses->count + 1);
    censuses->items[censuses->count] = census_new(topology);
    return &censuses->items[censuses->count++];
}

void censuses_clear(Censuses *censuses)
{
    FOR_EACH (census, *censuses)
        census_clear(census);
    g_free(censuses->items);
    *censuses = (Censuses){ 0 };
}
