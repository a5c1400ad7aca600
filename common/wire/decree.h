/* A decree is the leader's word on a node's guards, as text that can be signed. It names the node and repeats the
 * nonce of the watch that it answers, so it is of no use on another node or at another time. */
#pragma once
#include "common/guards.h"
#include "common/wire/keys.h"
#include "common/wire/message.h"

/* Free both results with g_free(). */
char *decree_write(const char *node_name, const Nonce *nonce, guint64 run, const Guards *guards);
char *decree_sign(const char *decree, const Key *signing_key);

/* @signature may be NULL, which verifies nothing. */
bool decree_verify(const char *decree, const char *signature, const Keys *verifying_keys);

/* NULL unless @decree is well formed, and meant for this node and nonce. */
Guards *decree_read(const char *decree, const char *node_name, const Nonce *nonce, guint64 *run);
