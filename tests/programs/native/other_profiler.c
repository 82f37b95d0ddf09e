/* Stands in for an APM agent: it takes the main profiler slot, and reports at exit what it saw. */
#include <corscope/clr.h>
#include <stdatomic.h>
#include <stdio.h>

static ICorProfilerCallbackVtbl vtbl;
static ICorProfilerCallback profiler = {&vtbl};
static atomic_uint compilations;

static HRESULT initialize(ICorProfilerCallback *self, IUnknown *unknown)
{
    (void)self;
    ICorProfilerInfo *info;
    if (!corscope_query_info(unknown, &info))
        return E_FAIL;
    return info->vtbl->SetEventMask(info, COR_PRF_MONITOR_JIT_COMPILATION | COR_PRF_ENABLE_REJIT);
}

static HRESULT compiling(ICorProfilerCallback *self, FunctionID function, BOOL may_block)
{
    (void)self, (void)function, (void)may_block;
    compilations++;
    return S_OK;
}

static HRESULT shut_down(ICorProfilerCallback *self)
{
    (void)self;
    printf("the other profiler saw %u compilations\n", compilations);
    return fflush(stdout) == 0 ? S_OK : E_FAIL;
}

HRESULT DllGetClassObject(const GUID *class_id, const GUID *iid, void **object)
{
    (void)class_id;
    static corscope_factory factory;
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.JITCompilationStarted = compiling;
    vtbl.Shutdown = shut_down;
    return corscope_factory_for(&factory, &profiler, iid, object);
}
