/* The node's bound sockets, and which of them have changed. Events and scans both write to it. */
#pragma once
#include "agent/ports/holders.h"

typedef struct Table Table;

/* Read-only outside table.c. */
typedef struct {
    guint64 id;
    Port port;
    bool serving : 1;
    bool client : 1; /* listed only because a bind failed on its port */
    bool kernel : 1;
    bool announced : 1, dirty : 1;
    bool seen : 1, held : 1, unexpected : 1; /* by the scan under way */
    gint64 bound_at_us;                      /* 0 if only scans have seen it */
    Holder *holder;                          /* shared */
    Holder *heir;                            /* shared; takes over unless the scan under way confirms the holder */
} Entry;

typedef enum {
    SCAN_ALL,
    SCAN_TUNNELS,
} ScanKind;

Table *table_new(void);
void table_free(Table *table);

/* Of Entry, for FOR_EACH_VALUE. */
GHashTable *table_entries(const Table *table);
const Entry *table_find(const Table *table, guint64 id);

/* The holder is borrowed from @entry. */
Socket entry_socket(const Entry *entry);

/* What the hooks report. Unknown ids are ignored. */
void table_put(Table *table, const SocketRecord *record, Holder *holder, gint64 now_us);
void table_stop_serving(Table *table, guint64 id);
void table_remove(Table *table, guint64 id);

/* A scan is: begin, found for each record, settle holders, the events that came meanwhile, and sweep. */
void table_scan_begin(Table *table, ScanKind kind);
void table_scan_found(Table *table, const SocketRecord *record, Holder *holder);
void table_scan_settle_holders(Table *table);

/* Removes what the scan did not see, unless it was bound after @spare_after_us: a bind may not have been complete when
 * the scan passed. Returns false if the scan and the events disagreed, which a second scan should confirm. */
bool table_scan_sweep(Table *table, gint64 spare_after_us);

/* Names each socket that has changed since the last call. One that has both come and gone since then is left out. */
void table_flush(Table *table, void (*changed)(guint64 id, gpointer data), gpointer data);
