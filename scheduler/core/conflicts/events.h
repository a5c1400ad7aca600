#pragma once
#include "scheduler/core/conflicts/survey.h"
#include "scheduler/core/outbox.h"

/* Writes @finding as an event on each object that it concerns. */
void events_tell(Outbox *outbox, const Survey *survey, const Finding *finding);
