/* berth-agent --once: the node's ports and usage on standard output. */
#pragma once
#include "agent/agent.h"

typedef enum {
    OUTPUT_TABLE,
    OUTPUT_JSON,
} OutputFormat;

/* Waits for a second sample, so that there are CPU rates to show. */
bool once_print(Agent *agent, const char *node_name, OutputFormat format, GError **error);
