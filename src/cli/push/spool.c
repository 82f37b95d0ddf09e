#include "cli/push/spool.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

#include <unistd.h>

#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (60 * NS_PER_S)

void spool_open(struct spool *spool, const struct destination *destination,
                bool (*should_stop)(void *context), void *context)
{
    *spool = (struct spool){.destination = destination,
                            .connection = {.should_stop = should_stop, .context = context}};
    connection_open(&spool->connection, destination);
}

void spool_add(struct spool *spool, const struct recording *recording, uint64_t unix_time)
{
    struct buffer *uploads = uploads_of(recording, spool->destination, unix_time, &spool->history);
    for (size_t i = 0; i < arrlenu(uploads); i++) {
        spool->bytes += uploads[i].size;
        arrput(spool->waiting, uploads[i]);
    }
    arrfree(uploads);
}

static void remove_oldest(struct spool *spool)
{
    spool->bytes -= spool->waiting->size;
    buffer_free(spool->waiting);
    arrdel(spool->waiting, 0);
}

void spool_limit(struct spool *spool, size_t bytes)
{
    for (; spool->bytes > bytes; spool->lost++)
        remove_oldest(spool);
}

/* The pause is partly random, so that many clients do not all retry at the same time. */
static uint64_t pause_after(unsigned failures, uint64_t asked)
{
    uint64_t pause = FIRST_PAUSE_NS << (failures < 10 ? failures : 10);
    pause = pause < LONGEST_PAUSE_NS ? pause : LONGEST_PAUSE_NS;
    pause -= hash_u64(now_ns() + (uint64_t)getpid()) % (pause / 2);
    return asked < pause ? pause : asked < 5 * LONGEST_PAUSE_NS ? asked : 5 * LONGEST_PAUSE_NS;
}

static bool is_new(struct spool *spool, const char *reason)
{
    char *without_numbers = text_without_figures(reason);
    bool differs = !spool->last_said || strcmp(spool->last_said, without_numbers) != 0;
    free(spool->last_said);
    spool->last_said = without_numbers;
    return differs;
}

void spool_try(struct spool *spool)
{
    const char *url = spool->destination->url;
    struct outcome outcome = connection_send(&spool->connection, buffer_span(spool->waiting));
    if (outcome.kind == UPLOAD_POSTPONED) {
        if (!spool->failures)
            say("cannot push to %s: %s Trying again.", url, outcome.reason);
        spool->next_try = now_ns() + pause_after(spool->failures++, outcome.retry_after);
    } else {
        if (outcome.kind == UPLOAD_REFUSED && is_new(spool, outcome.reason))
            say("%s did not take a profile: %s", url, outcome.reason);
        else if (outcome.kind == UPLOAD_TAKEN && spool->failures)
            say("%s takes profiles again.", url);
        ++*(outcome.kind == UPLOAD_TAKEN ? &spool->sent : &spool->lost);
        spool->failures = 0;
        remove_oldest(spool);
    }
    free(outcome.reason);
}

void spool_close(struct spool *spool)
{
    const char *url = spool->destination->url;
    spool_limit(spool, 0);
    if (spool->lost)
        say("pushed %zu of %zu profiles to %s.", spool->sent, spool->sent + spool->lost, url);
    else if (spool->sent)
        say("pushed %zu profile%s to %s.", spool->sent, plural(spool->sent), url);
    connection_close(&spool->connection);
    arrfree(spool->waiting);
    free(spool->last_said);
    free_strings(spool->history.said);
    free_strings(spool->history.routes);
}
