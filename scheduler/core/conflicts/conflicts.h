/* Where reserved, declared and observed disagree. Derived from the ledger, so a conflict clears by itself. */
#pragma once
#include "scheduler/core/ledger/ledger.h"
#include "scheduler/core/outbox.h"

typedef struct Conflicts Conflicts;

/* Tells @outbox of what it finds, and the ledger of each reservation's harm. The time is the ledger's. */
Conflicts *conflicts_new(Ledger *ledger, Outbox *outbox);
void conflicts_free(Conflicts *conflicts);

/* The core calls these four only while it is synced, and with the ledger settled. A NodeState may be freed after any
 * review in which it has no node. */

/* Something on @node has changed. A heartbeat is no change. */
void conflicts_review(Conflicts *conflicts, const NodeState *node);

/* Called after the rest of the report that brought it has been applied. */
void conflicts_note_attempt(Conflicts *conflicts, const NodeState *node, const BindAttempt *attempt);

/* Four times a second, for what only time changes. */
void conflicts_tick(Conflicts *conflicts);

/* This replica has become the leader, and what it found as a standby has gone untold. */
void conflicts_announce(Conflicts *conflicts);

/* For --ignore: KIND, KIND:PORT or KIND:PORT/udp. @entries is NULL-terminated, or NULL. */
IgnoreList *ignore_list_parse(const char *const *entries, GError **error);
void ignore_list_free(IgnoreList *list);
