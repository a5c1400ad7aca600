#include "scheduler/core/rules/index/cohorts.h"

#include "scheduler/core/rules/index/likeness.h"
#include "scheduler/core/rules/index/shelves.h"

/* A label is indexed once a selector has asked for it. Past this many keys, the index starts afresh. */
#define MAX_INDEXED_KEYS 256

struct Cohorts {
    GHashTable *all;
    GHashTable *indexed_keys;
    Shelves by_label;
    Shelves by_term; /* under a label that the term's pods must have, or under no label */
    Shelves by_controller;
    GPtrArray *found;
    guint64 search;
};

static guint cohort_hash(gconstpointer cohort)
{
    return ((const Cohort *)cohort)->hash;
}

static gboolean cohort_equal(gconstpointer a, gconstpointer b)
{
    return pods_are_alike(((const Cohort *)a)->sample, ((const Cohort *)b)->sample);
}

static void cohort_free(gpointer cohort)
{
    g_free(((Cohort *)cohort)->members.items);
    g_free(cohort);
}

Cohorts *cohorts_new(void)
{
    Cohorts *cohorts = g_new0(Cohorts, 1);

    cohorts->all = g_hash_table_new_full(cohort_hash, cohort_equal, cohort_free, NULL);
    cohorts->indexed_keys = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)atom_unref, NULL);
    cohorts->by_label = shelves_new();
    cohorts->by_term = shelves_new();
    cohorts->by_controller = shelves_new();
    cohorts->found = g_ptr_array_new();
    return cohorts;
}

void cohorts_free(Cohorts *cohorts)
{
    g_hash_table_unref(cohorts->all);
    g_hash_table_unref(cohorts->indexed_keys);
    shelves_free(cohorts->by_label);
    shelves_free(cohorts->by_term);
    shelves_free(cohorts->by_controller);
    g_ptr_array_unref(cohorts->found);
    g_free(cohorts);
}

static void shelve_term(Cohorts *cohorts, const Cohort *cohort, const Selector *selector, bool present)
{
    FOR_EACH (requirement, *selector) {
        if (requirement->op != OPERATOR_IN)
            continue;
        FOR_EACH (value, requirement->values)
            shelves_set(cohorts->by_term, requirement->key, *value, cohort, present);
        return;
    }
    shelves_set(cohorts->by_term, NULL, NULL, cohort, present);
}

static void shelve(Cohorts *cohorts, const Cohort *cohort, bool present)
{
    const Pod *pod = cohort->sample;
    Atom controller = replica_controller(pod);
    AllTerms all = all_terms(pod);

    FOR_EACH (label, pod->meta.labels) {
        if (g_hash_table_contains(cohorts->indexed_keys, label->key))
            shelves_set(cohorts->by_label, label->key, label->value, cohort, present);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(all.lists); i++) {
        FOR_EACH (term, all.lists[i]) {
            if (term->selector)
                shelve_term(cohorts, cohort, term->selector, present);
        }
    }
    if (controller)
        shelves_set(cohorts->by_controller, pod->meta.namespace, controller, cohort, present);
}

void cohorts_add(Cohorts *cohorts, Occupant *occupant)
{
    Cohort probe = { .sample = occupant->pod, .hash = likeness_hash(occupant->pod) };
    Cohort *cohort = g_hash_table_lookup(cohorts->all, &probe);

    if (!cohort) {
        cohort = g_memdup2(&probe, sizeof probe);
        g_hash_table_add(cohorts->all, cohort);
        shelve(cohorts, cohort, true);
    }
    if (cohort->members.count == cohort->capacity) {
        cohort->capacity += cohort->capacity / 2 + 1;
        cohort->members.items = g_renew(Member, cohort->members.items, cohort->capacity);
    }
    occupant->cohort_slot = cohort->members.count;
    cohort->members.items[cohort->members.count++] = (Member){ occupant, occupant->node->index };
}

void cohorts_remove(Cohorts *cohorts, const Occupant *occupant)
{
    Cohort probe = { .sample = occupant->pod, .hash = likeness_hash(occupant->pod) };
    Cohort *cohort = g_hash_table_lookup(cohorts->all, &probe);

    g_assert(cohort && cohort->members.items[occupant->cohort_slot].occupant == occupant);
    if (cohort->members.count == 1) {
        shelve(cohorts, cohort, false);
        g_hash_table_remove(cohorts->all, cohort);
        return;
    }

    Member last = cohort->members.items[--cohort->members.count];
    last.occupant->cohort_slot = occupant->cohort_slot;
    cohort->members.items[occupant->cohort_slot] = last;
    cohort->sample = cohort->members.items[0].occupant->pod;
}

static void index_key(Cohorts *cohorts, Atom key)
{
    if (g_hash_table_contains(cohorts->indexed_keys, key))
        return;
    g_hash_table_add(cohorts->indexed_keys, (gpointer)atom_ref(key));
    FOR_EACH_VALUE (const Cohort, cohort, cohorts->all) {
        Atom value = labels_get(cohort->sample->meta.labels, key);

        if (value)
            shelves_set(cohorts->by_label, key, value, cohort, true);
    }
}

/* The In requirement that the fewest cohorts meet, or NULL if there is none. */
static const Requirement *narrowest(Cohorts *cohorts, const Selector *selector)
{
    const Requirement *best = NULL;
    size_t fewest = G_MAXSIZE;

    FOR_EACH (requirement, *selector) {
        size_t count = 0;

        if (requirement->op != OPERATOR_IN)
            continue;
        index_key(cohorts, requirement->key);
        FOR_EACH (value, requirement->values)
            count += shelves_get(cohorts->by_label, requirement->key, *value).count;
        if (count < fewest) {
            fewest = count;
            best = requirement;
        }
        if (fewest <= 1)
            break;
    }
    return best;
}

static void begin_search(Cohorts *cohorts)
{
    cohorts->search++;
    g_ptr_array_set_size(cohorts->found, 0);
    if (g_hash_table_size(cohorts->indexed_keys) > MAX_INDEXED_KEYS) {
        g_hash_table_remove_all(cohorts->by_label.table);
        g_hash_table_remove_all(cohorts->indexed_keys);
    }
}

/* Takes each cohort once, and with a @filter only if that matches. */
static void consider(Cohorts *cohorts, Cohort *cohort, const Selector *filter)
{
    if (cohort->found_in != cohorts->search && (!filter || selector_matches(filter, cohort->sample->meta.labels)))
        g_ptr_array_add(cohorts->found, cohort);
    cohort->found_in = cohorts->search;
}

static void consider_shelf(Cohorts *cohorts, Shelved shelf, const Selector *filter)
{
    FOR_EACH (item, shelf)
        consider(cohorts, (Cohort *)*item, filter);
}

const GPtrArray *cohorts_matching(Cohorts *cohorts, const Selector *selector)
{
    begin_search(cohorts);
    if (!selector)
        return cohorts->found;

    const Requirement *anchor = narrowest(cohorts, selector);
    if (anchor) {
        FOR_EACH (value, anchor->values)
            consider_shelf(cohorts, shelves_get(cohorts->by_label, anchor->key, *value), selector);
    } else {
        FOR_EACH_VALUE (Cohort, cohort, cohorts->all)
            consider(cohorts, cohort, selector);
    }
    return cohorts->found;
}

const GPtrArray *cohorts_minding(Cohorts *cohorts, Labels labels)
{
    begin_search(cohorts);
    if (shelves_are_empty(cohorts->by_term))
        return cohorts->found;
    consider_shelf(cohorts, shelves_get(cohorts->by_term, NULL, NULL), NULL);
    FOR_EACH (label, labels)
        consider_shelf(cohorts, shelves_get(cohorts->by_term, label->key, label->value), NULL);
    return cohorts->found;
}

const GPtrArray *cohorts_of_replicas(Cohorts *cohorts, const Pod *pod)
{
    Atom controller = replica_controller(pod);

    begin_search(cohorts);
    if (controller)
        consider_shelf(cohorts, shelves_get(cohorts->by_controller, pod->meta.namespace, controller), NULL);
    return cohorts->found;
}
