/* The index as the rules, the scorers and preemption read it. */
#pragma once
#include "scheduler/core/rules/index/cohorts.h"
#include "scheduler/core/rules/index/shelves.h"
#include "scheduler/core/rules/index/topology.h"

struct RuleIndex {
    Cohorts *cohorts;
    Topologies topologies;
    Shelves claim_users; /* Occupant, by namespace and claim; ephemeral volumes are left out */
    Shelves attachments; /* VolumeAttachment, by node name */
    Shelves budgets;     /* Budget, by namespace */
    GHashTable *ranks;   /* how many real pods there are of each priority */
    GArray *attach_room; /* gint32 by node index: one more than it can surely still attach; 0 until worked out */
};

/* Of the real pods on nodes. G_MAXINT32 if there are none. */
gint32 rule_index_lowest_priority(const Ledger *ledger);
