#include "agent/uplink/cadence.h"

/* A burst of 1,000 reports, and then 20 a second. */
#define REPORT_COST_US (50 * G_TIME_SPAN_MILLISECOND)
#define BUDGET_US (1000 * REPORT_COST_US)

gint64 cadence_due_us(const Cadence *cadence, bool news)
{
    const gint64 routine_us = MIN(cadence->reported_at_us + cadence->heartbeat_us, cadence->usage_at_us);
    return news ? MIN(routine_us, cadence->spent_until_us - BUDGET_US) : routine_us;
}

/* A little early, to share a message with a heartbeat. */
bool cadence_wants_usage(const Cadence *cadence, gint64 now_us)
{
    return now_us >= cadence->usage_at_us - MIN(cadence->heartbeat_us, cadence->usage_period_us) / 8;
}

gint64 cadence_usage_age_us(const Cadence *cadence, gint64 now_us)
{
    return MIN(cadence->usage_period_us, now_us - cadence->usage_sent_at_us) / 2;
}

void cadence_note_report(Cadence *cadence, gint64 now_us)
{
    cadence->reported_at_us = now_us;
    cadence->spent_until_us = CLAMP(cadence->spent_until_us, now_us, now_us + BUDGET_US) + REPORT_COST_US;
}

void cadence_note_usage(Cadence *cadence, bool in_snapshot, gint64 now_us)
{
    /* After a scheduler's restart every agent is in step, until this spreads them out. */
    const double share = in_snapshot ? g_random_double_range(0.2, 1) : 1;

    cadence->usage_sent_at_us = now_us;
    cadence->usage_at_us = now_us + (gint64)((double)cadence->usage_period_us * share);
}
