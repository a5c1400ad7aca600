/* Which pods and reservations are this scheduler's to place, and the Work that it keeps for them. */
#pragma once
#include "scheduler/core/state.h"

/* Unbound, and neither finished nor being deleted. */
bool duty_is_pending(const Pod *pod);

bool duty_has_pod(const Core *core, const Pod *pod);
bool duty_has_reservation(const Core *core, const Reservation *reservation);

/* Made on first use. */
Work *duty_pod_work(PodState *pod);
Work *duty_reservation_work(ReservationState *reservation);

/* NULL if the object has none. */
Work *duty_find_work(const Core *core, Kind kind, Atom uid);

/* Takes the object up where its last version or write left it: queues a pending pod, has a reservation reviewed, and
 * frees the Work of a pod that needs none. */
void duty_resume_pod(Core *core, PodState *pod);
void duty_resume(Core *core, Work *work);

/* Ends its write and its nomination, withdraws what was assumed, and frees it. Takes NULL. */
void duty_drop(Core *core, Work *work);
