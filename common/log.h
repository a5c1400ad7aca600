/* Sends g_debug(), g_message(), g_warning() and g_critical() to standard error, one printable line each.
 * Debug lines need G_MESSAGES_DEBUG=all. */
#pragma once

typedef enum {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
} LogFormat;

void log_start(LogFormat format);
