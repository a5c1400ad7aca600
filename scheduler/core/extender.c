/* When a question can be answered, and what becomes of a bind. The verdicts themselves are in extender/verbs.c. */
#include "scheduler/core/extender.h"

#include "scheduler/core/allocation/offer.h"
#include "scheduler/core/binder.h"
#include "scheduler/core/cycle.h"
#include "scheduler/core/duty.h"
#include "scheduler/core/extender/guests.h"
#include "scheduler/core/extender/verbs.h"
#include "scheduler/core/grace.h"
#include "scheduler/core/nominees.h"
#include "scheduler/core/placement.h"

/* kube-scheduler places nothing else while it waits for a filter. Its binds run beside each other. */
#define PATIENCE_US (2 * G_TIME_SPAN_SECOND)
#define BIND_PATIENCE_US (20 * G_TIME_SPAN_SECOND)

typedef struct {
    guint64 ticket;
    cJSON *body;
} Answer;

/* Either the answer, or what it waits for. */
typedef struct {
    cJSON *body;
    const char *awaited;
} Progress;

static Progress done(cJSON *body)
{
    return (Progress){ .body = body };
}

static Progress wait_for(const char *awaited)
{
    return (Progress){ .awaited = awaited };
}

static cJSON *give_verdict(Core *core, const Question *question, PodState *pod)
{
    switch (question->verb) {
    case VERB_FILTER:
        return verb_filter(core, question, pod);
    case VERB_PRIORITIZE:
        return verb_prioritize(core, question);
    case VERB_PREEMPT:
        return verb_preempt(core, question, pod);
    default:
        return verb_check_bind(core, question, pod);
    }
}

static bool has_reservation(const Attempt *attempt)
{
    FOR_EACH_FEASIBLE (index, attempt) {
        if (placement_reservation(attempt, index))
            return true;
    }
    return false;
}

/* As in berth's own cycle, the ledger is charged only once the nominees are out of it again. */
static Progress attempt_for(Core *core, Question *question, PodState *pod)
{
    Attempt *attempt = core->attempt;
    GPtrArray *nominees = nominees_enter(core, pod->occupant.pod);

    guests_begin_attempt(core, pod->occupant.pod);
    placement_filter(attempt);
    const bool too_soon = question->verb == VERB_FILTER && attempt->awaited && !has_reservation(attempt);
    cJSON *verdict = too_soon ? NULL : give_verdict(core, question, pod);
    NodeState *node = verdict || too_soon ? NULL : ledger_node(core->ledger, question_candidate(question, 0)->name);
    const Draws draws = node ? offer_to_draws(attempt, offer_at(attempt, node->index)) : (Draws){ 0 };
    nominees_leave(core, nominees);

    if (!node)
        return too_soon ? wait_for("a reservation of the pod's to be placed") : done(verdict);
    atom_unref(question->bound_version);
    question->bound_version = atom_ref(pod->occupant.pod->meta.version);
    binder_bind_pod(core, pod, node, draws);
    return wait_for("the Binding to show");
}

static cJSON *answer_for_settled(const Question *question, const Pod *pod)
{
    if (!pod->node_name)
        return question_fail(question, "the pod has ended, or is being deleted");
    if (question->verb == VERB_BIND && g_str_equal(pod->node_name, question_candidate(question, 0)->name))
        return cJSON_CreateObject();
    return question_fail(question, "the pod is bound to %s already", pod->node_name);
}

static Progress advance(Core *core, Question *question)
{
    Atom uid = atom_find(question->pod_uid);
    PodState *state = uid ? ledger_pod(core->ledger, uid) : NULL;
    if (!state)
        return question->bound_version ? done(question_fail(question, "the pod is gone")) : wait_for("the pod to show");

    const Pod *pod = state->occupant.pod;
    if (!duty_is_pending(pod))
        return done(answer_for_settled(question, pod));
    if (duty_has_pod(core, pod))
        return done(question_fail(question, "berth itself answers to %s; give kube-scheduler's profile another name",
                                  pod->scheduler_name));
    if (grace_holds(core, pod))
        return done(question_fail(question, "no host port is given out until the agents have had time to report"));
    if (state->work && state->work->write.purpose)
        return wait_for("a write to the pod to end");
    /* A Binding that only lost to a new version is made again, for that version. */
    if (question->bound_version && question->bound_version == pod->meta.version)
        return done(question_fail(question, "a port has just been taken, or the Binding was refused; see the events"));
    if (!core_can_answer(core) || cycle_is_held(core, pod, false))
        return wait_for("the leader to catch up");
    return attempt_for(core, question, state);
}

static void finish(Desk *desk, Question *question, cJSON *body)
{
    const Answer answer = { question->ticket, body };

    g_queue_push_tail(&desk->answers, g_memdup2(&answer, sizeof answer));
    question_free(question);
}

/* Takes @question. A Binding that is given up on stays charged until its own write ends. */
static void consider(Core *core, Question *question)
{
    const Progress progress = advance(core, question);

    if (progress.body)
        finish(&core->desk, question, progress.body);
    else if (core_now(core).steady_us >= question->deadline_us)
        finish(&core->desk, question, question_fail(question, "still waiting for %s", progress.awaited));
    else
        g_queue_push_tail(&core->desk.questions, question);
}

bool core_can_answer(const Core *core)
{
    return core_may_write(core) && core->fence.raised;
}

bool core_ask(Core *core, Verb verb, cJSON *arguments, guint64 ticket, Now now, GError **error)
{
    Question *question = question_parse(verb, arguments, error);
    if (!question)
        return false;

    core->ledger->now = now;
    question->ticket = ticket;
    question->deadline_us = now.steady_us + (verb == VERB_BIND ? BIND_PATIENCE_US : PATIENCE_US);
    consider(core, question);
    return true;
}

bool core_has_answer(const Core *core)
{
    return core->desk.answers.length > 0;
}

cJSON *core_take_answer(Core *core, guint64 *ticket)
{
    g_autofree Answer *answer = g_queue_pop_head(&core->desk.answers);

    if (!answer)
        return NULL;
    *ticket = answer->ticket;
    return answer->body;
}

void desk_run(Core *core)
{
    core->desk.has_news = false;
    for (guint left = core->desk.questions.length; left > 0; left--)
        consider(core, g_queue_pop_head(&core->desk.questions));
}

void desk_close(Core *core)
{
    for (Question *question; (question = g_queue_pop_head(&core->desk.questions));)
        finish(&core->desk, question, question_fail(question, "this replica no longer leads"));
}

void desk_clear(Desk *desk)
{
    for (Answer *answer; (answer = g_queue_pop_head(&desk->answers)); g_free(answer))
        cJSON_Delete(answer->body);
}
