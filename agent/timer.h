/* A deadline on the default main context that can be set again and again. Times are on the monotonic clock. */
#pragma once
#include <glib.h>

typedef struct Timer Timer;

/* Starts unset, and is unset again each time before it calls @expire. */
Timer *timer_new(void (*expire)(gpointer data), gpointer data);
void timer_free(Timer *timer);

void timer_set(Timer *timer, gint64 at_us);

/* Keeps an earlier deadline. */
void timer_set_by(Timer *timer, gint64 at_us);

/* Keeps a later deadline, and leaves an unset timer unset. */
void timer_postpone(Timer *timer, gint64 at_us);
