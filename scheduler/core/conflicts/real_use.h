#pragma once
#include "scheduler/core/ledger/ledger.h"

/* The CPU or memory that @reservation's owners really use, by their node's last sample. An owner that draws on several
 * reservations is split between them as its requests are. */
gint64 reservation_real_use(const ReservationState *reservation, Atom resource);
