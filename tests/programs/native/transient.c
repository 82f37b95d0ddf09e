/* A library that is loaded and unloaded all the time. WORK gives each build a name of its own. */
#ifndef WORK
#define WORK transient_unnamed
#endif

static volatile unsigned sink;

__attribute__((noinline)) static void WORK(void)
{
    for (int i = 0; i < 100000; i++)
        sink = sink * 31 + 1;
}

void transient_work(void)
{
    WORK();
    sink++;
}
