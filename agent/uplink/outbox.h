/* What one scheduler has yet to be told. It keeps ids alone, and reads each socket when its turn comes. */
#pragma once
#include "agent/uplink/uplink.h"

typedef struct Outbox Outbox;

/* Starts closed: until a snapshot begins, it keeps bind attempts and ignores changes. */
Outbox *outbox_new(const UplinkSource *source);
void outbox_free(Outbox *outbox);

void outbox_begin_snapshot(Outbox *outbox);
void outbox_close(Outbox *outbox);

/* False if so much is waiting that a new snapshot is the better way; the outbox has then closed. */
bool outbox_add_change(Outbox *outbox, guint64 id);
void outbox_add_attempt(Outbox *outbox, const BindAttempt *attempt);

/* Some of a snapshot or of a batch of changes has been taken, and the rest should follow without a pause. */
bool outbox_is_midway(const Outbox *outbox);
bool outbox_is_empty(const Outbox *outbox);

/* Sockets and attempts, as many as fit in a message. A snapshot goes on for as long as the outbox is midway. */
Report *outbox_take(Outbox *outbox);
