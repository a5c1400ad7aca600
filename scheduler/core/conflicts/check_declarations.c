/* What is wrong with reserved and declared ports, whether or not anything has bound them. */
#include "scheduler/core/conflicts/tenants.h"

static bool is_denial(const Stake *stake)
{
    return stake->bind && stake->bind->outcome != BIND_FAILED;
}

static void check_denial(Survey *survey, const ReservationState *reservation, LostBind *bind)
{
    const Tenant *tenant = tenants_find(survey, &bind->loser);

    bind->is_held = true;
    survey_add(survey, (Finding){ .subject = { CONFLICT_BIND_DENIED, bind->port, .holder_pod = tenant_name(tenant) },
                                  .reservation = reservation,
                                  .holder_pod = tenant_pod(tenant),
                                  .bind = bind });
}

static void check_reserved(Survey *survey, const ReservationState *reservation, const Port *port)
{
    const Stakes stakes = survey_stakes(survey, port);
    const Subject taken = { .kind = CONFLICT_RESERVED_PORT_TAKEN, .port = *port };
    const Service *service = ledger_node_port(survey->ledger, port);

    if (service)
        survey_add(survey, (Finding){ .subject = taken, .reservation = reservation, .service = service });
    FOR_EACH (stake, stakes) {
        const Occupant *other = stake->occupant;
        if (!port_overlaps(&stake->port, port))
            continue;
        if (is_denial(stake))
            check_denial(survey, reservation, stake->bind);
        else if (other && !other->placeholder_of && !ledger_is_owner(reservation, (const PodState *)other))
            survey_add(survey, (Finding){ .subject = taken, .reservation = reservation, .holder_pod = other->pod });
    }
}

static bool is_in(const PortRange *range, const Port *port)
{
    return range->first <= port->number && port->number <= range->last;
}

static bool is_ephemeral(const Observation *observation, const Port *port)
{
    const Usage *usage = observation ? observation->usage : NULL;

    if (!usage || !is_in(&usage->ephemeral, port))
        return false;
    for (guint i = 0; i < usage->not_ephemeral->len; i++) {
        if (is_in(&g_array_index(usage->not_ephemeral, PortRange, i), port))
            return false;
    }
    return true;
}

static bool is_reserved(const Survey *survey, const Port *port)
{
    const Stakes stakes = survey_stakes(survey, port);

    FOR_EACH (stake, stakes) {
        if (stake->occupant && stake->occupant->placeholder_of)
            return true;
    }
    return false;
}

/* An owner's ports stay guarded after it has spent its once-only reservation. */
static void check_inherited(Survey *survey, const Pod *pod, const Port *port)
{
    const ReservationState *spent =
        pod->draws.count ? ledger_reservation(survey->ledger, pod->draws.items[0].uid) : NULL;

    if (!spent || spent->reservation->status.phase != PHASE_SUCCEEDED)
        return;
    const Stakes stakes = survey_stakes(survey, port);
    FOR_EACH (stake, stakes) {
        if (is_denial(stake) && port_overlaps(&stake->port, port))
            check_denial(survey, spent, stake->bind);
    }
}

static void check_ephemeral(Survey *survey, const Occupant *occupant, const Port *port)
{
    const Subject subject = { .kind = CONFLICT_RESERVED_PORT_EPHEMERAL, .port = *port };

    if (!is_ephemeral(survey->node->observation, port))
        return;
    if (occupant->placeholder_of)
        survey_add(survey, (Finding){ .subject = subject, .reservation = occupant->placeholder_of });
    else if (!is_reserved(survey, port))
        survey_add(survey, (Finding){ .subject = subject, .pod = occupant->pod });
}

void check_declarations(Survey *survey)
{
    for (guint i = 0; i < survey->stakes->len; i++) {
        const Stake *stake = &g_array_index(survey->stakes, Stake, i);
        if (!stake->occupant)
            continue;
        if (stake->occupant->placeholder_of)
            check_reserved(survey, stake->occupant->placeholder_of, &stake->port);
        else
            check_inherited(survey, stake->occupant->pod, &stake->port);
        check_ephemeral(survey, stake->occupant, &stake->port);
    }
}
