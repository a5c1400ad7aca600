/* A timer on the default main context that can be moved at no cost. */
#pragma once
#include <glib.h>

typedef struct Alarm Alarm;

#define ALARM_NEVER G_MAXINT64

/* Starts unset. @ring may free the alarm. */
Alarm *alarm_new(void (*ring)(gpointer owner), gpointer owner);
void alarm_free(Alarm *alarm);

/* Rings once, at @at_us on the monotonic clock, or in the next turn of the loop if that has passed. */
void alarm_set(Alarm *alarm, gint64 at_us);
