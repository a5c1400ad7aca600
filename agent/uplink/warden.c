#include "agent/uplink/warden.h"

#include "common/wire/decree.h"

struct Warden {
    const UplinkSource *source;
    KeyFile *verifying_keys; /* NULL to obey unsigned decrees */
    GuardsVersion in_force;
    gint64 applied_at_us, lapse_at_us;
    gint64 quiet_until_us;
};

Warden *warden_new(const UplinkOptions *options, const UplinkSource *source, GError **error)
{
    KeyFile *keys = NULL;

    if (options->guard_public_key_file && !(keys = key_file_open(KEY_VERIFYING, options->guard_public_key_file, error)))
        return NULL;
    Warden *warden = g_new(Warden, 1);
    *warden = (Warden){ .source = source, .verifying_keys = keys };
    return warden;
}

void warden_free(Warden *warden)
{
    if (!warden)
        return;
    key_file_free(warden->verifying_keys);
    g_free(warden);
}

GuardsVersion warden_in_force(const Warden *warden)
{
    return g_get_monotonic_time() < warden->lapse_at_us ? warden->in_force : (GuardsVersion){ 0 };
}

static bool refuse(Warden *warden, const char *why)
{
    const gint64 now_us = g_get_monotonic_time();

    if (now_us >= warden->quiet_until_us) {
        g_warning("ignoring guards that %s", why);
        warden->quiet_until_us = now_us + G_TIME_SPAN_MINUTE;
    }
    return false;
}

static bool apply(Warden *warden, guint64 run, const Guards *guards, gint64 asked_at_us)
{
    const UplinkSource *source = warden->source;
    const GuardsVersion in_force = warden_in_force(warden);
    const gint64 lapse_at_us = asked_at_us + GUARDS_LAPSE_US;

    if (in_force.run && in_force.run == run && in_force.generation == guards->generation) {
        warden->lapse_at_us = lapse_at_us;
        source->prolong_guards(source->agent, lapse_at_us);
        return true;
    }
    /* Those in force came over another link meanwhile, and may be newer. If not, the next watch brings these again. */
    if (in_force.run && asked_at_us < warden->applied_at_us)
        return true;

    const bool applied = source->guard(source->agent, guards, lapse_at_us);
    warden->in_force = (GuardsVersion){ applied ? run : 0, guards->generation };
    warden->applied_at_us = g_get_monotonic_time();
    warden->lapse_at_us = lapse_at_us;
    return applied;
}

bool warden_obey(Warden *warden, const Request *watch, gint64 asked_at_us, const Reply *reply)
{
    if (!reply->decree)
        return true;
    if (warden->verifying_keys && !reply->signature)
        return refuse(warden, "are not signed; give the scheduler the private half of the guard key");
    if (warden->verifying_keys &&
        !decree_verify(reply->decree, reply->signature, key_file_keys(warden->verifying_keys)))
        return refuse(warden, "are not signed with the private half of this agent's guard key");

    guint64 run = 0;
    g_autoptr(Guards) guards = decree_read(reply->decree, watch->node_name, &watch->nonce, &run);
    if (!guards)
        return refuse(warden, "cannot be read, or were meant for another node or request");
    return apply(warden, run, guards, asked_at_us);
}
