/* berthctl's commands. Each returns the exit status. */
#pragma once
#include "scheduler/cli/options.h"

int command_ports(const Options *options);
int command_conflicts(const Options *options);
int command_reservations(const Options *options);
int command_nodes(const Options *options);
int command_explain(const Options *options, const char *pod);
int command_ui(const Options *options);
