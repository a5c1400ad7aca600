#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/uplink/cadence.h"

#define START_US G_TIME_SPAN_HOUR

static Cadence settled(void)
{
    Cadence cadence = { .heartbeat_us = 2500 * G_TIME_SPAN_MILLISECOND, .usage_period_us = 10 * G_TIME_SPAN_SECOND };

    cadence_note_report(&cadence, START_US);
    cadence_note_usage(&cadence, false, START_US);
    return cadence;
}

static void at_rest_usage_shares_every_fourth_heartbeat(G_GNUC_UNUSED void **state)
{
    Cadence cadence = settled();

    for (int beat = 1; beat <= 40; beat++) {
        const gint64 now_us = cadence_due_us(&cadence, false);
        assert_int_equal(now_us, START_US + beat * cadence.heartbeat_us);
        assert_int_equal(cadence_wants_usage(&cadence, now_us), beat % 4 == 0);
        if (beat % 4 == 0)
            cadence_note_usage(&cadence, false, now_us);
        cadence_note_report(&cadence, now_us);
    }
}

static void news_goes_at_once_until_it_flaps(G_GNUC_UNUSED void **state)
{
    Cadence cadence = settled();
    gint64 now_us = START_US;

    cadence.usage_at_us = G_MAXINT64;
    for (int report = 0; report < 1000; report++) {
        assert_true(cadence_due_us(&cadence, true) <= now_us);
        cadence_note_report(&cadence, now_us);
    }
    for (int report = 0; report < 200; report++) {
        now_us = cadence_due_us(&cadence, true);
        cadence_note_report(&cadence, now_us);
    }
    assert_int_equal(now_us, START_US + 10 * G_TIME_SPAN_SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_rest_usage_shares_every_fourth_heartbeat),
        cmocka_unit_test(news_goes_at_once_until_it_flaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
