/* The JSON of each write to a pod, and of the plain ones to any object. */
#pragma once
#include "scheduler/core/config.h"
#include "scheduler/model/pod.h"

#define ANNOTATION_TOUCHED "berth/touched"

/* {"metadata": {...}} with the name, UID and version, which make the write conditional. */
cJSON *body_for(const Object *object);

/* Changes nothing but the version. */
cJSON *body_touch(const Object *object);

cJSON *body_binding(const Pod *pod, Atom node, Draws draws);
cJSON *body_adoption(const Pod *pod, const Object *reservation);
cJSON *body_unschedulable(const Pod *pod, const char *message, Atom nominated_node, Now now);
cJSON *body_eviction(const Pod *victim, const char *message, Now now);
cJSON *body_deletion(const Object *object);
