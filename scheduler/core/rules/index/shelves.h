/* Sets of pointers, each under a pair of atoms. A shelf borrows its atoms from its items, and goes with the last. */
#pragma once
#include "scheduler/model/selector.h"

typedef struct {
    GHashTable *table;
} Shelves;

/* In an order that no decision may depend on. */
typedef LIST_OF(const gconstpointer) Shelved;

Shelves shelves_new(void);
void shelves_free(Shelves shelves);

/* Puts @item on the shelf, or takes it off. An item that is put twice is there twice. Either atom may be NULL. */
void shelves_set(Shelves shelves, Atom first, Atom second, gconstpointer item, bool present);

/* Borrowed until that shelf next changes. */
Shelved shelves_get(Shelves shelves, Atom first, Atom second);

static inline bool shelves_are_empty(Shelves shelves)
{
    return g_hash_table_size(shelves.table) == 0;
}

/* Folds an atom into a hash. */
static inline guint hash_with(guint hash, Atom atom)
{
    return ((hash ^ (guint64)(guintptr)atom) * 0x9e3779b97f4a7c15U) >> 32;
}
