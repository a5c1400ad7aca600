/* A reservation's status over time: spending, expiry, collection and moves. */
#include "tests/support/world.h"

#define SECOND G_TIME_SPAN_SECOND
#define GATE(name, spec) RESERVATION(name, "app: x", "cpu: 1", PORT(9000), spec)

static const char *intact_reason(World *world, const char *name)
{
    const Condition *intact = reservation_condition(world_reservation(world, name), "Intact");
    return intact ? intact->reason : "";
}

static void test_expiry_is_announced_and_on_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("r", "ttl: 100s"));
    world_wait(world, 89 * SECOND);
    assert_int_equal(world_count_events(world, "ReservationExpiring", ""), 0);
    world_wait(world, 10 * SECOND);
    assert_int_equal(world_count_events(world, "ReservationExpiring", "expires in"), 1);
    assert_string_equal(world_status_of(world, "r"), "Available on n1");
    world_wait(world, SECOND + SECOND / 2);
    assert_string_equal(world_status_of(world, "r"), "Failed on n1");
    assert_int_equal(world_count_events(world, "ReservationExpired", "expired at"), 1);
}

static void test_the_default_ttl_gives_way_to_expires(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("r", "ttl: 24h, expires: '2099-01-01T00:00:00Z'"));
    world_wait(world, 2 * G_TIME_SPAN_DAY);
    assert_string_equal(world_status_of(world, "r"), "Available on n1");
}

static void test_ended_reservations_are_collected(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 1", "") RESERVATION("used", "app: x", "cpu: 1", "", ""));
    world_add(world, POD("p", "app: x", "cpu: 1", "", ""));
    world_add(world, NODE("n2", "cpu: 4", "") GATE("stranded", ""));
    world_delete(world, KIND_NODE, "n2");
    assert_string_equal(world_status_of(world, "stranded"), "Failed on n2");
    world_wait(world, 130 * SECOND);
    assert_null(world_find(world, KIND_RESERVATION, "stranded"));
    world_wait(world, 23 * G_TIME_SPAN_HOUR);
    assert_string_equal(world_status_of(world, "used"), "Succeeded on n1");
    world_wait(world, 2 * G_TIME_SPAN_HOUR);
    assert_null(world_find(world, KIND_RESERVATION, "used"));
}

static void test_a_spent_reservation_of_ports_outlasts_its_owner(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("used", "") POD("p", "app: x", "", PORT(9000), ""));
    world_wait(world, 3 * G_TIME_SPAN_DAY);
    assert_string_equal(world_status_of(world, "used"), "Succeeded on n1");
    world_delete(world, KIND_POD, "p");
    world_wait(world, 130 * SECOND);
    assert_null(world_find(world, KIND_RESERVATION, "used"));
}

static void test_owners_that_cannot_be_read_admit_nobody(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") RESERVATION("r", "app: [x]", "", PORT(80), ""));
    world_add(world, POD("p", "app: x", "", PORT(80), ""));
    world_assert_waits(world, "p", "port 80/TCP is held by reservation r");
    assert_int_equal(world_count_events(world, "InvalidOwners", "matchLabels"), 1);
}

static void test_a_node_that_is_only_late_fails_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, "{kind: Reservation, metadata: {name: r}, spec: {owners: [{object: {name: p}}], template: {spec: "
                     "{containers: [{}]}}},"
                     " status: {phase: Available, nodeName: n1}}");
    world_wait(world, 5 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Available on n1");
    world_wait(world, 6 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Failed on n1");
}

static void test_an_owner_that_finished_unseen_still_spent_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("r", ""));
    g_autofree char *pod = g_strdup_printf(
        "{kind: Pod, metadata: {name: p, labels: {app: x}, annotations: {" ANNOTATION_ALLOCATED
        ": '{\"name\":\"r\",\"uid\":\"%s\"}'}}, spec: {nodeName: n1, containers: [{}]}, status: {phase: Succeeded}}",
        world_reservation(world, "r")->meta.uid);
    world_add(world, pod);
    assert_string_equal(world_status_of(world, "r"), "Succeeded on n1");
    assert_string_equal(world_owners_of(world, "r"), "p");
}

static void test_edited_ports_are_not_held(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("r", "") POD("web", "", "", PORT(80), ""));
    world_add(world, RESERVATION("r", "app: x", "cpu: 3", PORT(80) "," PORT(81), ""));
    world_restart(world);
    world_add(world, POD("old-port", "", "", PORT(9000), "") POD("new-port", "", "cpu: 3", PORT(81), ""));
    world_assert_waits(world, "old-port", "port 9000/TCP is held by reservation r");
    assert_string_equal(world_node_of(world, "new-port"), "n1");
    assert_true(world_count_events(world, "TemplateIgnored", "") > 0);
}

static void test_a_reservation_of_ports_alone_is_not_resized_either(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") RESERVATION("r", "app: x", "", PORT(80), ""));
    world_add(world, RESERVATION("r", "app: x", "cpu: 100", PORT(80), ""));
    world_add(world, POD("p", "", "cpu: 4", "", ""));
    assert_string_equal(world_node_of(world, "p"), "n1");
}

static void test_another_schedulers_reservation_is_left_pending(G_GNUC_UNUSED void **state)
{
    static const char text[] =
        NODE("n1", "cpu: 4", "") "---\n{kind: Reservation, metadata: {name: r}, spec: {owners: [{object: {name: p}}],"
                                 " template: {spec: {schedulerName: koord-scheduler, containers: [{}]}}}}";
    Config config = config_defaults();

    for (int compat = 0; compat <= 1; compat++) {
        config.koordinator_compat = compat;
        g_autoptr(World) world = world_new(&config);
        world_add(world, text);
        assert_string_equal(world_status_of(world, "r"), compat ? "Available on n1" : "Pending");
    }
}

static World *with_taken_port(const char *reservation)
{
    Config config = config_defaults();
    config.relocate_after_us = 10 * SECOND;
    config.stale_after_us = G_TIME_SPAN_DAY;

    World *world = world_new(&config);
    world_add(world, NODE("n1", "cpu: 4", ""));
    world_observe(world, "n1", 1LL << 35);
    world_add(world, reservation);
    world_open(world, "n1", "9000", "intruder", NULL);
    return world;
}

static void test_a_spoiled_reservation_moves_and_does_not_bounce(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = with_taken_port(GATE("r", ""));

    world_wait(world, 30 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Available on n1");
    assert_string_equal(intact_reason(world, "r"), "ReservedPortTaken");

    world_add(world, NODE("n2", "cpu: 4", ""));
    world_observe(world, "n2", 1LL << 35);
    world_wait(world, 6 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Available on n2");
    assert_string_equal(intact_reason(world, "r"), "Intact");
    assert_int_equal(world_count_events(world, "Relocated", "intruder"), 1);

    /* An intruder that follows it gets ever fewer moves out of it. */
    const char *here = "n2", *there = "n1";
    for (gint64 patience = 40; patience <= 160; patience *= 2) {
        g_autofree char *stays = g_strconcat("Available on ", here, NULL);
        g_autofree char *moved = g_strconcat("Available on ", there, NULL);
        const char *left = here;

        world_close(world, there, world->last_socket);
        world_open(world, here, "9000", "intruder", NULL);
        world_wait(world, (patience - 2) * SECOND);
        assert_string_equal(world_status_of(world, "r"), stays);
        world_wait(world, 9 * SECOND);
        assert_string_equal(world_status_of(world, "r"), moved);
        here = there;
        there = left;
    }
}

static void test_a_pinned_or_used_reservation_stays(G_GNUC_UNUSED void **state)
{
    static const char *const rows[] = {
        RESERVATION_WITH("r", "", "app: x", "cpu: 1", PORT(9000), "nodeName: n1", ""),
        GATE("r", "allocateOnce: false") POD("p", "app: x", "cpu: 1", "", ""),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(World) world = with_taken_port(rows[i]);
        world_add(world, NODE("n2", "cpu: 4", ""));
        world_wait(world, 60 * SECOND);
        assert_string_equal(world_status_of(world, "r"), "Available on n1");
    }
}

static void test_a_cordon_moves_it_once_it_has_lasted(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") GATE("r", ""));
    world_add(world, NODE("n1", "cpu: 4", "unschedulable: true") NODE("n2", "cpu: 4", ""));
    world_wait(world, 55 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Available on n1");
    assert_string_equal(intact_reason(world, "r"), "NodeCordoned");
    world_wait(world, 10 * SECOND);
    assert_string_equal(world_status_of(world, "r"), "Available on n2");
}

static void test_of_two_starved_only_as_many_move_as_must(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new(NULL);

    world_add(world, NODE("n1", "cpu: 4", "") RESERVATION("a", "app: x", "cpu: 2", "", "")
                         RESERVATION("b", "app: y", "cpu: 2", "", ""));
    world_add(world, NODE("n2", "cpu: 8", "") POD("squatter", "", "cpu: 1", "", "nodeName: n1"));
    world_wait(world, 200 * SECOND);
    assert_string_equal(world_status_of(world, "a"), "Available on n2");
    assert_string_equal(world_status_of(world, "b"), "Available on n1");
    assert_string_equal(intact_reason(world, "b"), "Intact");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expiry_is_announced_and_on_time),
        cmocka_unit_test(test_the_default_ttl_gives_way_to_expires),
        cmocka_unit_test(test_ended_reservations_are_collected),
        cmocka_unit_test(test_a_spent_reservation_of_ports_outlasts_its_owner),
        cmocka_unit_test(test_owners_that_cannot_be_read_admit_nobody),
        cmocka_unit_test(test_a_node_that_is_only_late_fails_nothing),
        cmocka_unit_test(test_an_owner_that_finished_unseen_still_spent_it),
        cmocka_unit_test(test_edited_ports_are_not_held),
        cmocka_unit_test(test_a_reservation_of_ports_alone_is_not_resized_either),
        cmocka_unit_test(test_another_schedulers_reservation_is_left_pending),
        cmocka_unit_test(test_a_spoiled_reservation_moves_and_does_not_bounce),
        cmocka_unit_test(test_a_pinned_or_used_reservation_stays),
        cmocka_unit_test(test_a_cordon_moves_it_once_it_has_lasted),
        cmocka_unit_test(test_of_two_starved_only_as_many_move_as_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
