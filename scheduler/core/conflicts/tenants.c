#include "scheduler/core/conflicts/tenants.h"

#include <string.h>

static void tenant_free(gpointer tenant)
{
    name_unref(((Tenant *)tenant)->name);
    g_free(tenant);
}

static void refresh(const Survey *survey, Tenant *tenant, const Holder *holder)
{
    const PodState *state = ledger_holder_pod(survey->ledger, survey->node, holder);
    const Pod *pod = state ? state->occupant.pod : NULL;
    const bool live = state && state->occupant.node == survey->node && !pod->finished;

    if (!tenant->name.name && pod && (live || pod->finished))
        tenant->name = name_ref(name_of(&pod->meta));
    if (tenant->pod || !tenant->seen_in)
        tenant->absent_since_us = survey->ledger->now.steady_us;
    tenant->pod = live ? state : NULL;
    tenant->seen_in = survey->serial;
}

const Tenant *tenants_find(Survey *survey, const Holder *holder)
{
    NodeMemory *memory = survey->memory;

    if (!holder->pod_uid.text[0])
        return NULL;
    if (survey->last_tenant && g_str_equal(survey->last_tenant->uid.text, holder->pod_uid.text))
        return survey->last_tenant;
    if (!memory->tenants)
        memory->tenants = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tenant_free);

    Tenant *tenant = g_hash_table_lookup(memory->tenants, holder->pod_uid.text);
    if (!tenant) {
        tenant = g_new0(Tenant, 1);
        tenant->uid = holder->pod_uid;
        g_hash_table_insert(memory->tenants, tenant->uid.text, tenant);
    }
    if (tenant->seen_in != survey->serial)
        refresh(survey, tenant, holder);
    survey->last_tenant = tenant;
    return tenant;
}

/* Whether @tenant has been absent for @grace_us, and the agent has had the chance to say that its sockets closed. */
static bool has_been_absent(Survey *survey, const Tenant *tenant, gint64 grace_us)
{
    const gint64 heard_us = survey->node->observation->heard_us, deadline_us = tenant->absent_since_us + grace_us;

    if (!survey_has_reached(survey, deadline_us))
        return false;
    if (survey->ledger->columns.sight[survey->node->index] != SIGHT_FRESH)
        return heard_us > deadline_us;
    /* A heartbeat brings no review, so look again at the next tick. */
    return heard_us > tenant->absent_since_us || survey_has_reached(survey, survey->ledger->now.steady_us + 1);
}

bool tenant_is_accountable(Survey *survey, const Tenant *tenant)
{
    if (!tenant || tenant->pod)
        return true;
    return has_been_absent(survey, tenant, tenant->name.name ? 0 : survey->ledger->config->orphan_after_us);
}

bool tenant_left_orphans(Survey *survey, const Tenant *tenant)
{
    /* A static pod, whose hash has no dashes, runs whether or not the kubelet can create its mirror. */
    if (tenant->pod || (!tenant->name.name && !strchr(tenant->uid.text, '-')))
        return false;
    return has_been_absent(survey, tenant, survey->ledger->config->orphan_after_us);
}

const Pod *tenant_pod(const Tenant *tenant)
{
    return tenant && tenant->pod ? tenant->pod->occupant.pod : NULL;
}

Name tenant_name(const Tenant *tenant)
{
    return tenant ? tenant->name : (Name){ 0 };
}

static gboolean is_unseen(G_GNUC_UNUSED gpointer uid, gpointer tenant, gpointer survey)
{
    return ((const Tenant *)tenant)->seen_in != ((const Survey *)survey)->serial;
}

void tenants_forget_unseen(Survey *survey)
{
    if (survey->memory->tenants)
        g_hash_table_foreach_remove(survey->memory->tenants, is_unseen, survey);
}
