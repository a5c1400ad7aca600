#pragma once
#include "scheduler/core/conflicts/history.h"

/* Tells the ledger what harms each reservation on the surveyed node. A change of words alone, such as a new pid, costs
 * a status write, so it is held back until @reword_at_us. */
void harm_update(Ledger *ledger, Survey *survey, const History *history, gint64 *reword_at_us);
