/* The conversation with whichever scheduler is at one address: one report in flight, and one watch for guards. */
#pragma once
#include "agent/uplink/warden.h"
#include "common/wire/keys.h"

typedef struct Link Link;

/* What the links share. */
typedef struct {
    char *node_name;
    Enforcement enforcement;
    UplinkSource source;
    KeyFile *keys;
    Warden *warden;
} Station;

/* None of these may free the link. */
typedef struct {
    /* The link has reached the scheduler @run. False keeps it from reporting there. */
    bool (*admit)(gpointer owner, guint64 run);
    void (*answered)(gpointer owner, const Reply *reply);
    void (*fell_silent)(gpointer owner);
} LinkHandlers;

Link *link_new(const Station *station, const char *address, const LinkHandlers *handlers, gpointer owner,
               GError **error);
void link_free(Link *link);

/* The scheduler that it reports to, or 0 if there is none or that has stopped answering. */
guint64 link_live_run(const Link *link);

void link_socket_changed(Link *link, guint64 id);
void link_bind_attempted(Link *link, const BindAttempt *attempt);
