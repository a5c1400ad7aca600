/* A pod with a scheduling gate waits until its gates are removed. */
#include "scheduler/core/rules/rules.h"

void rule_gates(Attempt *attempt)
{
    Atoms gates = attempt->pod->constraints->gates;

    if (gates.count > 0)
        attempt_refuse_all(attempt, REASON_GATED,
                           "scheduling gate %s is set; whatever added it must remove it from spec.schedulingGates",
                           gates.items[0]);
}
