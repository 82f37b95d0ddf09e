/* Calls, through the loaded agent's table, each callback that CoreCLR on Linux never raises. */
#include "shared/format/agent_protocol.h"

#include <corscope/clr.h>
#include <dlfcn.h>
#include <pthread.h>

struct calls {
    ICorProfilerCallback *agent;
    ClassID type;
    FunctionID method;
    HRESULT worst;
};

static void *call_each(void *argument)
{
    struct calls *calls = argument;
    ICorProfilerCallback *agent = calls->agent;
    const ICorProfilerCallbackVtbl *vtbl = agent->vtbl;
    const GUID *guid = &IID_ICorProfilerCallback;
    const HRESULT results[] = {
        vtbl->AppDomainShutdownStarted(agent, 0),
        vtbl->AppDomainShutdownFinished(agent, 0, E_FAIL),
        vtbl->GetAssemblyReferences(agent, u"/opt/Shop.dll", NULL),
        vtbl->FunctionUnloadStarted(agent, calls->method),
        vtbl->JITFunctionPitched(agent, calls->method),
        vtbl->RuntimeSuspendAborted(agent),
        vtbl->ExceptionOSHandlerEnter(agent, 0),
        vtbl->ExceptionOSHandlerLeave(agent, 0),
        vtbl->ExceptionCLRCatcherFound(agent),
        vtbl->ExceptionCLRCatcherExecute(agent),
        vtbl->RemotingClientInvocationStarted(agent),
        vtbl->RemotingClientSendingMessage(agent, guid, TRUE),
        vtbl->RemotingClientReceivingReply(agent, NULL, FALSE),
        vtbl->RemotingClientInvocationFinished(agent),
        vtbl->RemotingServerReceivingMessage(agent, guid, FALSE),
        vtbl->RemotingServerInvocationStarted(agent),
        vtbl->RemotingServerInvocationReturned(agent),
        vtbl->RemotingServerSendingReply(agent, guid, TRUE),
        vtbl->COMClassicVTableCreated(agent, calls->type, guid, NULL, 7),
        vtbl->COMClassicVTableDestroyed(agent, calls->type, guid, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        calls->worst |= results[i];
    return NULL;
}

HRESULT call_never_raised(const char *agent_path, ClassID type, FunctionID method)
{
    const GUID class_id = agent_class(ROLE_NOTIFIED);
    void *library = dlopen(agent_path, RTLD_NOW | RTLD_NOLOAD);
    __typeof__(DllGetClassObject) *get_class = library ? dlsym(library, "DllGetClassObject") : NULL;
    IClassFactory *factory;
    struct calls calls = {.type = type, .method = method};
    if (!get_class || FAILED(get_class(&class_id, &IID_IClassFactory, (void **)&factory)) ||
        FAILED(factory->vtbl->CreateInstance(factory, NULL, &IID_ICorProfilerCallback11,
                                             (void **)&calls.agent)))
        return E_NOINTERFACE;
    /* The runtime answers a managed thread only inside its own callbacks. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_each, &calls) != 0 || pthread_join(thread, NULL) != 0)
        return E_OUTOFMEMORY;
    return calls.worst;
}
