#include "scheduler/cluster/kubernetes/journal.h"

#define RATION_US (10 * G_TIME_SPAN_SECOND)
#define MAX_DELAY_US (10 * G_TIME_SPAN_MINUTE)
/* The gap between writes of one series doubles from the first to the last, and starts over after a quiet spell. */
#define FIRST_GAP_US G_TIME_SPAN_SECOND
#define LAST_GAP_US (5 * G_TIME_SPAN_MINUTE)
#define QUIET_SPELL_US (10 * G_TIME_SPAN_MINUTE)
#define MAX_TRIES 10

/* An object that has series. */
typedef struct {
    Target target; /* the atoms are its entries' */
    GSList *entries;
    gint64 rationed_until_us; /* each new series adds a ration to this */
} Subject;

typedef struct {
    Series series;
    Subject *subject;
    enum {
        ENTRY_WAITING,
        ENTRY_TAKEN,
        ENTRY_WRITTEN,
    } state;
    Lane lane;
    guint count_taken, tries;
    gint64 due_us, gap_us;
    GList link; /* among the written */
} Entry;

struct Journal {
    ClusterStatus *status;
    GHashTable *subjects;
    GTree *waiting[LANE_COUNT]; /* of entries, by due time */
    GQueue written;             /* oldest first */
    guint64 last_serial;
};

static guint hash_target(gconstpointer key)
{
    const Target *target = key;
    return g_direct_hash(target->uid) * 31 + g_direct_hash(target->name);
}

static gboolean equal_targets(gconstpointer a, gconstpointer b)
{
    const Target *x = a, *y = b;
    return x->kind == y->kind && x->namespace == y->namespace && x->name == y->name && x->uid == y->uid;
}

static int compare_due(gconstpointer a, gconstpointer b)
{
    const Entry *x = a, *y = b;

    if (x->due_us != y->due_us)
        return x->due_us < y->due_us ? -1 : 1;
    return (x->series.serial > y->series.serial) - (x->series.serial < y->series.serial);
}

static void free_entry(gpointer data)
{
    Entry *entry = data;

    event_free(entry->series.latest);
    g_free(entry);
}

static void free_subject(gpointer data)
{
    Subject *subject = data;

    g_slist_free_full(subject->entries, free_entry);
    g_free(subject);
}

Journal *journal_new(ClusterStatus *status)
{
    Journal *journal = g_new0(Journal, 1);

    journal->status = status;
    journal->subjects = g_hash_table_new_full(hash_target, equal_targets, free_subject, NULL);
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        journal->waiting[lane] = g_tree_new(compare_due);
    return journal;
}

void journal_free(Journal *journal)
{
    if (!journal)
        return;
    journal->status->events_dropped += journal->status->events_waiting;
    journal->status->events_waiting = 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        g_tree_unref(journal->waiting[lane]);
    g_hash_table_unref(journal->subjects);
    g_free(journal);
}

static Lane lane_of(const Event *event)
{
    if (event->type == EVENT_NORMAL)
        return LANE_NORMAL;
    return g_str_has_prefix(event->reason, "FailedScheduling") ? LANE_UNSCHEDULABLE : LANE_WARNING;
}

static void enqueue(Journal *journal, Entry *entry, gint64 now_us)
{
    entry->state = ENTRY_WAITING;
    entry->due_us = MAX(entry->due_us, now_us);
    g_tree_insert(journal->waiting[entry->lane], entry, entry);
    journal->status->events_waiting++;
}

static void forget(Journal *journal, Entry *entry)
{
    Subject *subject = entry->subject;

    subject->entries = g_slist_remove(subject->entries, entry);
    if (!subject->entries)
        g_hash_table_remove(journal->subjects, subject);
    free_entry(entry);
}

static Entry *find_entry(const Subject *subject, const Event *event)
{
    for (const GSList *link = subject ? subject->entries : NULL; link; link = link->next) {
        Entry *entry = link->data;
        if (entry->series.latest->topic == event->topic && g_str_equal(entry->series.latest->reason, event->reason))
            return entry;
    }
    return NULL;
}

static void repeat(Journal *journal, Entry *entry, Event *event, gint64 now_us)
{
    event_free(entry->series.latest);
    entry->series.latest = event;
    entry->series.count += entry->series.count < G_MAXINT32;
    journal->status->events_merged++;
    if (entry->state != ENTRY_WRITTEN)
        return;
    if (now_us - entry->due_us > QUIET_SPELL_US)
        entry->gap_us = 0;
    g_queue_unlink(&journal->written, &entry->link);
    enqueue(journal, entry, now_us);
}

static void begin_series(Journal *journal, Subject *subject, Event *event, gint64 now_us)
{
    const gint64 rationed_until_us = MAX(subject ? subject->rationed_until_us : 0, now_us) + RATION_US;
    const gint64 due_us = rationed_until_us - JOURNAL_BURST * RATION_US;
    const Lane lane = lane_of(event);

    if (due_us > now_us + MAX_DELAY_US || g_tree_nnodes(journal->waiting[lane]) >= JOURNAL_MAX_WAITING) {
        journal->status->events_dropped++;
        event_free(event);
        return;
    }
    if (!subject) {
        subject = g_memdup2(&(Subject){ .target = event->target }, sizeof *subject);
        g_hash_table_add(journal->subjects, subject);
    }
    journal->last_serial = MAX(journal->last_serial + 1, (guint64)event->wall_us * 1000);

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .series = { .latest = event, .first_wall_us = event->wall_us, .serial = journal->last_serial, .count = 1 },
        .subject = subject,
        .lane = lane,
        .due_us = due_us,
        .link.data = entry,
    };
    subject->entries = g_slist_prepend(subject->entries, entry);
    subject->rationed_until_us = rationed_until_us;
    enqueue(journal, entry, now_us);
}

void journal_add(Journal *journal, Event *event, gint64 now_us)
{
    Subject *subject = g_hash_table_lookup(journal->subjects, &event->target);
    Entry *entry = find_entry(subject, event);

    if (entry)
        repeat(journal, entry, event, now_us);
    else
        begin_series(journal, subject, event, now_us);
}

static Entry *first_waiting(const Journal *journal, Lane lane)
{
    GTreeNode *node = g_tree_node_first(journal->waiting[lane]);
    return node ? g_tree_node_value(node) : NULL;
}

gint64 journal_due_us(const Journal *journal, Lane lane)
{
    const Entry *entry = first_waiting(journal, lane);
    return entry ? entry->due_us : G_MAXINT64;
}

Series *journal_take(Journal *journal, Lane lane, gint64 now_us)
{
    Entry *entry = first_waiting(journal, lane);

    if (!entry || entry->due_us > now_us)
        return NULL;
    g_tree_remove(journal->waiting[lane], entry);
    entry->state = ENTRY_TAKEN;
    entry->count_taken = entry->series.count;
    return &entry->series;
}

static void note_written(Journal *journal, Entry *entry, gint64 now_us)
{
    journal->status->events_written++;
    entry->tries = 0;
    entry->gap_us = CLAMP(2 * entry->gap_us, FIRST_GAP_US, LAST_GAP_US);
    entry->due_us = now_us + entry->gap_us;
    if (entry->series.count != entry->count_taken) {
        enqueue(journal, entry, now_us);
        return;
    }
    entry->state = ENTRY_WRITTEN;
    g_queue_push_tail_link(&journal->written, &entry->link);
    if (journal->written.length > JOURNAL_MAX_REMEMBERED)
        forget(journal, g_queue_pop_head_link(&journal->written)->data);
}

void journal_done(Journal *journal, Series *series, SeriesResult result, gint64 now_us)
{
    Entry *entry = (Entry *)series;

    journal->status->events_waiting--;
    if (result == SERIES_WRITTEN) {
        note_written(journal, entry, now_us);
    } else if (result == SERIES_TRY_AGAIN && ++entry->tries < MAX_TRIES) {
        enqueue(journal, entry, now_us);
    } else {
        journal->status->events_dropped++;
        forget(journal, entry);
    }
}
