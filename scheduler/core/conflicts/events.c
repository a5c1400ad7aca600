#include "scheduler/core/conflicts/events.h"

#include "scheduler/core/conflicts/wording.h"

static void tell(Outbox *outbox, const Survey *survey, const Finding *finding, const Object *about)
{
    const Subject *subject = &finding->subject;
    const ConflictKindInfo *kind = conflict_kind_info(subject->kind);
    g_autofree char *summary = finding_summary(survey, finding, about->kind == KIND_POD ? (const Pod *)about : NULL);
    g_autofree char *message = g_strconcat(summary, " ", finding_remedy(finding), NULL);

    outbox_tell(outbox, about,
                (Event){ .type = kind->severity == SEVERITY_INFO ? EVENT_NORMAL : EVENT_WARNING,
                         .reason = kind->name,
                         .action = "Observing",
                         .topic = subject->resource ? g_str_hash(subject->resource) : port_key(&subject->port),
                         .message = message,
                         .wall_us = survey->ledger->now.wall_us });
}

void events_tell(Outbox *outbox, const Survey *survey, const Finding *finding)
{
    const ConflictKind kind = finding->subject.kind;

    if (!outbox->open)
        return;
    if (finding->reservation)
        tell(outbox, survey, finding, &finding->reservation->reservation->meta);
    if (finding->pod)
        tell(outbox, survey, finding, &finding->pod->meta);
    /* Whoever merely had a port first has nothing to mend. */
    if (finding->holder_pod && kind != CONFLICT_BIND_FAILED)
        tell(outbox, survey, finding, &finding->holder_pod->meta);
    if (!finding->reservation && !finding->pod && kind != CONFLICT_UNDECLARED_HOST_PORT)
        tell(outbox, survey, finding, &survey->node->node->meta);
}
