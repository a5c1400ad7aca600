#include "scheduler/core/rules/index/shelves.h"

typedef struct {
    Atom first, second;
    GPtrArray *items; /* sorted by address */
} Shelf;

static guint shelf_hash(gconstpointer key)
{
    const Shelf *shelf = key;
    return hash_with(hash_with(0, shelf->first), shelf->second);
}

static gboolean shelf_equal(gconstpointer left, gconstpointer right)
{
    const Shelf *a = left, *b = right;
    return a->first == b->first && a->second == b->second;
}

static void shelf_free(gpointer key)
{
    Shelf *shelf = key;

    g_ptr_array_unref(shelf->items);
    g_free(shelf);
}

Shelves shelves_new(void)
{
    return (Shelves){ g_hash_table_new_full(shelf_hash, shelf_equal, shelf_free, NULL) };
}

void shelves_free(Shelves shelves)
{
    g_hash_table_unref(shelves.table);
}

static Shelf *find_shelf(Shelves shelves, Atom first, Atom second)
{
    return g_hash_table_lookup(shelves.table, &(Shelf){ .first = first, .second = second });
}

/* Where @item is, or belongs. */
static guint place_of(const Shelf *shelf, gconstpointer item)
{
    guint low = 0, high = shelf->items->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if ((guintptr)shelf->items->pdata[middle] < (guintptr)item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void put(Shelves shelves, Atom first, Atom second, gconstpointer item)
{
    Shelf *shelf = find_shelf(shelves, first, second);

    if (!shelf) {
        shelf = g_new(Shelf, 1);
        *shelf = (Shelf){ first, second, g_ptr_array_sized_new(1) };
        g_hash_table_add(shelves.table, shelf);
    }
    g_ptr_array_insert(shelf->items, place_of(shelf, item), (gpointer)item);
}

static void take(Shelves shelves, Atom first, Atom second, gconstpointer item)
{
    Shelf *shelf = find_shelf(shelves, first, second);

    g_assert(shelf);
    gconstpointer taken = g_ptr_array_remove_index(shelf->items, place_of(shelf, item));
    g_assert(taken == item);
    if (shelf->items->len == 0)
        g_hash_table_remove(shelves.table, shelf);
}

void shelves_set(Shelves shelves, Atom first, Atom second, gconstpointer item, bool present)
{
    (present ? put : take)(shelves, first, second, item);
}

Shelved shelves_get(Shelves shelves, Atom first, Atom second)
{
    const Shelf *shelf = find_shelf(shelves, first, second);
    return shelf ? (Shelved){ (const gconstpointer *)shelf->items->pdata, shelf->items->len } : (Shelved){ 0 };
}
