/*
 * The interface through which a profiler queries and controls the runtime. One table holds versions
 * 1 to 15, but an older runtime's table ends early: call no slot beyond the version that
 * corscope_query_info returned.
 *
 * `capacity` counts the elements of the caller's buffer. The runtime can report a larger `count` or
 * `length` than fits in it, so clamp that before you read.
 */
#ifndef CORSCOPE_PROFILER_INFO_H
#define CORSCOPE_PROFILER_INFO_H

#include <corscope/profiler_enums.h>

static const GUID IID_ICorProfilerInfo = {
    0x28B5557D, 0x3F3F, 0x48B4, {0x90, 0xB2, 0x5F, 0x9E, 0xEA, 0x2F, 0x6C, 0x48}};
static const GUID IID_ICorProfilerInfo2 = {
    0xCC0935CD, 0xA518, 0x487D, {0xB0, 0xBB, 0xA9, 0x32, 0x14, 0xE6, 0x54, 0x78}};
static const GUID IID_ICorProfilerInfo3 = {
    0xB555ED4F, 0x452A, 0x4E54, {0x8B, 0x39, 0xB5, 0x36, 0x0B, 0xAD, 0x32, 0xA0}};
static const GUID IID_ICorProfilerInfo4 = {
    0x0D8FDCAA, 0x6257, 0x47BF, {0xB1, 0xBF, 0x94, 0xDA, 0xC8, 0x84, 0x66, 0xEE}};
static const GUID IID_ICorProfilerInfo5 = {
    0x07602928, 0xCE38, 0x4B83, {0x81, 0xE7, 0x74, 0xAD, 0xAF, 0x78, 0x12, 0x14}};
static const GUID IID_ICorProfilerInfo6 = {
    0xF30A070D, 0xBFFB, 0x46A7, {0xB1, 0xD8, 0x87, 0x81, 0xEF, 0x7B, 0x69, 0x8A}};
static const GUID IID_ICorProfilerInfo7 = {
    0x9AEECC0D, 0x63E0, 0x4187, {0x8C, 0x00, 0xE3, 0x12, 0xF5, 0x03, 0xF6, 0x63}};
static const GUID IID_ICorProfilerInfo8 = {
    0xC5AC80A6, 0x782E, 0x4716, {0x80, 0x44, 0x39, 0x59, 0x8C, 0x60, 0xCF, 0xBF}};
static const GUID IID_ICorProfilerInfo9 = {
    0x008170DB, 0xF8CC, 0x4796, {0x9A, 0x51, 0xDC, 0x8A, 0xA0, 0xB4, 0x70, 0x12}};
static const GUID IID_ICorProfilerInfo10 = {
    0x2F1B5152, 0xC869, 0x40C9, {0xAA, 0x5F, 0x3A, 0xBE, 0x02, 0x6B, 0xD7, 0x20}};
static const GUID IID_ICorProfilerInfo11 = {
    0x06398876, 0x8987, 0x4154, {0xB6, 0x21, 0x40, 0xA0, 0x0D, 0x6E, 0x4D, 0x04}};
static const GUID IID_ICorProfilerInfo12 = {
    0x27B24CCD, 0x1CB1, 0x47C5, {0x96, 0xEE, 0x98, 0x19, 0x0D, 0xC3, 0x09, 0x59}};
static const GUID IID_ICorProfilerInfo13 = {
    0x6E6C7EE2, 0x0701, 0x4EC2, {0x9D, 0x29, 0x2E, 0x87, 0x33, 0xB6, 0x69, 0x34}};
static const GUID IID_ICorProfilerInfo14 = {
    0xF460E352, 0xD76D, 0x4FE9, {0x83, 0x5F, 0xF6, 0xAF, 0x9D, 0x6E, 0x86, 0x2D}};
static const GUID IID_ICorProfilerInfo15 = {
    0xB446462D, 0xBD22, 0x41DD, {0x87, 0x2D, 0xDC, 0x71, 0x4C, 0x49, 0xEB, 0x56}};

typedef struct ICorProfilerInfo ICorProfilerInfo;

typedef struct ICorProfilerInfoVtbl {
    HRESULT (*QueryInterface)(ICorProfilerInfo *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerInfo *self);
    uint32_t (*Release)(ICorProfilerInfo *self);

    /* ICorProfilerInfo */
    HRESULT (*GetClassFromObject)(ICorProfilerInfo *self, ObjectID object, ClassID *type);
    HRESULT(*GetClassFromToken)
    (ICorProfilerInfo *self, ModuleID module, mdTypeDef token, ClassID *type);
    HRESULT(*GetCodeInfo)
    (ICorProfilerInfo *self, FunctionID function, const uint8_t **start, uint32_t *size);
    HRESULT (*GetEventMask)(ICorProfilerInfo *self, uint32_t *mask);
    /* Rejects dynamic methods, as version 2 does; GetFunctionFromIP3 resolves them. */
    HRESULT (*GetFunctionFromIP)(ICorProfilerInfo *self, const uint8_t *ip, FunctionID *function);
    HRESULT(*GetFunctionFromToken)
    (ICorProfilerInfo *self, ModuleID module, mdToken token, FunctionID *function);
    HRESULT (*GetHandleFromThread)(ICorProfilerInfo *self, ThreadID thread, void **handle);
    HRESULT (*GetObjectSize)(ICorProfilerInfo *self, ObjectID object, uint32_t *size);
    /* Yields S_FALSE, a success code, for a type that is not an array. */
    HRESULT(*IsArrayClass)
    (ICorProfilerInfo *self, ClassID type, CorElementType *element_kind, ClassID *element_type,
     uint32_t *rank);
    HRESULT (*GetThreadInfo)(ICorProfilerInfo *self, ThreadID thread, uint32_t *tid);
    HRESULT (*GetCurrentThreadID)(ICorProfilerInfo *self, ThreadID *thread);
    HRESULT(*GetClassIDInfo)
    (ICorProfilerInfo *self, ClassID type, ModuleID *module, mdTypeDef *token);
    HRESULT(*GetFunctionInfo)
    (ICorProfilerInfo *self, FunctionID function, ClassID *type, ModuleID *module, mdToken *token);
    HRESULT (*SetEventMask)(ICorProfilerInfo *self, uint32_t mask);
    HRESULT(*SetEnterLeaveFunctionHooks)
    (ICorProfilerInfo *self, FunctionEnter *enter, FunctionLeave *leave,
     FunctionTailcall *tailcall);
    HRESULT (*SetFunctionIDMapper)(ICorProfilerInfo *self, FunctionIDMapper *mapper);
    HRESULT(*GetTokenAndMetaDataFromFunction)
    (ICorProfilerInfo *self, FunctionID function, const GUID *iid, IUnknown **metadata,
     mdToken *token);
    HRESULT(*GetModuleInfo)
    (ICorProfilerInfo *self, ModuleID module, const uint8_t **base, uint32_t capacity,
     uint32_t *length, WCHAR *name, AssemblyID *assembly);
    HRESULT(*GetModuleMetaData)
    (ICorProfilerInfo *self, ModuleID module, uint32_t open_flags, const GUID *iid,
     IUnknown **metadata);
    HRESULT(*GetILFunctionBody)
    (ICorProfilerInfo *self, ModuleID module, mdMethodDef method, const uint8_t **body,
     uint32_t *size);
    HRESULT(*GetILFunctionBodyAllocator)
    (ICorProfilerInfo *self, ModuleID module, IMethodMalloc **allocator);
    HRESULT(*SetILFunctionBody)
    (ICorProfilerInfo *self, ModuleID module, mdMethodDef method, const uint8_t *body);
    HRESULT(*GetAppDomainInfo)
    (ICorProfilerInfo *self, AppDomainID domain, uint32_t capacity, uint32_t *length, WCHAR *name,
     ProcessID *process);
    HRESULT(*GetAssemblyInfo)
    (ICorProfilerInfo *self, AssemblyID assembly, uint32_t capacity, uint32_t *length, WCHAR *name,
     AppDomainID *domain, ModuleID *module);
    HRESULT (*SetFunctionReJIT)(ICorProfilerInfo *self, FunctionID function);
    /* Blocks, and makes the caller a runtime thread. The runtime refuses it in callbacks. */
    HRESULT (*ForceGC)(ICorProfilerInfo *self);
    HRESULT(*SetILInstrumentedCodeMap)
    (ICorProfilerInfo *self, FunctionID function, BOOL first_call, uint32_t count,
     const COR_IL_MAP *map);
    HRESULT (*GetInprocInspectionInterface)(ICorProfilerInfo *self, IUnknown **debugger);
    HRESULT (*GetInprocInspectionIThisThread)(ICorProfilerInfo *self, IUnknown **debugger);
    HRESULT (*GetThreadContext)(ICorProfilerInfo *self, ThreadID thread, ContextID *context);
    HRESULT(*BeginInprocDebugging)
    (ICorProfilerInfo *self, BOOL current_thread_only, uint32_t *cookie);
    HRESULT (*EndInprocDebugging)(ICorProfilerInfo *self, uint32_t cookie);
    HRESULT(*GetILToNativeMapping)
    (ICorProfilerInfo *self, FunctionID function, uint32_t capacity, uint32_t *count,
     COR_DEBUG_IL_TO_NATIVE_MAP *map);

    /* ICorProfilerInfo2 */
    /* Walks another thread only between SuspendRuntime and ResumeRuntime. */
    HRESULT(*DoStackSnapshot)
    (ICorProfilerInfo *self, ThreadID thread, StackSnapshotCallback *callback, uint32_t flags,
     void *user_data, const uint8_t *seed, uint32_t seed_size);
    HRESULT(*SetEnterLeaveFunctionHooks2)
    (ICorProfilerInfo *self, FunctionEnter2 *enter, FunctionLeave2 *leave,
     FunctionTailcall2 *tailcall);
    HRESULT(*GetFunctionInfo2)
    (ICorProfilerInfo *self, FunctionID function, COR_PRF_FRAME_INFO frame, ClassID *type,
     ModuleID *module, mdToken *token, uint32_t capacity, uint32_t *count, ClassID *type_arguments);
    HRESULT(*GetStringLayout)
    (ICorProfilerInfo *self, uint32_t *capacity_offset, uint32_t *length_offset,
     uint32_t *chars_offset);
    HRESULT(*GetClassLayout)
    (ICorProfilerInfo *self, ClassID type, COR_FIELD_OFFSET *fields, uint32_t capacity,
     uint32_t *count, uint32_t *size);
    HRESULT(*GetClassIDInfo2)
    (ICorProfilerInfo *self, ClassID type, ModuleID *module, mdTypeDef *token, ClassID *parent,
     uint32_t capacity, uint32_t *count, ClassID *type_arguments);
    HRESULT(*GetCodeInfo2)
    (ICorProfilerInfo *self, FunctionID function, uint32_t capacity, uint32_t *count,
     COR_PRF_CODE_INFO *ranges);
    HRESULT(*GetClassFromTokenAndTypeArgs)
    (ICorProfilerInfo *self, ModuleID module, mdTypeDef token, uint32_t count,
     const ClassID *type_arguments, ClassID *type);
    HRESULT(*GetFunctionFromTokenAndTypeArgs)
    (ICorProfilerInfo *self, ModuleID module, mdMethodDef token, ClassID type, uint32_t count,
     const ClassID *type_arguments, FunctionID *function);
    HRESULT(*EnumModuleFrozenObjects)
    (ICorProfilerInfo *self, ModuleID module, ICorProfilerObjectEnum **objects);
    HRESULT(*GetArrayObjectInfo)
    (ICorProfilerInfo *self, ObjectID array, uint32_t rank, uint32_t *lengths,
     int32_t *lower_bounds, uint8_t **elements);
    HRESULT (*GetBoxClassLayout)(ICorProfilerInfo *self, ClassID type, uint32_t *value_offset);
    HRESULT (*GetThreadAppDomain)(ICorProfilerInfo *self, ThreadID thread, AppDomainID *domain);
    HRESULT(*GetRVAStaticAddress)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, void **address);
    HRESULT(*GetAppDomainStaticAddress)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, AppDomainID domain, void **address);
    HRESULT(*GetThreadStaticAddress)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, ThreadID thread, void **address);
    HRESULT(*GetContextStaticAddress)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, ContextID context, void **address);
    HRESULT(*GetStaticFieldInfo)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, COR_PRF_STATIC_TYPE *kind);
    HRESULT(*GetGenerationBounds)
    (ICorProfilerInfo *self, uint32_t capacity, uint32_t *count,
     COR_PRF_GC_GENERATION_RANGE *ranges);
    HRESULT(*GetObjectGeneration)
    (ICorProfilerInfo *self, ObjectID object, COR_PRF_GC_GENERATION_RANGE *range);
    HRESULT(*GetNotifiedExceptionClauseInfo)
    (ICorProfilerInfo *self, COR_PRF_EX_CLAUSE_INFO *clause);

    /* ICorProfilerInfo3 */
    HRESULT (*EnumJITedFunctions)(ICorProfilerInfo *self, ICorProfilerFunctionEnum **functions);
    /* The runtime refuses once the profiler has enabled ReJIT, a hook or an immutable flag. */
    HRESULT (*RequestProfilerDetach)(ICorProfilerInfo *self, uint32_t expected_ms);
    HRESULT(*SetFunctionIDMapper2)
    (ICorProfilerInfo *self, FunctionIDMapper2 *mapper, void *user_data);
    HRESULT(*GetStringLayout2)
    (ICorProfilerInfo *self, uint32_t *length_offset, uint32_t *chars_offset);
    HRESULT(*SetEnterLeaveFunctionHooks3)
    (ICorProfilerInfo *self, FunctionEnter3 *enter, FunctionLeave3 *leave,
     FunctionTailcall3 *tailcall);
    HRESULT(*SetEnterLeaveFunctionHooks3WithInfo)
    (ICorProfilerInfo *self, FunctionEnter3WithInfo *enter, FunctionLeave3WithInfo *leave,
     FunctionTailcall3WithInfo *tailcall);
    HRESULT(*GetFunctionEnter3Info)
    (ICorProfilerInfo *self, FunctionID function, COR_PRF_ELT_INFO hook, COR_PRF_FRAME_INFO *frame,
     uint32_t *size, COR_PRF_FUNCTION_ARGUMENT_INFO *arguments);
    HRESULT(*GetFunctionLeave3Info)
    (ICorProfilerInfo *self, FunctionID function, COR_PRF_ELT_INFO hook, COR_PRF_FRAME_INFO *frame,
     COR_PRF_FUNCTION_ARGUMENT_RANGE *return_value);
    HRESULT(*GetFunctionTailcall3Info)
    (ICorProfilerInfo *self, FunctionID function, COR_PRF_ELT_INFO hook, COR_PRF_FRAME_INFO *frame);
    HRESULT (*EnumModules)(ICorProfilerInfo *self, ICorProfilerModuleEnum **modules);
    HRESULT(*GetRuntimeInformation)
    (ICorProfilerInfo *self, uint16_t *instance, COR_PRF_RUNTIME_TYPE *kind, uint16_t *major,
     uint16_t *minor, uint16_t *build, uint16_t *revision, uint32_t capacity, uint32_t *length,
     WCHAR *version);
    HRESULT(*GetThreadStaticAddress2)
    (ICorProfilerInfo *self, ClassID type, mdFieldDef field, AppDomainID domain, ThreadID thread,
     void **address);
    HRESULT(*GetAppDomainsContainingModule)
    (ICorProfilerInfo *self, ModuleID module, uint32_t capacity, uint32_t *count,
     AppDomainID *domains);
    HRESULT(*GetModuleInfo2)
    (ICorProfilerInfo *self, ModuleID module, const uint8_t **base, uint32_t capacity,
     uint32_t *length, WCHAR *name, AssemblyID *assembly, uint32_t *flags);

    /* ICorProfilerInfo4 */
    HRESULT (*EnumThreads)(ICorProfilerInfo *self, ICorProfilerThreadEnum **threads);
    HRESULT (*InitializeCurrentThread)(ICorProfilerInfo *self);
    /* S_OK covers only the request: each method reports its failure through ReJITError. */
    HRESULT(*RequestReJIT)
    (ICorProfilerInfo *self, uint32_t count, const ModuleID *modules, const mdMethodDef *methods);
    HRESULT(*RequestRevert)
    (ICorProfilerInfo *self, uint32_t count, const ModuleID *modules, const mdMethodDef *methods,
     HRESULT *statuses);
    HRESULT(*GetCodeInfo3)
    (ICorProfilerInfo *self, FunctionID function, ReJITID rejit, uint32_t capacity, uint32_t *count,
     COR_PRF_CODE_INFO *ranges);
    HRESULT(*GetFunctionFromIP2)
    (ICorProfilerInfo *self, const uint8_t *ip, FunctionID *function, ReJITID *rejit);
    HRESULT(*GetReJITIDs)
    (ICorProfilerInfo *self, FunctionID function, uint32_t capacity, uint32_t *count,
     ReJITID *rejits);
    HRESULT(*GetILToNativeMapping2)
    (ICorProfilerInfo *self, FunctionID function, ReJITID rejit, uint32_t capacity, uint32_t *count,
     COR_DEBUG_IL_TO_NATIVE_MAP *map);
    HRESULT (*EnumJITedFunctions2)(ICorProfilerInfo *self, ICorProfilerFunctionEnum **functions);
    HRESULT (*GetObjectSize2)(ICorProfilerInfo *self, ObjectID object, size_t *size);

    /* ICorProfilerInfo5 */
    HRESULT (*GetEventMask2)(ICorProfilerInfo *self, uint32_t *low, uint32_t *high);
    HRESULT (*SetEventMask2)(ICorProfilerInfo *self, uint32_t low, uint32_t high);

    /* ICorProfilerInfo6 */
    HRESULT(*EnumNgenModuleMethodsInliningThisMethod)
    (ICorProfilerInfo *self, ModuleID caller_module, ModuleID callee_module, mdMethodDef callee,
     BOOL *incomplete, ICorProfilerMethodEnum **callers);

    /* ICorProfilerInfo7 */
    HRESULT (*ApplyMetaData)(ICorProfilerInfo *self, ModuleID module);
    HRESULT (*GetInMemorySymbolsLength)(ICorProfilerInfo *self, ModuleID module, uint32_t *size);
    HRESULT(*ReadInMemorySymbols)
    (ICorProfilerInfo *self, ModuleID module, uint32_t offset, uint8_t *buffer, uint32_t capacity,
     uint32_t *size);

    /* ICorProfilerInfo8 */
    HRESULT (*IsFunctionDynamic)(ICorProfilerInfo *self, FunctionID function, BOOL *dynamic);
    HRESULT(*GetFunctionFromIP3)
    (ICorProfilerInfo *self, const uint8_t *ip, FunctionID *function, ReJITID *rejit);
    HRESULT(*GetDynamicFunctionInfo)
    (ICorProfilerInfo *self, FunctionID function, ModuleID *module, const uint8_t **signature,
     uint32_t *signature_size, uint32_t capacity, uint32_t *length, WCHAR *name);

    /* ICorProfilerInfo9 */
    /* A function has one body for each tier that it reached. */
    HRESULT(*GetNativeCodeStartAddresses)
    (ICorProfilerInfo *self, FunctionID function, ReJITID rejit, uint32_t capacity, uint32_t *count,
     uintptr_t *starts);
    HRESULT(*GetILToNativeMapping3)
    (ICorProfilerInfo *self, uintptr_t code_start, uint32_t capacity, uint32_t *count,
     COR_DEBUG_IL_TO_NATIVE_MAP *map);
    HRESULT(*GetCodeInfo4)
    (ICorProfilerInfo *self, uintptr_t code_start, uint32_t capacity, uint32_t *count,
     COR_PRF_CODE_INFO *ranges);

    /* ICorProfilerInfo10 */
    HRESULT(*EnumerateObjectReferences)
    (ICorProfilerInfo *self, ObjectID object, ObjectReferenceCallback *callback, void *user_data);
    HRESULT (*IsFrozenObject)(ICorProfilerInfo *self, ObjectID object, BOOL *frozen);
    HRESULT (*GetLOHObjectSizeThreshold)(ICorProfilerInfo *self, uint32_t *size);
    /* The flags must include COR_PRF_REJIT_BLOCK_INLINING. */
    HRESULT(*RequestReJITWithInliners)
    (ICorProfilerInfo *self, uint32_t flags, uint32_t count, const ModuleID *modules,
     const mdMethodDef *methods);
    /* Retry on CORPROF_E_SUSPENSION_IN_PROGRESS. */
    HRESULT (*SuspendRuntime)(ICorProfilerInfo *self);
    HRESULT (*ResumeRuntime)(ICorProfilerInfo *self);

    /* ICorProfilerInfo11 */
    HRESULT(*GetEnvironmentVariable)
    (ICorProfilerInfo *self, const WCHAR *name, uint32_t capacity, uint32_t *length, WCHAR *value);
    HRESULT(*SetEnvironmentVariable)
    (ICorProfilerInfo *self, const WCHAR *name, const WCHAR *value);

    /* ICorProfilerInfo12 */
    HRESULT(*EventPipeStartSession)
    (ICorProfilerInfo *self, uint32_t count, const COR_PRF_EVENTPIPE_PROVIDER_CONFIG *providers,
     BOOL rundown, EVENTPIPE_SESSION *session);
    HRESULT(*EventPipeAddProviderToSession)
    (ICorProfilerInfo *self, EVENTPIPE_SESSION session, COR_PRF_EVENTPIPE_PROVIDER_CONFIG provider);
    HRESULT (*EventPipeStopSession)(ICorProfilerInfo *self, EVENTPIPE_SESSION session);
    HRESULT(*EventPipeCreateProvider)
    (ICorProfilerInfo *self, const WCHAR *name, EVENTPIPE_PROVIDER *provider);
    HRESULT(*EventPipeGetProviderInfo)
    (ICorProfilerInfo *self, EVENTPIPE_PROVIDER provider, uint32_t capacity, uint32_t *length,
     WCHAR *name);
    HRESULT(*EventPipeDefineEvent)
    (ICorProfilerInfo *self, EVENTPIPE_PROVIDER provider, const WCHAR *name, uint32_t event_id,
     uint64_t keywords, uint32_t version, uint32_t level, uint8_t opcode, BOOL with_stack,
     uint32_t count, const COR_PRF_EVENTPIPE_PARAM_DESC *parameters, EVENTPIPE_EVENT *event);
    HRESULT(*EventPipeWriteEvent)
    (ICorProfilerInfo *self, EVENTPIPE_EVENT event, uint32_t count,
     const COR_PRF_EVENT_DATA *values, const GUID *activity, const GUID *related_activity);

    /* ICorProfilerInfo13 */
    HRESULT(*CreateHandle)
    (ICorProfilerInfo *self, ObjectID object, COR_PRF_HANDLE_TYPE kind, ObjectHandleID *handle);
    HRESULT (*DestroyHandle)(ICorProfilerInfo *self, ObjectHandleID handle);
    HRESULT(*GetObjectIDFromHandle)
    (ICorProfilerInfo *self, ObjectHandleID handle, ObjectID *object);

    /* ICorProfilerInfo14 */
    HRESULT (*EnumerateNonGCObjects)(ICorProfilerInfo *self, ICorProfilerObjectEnum **objects);
    HRESULT(*GetNonGCHeapBounds)
    (ICorProfilerInfo *self, uint32_t capacity, uint32_t *count, COR_PRF_NONGC_HEAP_RANGE *ranges);
    HRESULT(*EventPipeCreateProvider2)
    (ICorProfilerInfo *self, const WCHAR *name, EventPipeProviderCallback *callback,
     EVENTPIPE_PROVIDER *provider);

    /* ICorProfilerInfo15 */
    /* Suspends the runtime itself and does not collect first, so dead objects appear too. */
    HRESULT(*EnumerateGCHeapObjects)
    (ICorProfilerInfo *self, ObjectCallback *callback, void *user_data);
} ICorProfilerInfoVtbl;

struct ICorProfilerInfo {
    const ICorProfilerInfoVtbl *vtbl;
};

/*
 * Obtains the newest version that the runtime offers and returns its number; the caller releases
 * *info. Returns 0, with *info NULL, if the object offers none.
 */
static inline int corscope_query_info(IUnknown *unknown, ICorProfilerInfo **info)
{
    static const GUID *const versions[] = {
        &IID_ICorProfilerInfo,   &IID_ICorProfilerInfo2,  &IID_ICorProfilerInfo3,
        &IID_ICorProfilerInfo4,  &IID_ICorProfilerInfo5,  &IID_ICorProfilerInfo6,
        &IID_ICorProfilerInfo7,  &IID_ICorProfilerInfo8,  &IID_ICorProfilerInfo9,
        &IID_ICorProfilerInfo10, &IID_ICorProfilerInfo11, &IID_ICorProfilerInfo12,
        &IID_ICorProfilerInfo13, &IID_ICorProfilerInfo14, &IID_ICorProfilerInfo15,
    };

    for (int version = (int)(sizeof versions / sizeof versions[0]); version > 0; version--) {
        void *object = NULL;
        if (SUCCEEDED(unknown->vtbl->QueryInterface(unknown, versions[version - 1], &object))) {
            *info = object;
            return version;
        }
    }
    *info = NULL;
    return 0;
}

#endif
