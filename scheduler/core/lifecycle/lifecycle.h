/* Keeps each reservation's status true to its pods, its node and the time, and deletes it long after it has ended. */
#pragma once
#include "scheduler/core/state.h"

/* Reviews those that the ledger has marked. A standby only clears the marks. */
void lifecycle_run(Core *core);

/* Marks those whose time has come. */
void lifecycle_tick(Core *core);

/* Has @work reviewed again by this time on the steady clock, at the latest. */
void lifecycle_review_by(Work *work, gint64 steady_us);
