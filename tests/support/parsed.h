/* Model objects from YAML, and assertions on text. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "scheduler/model/reservation.h"

/* The name is "x" and the UID "u" unless the YAML has its own. It stays valid until parsed_teardown(). */
const void *parsed(Kind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A cmocka teardown. Frees those objects, and fails unless every atom and shared block went with them. */
int parsed_teardown(void **state);

#define PARSED_TEST(test) cmocka_unit_test_teardown(test, parsed_teardown)

/* These fail unless the value reads as @expected: "cpu=500m memory=1Gi", "80/TCP 53/UDP". */
void assert_resources(Resources resources, const char *expected);
void assert_ports(Ports ports, const char *expected);

/* Fails unless @text is there and has @part in it. */
void assert_mentions(const char *text, const char *part);
