#include "scheduler/core/extender/guests.h"

#include "scheduler/core/bodies.h"
#include "scheduler/core/cycle.h"
#include "scheduler/core/diagnosis.h"
#include "scheduler/core/duty.h"
#include "scheduler/core/extender/question.h"
#include "scheduler/core/nominees.h"
#include "scheduler/core/order.h"
#include "scheduler/core/placement.h"
#include "scheduler/core/writes.h"

#define RECHECK_US G_TIME_SPAN_MINUTE

/* A touch can lose to another write, so it is repeated, at doubling intervals, until kube-scheduler asks again. If it
 * never does, its own filters are what refuse the pod now, and it will see for itself when that changes. */
#define TOUCH_INTERVAL_US (2 * G_TIME_SPAN_SECOND)
enum {
    TOUCHES_MAX = 5
};

/* One block, so that g_free() frees it. */
struct Guest {
    bool refused, all_marked;
    guint touches;
    gint64 next_touch_us;
    guint count;
    guint8 marked[]; /* a bit for each node index below @count */
};

void guests_begin_attempt(Core *core, const Pod *pod)
{
    placement_begin(core->attempt, pod, NULL);
    core->attempt->volumes_checked = true;
}

Work *guests_admit(Core *core, PodState *pod)
{
    const guint count = core->ledger->columns.count;
    Work *work = duty_pod_work(pod);

    queue_remove(&core->queue, work);
    g_free(work->guest);
    work->guest = g_malloc0(sizeof(Guest) + count / 8 + 1);
    work->guest->count = count;
    return work;
}

void guests_mark(Work *work, const NodeState *node)
{
    if (node)
        work->guest->marked[node->index / 8] |= 1U << node->index % 8;
    else
        work->guest->all_marked = true;
}

static bool is_marked(const Guest *guest, guint index)
{
    return guest->all_marked || (index < guest->count && guest->marked[index / 8] & 1U << index % 8);
}

bool guests_was_steered(const PodState *pod, const NodeState *node)
{
    const Guest *guest = pod->work ? pod->work->guest : NULL;
    return guest && !guest->refused && is_marked(guest, node->index);
}

void guests_turn_away(Core *core, Work *work)
{
    work->guest->refused = true;
    queue_back_off(&core->queue, work, core_now(core));
    queue_park(&core->queue, core->ledger, work, diagnosis_cures(core->attempt), RECHECK_US);
}

static bool would_pass(Core *core, const Work *work)
{
    GPtrArray *nominees = nominees_enter(core, work_pod(work));
    bool passes = false;

    guests_begin_attempt(core, work_pod(work));
    placement_filter(core->attempt);
    FOR_EACH_FEASIBLE (index, core->attempt)
        passes |= is_marked(work->guest, index);
    nominees_leave(core, nominees);
    return passes;
}

static void touch(Core *core, Work *work)
{
    Guest *guest = work->guest;
    const gint64 now_us = core_now(core).steady_us;

    if (now_us < guest->next_touch_us) {
        queue_park(&core->queue, core->ledger, work, CHANGE_NODE, guest->next_touch_us - now_us);
    } else if (guest->touches < TOUCHES_MAX) {
        guest->next_touch_us = now_us + (TOUCH_INTERVAL_US << guest->touches++);
        writes_note(core, work, ACTION_PATCH_POD, body_touch(work_object(work)));
    }
}

void guests_try(Core *core, Work *work)
{
    /* The room that kube-scheduler has preempted for it is kept from berth's own pods too. */
    nominees_set(core, work, work_pod(work)->nominated_node);
    if (!work->guest->refused)
        return;
    if (cycle_is_held(core, work_pod(work), false))
        queue_park(&core->queue, core->ledger, work, CHANGE_SIGHT, RECHECK_US);
    else if (would_pass(core, work))
        touch(core, work);
    else
        guests_turn_away(core, work);
}

void guests_take_over(Core *core)
{
    g_autoptr(GPtrArray) refused = g_ptr_array_new();

    FOR_EACH_VALUE (Pod, pod, core->ledger->objects[KIND_POD]) {
        if (duty_is_pending(pod) && pod->waiting_message && strstr(pod->waiting_message, EXTENDER_MARK) &&
            !duty_has_pod(core, pod))
            g_ptr_array_add(refused, pod);
    }
    g_ptr_array_sort(refused, order_objects);
    FOR_EACH_PTR (const Pod, pod, refused) {
        Work *work = guests_admit(core, ledger_pod(core->ledger, pod->meta.uid));
        work->guest->refused = work->guest->all_marked = true;
        duty_resume(core, work);
    }
}
