/* The class factory through which the runtime obtains a profiler's one callback object. */
#ifndef CORSCOPE_CLASS_FACTORY_H
#define CORSCOPE_CLASS_FACTORY_H

#include <corscope/profiler_callback.h>

/* The profiler defines this function, and the runtime looks it up by name. */
__attribute__((visibility("default"))) HRESULT DllGetClassObject(const GUID *class_id,
                                                                 const GUID *iid, void **object);

/* The factory does not count references, so give it static storage. */
typedef struct corscope_factory {
    IClassFactory factory;
    ICorProfilerCallback *profiler;
} corscope_factory;

static inline HRESULT corscope_factory_query(IClassFactory *self, const GUID *iid, void **object)
{
    bool known =
        corscope_guid_equal(iid, &IID_IUnknown) || corscope_guid_equal(iid, &IID_IClassFactory);
    *object = known ? self : NULL;
    return known ? S_OK : E_NOINTERFACE;
}

static inline uint32_t corscope_factory_reference_count(IClassFactory *self)
{
    (void)self;
    return 1;
}

static inline HRESULT corscope_factory_create(IClassFactory *self, IUnknown *outer, const GUID *iid,
                                              void **object)
{
    ICorProfilerCallback *profiler = ((corscope_factory *)self)->profiler;
    *object = NULL;
    return outer ? CLASS_E_NOAGGREGATION : profiler->vtbl->QueryInterface(profiler, iid, object);
}

static inline HRESULT corscope_factory_lock(IClassFactory *self, BOOL lock)
{
    (void)self;
    (void)lock;
    return S_OK;
}

/* DllGetClassObject calls this with the profiler for the class, and returns its result. */
static inline HRESULT corscope_factory_for(corscope_factory *factory,
                                           ICorProfilerCallback *profiler, const GUID *iid,
                                           void **object)
{
    static const IClassFactoryVtbl vtbl = {corscope_factory_query, corscope_factory_reference_count,
                                           corscope_factory_reference_count,
                                           corscope_factory_create, corscope_factory_lock};
    factory->factory.vtbl = &vtbl;
    factory->profiler = profiler;
    return corscope_factory_query(&factory->factory, iid, object);
}

#endif
