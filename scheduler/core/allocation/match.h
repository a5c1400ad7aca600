/* Whether an owner may use a reservation, whatever room it has. */
#pragma once
#include "scheduler/core/ledger/ledger.h"

typedef enum {
    GATE_OPEN,
    GATE_SPENT, /* taken, expired, or being deleted */
    GATE_NAME,
    GATE_UNSCHEDULABLE,
    GATE_TAINT,
    GATE_SELECTOR,
    GATE_EXACT_MATCH,
    GATE_COUNT,
} Gate;

/* What the pod's annotations say of a reservation on @node. */
Gate match_wishes(const Pod *pod, const Reservation *reservation, const Node *node);

/* The same, for a reservation that is Available, and with its own state considered too. */
Gate match_gate(const Ledger *ledger, const Pod *pod, const ReservationState *state);

/* Follows a count of reservations. */
const char *match_gate_text(Gate gate);

/* Available, as the cluster has it. */
static inline bool match_is_placed(const ReservationState *state)
{
    return state->placeholder.node && !state->placeholder.assumed;
}

static inline bool match_has_expired(const Reservation *reservation, Now now)
{
    return reservation->expires_us && now.wall_us >= reservation->expires_us;
}
