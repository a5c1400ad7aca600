#include "scheduler/core/rules/query/pod_terms.h"

#include "scheduler/core/rules/index/parts.h"

static bool selects_namespace(const Ledger *ledger, const Selector *selector, Atom name)
{
    const Object *namespace = ledger_find(ledger, KIND_NAMESPACE, NULL, name);

    if (namespace)
        return selector_matches(selector, namespace->labels);

    /* Manifests often leave the namespaces out. Every one has this label. */
    Label implied = { atom_find("kubernetes.io/metadata.name"), name };
    return selector_matches(selector, (Labels){ &implied, 1 });
}

static bool covers_namespace(const Ledger *ledger, const PodTerm *term, Atom name)
{
    FOR_EACH (listed, term->namespaces) {
        if (*listed == name)
            return true;
    }
    return term->namespace_selector && selects_namespace(ledger, term->namespace_selector, name);
}

bool pod_term_matches(const Ledger *ledger, const PodTerm *term, const Pod *pod)
{
    return selector_matches(term->selector, pod->meta.labels) && covers_namespace(ledger, term, pod->meta.namespace);
}

void count_targets(Censuses *censuses, const Attempt *attempt, const PodTerm *term, gint32 weight)
{
    Ledger *ledger = attempt->ledger;
    const GPtrArray *matching = cohorts_matching(ledger->rule_index->cohorts, term->selector);

    FOR_EACH_PTR (const Cohort, cohort, matching) {
        if (covers_namespace(ledger, term, cohort->sample->meta.namespace))
            census_add(censuses_for(censuses, ledger, term->topology_key), attempt, cohort, weight, NULL);
    }
}

void count_if_target(Censuses *censuses, const Attempt *attempt, const Cohort *cohort, const PodTerm *term,
                     gint32 weight)
{
    if (pod_term_matches(attempt->ledger, term, attempt->pod))
        census_add(censuses_for(censuses, attempt->ledger, term->topology_key), attempt, cohort, weight, NULL);
}
