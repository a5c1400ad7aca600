/* The verbs. Each is called for a pending pod with no write under way, when an attempt has filtered for it. */
#pragma once
#include "scheduler/core/extender/question.h"
#include "scheduler/core/state.h"

cJSON *verb_filter(Core *core, const Question *question, PodState *pod);
cJSON *verb_prioritize(Core *core, const Question *question);
cJSON *verb_preempt(Core *core, const Question *question, PodState *pod);

/* The refusal, or NULL if the pod may be bound there. */
cJSON *verb_check_bind(Core *core, const Question *question, const PodState *pod);
