/* The routes under /v1/. docs/http-api.md gives their JSON. */
#pragma once
#include "scheduler/cluster/status.h"
#include "scheduler/core/inspect.h"
#include "scheduler/http/listener.h"

/* Each replies to @request. */
void api_nodes(Request *request, Core *core);
void api_ports(Request *request, Core *core);
void api_reservations(Request *request, Core *core);
void api_conflicts(Request *request, Core *core);
void api_explain(Request *request, Core *core, const char *pod_path); /* "NAMESPACE/POD" */
void api_status(Request *request, const Core *core, const ClusterStatus *cluster);
