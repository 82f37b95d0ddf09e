#include "agent/channel.h"
#include "agent/collectors/collector.h"
#include "agent/settings.h"

static const struct collector *const collectors[] = {&cpu_collector};

static const struct collector *running[COUNT_OF(collectors)];
static size_t running_count;

void collectors_start(const char *settings)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct span value = settings_find(settings, collectors[i]->setting);
        if (!value.data)
            continue;
        const char *obstacle = collectors[i]->start(value);
        if (obstacle)
            channel_note(obstacle);
        else
            running[running_count++] = collectors[i];
    }
}

void collectors_stop(void)
{
    for (size_t i = running_count; i-- > 0;)
        running[i]->stop();
}

bool collectors_flush(void)
{
    bool drained = true;
    for (size_t i = 0; i < running_count; i++)
        drained &= running[i]->flush();
    return drained;
}

bool collectors_release(void)
{
    bool idle = true;
    while (running_count > 0)
        idle &= running[--running_count]->release();
    return idle;
}
