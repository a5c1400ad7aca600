#include "common/wire/alarm.h"

struct Alarm {
    GSource source;
    void (*ring)(gpointer owner);
    gpointer owner;
    gint64 at_us;
};

/* Not g_source_set_ready_time(), which wakes the loop through a descriptor on every change. */
static gboolean prepare(GSource *source, gint *timeout_ms)
{
    const gint64 left_us = ((Alarm *)source)->at_us - g_source_get_time(source);

    *timeout_ms = (gint)CLAMP(left_us / G_TIME_SPAN_MILLISECOND + 1, 0, G_MAXINT);
    return left_us <= 0;
}

static gboolean check(GSource *source)
{
    return ((Alarm *)source)->at_us <= g_source_get_time(source);
}

static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED gpointer data)
{
    Alarm *alarm = (Alarm *)source;

    /* Another source may have moved it since it was found ready. */
    if (alarm->at_us <= g_get_monotonic_time()) {
        alarm->at_us = ALARM_NEVER;
        alarm->ring(alarm->owner);
    }
    return G_SOURCE_CONTINUE;
}

Alarm *alarm_new(void (*ring)(gpointer owner), gpointer owner)
{
    static GSourceFuncs functions = { .prepare = prepare, .check = check, .dispatch = dispatch };
    Alarm *alarm = (Alarm *)g_source_new(&functions, sizeof(Alarm));

    alarm->ring = ring;
    alarm->owner = owner;
    alarm->at_us = ALARM_NEVER;
    g_source_attach(&alarm->source, NULL);
    return alarm;
}

void alarm_free(Alarm *alarm)
{
    if (!alarm)
        return;
    g_source_destroy(&alarm->source);
    g_source_unref(&alarm->source);
}

void alarm_set(Alarm *alarm, gint64 at_us)
{
    alarm->at_us = at_us;
}
