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

/* What the sight and port rules would say now of a placement that was decided a moment ago. */
bool rule_sight_allows(const Ledger *ledger, const NodeState *node);
bool rule_ports_are_unbound(const Ledger *ledger, const NodeState *node, Ports ports);

/* For messages about the node at @index, which the rule has refused. */
void rule_ports_describe(const Attempt *attempt, guint index, GString *out);
void rule_room_describe(const Attempt *attempt, guint index, GString *out);

#define CLUSTER_MODE_NOT_SUPPORTED                                                                                     \
    "preAllocationPolicy.mode: Cluster is not supported; use Default, with owners by label"
