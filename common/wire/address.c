#include "common/wire/address.h"

#include <string.h>
#include <sys/un.h>

enum {
    MAX_ADDRESS_BYTES = 127 /* NN_SOCKADDR_MAX, less its terminator */
};

/* The host of SCHEME://HOST:PORT, with its brackets, or NULL. */
static char *host_of(const char *address, const char *scheme)
{
    if (!g_str_has_prefix(address, scheme))
        return NULL;
    const char *host = address + strlen(scheme);
    const char *colon = strrchr(host, ':');
    if (!colon || colon == host || !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, NULL, NULL))
        return NULL;
    return g_strndup(host, colon - host);
}

const char *address_path(const char *address)
{
    return g_str_has_prefix(address, "ipc://") ? address + strlen("ipc://") : NULL;
}

bool address_check(const char *address, GError **error)
{
    const size_t max_path_bytes = sizeof((struct sockaddr_un){ 0 }.sun_path) - 1;
    const char *path = address_path(address);
    g_autofree char *host = host_of(address, "tcp://");

    if (path && strlen(path) > max_path_bytes)
        return error_set(error, BERTH_ERROR_LIMIT, "%s: the path is longer than %zu bytes", address, max_path_bytes);
    if (strlen(address) > MAX_ADDRESS_BYTES)
        return error_set(error, BERTH_ERROR_LIMIT, "%s: longer than %d bytes", address, MAX_ADDRESS_BYTES);
    if (!host && !(path && *path) && !g_str_has_prefix(address, "ws://"))
        return error_set(error, BERTH_ERROR_INVALID, "\"%s\" is not tcp://HOST:PORT, ipc://PATH or ws://HOST:PORT",
                         address);
    return true;
}

bool address_is_numeric(const char *address)
{
    g_autofree char *host = host_of(address, "tcp://");

    return host && address_check(address, NULL) && g_hostname_is_ip_address(g_strstrip(g_strdelimit(host, "[]", ' ')));
}

char *address_of_host(const char *host, const char *port)
{
    return strchr(host, ':') ? g_strdup_printf("tcp://[%s]:%s", host, port)
                             : g_strdup_printf("tcp://%s:%s", host, port);
}
