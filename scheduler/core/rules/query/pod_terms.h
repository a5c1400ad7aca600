/* Where the pods are that pod affinity terms are about, in both directions. */
#pragma once
#include "scheduler/core/rules/query/tally.h"

bool pod_term_matches(const Ledger *ledger, const PodTerm *term, const Pod *pod);

/* Adds @weight to the domain of each occupant that the attempt's own @term is about. */
void tally_targets(Tallies *tallies, const Attempt *attempt, const PodTerm *term, gint32 weight);

/* If @cohort's @term is about the attempt's pod, adds @weight to the domain of each of its members. */
void tally_if_target(Tallies *tallies, const Attempt *attempt, const Cohort *cohort, const PodTerm *term,
                     gint32 weight);
