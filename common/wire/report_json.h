/* A Report to and from JSON. */
#pragma once
#include "common/json.h"
#include "common/report.h"

cJSON *report_to_json(const Report *report);

/* NULL if @object is no report. An item that cannot be read, such as a later release's, is left out. */
Report *report_from_json(const cJSON *object);
