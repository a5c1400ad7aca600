/* Answers kube-scheduler's extender verbs from the ledger, by the rules and the binder that berth's own pods have. */
#pragma once
#include "scheduler/core/core.h"

typedef enum {
    VERB_FILTER,
    VERB_PRIORITIZE,
    VERB_PREEMPT,
    VERB_BIND,
    VERB_COUNT,
} Verb;

const char *verb_name(Verb verb);

/* Only a leader that has caught up and fenced its predecessor may be asked. */
bool core_can_answer(const Core *core);

/* Fails, with nothing changed, if @arguments are not the verb's. Otherwise exactly one answer will carry @ticket:
 * at once, or for a bind when the write has ended. */
bool core_ask(Core *core, Verb verb, const cJSON *arguments, guint64 ticket, Now now, GError **error);

bool core_has_answer(const Core *core);

/* NULL when there is none. The caller frees it. */
cJSON *core_take_answer(Core *core, guint64 *ticket);
