/* The pod that a cgroup belongs to. */
#pragma once
#include "common/report.h"

/* Empty if @path lies in no pod. */
PodUid cgroup_path_pod_uid(const char *path);
