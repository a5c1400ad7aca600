#include "scheduler/core/extender/question.h"

#include "common/text.h"

static const char *const verb_names[] = { "filter", "prioritize", "preempt", "bind" };
G_STATIC_ASSERT(G_N_ELEMENTS(verb_names) == VERB_COUNT);

const char *verb_name(Verb verb)
{
    return verb_names[verb];
}

static const char *metadata_of(const cJSON *object, const char *key)
{
    return json_get_string(json_get(object, "metadata"), key);
}

const char *question_victim_uid(const cJSON *victim)
{
    const char *uid = json_get_string(victim, "UID");
    return uid ? uid : metadata_of(victim, "uid");
}

static bool add_candidate(Question *question, const char *name, const cJSON *details, const char *field, GError **error)
{
    const Candidate candidate = { name, details };

    if (!name)
        return error_set(error, BERTH_ERROR_INVALID, "%s: expected a node's name", field);
    g_array_append_val(question->candidates, candidate);
    return true;
}

/* Which of the two forms comes depends on nodeCacheCapable, here and in read_victims(). */
static bool read_nodes(Question *question, GError **error)
{
    const cJSON *names = json_get(question->arguments, "NodeNames");
    const cJSON *nodes = names ? names : json_get(json_get(question->arguments, "Nodes"), "items"), *node = NULL;

    if (!cJSON_IsArray(nodes))
        return error_set(error, BERTH_ERROR_INVALID, "expected a list in NodeNames or in Nodes.items");
    cJSON_ArrayForEach (node, nodes) {
        if (names ? !add_candidate(question, cJSON_GetStringValue(node), NULL, "NodeNames", error)
                  : !add_candidate(question, metadata_of(node, "name"), node, "Nodes.items", error))
            return false;
    }
    return true;
}

static bool has_victims(const cJSON *details)
{
    const cJSON *pods = json_get(details, "Pods"), *pod = NULL;

    cJSON_ArrayForEach (pod, pods) {
        if (!question_victim_uid(pod))
            return false;
    }
    return cJSON_IsArray(pods);
}

static bool read_victims(Question *question, GError **error)
{
    const char *field =
        json_get(question->arguments, "NodeNameToMetaVictims") ? "NodeNameToMetaVictims" : "NodeNameToVictims";
    const cJSON *nodes = json_get(question->arguments, field), *node = NULL;

    if (!cJSON_IsObject(nodes))
        return error_set(error, BERTH_ERROR_INVALID, "expected NodeNameToMetaVictims or NodeNameToVictims");
    cJSON_ArrayForEach (node, nodes) {
        if (!has_victims(node))
            return error_set(error, BERTH_ERROR_INVALID, "%s: expected Pods, each with a UID", field);
        if (!add_candidate(question, node->string, node, field, error))
            return false;
    }
    return true;
}

static bool read_candidates(Question *question, GError **error)
{
    switch (question->verb) {
    case VERB_BIND:
        return add_candidate(question, json_get_string(question->arguments, "Node"), NULL, "Node", error);
    case VERB_PREEMPT:
        return read_victims(question, error);
    default:
        return read_nodes(question, error);
    }
}

static bool read_pod(Question *question, GError **error)
{
    const bool binds = question->verb == VERB_BIND;

    question->pod_uid = binds ? json_get_string(question->arguments, "PodUID")
                              : metadata_of(json_get(question->arguments, "Pod"), "uid");
    return question->pod_uid ||
           error_set(error, BERTH_ERROR_INVALID, "expected %s", binds ? "PodUID" : "Pod.metadata.uid");
}

Question *question_parse(Verb verb, cJSON *arguments, GError **error)
{
    Question *question = g_new(Question, 1);

    *question =
        (Question){ .verb = verb, .arguments = arguments, .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate)) };
    if (read_pod(question, error) && read_candidates(question, error))
        return question;
    question_free(question);
    return NULL;
}

void question_free(Question *question)
{
    cJSON_Delete(question->arguments);
    g_array_unref(question->candidates);
    atom_unref(question->bound_version);
    g_free(question);
}

cJSON *question_fail(const Question *question, const char *format, ...)
{
    /* These two have no place for an error. Saying nothing prefers no node, and allows no eviction. */
    if (question->verb == VERB_PRIORITIZE)
        return cJSON_CreateArray();
    if (question->verb == VERB_PREEMPT)
        return cJSON_CreateObject();

    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) message = g_string_new(EXTENDER_MARK);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(message->str);
    cJSON *answer = cJSON_CreateObject();
    json_add_string(answer, "Error", printable);
    return answer;
}
