/* The library's one export, and the class factory that it hands to the runtime. */
#include "agent/callbacks.h"
#include "recording/agent_protocol.h"

static HRESULT query_interface(IClassFactory *self, const GUID *iid, void **object)
{
    bool known =
        corscope_guid_equal(iid, &IID_IUnknown) || corscope_guid_equal(iid, &IID_IClassFactory);
    *object = known ? self : NULL;
    return known ? S_OK : E_NOINTERFACE;
}

static uint32_t count_reference(IClassFactory *self)
{
    (void)self;
    return 1;
}

static HRESULT create_instance(IClassFactory *self, IUnknown *outer, const GUID *iid, void **object)
{
    (void)self;
    *object = NULL;
    if (outer)
        return CLASS_E_NOAGGREGATION;
    ICorProfilerCallback *callbacks = callbacks_object();
    return callbacks->vtbl->QueryInterface(callbacks, iid, object);
}

static HRESULT lock_server(IClassFactory *self, BOOL lock)
{
    (void)self, (void)lock;
    return S_OK;
}

__attribute__((visibility("default"))) HRESULT DllGetClassObject(const GUID *class_id,
                                                                 const GUID *iid, void **object);

HRESULT DllGetClassObject(const GUID *class_id, const GUID *iid, void **object)
{
    static const GUID agent_class = AGENT_CLSID;
    static const IClassFactoryVtbl vtbl = {query_interface, count_reference, count_reference,
                                           create_instance, lock_server};
    static IClassFactory factory = {&vtbl};
    *object = NULL;
    if (!corscope_guid_equal(class_id, &agent_class))
        return CLASS_E_CLASSNOTAVAILABLE;
    return query_interface(&factory, iid, object);
}
