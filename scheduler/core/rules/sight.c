/* Host ports are not given out blind on a node that is meant to be watched. */
#include "scheduler/core/rules/rules.h"

static inline Reason judge(guint8 report_due, Sight sight, Sight least)
{
    const Reason by_sight = sight < least ? REASON_UNOBSERVED : REASON_FITS;
    return report_due ? REASON_REPORT_DUE : by_sight;
}

static Sight least_sight(const Config *config)
{
    return config->require_observation ? SIGHT_FRESH : SIGHT_NONE;
}

bool rule_sight_allows(const Ledger *ledger, const NodeState *node)
{
    const Columns *columns = &ledger->columns;
    return judge(columns->report_due[node->index], columns->sight[node->index], least_sight(ledger->config)) ==
           REASON_FITS;
}

VECTORISED static void refuse_unseen(Reason *restrict verdicts, const guint8 *restrict report_due,
                                     const Sight *restrict sight, Sight least, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Reason reason = judge(report_due[i], sight[i], least);
        verdicts[i] = verdicts[i] ? verdicts[i] : reason;
    }
}

void rule_sight(Attempt *attempt)
{
    const Columns *columns = &attempt->ledger->columns;
    const guint first = attempt->first;

    if (attempt->pod->ports.count)
        refuse_unseen(attempt->verdicts + first, columns->report_due + first, columns->sight + first,
                      least_sight(attempt->config), attempt->end - first);
}
