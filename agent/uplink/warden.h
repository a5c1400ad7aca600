/* Decides which decrees the agent obeys, whichever replica they come from, and remembers the guards in force. */
#pragma once
#include "agent/uplink/uplink.h"
#include "common/wire/message.h"

typedef struct Warden Warden;

/* @source must outlive it. */
Warden *warden_new(const UplinkOptions *options, const UplinkSource *source, GError **error);
void warden_free(Warden *warden);

/* None, once they have lapsed. */
GuardsVersion warden_in_force(const Warden *warden);

/* Takes the answer to @watch, which was sent at @asked_at_us. False if asking again at once would not help. */
bool warden_obey(Warden *warden, const Request *watch, gint64 asked_at_us, const Reply *reply);
