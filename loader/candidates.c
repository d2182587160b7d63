/* The record of where the search looked, and what it met there. */
#include "search.h"

#include <string.h>

/* Returns the outcome's name for JSON, then a NUL and its description for people. */
static const char *outcome_words(cudl_outcome outcome)
{
    switch (outcome) {
    case CUDL_OUTCOME_ABSENT:
        return "absent\0no such file";
    case CUDL_OUTCOME_LOADED:
        return "loaded\0loaded";
    case CUDL_OUTCOME_ADOPTED:
        return "adopted\0already loaded by this process";
    case CUDL_OUTCOME_STUB:
        return "stub\0the toolkit's stub, which is only for linking";
    case CUDL_OUTCOME_DANGLING_LINK:
        return "dangling_link\0a link to nothing";
    case CUDL_OUTCOME_EMPTY:
        return "empty\0an empty file";
    case CUDL_OUTCOME_NOT_A_LIBRARY:
        return "not_a_library\0not a library";
    case CUDL_OUTCOME_WRONG_ARCHITECTURE:
        return "wrong_architecture\0a library for 32-bit programs or another processor";
    case CUDL_OUTCOME_NOT_A_DRIVER:
        return "not_a_driver\0a library, but not a CUDA driver";
    case CUDL_OUTCOME_CONFLICT:
        return "conflict\0already loaded, but not the driver that was asked for";
    case CUDL_OUTCOME_FORWARDER:
        return "forwarder\0cudl's own library, which passes calls on to the real driver";
    case CUDL_OUTCOME_UNLOADABLE:
        break;
    }
    return "unloadable\0the system loader refused it";
}

_Static_assert(sizeof((struct cudli_search *)0)->text / 4 > CUDLI_PATH_MAX, "room for the driver");

static uint16_t keep_text(struct cudli_search *search, const char *text)
{
    size_t offset = search->text_length;
    CUDLI_ASSERT(offset + strlen(text) < sizeof search->text);
    memcpy(search->text + offset, text, strlen(text) + 1);
    search->text_length += strlen(text) + 1;
    return (uint16_t)offset;
}

void cudli_candidate_add(struct cudli_search *search, const char *path, cudl_outcome outcome,
                         const char *reason)
{
    /*
     * Absent files may fill half of the record, and rejected files three quarters. So a very long
     * search path cannot crowd out a rejected file, or the driver.
     */
    bool driver = outcome == CUDL_OUTCOME_LOADED || outcome == CUDL_OUTCOME_ADOPTED;
    size_t quarters = driver ? 4 : 3 - (size_t)(outcome == CUDL_OUTCOME_ABSENT);
    size_t needed = search->text_length + strlen(path) + strlen(reason) + 2;
    if (search->candidate_count >= CUDLI_CANDIDATES_MAX / 4 * quarters ||
        needed > sizeof search->text / 4 * quarters)
        return;
    size_t index = search->candidate_count++;
    search->candidates[index].outcome = outcome;
    search->candidates[index].path = keep_text(search, path);
    search->candidates[index].reason = keep_text(search, reason);
    cudli_log(CUDL_LOG_INFO, "%s: %s", path, cudli_candidate_at(search, index).detail);
}

bool cudli_candidate_seen(const struct cudli_search *search, const char *path)
{
    for (size_t i = 0; i < search->candidate_count; i++)
        if (strcmp(search->text + search->candidates[i].path, path) == 0)
            return true;
    return false;
}

cudl_candidate cudli_candidate_at(const struct cudli_search *search, size_t index)
{
    const char *name = outcome_words(search->candidates[index].outcome);
    const char *reason = search->text + search->candidates[index].reason;
    return (cudl_candidate){
        .size = sizeof(cudl_candidate),
        .path = search->text + search->candidates[index].path,
        .name = name,
        .detail = reason[0] ? reason : name + strlen(name) + 1,
        .outcome = search->candidates[index].outcome,
    };
}
