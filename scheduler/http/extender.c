#include "scheduler/http/extender.h"

bool extender_options_check(const ExtenderOptions *options, GError **error)
{
    const int given = !!options->address + !!options->cert_file + !!options->key_file + !!options->client_ca_file;

    if (given != 0 && given != 4)
        return error_set(
            error, BERTH_ERROR_INVALID,
            "--extender, --extender-cert-file, --extender-key-file and --extender-client-ca-file go together");
    return true;
}

void extender_options_clear(ExtenderOptions *options)
{
    g_free(options->address);
    g_free(options->cert_file);
    g_free(options->key_file);
    g_free(options->client_ca_file);
    *options = (ExtenderOptions){ 0 };
}

Extender *extender_new(G_GNUC_UNUSED Core *core, G_GNUC_UNUSED const ExtenderOptions *options,
                       G_GNUC_UNUSED const ClusterStatus *status, GError **error)
{
    error_set(error, BERTH_ERROR_UNSUPPORTED, "--extender: the verbs are not served yet");
    return NULL;
}

void extender_free(G_GNUC_UNUSED Extender *extender)
{
}
