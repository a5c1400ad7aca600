#include "scheduler/core/conflicts/survey.h"

#include "scheduler/core/conflicts/binds.h"
#include "scheduler/core/conflicts/ignore.h"
#include "scheduler/core/conflicts/tenants.h"

/* In units of --stale-after. A new node's agent may still be pulling its image. */
enum {
    FIRST_REPORT_PATIENCE = 4
};

void survey_init(Survey *survey, const Ledger *ledger)
{
    *survey = (Survey){ .ledger = ledger, .stakes = g_array_new(FALSE, FALSE, sizeof(Stake)) };
    for (ConflictKind kind = 0; kind < CONFLICT_KIND_COUNT; kind++)
        survey->findings[kind] = g_array_new(FALSE, FALSE, sizeof(Finding));
}

void survey_clear(Survey *survey)
{
    g_array_unref(survey->stakes);
    for (ConflictKind kind = 0; kind < CONFLICT_KIND_COUNT; kind++)
        g_array_unref(survey->findings[kind]);
}

void node_memory_clear(NodeMemory *memory)
{
    g_clear_pointer(&memory->tenants, g_hash_table_unref);
    g_clear_pointer(&memory->binds, g_array_unref);
}

bool occupant_is_real(const Occupant *occupant)
{
    return !occupant->assumed && (!occupant->placeholder_of || occupant == &occupant->placeholder_of->placeholder);
}

bool survey_has_reached(Survey *survey, gint64 time_us)
{
    if (survey->ledger->now.steady_us >= time_us)
        return true;
    survey->due_us = MIN(survey->due_us, time_us);
    return false;
}

static bool has_older_socket(const Finding *a, const Finding *b)
{
    if (!a->observed || !b->observed)
        return a->observed;
    if (a->observed->seen_us != b->observed->seen_us)
        return a->observed->seen_us < b->observed->seen_us;
    return a->observed->socket.id < b->observed->socket.id;
}

/* The index of the first finding that is not before @subject. */
static guint find_place(const GArray *findings, const Subject *subject)
{
    guint low = 0, high = findings->len;

    while (low < high) {
        const guint middle = high == findings->len ? high - 1 : (low + high) / 2; /* a flood is mostly past the end */
        if (subject_compare(&g_array_index(findings, Finding, middle).subject, subject) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void name_parties(Finding *finding)
{
    if (finding->reservation)
        finding->subject.reservation = finding->reservation->reservation->meta.name;
    if (finding->pod)
        finding->subject.pod = name_of(&finding->pod->meta);
    if (finding->service)
        finding->subject.service = name_of(&finding->service->meta);
    if (finding->holder_pod)
        finding->subject.holder_pod = name_of(&finding->holder_pod->meta);
}

void survey_add(Survey *survey, Finding finding)
{
    if (ignore_list_has(survey->ledger->config->ignored, &finding.subject))
        return;
    name_parties(&finding);

    GArray *findings = survey->findings[finding.subject.kind];
    const guint place = find_place(findings, &finding.subject);
    Finding *there = place < findings->len ? &g_array_index(findings, Finding, place) : NULL;
    if (there && subject_compare(&there->subject, &finding.subject) == 0) {
        if (has_older_socket(&finding, there))
            *there = finding;
        return;
    }
    const bool critical = conflict_kind_info(finding.subject.kind)->severity == SEVERITY_CRITICAL;
    if (findings->len == (critical ? MAX_CRITICAL_FINDINGS : MAX_OTHER_FINDINGS)) {
        survey->overflowed = true;
        if (!there)
            return;
        g_array_set_size(findings, findings->len - 1);
    }
    g_array_insert_val(findings, place, finding);
}

Stakes survey_stakes(const Survey *survey, const Port *port)
{
    const Stake *all = (const Stake *)survey->stakes->data;
    guint low = 0, high = survey->stakes->len;

    while (low < high) {
        const guint middle = (low + high) / 2;
        if (port_key(&all[middle].port) < port_key(port))
            low = middle + 1;
        else
            high = middle;
    }
    while (high < survey->stakes->len && port_key(&all[high].port) == port_key(port))
        high++;
    return high > low ? (Stakes){ all + low, high - low } : (Stakes){ 0 };
}

static void add_stakes(Survey *survey, const Occupant *occupant)
{
    FOR_EACH (port, occupant->pod->ports) {
        if (occupant_is_real(occupant))
            g_array_append_vals(survey->stakes, &(Stake){ .port = *port, .occupant = occupant }, 1);
    }
}

static int compare_stakes(gconstpointer a, gconstpointer b)
{
    return port_compare(&((const Stake *)a)->port, &((const Stake *)b)->port);
}

static void gather_stakes(Survey *survey)
{
    FOR_EACH_PTR (const PodState, pod, survey->node->pods)
        add_stakes(survey, &pod->occupant);
    FOR_EACH_PTR (const Occupant, placeholder, survey->node->placeholders)
        add_stakes(survey, placeholder);
    binds_add_stakes(survey);
    if (survey->stakes->len > 1)
        g_array_sort(survey->stakes, compare_stakes);
}

static void check_agent(Survey *survey)
{
    const Sight sight = survey->ledger->columns.sight[survey->node->index];
    const gint64 patience_us = FIRST_REPORT_PATIENCE * survey->ledger->config->stale_after_us;

    if (sight == SIGHT_STALE)
        survey_add(survey, (Finding){ .subject.kind = CONFLICT_NODE_UNOBSERVED });
    else if (sight == SIGHT_NONE && survey->node->has_agent_pod)
        survey_add(survey, (Finding){ .subject.kind = CONFLICT_NODE_UNOBSERVED, .patience_us = patience_us });
}

static void empty(GArray *array)
{
    if (array->len)
        g_array_set_size(array, 0);
}

void survey_take(Survey *survey, const NodeState *node, NodeMemory *memory)
{
    survey->node = node;
    survey->memory = memory;
    survey->serial++;
    survey->last_tenant = NULL;
    survey->due_us = G_MAXINT64;
    survey->overflowed = false;
    empty(survey->stakes);
    for (ConflictKind kind = 0; kind < CONFLICT_KIND_COUNT; kind++)
        empty(survey->findings[kind]);
    if (!node) {
        node_memory_clear(memory);
        return;
    }
    gather_stakes(survey);
    check_declarations(survey);
    check_sockets(survey);
    check_reservations(survey);
    check_agent(survey);
    tenants_forget_unseen(survey);
}
