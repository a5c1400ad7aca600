/* Carries out the core's actions, many at a time, and tells it what became of each. */
#pragma once
#include "scheduler/cluster/kubernetes/lease.h"
#include "scheduler/core/core.h"

typedef struct Writer Writer;

/* @lease is NULL without an election. */
Writer *writer_new(Api *api, Core *core, const Lease *lease);
void writer_free(Writer *writer);

/* A write is under way, or waiting. */
bool writer_is_busy(const Writer *writer);

/* Gives up every action that it has taken. */
void writer_abandon(Writer *writer);
