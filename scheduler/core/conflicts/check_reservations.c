/* A reservation's room: whether it is there, overrun, or unused. */
#include "scheduler/core/conflicts/real_use.h"
#include "scheduler/core/conflicts/survey.h"

static void check_starved(Survey *survey, const ReservationState *reservation)
{
    bool really = false;
    const Atom resource = ledger_starved_of(survey->ledger, reservation, &really);

    if (resource)
        survey_add(survey, (Finding){ .subject = { .kind = CONFLICT_RESERVATION_STARVED, .resource = resource },
                                      .reservation = reservation,
                                      .by_real_use = really,
                                      .patience_us = really ? survey->ledger->config->usage_window_us : 0 });
}

static void check_overrun(Survey *survey, const ReservationState *reservation, Atom resource)
{
    const gint64 size = resources_get(reservation->placeholder.pod->requests, resource);
    const gint64 used = size > 0 ? reservation_real_use(reservation, resource) : 0;

    if (used > size)
        survey_add(survey, (Finding){ .subject = { .kind = CONFLICT_RESERVATION_OVERRUN, .resource = resource },
                                      .reservation = reservation,
                                      .used = used,
                                      .patience_us = survey->ledger->config->usage_window_us });
}

static void check_idle(Survey *survey, const ReservationState *reservation)
{
    const Now now = survey->ledger->now;
    const gint64 left_us = survey->ledger->config->idle_after_us - (now.wall_us - reservation->unused_since_us);

    if (survey_has_reached(survey, now.steady_us + left_us))
        survey_add(survey, (Finding){ .subject.kind = CONFLICT_RESERVATION_IDLE, .reservation = reservation });
}

void check_reservations(Survey *survey)
{
    FOR_EACH_PTR (const Occupant, placeholder, survey->node->placeholders) {
        const ReservationState *reservation = placeholder->placeholder_of;
        if (!occupant_is_real(placeholder))
            continue;
        check_starved(survey, reservation);
        if (!reservation->owners->len) {
            check_idle(survey, reservation);
        } else if (survey->ledger->columns.sight[survey->node->index] == SIGHT_FRESH) {
            check_overrun(survey, reservation, atom_cpu);
            check_overrun(survey, reservation, atom_memory);
        }
    }
}
