#include "common/chore.h"

typedef struct {
    GSource source;
    ChoreDue due_us;
    ChoreRun run;
    gpointer data;
} Chore;

static gboolean prepare(GSource *source, int *timeout_ms)
{
    const Chore *chore = (const Chore *)source;
    const gint64 due_us = chore->due_us(chore->data), now_us = g_source_get_time(source);

    if (due_us <= now_us)
        return TRUE;
    *timeout_ms = (int)MIN((due_us - now_us - 1) / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT);
    return FALSE;
}

static gboolean check(GSource *source)
{
    const Chore *chore = (const Chore *)source;
    return chore->due_us(chore->data) <= g_source_get_time(source);
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED gpointer data)
{
    const Chore *chore = (const Chore *)source;

    chore->run(chore->data);
    return G_SOURCE_CONTINUE;
}

GSource *chore_new(ChoreDue due_us, ChoreRun run, gpointer data)
{
    static GSourceFuncs functions = { .prepare = prepare, .check = check, .dispatch = dispatch };
    Chore *chore = (Chore *)g_source_new(&functions, sizeof *chore);

    chore->due_us = due_us;
    chore->run = run;
    chore->data = data;
    /* Nothing nests, and without this GLib removes and restores the source's descriptors around every dispatch. */
    g_source_set_can_recurse(&chore->source, TRUE);
    g_source_attach(&chore->source, NULL);
    return &chore->source;
}

void chore_free(GSource *chore)
{
    if (!chore)
        return;
    g_source_destroy(chore);
    g_source_unref(chore);
}
