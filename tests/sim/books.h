#pragma once
#include "scheduler/core/core.h"

/* What @core still holds, though its cluster has no pods, reservations or Services and no socket is open; or NULL. */
const char *books_leftover(Core *core);
