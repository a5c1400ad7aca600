# file: scheduler/core/ledger/allocations.c
# breaks: promise 4
# What owners take beyond their reservation is credited to the node, as in Koordinator.
s/MAX(0, \(held->value - resources_get(state->used, held->name)\))/\1/
