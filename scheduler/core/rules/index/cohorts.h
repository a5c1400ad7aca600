/* Occupants, grouped so that a selector or an affinity term is tried once for a workload, not once for each replica. */
#pragma once
#include "scheduler/core/ledger/ledger.h"

typedef struct {
    Occupant *occupant;
    guint node; /* its index, kept here to spare a cache miss */
} Member;

/* Its members agree in namespace, labels, controller, pod affinity terms and whether they are terminating. */
typedef struct {
    const Pod *sample; /* any member's */
    LIST_OF(Member) members;
    guint capacity, hash;
    guint64 found_in; /* the last search that came across it */
} Cohort;

typedef struct Cohorts Cohorts;

Cohorts *cohorts_new(void);
void cohorts_free(Cohorts *cohorts);
void cohorts_add(Cohorts *cohorts, Occupant *occupant);
void cohorts_remove(Cohorts *cohorts, const Occupant *occupant);

/* Each search gives Cohort, in an order that no decision may depend on, borrowed until the next search or change. */

/* Those whose labels match, in any namespace. */
const GPtrArray *cohorts_matching(Cohorts *cohorts, const Selector *selector);

/* Those with a pod affinity or anti-affinity term that may be about a pod with @labels. */
const GPtrArray *cohorts_minding(Cohorts *cohorts, Labels labels);

/* Those with the same controller as @pod, if that is of a kind whose replicas kube-scheduler spreads by default. */
const GPtrArray *cohorts_of_replicas(Cohorts *cohorts, const Pod *pod);
