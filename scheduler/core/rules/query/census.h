/* A number for each domain of a topology: pods counted, weights summed, or a mark. */
#pragma once
#include "scheduler/core/attempt.h"
#include "scheduler/core/rules/index/cohorts.h"
#include "scheduler/core/rules/index/topology.h"

typedef struct {
    const Topology *topology;
    gint32 *counts; /* by domain */
} Census;

/* One Census for each topology that has come up. It starts as { 0 }. */
typedef LIST_OF(Census) Censuses;

/* NO_DOMAIN and numbers that are not in use included. */
#define FOR_EACH_DOMAIN(domain, topology) for (guint domain = 0; domain < (topology)->domains.count; domain++)

/* Some node of @domain; NULL for NO_DOMAIN and for a number that is not in use. */
const Node *domain_sample(const Ledger *ledger, const Topology *topology, guint domain);

Census census_new(const Topology *topology);
void census_clear(Census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

/* Adds @weight for each member that the attempt sees on a node that has a domain and, unless @only is NULL, is marked
 * there. Returns how many those were. */
guint census_add(Census *census, const Attempt *attempt, const Cohort *cohort, gint32 weight, const guint8 *only);

/* Borrowed until the next call. */
Census *censuses_for(Censuses *censuses, Ledger *ledger, Atom topology_key);
void censuses_clear(Censuses *censuses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Censuses, censuses_clear)
