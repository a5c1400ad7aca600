/* What the rules keep up to date so as not to walk the whole cluster for each pod. The ledger calls these. */
#pragma once
#include "scheduler/core/ledger/ledger.h"

RuleIndex *rule_index_new(void);
void rule_index_free(RuleIndex *index);

/* Its pod and its node are set, and do not change between the two calls. */
void rule_index_add(RuleIndex *index, Occupant *occupant);
void rule_index_remove(RuleIndex *index, const Occupant *occupant);

/* node->node has been set or cleared, or its labels, taints or cordon have changed. */
void rule_index_node_changed(RuleIndex *index, const NodeState *node);

/* For every kind but nodes, pods and reservations. Either may be NULL; @old is freed afterwards. */
void rule_index_object_changed(RuleIndex *index, const Object *old, const Object *new);
