/* The pods in whose cgroups a node's sockets are. They are remembered from one survey to the next, to tell a pod that
 * has gone from one that the scheduler has yet to hear of. */
#pragma once
#include "scheduler/core/conflicts/survey.h"

struct Tenant {
    PodUid uid;
    Name name;           /* empty if the pod has never been known */
    const PodState *pod; /* NULL unless it is live and on this node */
    gint64 absent_since_us;
    guint64 seen_in; /* the serial of a survey */
};

/* NULL for a process outside any pod. */
const Tenant *tenants_find(Survey *survey, const Holder *holder);

/* Whether a socket of @tenant may be held against it yet. Pods and reports come by different ways, so an absent pod
 * counts only after a word from the agent, and one that was never known only after --orphan-after. Takes NULL. */
bool tenant_is_accountable(Survey *survey, const Tenant *tenant);

/* Whether the sockets of @tenant have outlived it by --orphan-after. */
bool tenant_left_orphans(Survey *survey, const Tenant *tenant);

/* These take NULL. */
const Pod *tenant_pod(const Tenant *tenant);
Name tenant_name(const Tenant *tenant);

void tenants_forget_unseen(Survey *survey);
