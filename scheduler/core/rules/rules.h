/* The placement rules, one to a file. Each only reads the ledger, and refuses nodes from attempt->first to ->end.
 * A rule that does not concern the pod returns at once, and none allocates for each node that it tries. */
#pragma once
#include "scheduler/core/attempt.h"

/* As kube-scheduler has them. */
void rule_gates(Attempt *attempt);
void rule_uncheckable(Attempt *attempt);
void rule_cordon(Attempt *attempt);
void rule_node_name(Attempt *attempt); /* for a template that pins its node */
void rule_taints(Attempt *attempt);
void rule_node_affinity(Attempt *attempt);
void rule_single_pod_volumes(Attempt *attempt);
void rule_attach_limits(Attempt *attempt);
void rule_volume_affinity(Attempt *attempt);
void rule_spread(Attempt *attempt);
void rule_pod_affinity(Attempt *attempt);

/* With reservations and observations. */
void rule_valid(Attempt *attempt);
void rule_sight(Attempt *attempt);
void rule_ports(Attempt *attempt);
void rule_policy_conflict(Attempt *attempt);
void rule_room(Attempt *attempt);
