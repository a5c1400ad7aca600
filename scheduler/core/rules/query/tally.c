#include "scheduler/core/rules/query/tally.h"

const Node *domain_sample(const Ledger *ledger, const Topology *topology, guint domain)
{
    if (topology->domains.items[domain].size == 0)
        return NULL;
    return ledger->columns.states[topology_sample(topology, domain)]->node;
}

Tally tally_new(const Topology *topology)
{
    return (Tally){ topology, g_new0(gint32, topology->domains.count) };
}

void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->counts, g_free);
}

guint tally_add(Tally *tally, const Attempt *attempt, const Cohort *cohort, gint32 weight, const guint8 *only)
{
    const guint32 *domain_of = tally->topology->domain_of;
    guint added = 0;

    FOR_EACH (member, cohort->members) {
        guint domain = domain_of[member->node];

        if (domain != NO_DOMAIN && (!only || only[member->node]) && attempt_sees(attempt, member->occupant)) {
            tally->counts[domain] += weight;
            added++;
        }
    }
    return added;
}

VECTORISED void tally_refuse_outside(const Tally *tally, Attempt *attempt, gint32 least, gint32 most, Reason reason)
{
    const guint32 *restrict domain_of = tally->topology->domain_of;
    const gint32 *restrict counts = tally->counts;
    Reason *restrict verdicts = attempt->verdicts;

    for (size_t i = attempt->first, end = attempt->end; i < end; i++) {
        gint32 count = counts[(gint32)domain_of[i]];

        verdicts[i] = (verdicts[i] == REASON_FITS) & ((count < least) | (count > most)) ? reason : verdicts[i];
    }
}

Tally *tallies_for(Tallies *tallies, Ledger *ledger, Atom topology_key)
{
    const Topology *topology = topology_by_label(ledger, topology_key);

    FOR_EACH (tally, *tallies) {
        if (tally->topology == topology)
            return tally;
    }
    tallies->items = g_renew(Tally, tallies->items, tallies->count + 1);
    tallies->items[tallies->count] = tally_new(topology);
    return &tallies->items[tallies->count++];
}

void tallies_clear(Tallies *tallies)
{
    FOR_EACH (tally, *tallies)
        tally_clear(tally);
    g_free(tallies->items);
    *tallies = (Tallies){ 0 };
}
