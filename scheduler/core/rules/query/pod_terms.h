/* Where the pods are that pod affinity terms are about, in both directions. */
#pragma once
#include "scheduler/core/rules/query/census.h"

/* Whether @term, of the pod that is being placed, is about @pod. */
bool own_term_matches(const Ledger *ledger, const PodTerm *term, const Pod *pod);

/* Adds @weight to the domain of each occupant that the attempt's own @term is about. */
void count_targets(Censuses *censuses, const Attempt *attempt, const PodTerm *term, gint32 weight);

/* If @cohort's @term is about the attempt's pod, adds @weight to the domain of each of its members. */
void count_if_target(Censuses *censuses, const Attempt *attempt, const Cohort *cohort, const PodTerm *term,
                     gint32 weight);
