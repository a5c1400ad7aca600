/* berth-agent's command line. */
#pragma once
#include "agent/agent.h"
#include "agent/once.h"

typedef struct {
    AgentOptions agent;
    UplinkOptions uplink;
    OutputFormat output;
} Options;

/* Exits on wrong usage. The result lasts as long as the process. */
const Options *options_parse(int argc, char **argv);
