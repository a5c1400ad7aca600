/* kube-scheduler's extender verbs, over TLS and only for clients with a certificate. Runs on the default main context.
 */
#pragma once
#include "scheduler/core/core.h"

typedef struct Extender Extender;

typedef struct {
    char *address; /* HOST:PORT; NULL when the extender is off */
    char *cert_file, *key_file, *client_ca_file;
} ExtenderOptions;

/* To stand among a program's GOptionEntry rows. */
// clang-format off
#define EXTENDER_OPTION_ENTRIES(options)                                                                               \
    { "extender", 0, 0, G_OPTION_ARG_STRING, &(options)->address,                                                      \
      "Serve kube-scheduler's extender verbs here, over TLS (off)", "HOST:PORT" },                                     \
    { "extender-cert-file", 0, 0, G_OPTION_ARG_FILENAME, &(options)->cert_file,                                        \
      "The extender's certificate, which every replica shares", "FILE" },                                              \
    { "extender-key-file", 0, 0, G_OPTION_ARG_FILENAME, &(options)->key_file, "That certificate's key", "FILE" },      \
    { "extender-client-ca-file", 0, 0, G_OPTION_ARG_FILENAME, &(options)->client_ca_file,                              \
      "The authority whose clients may call the extender", "FILE" }
// clang-format on

/* Fails unless all four options are set, or none: that is wrong usage. */
bool extender_options_check(const ExtenderOptions *options, GError **error);
void extender_options_clear(ExtenderOptions *options);

/* Call only when @options->address is set, and with Config.extender set for @core. It needs no call after core_run().
 */
Extender *extender_new(Core *core, const ExtenderOptions *options, GError **error);
void extender_free(Extender *extender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Extender, extender_free)

/* Where a standby passes requests: the leader's IP address, with no port, or NULL while no other replica leads.
 * The leader is taken to listen on the same port as this replica. Does nothing if @extender is NULL. */
void extender_set_leader(Extender *extender, const char *host);
