/* The pod's required affinity and anti-affinity, and the required anti-affinity of the pods that are already placed. */
#include "scheduler/core/rules/index/parts.h"
#include "scheduler/core/rules/query/node_set.h"
#include "scheduler/core/rules/query/pod_terms.h"
#include "scheduler/core/rules/rules.h"

static bool matches_all(const Ledger *ledger, PodTerms terms, const Pod *pod)
{
    FOR_EACH (term, terms) {
        if (!own_term_matches(ledger, term, pod))
            return false;
    }
    return true;
}

/* As in kube-scheduler, only a pod that matches every term counts for any of them. */
static guint count_companions(Censuses *censuses, const Attempt *attempt, PodTerms terms)
{
    const GPtrArray *matching = cohorts_matching(attempt->ledger->rule_index->cohorts, terms.items[0].selector);
    guint found = 0;

    FOR_EACH (term, terms)
        censuses_for(censuses, attempt->ledger, term->topology_key);
    FOR_EACH_PTR (const Cohort, cohort, matching) {
        if (!matches_all(attempt->ledger, terms, cohort->sample))
            continue;
        FOR_EACH (census, *censuses)
            found += census_add(census, attempt, cohort, 1, NULL);
    }
    return found;
}

static void check_affinity(Attempt *attempt, PodTerms terms)
{
    g_auto(Censuses) censuses = { 0 };

    /* The first of a group that wants to stay together may go to any node that has the keys. */
    bool is_first =
        count_companions(&censuses, attempt, terms) == 0 && matches_all(attempt->ledger, terms, attempt->pod);
    FOR_EACH (census, censuses) {
        census->counts[NO_DOMAIN] = -1;
        refuse_domains_outside(attempt, census, is_first ? 0 : 1, G_MAXINT32, REASON_POD_AFFINITY);
    }
}

static void refuse_occupied(Attempt *attempt, Censuses censuses, Reason reason)
{
    FOR_EACH (census, censuses)
        refuse_domains_outside(attempt, census, 0, 0, reason);
}

static void check_anti_affinity(Attempt *attempt, PodTerms terms)
{
    g_auto(Censuses) censuses = { 0 };

    FOR_EACH (term, terms)
        count_targets(&censuses, attempt, term, 1);
    refuse_occupied(attempt, censuses, REASON_POD_ANTI_AFFINITY);
}

static void check_repulsion(Attempt *attempt)
{
    const GPtrArray *minding = cohorts_minding(attempt->ledger->rule_index->cohorts, attempt->pod->meta.labels);
    g_auto(Censuses) censuses = { 0 };

    FOR_EACH_PTR (const Cohort, cohort, minding) {
        FOR_EACH (term, cohort->sample->constraints->required_anti_affinity)
            count_if_target(&censuses, attempt, cohort, term, 1);
    }
    refuse_occupied(attempt, censuses, REASON_REPELLED);
}

void rule_pod_affinity(Attempt *attempt)
{
    const Constraints *constraints = attempt->pod->constraints;

    if (constraints->required_affinity.count > 0)
        check_affinity(attempt, constraints->required_affinity);
    check_anti_affinity(attempt, constraints->required_anti_affinity);
    check_repulsion(attempt);
}
