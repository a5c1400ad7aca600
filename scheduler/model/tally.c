#include "scheduler/model/tally.h"

#include <stdlib.h>

void tally_clear(Tally *tally)
{
    g_free(tally->items);
    *tally = (Tally){ 0 };
}

static Milli combine(TallyMode mode, Milli old, Milli new)
{
    switch (mode) {
    case TALLY_ADD:
        return old + new;
    case TALLY_MAX:
        return MAX(old, new);
    case TALLY_REPLACE:
        return new;
    case TALLY_DEDUCT:
        return MAX(old - new, 0);
    case TALLY_IF_ABSENT:
        break;
    }
    return old;
}

void tally_put(Reader *reader, Tally *tally, TallyMode mode, Entry entry)
{
    FOR_EACH (known, *tally) {
        if (strcmp(known->name, entry.name) == 0) {
            known->value = combine(mode, known->value, entry.value);
            return;
        }
    }
    if (mode == TALLY_DEDUCT)
        return;
    if (tally->count == MAX_RESOURCE_NAMES) {
        reader_fail(reader, reader->root, "resources", "more than %d names", MAX_RESOURCE_NAMES);
        return;
    }
    if (tally->count % 4 == 0)
        tally->items = g_renew(Entry, tally->items, tally->count + 4);
    tally->items[tally->count++] = entry;
}

void tally_merge(Reader *reader, Tally *tally, TallyMode mode, Tally other)
{
    FOR_EACH (entry, other)
        tally_put(reader, tally, mode, *entry);
}

static bool read_quantity(Reader *reader, const cJSON *json, Milli *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = cJSON_IsNull(json) ? "0" : cJSON_GetStringValue(json);
    g_autoptr(GError) error = NULL;

    if (cJSON_IsNumber(json)) {
        /* The shorter form gives back what was typed: 0.1, and not the double just above it. */
        text = g_ascii_formatd(number, sizeof(number), "%.15g", json->valuedouble);
        if (g_ascii_strtod(text, NULL) != json->valuedouble)
            g_ascii_dtostr(number, sizeof(number), json->valuedouble);
    }
    if (!text)
        return reader_fail(reader, json, NULL, "must be a quantity such as 2, 500m or 1.5Gi");
    /* Kubernetes allows spaces around a quantity. */
    const bool padded = *text && (g_ascii_isspace(*text) || g_ascii_isspace(text[strlen(text) - 1]));
    g_autofree char *trimmed = padded ? g_strstrip(g_strdup(text)) : NULL;
    if (!quantity_parse(padded ? trimmed : text, value, &error))
        return reader_fail(reader, json, NULL, "%s", error->message);
    return *value >= 0 || reader_fail(reader, json, NULL, "%.64s is negative", text);
}

void tally_read(Reader *reader, Tally *tally, TallyMode mode, const cJSON *parent, const char *key)
{
    const cJSON *list = read_object(reader, parent, key), *json = NULL;

    cJSON_ArrayForEach (json, list) {
        Entry entry = { .name = json->string };
        if (read_quantity(reader, json, &entry.value))
            tally_put(reader, tally, mode, entry);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Amount *)a)->name, ((const Amount *)b)->name);
}

Resources tally_share(Tally tally)
{
    Resources resources;

    DRAFT_LIST(resources, tally.count);
    FOR_EACH (entry, tally)
        resources.items[resources.count++] =
            (Amount){ storage_atom(entry->name), quantity_amount(entry->name, entry->value) };
    if (resources.count > 1)
        qsort(resources.items, resources.count, sizeof(Amount), compare_names);
    SHARE_LIST(resources);
    return resources;
}

Resources read_resources(Reader *reader, const cJSON *parent, const char *key)
{
    Tally tally = { 0 };

    tally_read(reader, &tally, TALLY_REPLACE, parent, key);
    const Resources resources = tally_share(tally);
    tally_clear(&tally);
    return resources;
}
