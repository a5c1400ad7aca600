/* kube-scheduler's pods, from its first question about one until it is bound. It knows nothing of sockets or
 * reservations, so when one of those stops keeping a pod out, berth touches the pod to have it tried again. */
#pragma once
#include "scheduler/core/state.h"

/* What kube-scheduler has been told of a node. */
typedef enum {
    MARK_STEERED,     /* that it has a reservation for the pod */
    MARK_REFUSED,     /* that it will not do, and neither will any other */
    MARK_NO_EVICTION, /* that evicting there would not help, nor anywhere else */
    MARK_COUNT,
} Mark;

/* Makes @pod a guest if it is none, and takes its marks of that kind off. Returns its Work. */
Work *guests_unmark(PodState *pod, Mark mark);
void guest_free(Guest *guest);

/* NULL stands for a node that the ledger lacks, and marks them all. */
void guests_mark(Work *work, const NodeState *node, Mark mark);
bool guests_has_mark(const Work *work, guint index, Mark mark);

/* Parks the pod until something changes that the latest attempt's refusals depend on. */
void guests_turn_away(Core *core, Work *work);

/* What cycle_try() does for a guest. */
void guests_try(Core *core, Work *work);

/* Takes up the pods that an earlier leader refused. */
void guests_take_over(Core *core);

/* placement_begin(), for a pod whose volumes and devices are kube-scheduler's to check. */
void guests_begin_attempt(Core *core, const Pod *pod);
