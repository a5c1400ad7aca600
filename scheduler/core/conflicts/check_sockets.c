/* Each observed socket, against those who have a stake in its port. */
#include "common/runtimes.h"
#include "scheduler/core/conflicts/tenants.h"

static const char *const runtimes[] = { RUNTIME_PROCESS_NAMES, NULL };
static const char *const service_proxies[] = { "kube-proxy", "k3s-server", "k3s-agent", NULL };

/* The socket that is being checked. */
typedef struct {
    const Observed *observed;
    const Socket *socket;
    const Tenant *tenant;
    Stakes stakes;
} Suspect;

static bool is_one_of(const char *const *processes, const Socket *socket)
{
    return socket->holder.process && g_strv_contains(processes, socket->holder.process);
}

static void add(Survey *survey, const Suspect *suspect, Finding finding)
{
    finding.observed = suspect->observed;
    finding.holder_pod = tenant_pod(suspect->tenant);
    finding.subject.holder_pod = tenant_name(suspect->tenant);
    survey_add(survey, finding);
}

static void blame(Survey *survey, const Suspect *suspect, Finding finding)
{
    if (tenant_is_accountable(survey, suspect->tenant))
        add(survey, suspect, finding);
}

static bool keeps_mapping_open(const Suspect *suspect)
{
    FOR_EACH (stake, suspect->stakes) {
        const Occupant *occupant = stake->occupant;
        if (occupant && !occupant->placeholder_of && !occupant->pod->host_network &&
            port_overlaps(&stake->port, &suspect->socket->port))
            return is_one_of(runtimes, suspect->socket);
    }
    return false;
}

static void check_failed_bind(Survey *survey, const Suspect *suspect, LostBind *bind)
{
    /* A server that tries [::] and then 0.0.0.0 loses only to itself. */
    if (bind->outcome != BIND_FAILED || (bind->loser.pid && bind->loser.pid == suspect->socket->holder.pid))
        return;

    const Tenant *loser = tenants_find(survey, &bind->loser);
    bind->is_held = true;
    add(survey, suspect,
        (Finding){ .subject = { CONFLICT_BIND_FAILED, bind->port, .pod = tenant_name(loser) },
                   .pod = tenant_pod(loser),
                   .bind = bind });
}

static void check_reserved(Survey *survey, const Suspect *suspect, const Stake *stake)
{
    const ReservationState *reservation = stake->occupant->placeholder_of;
    const PodState *pod = suspect->tenant ? suspect->tenant->pod : NULL;

    if (!(pod && ledger_is_owner(reservation, pod)) && !keeps_mapping_open(suspect))
        blame(survey, suspect,
              (Finding){ .subject = { .kind = CONFLICT_RESERVED_PORT_TAKEN, .port = stake->port },
                         .reservation = reservation });
}

static void check_declared(Survey *survey, const Suspect *suspect, const Stake *stake)
{
    const Pod *pod = stake->occupant->pod;

    if (pod == tenant_pod(suspect->tenant))
        return;
    if (pod->host_network && !pod->meta.deleting)
        blame(survey, suspect,
              (Finding){ .subject = { .kind = CONFLICT_HOST_PORT_TAKEN, .port = stake->port }, .pod = pod });
    else if (!pod->host_network && suspect->socket->serving && !keeps_mapping_open(suspect))
        blame(survey, suspect,
              (Finding){ .subject = { .kind = CONFLICT_HOST_PORT_SHADOWED, .port = stake->port }, .pod = pod });
}

static void check_stakes(Survey *survey, const Suspect *suspect)
{
    FOR_EACH (stake, suspect->stakes) {
        if (!port_overlaps(&stake->port, &suspect->socket->port))
            continue;
        if (stake->bind)
            check_failed_bind(survey, suspect, stake->bind);
        else if (stake->occupant->placeholder_of)
            check_reserved(survey, suspect, stake);
        else
            check_declared(survey, suspect, stake);
    }
}

static void check_server(Survey *survey, const Suspect *suspect)
{
    const Port *port = &suspect->socket->port;
    const Service *service = ledger_node_port(survey->ledger, port);
    const Pod *pod = tenant_pod(suspect->tenant);

    if (service) {
        /* A health check port is no mapping: the proxy really serves it. */
        const bool checks_health = port->protocol == PROTOCOL_TCP && port->number == service->health_check_port;
        if (checks_health || is_one_of(service_proxies, suspect->socket))
            return;
        blame(survey, suspect,
              (Finding){ .subject = { .kind = CONFLICT_NODE_PORT_SHADOWED, .port = *port }, .service = service });
    }
    if (pod && pod->host_network && !ports_find_overlap(pod->ports, port))
        add(survey, suspect, (Finding){ .subject = { .kind = CONFLICT_UNDECLARED_HOST_PORT, .port = *port } });
}

static void check_socket(Survey *survey, const Observed *observed)
{
    const Socket *socket = &observed->socket;
    const Suspect suspect = { observed, socket, tenants_find(survey, &socket->holder),
                              survey_stakes(survey, &socket->port) };

    check_stakes(survey, &suspect);
    if (socket->serving)
        check_server(survey, &suspect);
    if (suspect.tenant && tenant_left_orphans(survey, suspect.tenant))
        add(survey, &suspect, (Finding){ .subject = { .kind = CONFLICT_ORPHANED_PORT, .port = socket->port } });
}

/* A large table is scattered over memory, and waiting for it is most of a survey. So fetch sockets in batches. */
void check_sockets(Survey *survey)
{
    const Observed *batch[32];
    GHashTableIter sockets;
    size_t count;

    if (!survey->node->observation)
        return;
    g_hash_table_iter_init(&sockets, survey->node->observation->sockets);
    do {
        for (count = 0; count < G_N_ELEMENTS(batch) && (batch[count] = each_next_value(&sockets)); count++) {
            __builtin_prefetch(&batch[count]->socket.port);
            __builtin_prefetch(&batch[count]->socket.holder.pod_uid);
        }
        for (size_t i = 0; i < count; i++)
            check_socket(survey, batch[i]);
    } while (count == G_N_ELEMENTS(batch));
}
