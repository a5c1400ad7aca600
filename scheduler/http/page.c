#include "scheduler/http/page.h"

#include <glib.h>

#define HTML "text/html; charset=utf-8"

/* The symbol, the path that it is served at, its file in scheduler/http/page/, and its type. */
#define FILES(X) X(index, "/", "index.html", HTML)

#define EMBED(symbol, path, file, type)                                                                                \
    __asm__(".pushsection .rodata\n"                                                                                   \
            "page_" #symbol ": .incbin \"scheduler/http/page/" file "\"\n"                                             \
            "page_" #symbol "_end:\n"                                                                                  \
            ".popsection");                                                                                            \
    extern const char page_##symbol[] G_GNUC_INTERNAL, page_##symbol##_end[] G_GNUC_INTERNAL;
FILES(EMBED)

#define ENTRY(symbol, path, file, type) { path, type, page_##symbol, page_##symbol##_end },
static const struct {
    const char *path, *content_type, *start, *end;
} files[] = { FILES(ENTRY) };

bool page_find(const char *path, PageAsset *asset)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (g_str_equal(path, files[i].path)) {
            *asset = (PageAsset){ files[i].content_type, files[i].start, files[i].end - files[i].start };
            return true;
        }
    }
    return false;
}
