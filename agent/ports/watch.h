/* Keeps the table of bound sockets true: it follows the hooks' events, and decides when to scan.
 * Runs on the default main context. */
#pragma once
#include "agent/kernel/programs.h"
#include "agent/ports/attempts.h"

typedef struct Watch Watch;

/* A holder's socket is always announced before the failed bind that it explains. */
typedef struct {
    void (*socket_changed)(guint64 id, gpointer data);
    AttemptVisitor bind_attempted;
    gpointer data;
} WatchListener;

/* Borrows @programs. The table is complete on return. */
Watch *watch_new(Programs *programs, GError **error);
void watch_free(Watch *watch);

/* Hears of changes from now on. */
void watch_listen(Watch *watch, const WatchListener *listener);

const Table *watch_table(const Watch *watch);

/* Scans as soon as the budget for scanning allows. */
void watch_rescan(Watch *watch);

/* How many whole scans have run. */
guint64 watch_scans(const Watch *watch);
