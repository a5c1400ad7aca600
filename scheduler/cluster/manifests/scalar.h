#pragma once
#include "common/json.h"

/* What an unquoted YAML scalar means to kubectl, which follows YAML 1.1: null, a boolean, a number or text. */
cJSON *scalar_resolve(const char *text);
