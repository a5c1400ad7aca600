#include "agent/uplink/outbox.h"

#include <string.h>

enum {
    MAX_CHANGES = 64 * 1024,
    MAX_ATTEMPTS = 256,
    /* Roughly, as JSON. Small enough to keep the agent small, and the scheduler's loop turning. */
    PART_BYTES = 64 * 1024,
    ID_BYTES = 20,
    ITEM_BYTES = 200,
};

/* A scheduler dates an attempt by its arrival, so an old one would mislead. */
#define ATTEMPT_LIFE_US G_TIME_SPAN_MINUTE

G_STATIC_ASSERT(sizeof(gpointer) >= sizeof(guint64));

typedef enum {
    OUTBOX_CLOSED,
    OUTBOX_SNAPSHOT,
    OUTBOX_DELTAS,
} OutboxState;

typedef struct {
    BindAttempt attempt;
    gint64 at_us;
} Waiting;

struct Outbox {
    const UplinkSource *source;
    OutboxState state;
    GArray *batch;       /* ids being sent; NULL between batches */
    guint taken;         /* of @batch */
    GHashTable *changed; /* ids for the next batch */
    GQueue attempts;     /* Waiting */
};

static void waiting_free(gpointer waiting)
{
    holder_clear(&((Waiting *)waiting)->attempt.loser);
    g_free(waiting);
}

Outbox *outbox_new(const UplinkSource *source)
{
    Outbox *outbox = g_new0(Outbox, 1);
    outbox->source = source;
    outbox->changed = g_hash_table_new(NULL, NULL);
    return outbox;
}

void outbox_free(Outbox *outbox)
{
    outbox_close(outbox);
    g_hash_table_unref(outbox->changed);
    g_queue_clear_full(&outbox->attempts, waiting_free);
    g_free(outbox);
}

void outbox_close(Outbox *outbox)
{
    outbox->state = OUTBOX_CLOSED;
    g_clear_pointer(&outbox->batch, g_array_unref);
    g_hash_table_remove_all(outbox->changed);
}

static void begin_batch(Outbox *outbox)
{
    outbox->batch = g_array_new(FALSE, FALSE, sizeof(guint64));
    outbox->taken = 0;
}

static void batch_socket(const Socket *socket, gpointer batch)
{
    g_array_append_val(batch, socket->id);
}

static gboolean batch_change(gpointer key, G_GNUC_UNUSED gpointer value, gpointer batch)
{
    const guint64 id = GPOINTER_TO_SIZE(key);
    g_array_append_val(batch, id);
    return TRUE;
}

void outbox_begin_snapshot(Outbox *outbox)
{
    outbox_close(outbox);
    outbox->state = OUTBOX_SNAPSHOT;
    begin_batch(outbox);
    outbox->source->each_socket(outbox->source->agent, batch_socket, outbox->batch);
}

bool outbox_add_change(Outbox *outbox, guint64 id)
{
    if (outbox->state == OUTBOX_CLOSED)
        return true;
    g_hash_table_add(outbox->changed, GSIZE_TO_POINTER(id));
    if (g_hash_table_size(outbox->changed) <= MAX_CHANGES)
        return true;
    outbox_close(outbox);
    return false;
}

static int differs_from_attempt(gconstpointer waiting, gconstpointer attempt)
{
    const BindAttempt *a = &((const Waiting *)waiting)->attempt;
    const BindAttempt *b = attempt;

    return a->outcome != b->outcome || !port_equal(&a->port, &b->port) ||
           g_strcmp0(a->loser.process, b->loser.process) != 0 || g_strcmp0(a->loser.cgroup, b->loser.cgroup) != 0;
}

void outbox_add_attempt(Outbox *outbox, const BindAttempt *attempt)
{
    Waiting *waiting = g_new(Waiting, 1);
    *waiting = (Waiting){ *attempt, g_get_monotonic_time() };
    waiting->attempt.loser = holder_copy(&attempt->loser);

    GList *earlier = g_queue_find_custom(&outbox->attempts, attempt, differs_from_attempt);
    if (earlier) {
        const guint64 count = (guint64)attempt->count + ((Waiting *)earlier->data)->attempt.count;
        waiting->attempt.count = MIN(count, G_MAXUINT32);
        waiting_free(earlier->data);
        earlier->data = waiting;
        return;
    }
    if (outbox->attempts.length == MAX_ATTEMPTS)
        waiting_free(g_queue_pop_head(&outbox->attempts));
    g_queue_push_tail(&outbox->attempts, waiting);
}

bool outbox_is_midway(const Outbox *outbox)
{
    return outbox->batch != NULL;
}

bool outbox_is_empty(const Outbox *outbox)
{
    return !outbox->batch && g_hash_table_size(outbox->changed) == 0 && outbox->attempts.length == 0;
}

static size_t item_bytes(const Holder *holder)
{
    return ITEM_BYTES + (holder->cgroup ? strlen(holder->cgroup) : 0);
}

/* Returns about how many bytes it added. */
static size_t take_socket(Outbox *outbox, Report *report)
{
    const guint64 id = g_array_index(outbox->batch, guint64, outbox->taken++);
    Socket socket;

    if (outbox->source->find_socket(outbox->source->agent, id, &socket)) {
        socket.holder = holder_copy(&socket.holder);
        g_array_append_val(report->opened, socket);
        return item_bytes(&socket.holder);
    }
    if (!report->snapshot)
        g_array_append_val(report->closed, id);
    return ID_BYTES;
}

static size_t take_attempt(Outbox *outbox, Report *report)
{
    Waiting *waiting = g_queue_pop_head(&outbox->attempts);
    const size_t bytes = item_bytes(&waiting->attempt.loser);

    if (g_get_monotonic_time() - waiting->at_us < ATTEMPT_LIFE_US) {
        g_array_append_val(report->attempts, waiting->attempt);
        waiting->attempt.loser = (Holder){ 0 };
    }
    waiting_free(waiting);
    return bytes;
}

Report *outbox_take(Outbox *outbox)
{
    Report *report = report_new();
    size_t bytes = 0;

    report->snapshot = outbox->state == OUTBOX_SNAPSHOT;
    if (!outbox->batch) {
        begin_batch(outbox);
        g_hash_table_foreach_remove(outbox->changed, batch_change, outbox->batch);
    }
    while (outbox->taken < outbox->batch->len && bytes < PART_BYTES)
        bytes += take_socket(outbox, report);
    if (outbox->taken < outbox->batch->len)
        return report;

    g_clear_pointer(&outbox->batch, g_array_unref);
    outbox->state = OUTBOX_DELTAS;
    /* After the sockets, so that the scheduler knows who holds the port. */
    while (outbox->attempts.length && bytes < PART_BYTES)
        bytes += take_attempt(outbox, report);
    return report;
}
