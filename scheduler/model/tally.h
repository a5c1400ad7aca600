/* Exact arithmetic on resource lists while an object is parsed. Rounding comes once, at the end, as in kube-scheduler.
 */
#pragma once
#include "scheduler/model/quantity.h"
#include "scheduler/model/reader.h"
#include "scheduler/model/resources.h"

#define MAX_RESOURCE_NAMES 1000

typedef struct {
    const char *name; /* borrowed from the JSON */
    Milli value;
} Entry;

typedef LIST_OF(Entry) Tally; /* starts as { 0 } */

typedef enum {
    TALLY_ADD,
    TALLY_MAX,
    TALLY_REPLACE,
    TALLY_IF_ABSENT,
    TALLY_DEDUCT, /* only from names that are there, and not below zero */
} TallyMode;

void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

void tally_put(Reader *reader, Tally *tally, TallyMode mode, Entry entry);
void tally_merge(Reader *reader, Tally *tally, TallyMode mode, Tally other);

/* Merges in the resource list at @key of @parent. */
void tally_read(Reader *reader, Tally *tally, TallyMode mode, const cJSON *parent, const char *key);

Resources tally_share(Tally tally);

/* One resource list, as it stands. */
Resources read_resources(Reader *reader, const cJSON *parent, const char *key);
