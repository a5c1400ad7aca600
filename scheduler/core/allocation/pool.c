#include "scheduler/core/allocation/pool.h"

#include <string.h>

#include "scheduler/core/allocation/fit.h"

/* Enough to try every subset of twelve. Past that, the set that is found has no spare member, but may not be the
 * smallest. */
#define SEARCH_STEPS_MAX 4096

typedef struct {
    const Attempt *attempt;
    guint index;
    Reservations from, chosen;
    guint steps;
} Search;

static bool carries(const Attempt *attempt, guint index, Reservations drawn)
{
    return fit_judge(attempt, index, drawn) == REASON_FITS;
}

/* Tries the subsets of @size in order of rank, so the first that carries the pod is the best of that size. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the subset is large
static bool find_subset(Search *search, size_t next, size_t size)
{
    if (search->chosen.count == size) {
        search->steps++;
        return carries(search->attempt, search->index, search->chosen);
    }
    for (; next + size - search->chosen.count <= search->from.count && search->steps < SEARCH_STEPS_MAX; next++) {
        search->chosen.items[search->chosen.count++] = search->from.items[next];
        if (find_subset(search, next + 1, size))
            return true;
        search->chosen.count--;
    }
    return false;
}

/* Drops each that the rest can do without, worst first. */
static size_t prune(const Attempt *attempt, guint index, Reservations set)
{
    for (size_t i = set.count; i-- > 0;) {
        const ReservationState *tried = set.items[i];
        const size_t after = (--set.count - i) * sizeof(gpointer);
        memmove(&set.items[i], &set.items[i + 1], after);
        if (!carries(attempt, index, set)) {
            memmove(&set.items[i + 1], &set.items[i], after);
            set.items[i] = tried;
            set.count++;
        }
    }
    return set.count;
}

size_t pool_choose(const Attempt *attempt, guint index, Reservations usable)
{
    Search search = { .attempt = attempt, .index = index, .from = { usable.items, 0 } };

    FOR_EACH (state, usable) {
        if ((*state)->reservation->policy == POLICY_DEFAULT)
            search.from.items[search.from.count++] = *state;
    }
    if (search.from.count < 2 || !carries(attempt, index, search.from))
        return 0;

    g_autofree const ReservationState **chosen = g_new(const ReservationState *, search.from.count);
    search.chosen.items = chosen;
    for (size_t size = 2; size < search.from.count && search.steps < SEARCH_STEPS_MAX; size++) {
        if (find_subset(&search, 0, size)) {
            memcpy(usable.items, chosen, size * sizeof(gpointer));
            return size;
        }
    }
    return prune(attempt, index, search.from);
}

void pool_divide(const Pod *pod, Reservations drawn, Draws draws)
{
    FOR_EACH (request, pod->requests) {
        gint64 rest = request->value;
        for (size_t i = 0; i < drawn.count; i++) {
            const gint64 part = MIN(rest, fit_left(drawn.items[i], request->name));
            if (part > 0)
                resources_add(&draws.items[i].part, request->name, part);
            rest -= part;
        }
    }
}
