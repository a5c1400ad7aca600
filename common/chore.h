/* Work on the default main context that says for itself when it is due, so that nobody has to wake it. */
#pragma once
#include <glib.h>

/* On the monotonic clock: 0 for now, G_MAXINT64 for never. Asked twice on each turn of the loop, so keep it cheap. */
typedef gint64 (*ChoreDue)(gpointer data);
typedef void (*ChoreRun)(gpointer data);

/* Already attached. It also runs when a descriptor added with g_source_add_unix_fd() is ready. */
GSource *chore_new(ChoreDue due_us, ChoreRun run, gpointer data);
void chore_free(GSource *chore);
