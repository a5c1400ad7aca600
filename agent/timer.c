#include "agent/timer.h"

struct Timer {
    GSource source;
    void (*expire)(gpointer data);
    gpointer data;
};

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED gpointer data)
{
    Timer *timer = (Timer *)source;

    g_source_set_ready_time(source, -1);
    timer->expire(timer->data);
    return G_SOURCE_CONTINUE;
}

Timer *timer_new(void (*expire)(gpointer data), gpointer data)
{
    static GSourceFuncs functions = { .dispatch = dispatch };
    Timer *timer = (Timer *)g_source_new(&functions, sizeof(Timer));

    timer->expire = expire;
    timer->data = data;
    g_source_attach(&timer->source, NULL);
    return timer;
}

void timer_free(Timer *timer)
{
    if (!timer)
        return;
    g_source_destroy(&timer->source);
    g_source_unref(&timer->source);
}

void timer_set(Timer *timer, gint64 at_us)
{
    g_source_set_ready_time(&timer->source, at_us);
}

void timer_set_by(Timer *timer, gint64 at_us)
{
    const gint64 current_us = g_source_get_ready_time(&timer->source);

    if (current_us < 0 || at_us < current_us)
        timer_set(timer, at_us);
}

void timer_postpone(Timer *timer, gint64 at_us)
{
    const gint64 current_us = g_source_get_ready_time(&timer->source);

    if (current_us >= 0 && at_us > current_us)
        timer_set(timer, at_us);
}
