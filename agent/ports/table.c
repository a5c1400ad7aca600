#include "agent/ports/table.h"

struct Table {
    GHashTable *entries; /* a set of Entry, each of which starts with its id */
    GArray *dirty_ids, *removed_ids;
};

static void free_entry(gpointer data)
{
    Entry *entry = data;

    shared_holder_set(&entry->holder, NULL);
    shared_holder_set(&entry->heir, NULL);
    g_free(entry);
}

Table *table_new(void)
{
    Table *table = g_new0(Table, 1);

    table->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_entry, NULL);
    table->dirty_ids = g_array_new(FALSE, FALSE, sizeof(guint64));
    table->removed_ids = g_array_new(FALSE, FALSE, sizeof(guint64));
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->entries);
    g_array_unref(table->dirty_ids);
    g_array_unref(table->removed_ids);
    g_free(table);
}

GHashTable *table_entries(const Table *table)
{
    return table->entries;
}

const Entry *table_find(const Table *table, guint64 id)
{
    return g_hash_table_lookup(table->entries, &id);
}

Socket entry_socket(const Entry *entry)
{
    return (Socket){ .id = entry->id, .port = entry->port, .serving = entry->serving, .holder = *entry->holder };
}

static void touch(Table *table, Entry *entry)
{
    if (!entry->dirty)
        g_array_append_val(table->dirty_ids, entry->id);
    entry->dirty = true;
}

static void set_holder(Table *table, Entry *entry, Holder *holder)
{
    if (entry->holder->pid != holder->pid || !holder_same_program(entry->holder, holder)) {
        shared_holder_set(&entry->holder, holder);
        touch(table, entry);
    }
}

/* @holder is used only for a new entry. */
static Entry *upsert(Table *table, const SocketRecord *record, Holder *holder)
{
    Entry *entry = g_hash_table_lookup(table->entries, &record->id);

    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){ .id = record->id, .holder = shared_holder_ref(holder), .unexpected = true };
        entry->kernel = record->holder.is_kernel;
        g_hash_table_add(table->entries, entry);
    }
    if (entry->serving != record->serving || !port_equal(&entry->port, &record->port))
        touch(table, entry);
    entry->port = record->port;
    entry->serving = record->serving;
    entry->client = record->client;
    entry->seen = true;
    return entry;
}

void table_put(Table *table, const SocketRecord *record, Holder *holder, gint64 now_us)
{
    Entry *entry = upsert(table, record, holder);

    set_holder(table, entry, holder);
    entry->unexpected = false;
    entry->bound_at_us = now_us;
}

void table_stop_serving(Table *table, guint64 id)
{
    Entry *entry = g_hash_table_lookup(table->entries, &id);

    if (entry && entry->serving) {
        entry->serving = false;
        touch(table, entry);
    }
}

static void note_removal(Table *table, const Entry *entry)
{
    if (entry->announced)
        g_array_append_val(table->removed_ids, entry->id);
}

void table_remove(Table *table, guint64 id)
{
    const Entry *entry = table_find(table, id);

    if (entry) {
        note_removal(table, entry);
        g_hash_table_remove(table->entries, &id);
    }
}

void table_scan_begin(Table *table, ScanKind kind)
{
    FOR_EACH_VALUE (Entry, entry, table->entries) {
        entry->seen = kind == SCAN_TUNNELS && !(entry->kernel && entry->port.protocol == PROTOCOL_UDP);
        entry->held = entry->unexpected = false;
        shared_holder_set(&entry->heir, NULL);
    }
}

/* Several processes may share a socket. The one that was named stays while it has a descriptor; else the first found,
 * which has the lowest pid, takes over. */
void table_scan_found(Table *table, const SocketRecord *record, Holder *holder)
{
    Entry *entry = upsert(table, record, holder);

    if (!holder->pid || entry->held)
        return;
    entry->held = holder->pid == entry->holder->pid;
    if (entry->held || !entry->heir)
        shared_holder_set(&entry->heir, holder);
}

void table_scan_settle_holders(Table *table)
{
    FOR_EACH_VALUE (Entry, entry, table->entries) {
        if (entry->heir)
            set_holder(table, entry, entry->heir);
        shared_holder_set(&entry->heir, NULL);
    }
}

bool table_scan_sweep(Table *table, gint64 spare_after_us)
{
    GHashTableIter entries;
    bool agreed = true;

    g_hash_table_iter_init(&entries, table->entries);
    for (const Entry *entry = NULL; (entry = each_next_value(&entries));) {
        /* A socket that no descriptor holds may have been closing, its event already read. */
        agreed = agreed && entry->seen && !(entry->unexpected && !entry->holder->process);
        if (!entry->seen && entry->bound_at_us <= spare_after_us) {
            note_removal(table, entry);
            g_hash_table_iter_remove(&entries);
        }
    }
    return agreed;
}

/* A burst must not leave its large buffer behind. */
static void empty(GArray *ids)
{
    if (ids->len > 4096)
        g_free(g_array_steal(ids, NULL));
    g_array_set_size(ids, 0);
}

void table_flush(Table *table, void (*changed)(guint64 id, gpointer data), gpointer data)
{
    for (guint i = 0; i < table->removed_ids->len; i++)
        changed(g_array_index(table->removed_ids, guint64, i), data);
    for (guint i = 0; i < table->dirty_ids->len; i++) {
        Entry *entry = g_hash_table_lookup(table->entries, &g_array_index(table->dirty_ids, guint64, i));
        if (entry) {
            entry->dirty = false;
            entry->announced = true;
            changed(entry->id, data);
        }
    }
    empty(table->removed_ids);
    empty(table->dirty_ids);
}
