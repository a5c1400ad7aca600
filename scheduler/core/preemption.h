/* Which pods to evict, on which node, so that a pod that fits nowhere will. Only finds them: the ledger is left as it
 * was. */
#pragma once
#include "scheduler/core/attempt.h"

typedef struct {
    NodeState *node;
    GPtrArray *victims; /* PodState, bound, of lower priority; some may be terminating already */
} Preemption;

/* Call after placement_filter() has refused every node. Verdicts are as before when it returns.
 * False if no eviction would help; otherwise the caller frees @found->victims. */
bool preemption_find(Attempt *attempt, Preemption *found);
