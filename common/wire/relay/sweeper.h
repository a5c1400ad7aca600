/* Keeps a listener's connections from piling up. nanomsg cannot close one and never times one out, so this goes
 * behind its back, to the process's descriptors. Only a peer with the key is ever answered, so the kernel's record
 * of what was last sent tells agents from strangers, however much a stranger writes. */
#pragma once
#include "common/wire/endpoint.h"
#include "common/wire/relay/loop.h"

typedef struct Sweeper Sweeper;

/* @local is for ipc://, whose sockets keep no such record. */
Sweeper *sweeper_new(int listener, bool local);
void sweeper_free(Sweeper *sweeper);

/* Call often. Says so if only a new relay can free what is held. */
RelayExit sweeper_tick(Sweeper *sweeper, gint64 now_us, EndpointStats *news);
