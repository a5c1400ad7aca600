/* Prefers the domains of pods that this one would like to be near, or that would like it near, and the reverse. */
#include "scheduler/core/rules/index/parts.h"
#include "scheduler/core/rules/query/pod_terms.h"
#include "scheduler/core/scores/points.h"
#include "scheduler/core/scores/scores.h"

#define WEIGHT 2

/* What another pod's required affinity for this one counts for: kube-scheduler's hardPodAffinityWeight. */
#define REQUIRED_TERM_WEIGHT 1

static void count_own_wishes(Censuses *censuses, const Attempt *attempt)
{
    FOR_EACH (term, attempt->pod->constraints->preferred_affinity)
        count_targets(censuses, attempt, term, term->weight);
    FOR_EACH (term, attempt->pod->constraints->preferred_anti_affinity)
        count_targets(censuses, attempt, term, -term->weight);
}

static void count_others_wishes(Censuses *censuses, const Attempt *attempt)
{
    const GPtrArray *minding = cohorts_minding(attempt->ledger->rule_index->cohorts, attempt->pod->meta.labels);

    FOR_EACH_PTR (const Cohort, cohort, minding) {
        const Constraints *constraints = cohort->sample->constraints;

        FOR_EACH (term, constraints->required_affinity)
            count_if_target(censuses, attempt, cohort, term, REQUIRED_TERM_WEIGHT);
        FOR_EACH (term, constraints->preferred_affinity)
            count_if_target(censuses, attempt, cohort, term, term->weight);
        FOR_EACH (term, constraints->preferred_anti_affinity)
            count_if_target(censuses, attempt, cohort, term, -term->weight);
    }
}

void score_pod_affinity(Attempt *attempt)
{
    g_auto(Censuses) censuses = { 0 };

    count_own_wishes(&censuses, attempt);
    count_others_wishes(&censuses, attempt);
    if (censuses.count == 0)
        return;

    g_auto(Points) points = points_new(attempt);
    FOR_EACH (census, censuses)
        points_add_census(&points, census);

    PointRange range = points_range(&points);
    if (range.highest > range.lowest)
        points_award(&points, attempt, range.lowest, range.highest, WEIGHT);
}
