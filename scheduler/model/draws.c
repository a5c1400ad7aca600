/* The record on a pod of the reservations that it is allocated from. Anyone can write it, so a bad one is only ignored.
 */
#include "scheduler/model/parse.h"

#define MAX_DRAWS 1000

static bool read_draw(Reader *reader, const cJSON *json, Draw *draw)
{
    draw->name = read_atom(reader, json, "name");
    draw->uid = read_atom(reader, json, "uid");
    return (draw->name && draw->uid) || reader_fail(reader, json, NULL, "needs a name and a uid");
}

static bool read_part(Reader *reader, const cJSON *json, Draw *draw)
{
    draw->part = read_resources(reader, json, "resources");
    return read_draw(reader, json, draw);
}

static bool has_repeats(Draws draws)
{
    FOR_EACH (draw, draws) {
        for (const Draw *earlier = draws.items; earlier < draw; earlier++) {
            if (earlier->uid == draw->uid)
                return true;
        }
    }
    return false;
}

static Draws read_parts(const cJSON *metadata, Atom first_uid)
{
    g_auto(Annotation) annotation = annotation_open(metadata, ANNOTATION_DRAWN_FROM);
    Reader *reader = &annotation.reader;
    Draws parts;

    READ_LIST(reader, parts, read_array(reader, annotation.json, NULL), read_part);
    if (reader->problem || parts.count < 2 || parts.count > MAX_DRAWS || parts.items[0].uid != first_uid ||
        has_repeats(parts))
        return (Draws){ 0 };
    return parts;
}

Draws read_draws(const cJSON *metadata)
{
    g_auto(Annotation) annotation = annotation_open(metadata, ANNOTATION_ALLOCATED);
    Draws whole = { 0 };

    if (!annotation.json)
        return whole;
    DRAFT_LIST(whole, 1);
    whole.count = read_draw(&annotation.reader, annotation.json, whole.items);
    SHARE_LIST(whole);
    if (!whole.count)
        return whole;

    const Draws parts = read_parts(metadata, whole.items[0].uid);
    return parts.count ? parts : whole;
}
