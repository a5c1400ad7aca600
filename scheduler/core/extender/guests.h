/* kube-scheduler's pods, from its first question about one until it is bound. It knows nothing of sockets or
 * reservations, so when one of those stops keeping a pod out, berth touches the pod to have it tried again. */
#pragma once
#include "scheduler/core/state.h"

/* Replaces what is remembered of @pod, and returns its Work. */
Work *guests_admit(Core *core, PodState *pod);

/* Marks a node: for a pod that is refused, one that kube-scheduler would take; otherwise one with a reservation for it.
 * NULL stands for a node that the ledger lacks, and marks them all. */
void guests_mark(Work *work, const NodeState *node);

/* After an attempt in which every marked node refused the pod. */
void guests_turn_away(Core *core, Work *work);

/* Whether the last filter told of a reservation for @pod on @node. */
bool guests_was_steered(const PodState *pod, const NodeState *node);

/* What cycle_try() does for a guest. */
void guests_try(Core *core, Work *work);

/* Takes up the pods that an earlier leader refused. */
void guests_take_over(Core *core);

/* placement_begin(), for a pod whose volumes and devices are kube-scheduler's to check. */
void guests_begin_attempt(Core *core, const Pod *pod);
