#include "scheduler/core/rules/index.h"

#include "scheduler/core/rules/index/parts.h"
#include "scheduler/model/priority.h"
#include "scheduler/model/volume.h"

/* A priority, or the class that stands for one. */
typedef struct {
    Atom priority_class;
    gint32 priority;
    bool has_priority;
    guint pods;
} Rank;

static guint rank_hash(gconstpointer key)
{
    const Rank *rank = key;
    return hash_with(rank->priority, rank->priority_class);
}

static gboolean rank_equal(gconstpointer left, gconstpointer right)
{
    const Rank *a = left, *b = right;
    return a->priority_class == b->priority_class && a->priority == b->priority && a->has_priority == b->has_priority;
}

RuleIndex *rule_index_new(void)
{
    RuleIndex *index = g_new0(RuleIndex, 1);

    index->cohorts = cohorts_new();
    topologies_init(&index->topologies);
    index->claim_users = shelves_new();
    index->attachments = shelves_new();
    index->budgets = shelves_new();
    index->ranks = g_hash_table_new_full(rank_hash, rank_equal, g_free, NULL);
    index->attach_room = g_array_new(FALSE, TRUE, sizeof(gint32));
    return index;
}

void rule_index_free(RuleIndex *index)
{
    if (!index)
        return;
    cohorts_free(index->cohorts);
    topologies_clear(&index->topologies);
    shelves_free(index->claim_users);
    shelves_free(index->attachments);
    shelves_free(index->budgets);
    g_hash_table_unref(index->ranks);
    g_array_unref(index->attach_room);
    g_free(index);
}

static void count_rank(RuleIndex *index, const Pod *pod, bool present)
{
    Rank probe = { pod->priority_class, pod->priority, pod->has_priority, 0 };
    Rank *rank = g_hash_table_lookup(index->ranks, &probe);

    if (!rank) {
        rank = g_memdup2(&probe, sizeof probe);
        g_hash_table_add(index->ranks, rank);
    }
    if (present)
        rank->pods++;
    else if (--rank->pods == 0)
        g_hash_table_remove(index->ranks, rank);
}

gint32 rule_index_lowest_priority(const Ledger *ledger)
{
    gint32 lowest = G_MAXINT32;

    FOR_EACH_VALUE (const Rank, rank, ledger->rule_index->ranks) {
        Pod pod = { .priority_class = rank->priority_class,
                    .priority = rank->priority,
                    .has_priority = rank->has_priority };
        gint32 priority = ledger_priority(ledger, &pod);

        lowest = MIN(lowest, priority);
    }
    return lowest;
}

static void forget_attach_room(RuleIndex *index, guint node)
{
    if (node < index->attach_room->len)
        g_array_index(index->attach_room, gint32, node) = 0;
}

static void note_occupant(RuleIndex *index, const Occupant *occupant, bool present)
{
    const Pod *pod = occupant->pod;

    if (!occupant->placeholder_of)
        count_rank(index, pod, present);
    FOR_EACH (use, pod->constraints->volume_claims) {
        if (!use->ephemeral)
            shelves_set(index->claim_users, pod->meta.namespace, use->name, occupant, present);
        forget_attach_room(index, occupant->node->index);
    }
}

void rule_index_add(RuleIndex *index, Occupant *occupant)
{
    cohorts_add(index->cohorts, occupant);
    note_occupant(index, occupant, true);
}

void rule_index_remove(RuleIndex *index, const Occupant *occupant)
{
    cohorts_remove(index->cohorts, occupant);
    note_occupant(index, occupant, false);
}

void rule_index_node_changed(RuleIndex *index, const NodeState *node)
{
    topologies_update(&index->topologies, node);
    forget_attach_room(index, node->index);
}

static void forget_attach_room_by_name(RuleIndex *index, Atom node_name)
{
    guint domain = topology_domain(index->topologies.names, node_name);

    if (domain != NO_DOMAIN)
        forget_attach_room(index, topology_sample(index->topologies.names, domain));
}

static void note_object(RuleIndex *index, const Object *object, bool present)
{
    if (object->kind == KIND_BUDGET) {
        shelves_set(index->budgets, object->namespace, NULL, object, present);
    } else if (object->kind == KIND_CSI_NODE) {
        forget_attach_room_by_name(index, object->name);
    } else if (object->kind == KIND_VOLUME_ATTACHMENT) {
        Atom node_name = ((const VolumeAttachment *)object)->node_name;

        shelves_set(index->attachments, node_name, NULL, object, present);
        forget_attach_room_by_name(index, node_name);
    }
}

void rule_index_object_changed(RuleIndex *index, const Object *old, const Object *new)
{
    if (old)
        note_object(index, old, false);
    if (new)
        note_object(index, new, true);
}
