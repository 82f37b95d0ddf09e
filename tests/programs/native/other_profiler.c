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

static uint32_t count_reference(IClassFactory *self)
{
    (void)self;
    return 1;
}

static HRESULT create(IClassFactory *self, IUnknown *outer, const GUID *iid, void **object)
{
    (void)self, (void)outer;
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.JITCompilationStarted = compiling;
    vtbl.Shutdown = shut_down;
    return vtbl.QueryInterface(&profiler, iid, object);
}

HRESULT DllGetClassObject(const GUID *class_id, const GUID *iid, void **object)
{
    (void)class_id, (void)iid;
    static const IClassFactoryVtbl factory_vtbl = {
        .AddRef = count_reference, .Release = count_reference, .CreateInstance = create};
    static IClassFactory factory = {&factory_vtbl};
    *object = &factory;
    return S_OK;
}
