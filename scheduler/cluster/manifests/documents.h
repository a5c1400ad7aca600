/* The Kubernetes objects in a text. Lists are opened, and kinds that berth does not need are passed over. */
#pragma once
#include "scheduler/model/object.h"

typedef struct {
    Kind kind;
    cJSON *json;         /* has a name; the visitor may steal it */
    const char *title;   /* "Pod default/web" */
    const char *place;   /* "pods.yaml: line 12" */
    const char *caution; /* static text, or NULL: it can be read, but hardly means what its writer meant */
} Manifest;

typedef struct {
    void (*found)(Manifest *manifest, gpointer data);
    void (*failed)(const char *message, gpointer data); /* it begins with the place */
    gpointer data;
} ManifestVisitor;

/* @source names the text in messages. */
void documents_read(const char *source, const char *text, const ManifestVisitor *visitor);
