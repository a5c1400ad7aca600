#include "agent/kernel/ring.h"

#include <bpf/libbpf.h>
#include <errno.h>

#define PAUSE_US (1 * G_TIME_SPAN_MILLISECOND)
#define DRAIN_LIMIT (EVENT_BUFFER_SIZE / sizeof(NoteRecord))

struct Ring {
    GSource source;
    gpointer fd_tag;
    struct ring_buffer *buffer;
    size_t drained;
    RecordHandler handle;
    void (*on_ready)(gpointer data);
    gpointer data;
};

static int on_sample(void *context, void *record, G_GNUC_UNUSED size_t size)
{
    Ring *ring = context;

    ring->handle(record, ring->data);
    return ++ring->drained < DRAIN_LIMIT ? 0 : -EAGAIN;
}

void ring_drain(Ring *ring)
{
    ring->drained = 0;
    ring_buffer__consume(ring->buffer);
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED gpointer data)
{
    Ring *ring = (Ring *)source;

    ring->on_ready(ring->data);

    /* The buffer is readable, with nothing to drain, while a hook is still writing its record. */
    const bool busy = ring->drained || g_source_query_unix_fd(source, ring->fd_tag);
    g_source_modify_unix_fd(source, ring->fd_tag, busy ? 0 : G_IO_IN);
    g_source_set_ready_time(source, busy ? g_get_monotonic_time() + PAUSE_US : -1);
    return G_SOURCE_CONTINUE;
}

Ring *ring_new(int map_fd, RecordHandler handle, void (*on_ready)(gpointer data), gpointer data, GError **error)
{
    static GSourceFuncs functions = { .dispatch = dispatch };
    Ring *ring = (Ring *)g_source_new(&functions, sizeof(Ring));

    ring->handle = handle;
    ring->on_ready = on_ready;
    ring->data = data;
    ring->buffer = ring_buffer__new(map_fd, on_sample, ring, NULL);
    if (!ring->buffer) {
        error_set(error, BERTH_ERROR_SYSTEM, "cannot map the eBPF ring buffer: %s", g_strerror(errno));
        ring_free(ring);
        return NULL;
    }
    ring->fd_tag = g_source_add_unix_fd(&ring->source, map_fd, G_IO_IN);
    g_source_attach(&ring->source, NULL);
    return ring;
}

void ring_free(Ring *ring)
{
    if (!ring)
        return;
    g_source_destroy(&ring->source);
    ring_buffer__free(ring->buffer);
    g_source_unref(&ring->source);
}
