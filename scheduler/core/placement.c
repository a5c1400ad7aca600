#include "scheduler/core/placement.h"

#include <string.h>

#include "scheduler/core/allocation/fit.h"
#include "scheduler/core/ledger/edit.h"
#include "scheduler/core/rules/rules.h"
#include "scheduler/core/scores/scores.h"

/* A node is refused by the first rule that objects. Ports come before room, since a port can force the allocation. */
static void (*const rules[])(Attempt *) = {
    rule_valid,         rule_gates,           rule_uncheckable,   rule_node_name,
    rule_cordon,        rule_taints,          rule_node_affinity, rule_sight,
    rule_ports,         rule_policy_conflict, rule_room,          rule_single_pod_volumes,
    rule_attach_limits, rule_volume_affinity, rule_spread,        rule_pod_affinity,
};

static void (*const scorers[])(Attempt *) = {
    score_room, score_node_affinity, score_pod_affinity, score_taints, score_spread, score_reservation_spread,
};

G_STATIC_ASSERT(sizeof(Reason) == 1 && REASON_FITS == 0 && REASON_NO_NODE == 1);

Attempt *attempt_new(Ledger *ledger)
{
    Attempt *attempt = g_new0(Attempt, 1);

    attempt->ledger = ledger;
    attempt->config = ledger->config;
    attempt->owned = g_ptr_array_new();
    attempt->drawn = g_ptr_array_new();
    attempt->offers = g_array_new(FALSE, FALSE, sizeof(Offer));
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    g_ptr_array_unref(attempt->owned);
    g_ptr_array_unref(attempt->drawn);
    g_array_unref(attempt->offers);
    g_free(attempt->verdicts);
    g_free(attempt->scores);
    g_free(attempt->offer_at);
    g_free(attempt->obstacle);
    g_free(attempt);
}

void attempt_refuse_all(Attempt *attempt, Reason reason, const char *format, ...)
{
    if (attempt->obstacle)
        return;

    va_list arguments;
    va_start(arguments, format);
    attempt->obstacle = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    attempt->obstacle_reason = reason;
    FOR_EACH_FEASIBLE (index, attempt)
        attempt->verdicts[index] = reason;
}

void placement_begin(Attempt *attempt, const Pod *pod, const ReservationState *placing)
{
    const guint capacity = attempt->ledger->columns.capacity;

    ledger_settle(attempt->ledger);
    if (attempt->capacity != capacity) {
        attempt->capacity = capacity;
        attempt->verdicts = g_renew(Reason, attempt->verdicts, capacity);
        attempt->scores = g_renew(float, attempt->scores, capacity);
        g_free(attempt->offer_at);
        attempt->offer_at = g_new0(guint, capacity);
    }
    attempt->serial++;
    attempt->pod = pod;
    attempt->placing = placing;
    attempt->volumes_checked = false;
    offers_gather(attempt);
}

static void run_rules(Attempt *attempt, guint first, guint end)
{
    attempt->first = first;
    attempt->end = end;
    g_clear_pointer(&attempt->obstacle, g_free);
    memcpy(attempt->verdicts + first, attempt->ledger->columns.absent + first, end - first);
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !attempt->obstacle; i++)
        rules[i](attempt);
    attempt->first = 0;
    attempt->end = attempt->ledger->columns.count;
}

void placement_filter(Attempt *attempt)
{
    run_rules(attempt, 0, attempt->ledger->columns.count);
}

bool placement_fits(Attempt *attempt, const NodeState *node)
{
    run_rules(attempt, node->index, node->index + 1);
    return attempt->verdicts[node->index] == REASON_FITS;
}

const ReservationState *placement_reservation(const Attempt *attempt, guint index)
{
    const Reservations drawn = offer_drawn(attempt, offer_at(attempt, index));
    return attempt->verdicts[index] == REASON_FITS && drawn.count ? drawn.items[0] : NULL;
}

/* Freshness and score in one integer, so that finding the best is one pass of vector instructions. */
static inline gint32 merit_of(float score, Sight sight, gint32 fresh_bonus)
{
    const float bounded = score > -4000 ? score : -4000;
    return (gint32)(bounded * 65536) + (fresh_bonus & -(gint32)(sight == SIGHT_FRESH));
}

static gint32 fresh_bonus_of(const Attempt *attempt)
{
    return attempt->pod->ports.count ? 1 << 30 : 0;
}

int placement_compare(const Attempt *attempt, guint a, guint b)
{
    const ReservationState *from_a = placement_reservation(attempt, a), *from_b = placement_reservation(attempt, b);
    const Sight *sight = attempt->ledger->columns.sight;

    if (!from_a != !from_b)
        return from_a ? -1 : 1;
    if (from_a) {
        /* Pooling is for pods that no single reservation can carry. */
        const int pooling = (offer_at(attempt, a)->drawn_count > 1) - (offer_at(attempt, b)->drawn_count > 1);
        const int order = pooling ? pooling : fit_compare(attempt, from_a, from_b);
        if (order)
            return order;
    }
    const gint32 merit_a = merit_of(attempt->scores[a], sight[a], fresh_bonus_of(attempt));
    const gint32 merit_b = merit_of(attempt->scores[b], sight[b], fresh_bonus_of(attempt));
    if (merit_a != merit_b)
        return merit_a > merit_b ? -1 : 1;
    return (a > b) - (a < b);
}

VECTORISED static gint32 highest_merit(const Reason *verdicts, const float *scores, const Sight *sight, size_t count,
                                       gint32 fresh_bonus)
{
    gint32 highest = G_MININT32;

    for (size_t i = 0; i < count; i++) {
        const gint32 merit = merit_of(scores[i], sight[i], fresh_bonus);
        const gint32 fits = -(gint32)(verdicts[i] == REASON_FITS); /* a mask, as a branch would not be vectorised */
        const gint32 counted = (merit & fits) | (G_MININT32 & ~fits);
        highest = counted > highest ? counted : highest;
    }
    return highest;
}

/* The first block with the highest merit is found with vectors, and only that block is then read node by node. */
static NodeState *best_by_merit(const Attempt *attempt)
{
    enum {
        BLOCK = 256
    };
    const Sight *sight = attempt->ledger->columns.sight;
    const gint32 bonus = fresh_bonus_of(attempt);
    gint32 highest = G_MININT32;
    guint best = attempt->end;

    for (guint at = 0; at < attempt->end; at += BLOCK) {
        const gint32 merit = highest_merit(attempt->verdicts + at, attempt->scores + at, sight + at,
                                           MIN(BLOCK, attempt->end - at), bonus);
        if (merit > highest) {
            highest = merit;
            best = at;
        }
    }
    for (; best < attempt->end; best++) {
        if (attempt->verdicts[best] == REASON_FITS && merit_of(attempt->scores[best], sight[best], bonus) == highest)
            return attempt_node(attempt, best);
    }
    return NULL;
}

NodeState *placement_choose(Attempt *attempt)
{
    NodeState *best = NULL;

    if (!memchr(attempt->verdicts, REASON_FITS, attempt->end))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(scorers); i++)
        scorers[i](attempt);
    for (guint i = 0; i < attempt->offers->len; i++) {
        const guint index = g_array_index(attempt->offers, Offer, i).node;
        if (placement_reservation(attempt, index) && (!best || placement_compare(attempt, index, best->index) < 0))
            best = attempt_node(attempt, index);
    }
    return best ? best : best_by_merit(attempt);
}
