/*
 * C declarations for the part of ICorDebug that the debugger uses. The vtable slots and interface
 * ids are those of cordebug.idl.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_CORDEBUG_H
#define CORSCOPE_CLI_DEBUGGER_CORDEBUG_H

#include <corscope/com.h>
#include <corscope/metadata_types.h>
#include <corscope/profiler_types.h>

/*
 * Calls a COM method. A null object gives E_POINTER, so the caller of a chain of calls needs to
 * check only the last.
 */
#define COM(interface, method, self, ...)                                                          \
    ((self) ? ((interface##_##method *)com_slot(self, interface##_##method##_slot))(self,          \
                                                                                    ##__VA_ARGS__) \
            : E_POINTER)

/* QueryInterface: returns a new reference to another of the object's interfaces, or NULL. */
#define COM_AS(interface, self) ((ICorDebug##interface *)com_query(self, &IID_ICorDebug##interface))

/* Marks a variable whose reference is released at the end of its scope. */
#define OWNED __attribute__((cleanup(com_release_variable)))

typedef void com_function(void);

static inline com_function *com_slot(const void *object, size_t slot)
{
    return (*(com_function *const *const *)object)[slot];
}

static inline void *com_query(void *object, const GUID *iid)
{
    IUnknown *unknown = object;
    void *found = NULL;
    return unknown && unknown->vtbl->QueryInterface(unknown, iid, &found) == S_OK ? found : NULL;
}

static inline void *com_keep(void *object)
{
    IUnknown *unknown = object;
    if (unknown)
        unknown->vtbl->AddRef(unknown);
    return object;
}

static inline void com_release(void *object)
{
    IUnknown *unknown = object;
    if (unknown)
        unknown->vtbl->Release(unknown);
}

static inline void com_release_variable(void *variable)
{
    void *object;
    memcpy(&object, variable, sizeof(object));
    com_release(object);
}

#define CORDBG_E_CLASS_NOT_LOADED ((HRESULT)0x80131303)
#define CORDBG_E_IL_VAR_NOT_AVAILABLE ((HRESULT)0x80131304)
#define CORDBG_E_STATIC_VAR_NOT_AVAILABLE ((HRESULT)0x8013131a)

enum {
    CORDEBUG_JIT_DISABLE_OPTIMIZATION = 3,
    CORDEBUG_HANDLE_STRONG = 1,
    DEBUG_EXCEPTION_FIRST_CHANCE = 1,
    DEBUG_EXCEPTION_UNHANDLED = 4,
    ILCODE_REJIT_IL = 2,
    MAPPING_EXACT = 0x10,
    STEP_RETURN = 1,
    THREAD_RUN = 0,
    THREAD_SUSPEND = 1,
    USER_UNSAFE_POINT = 0x80,
};

typedef struct {
    uint64_t token1; /* the method table */
    uint64_t token2;
} COR_TYPEID;

typedef struct {
    COR_TYPEID component_id;
    CorElementType component_type;
    uint32_t first_element_offset;
    uint32_t element_size;
    uint32_t count_offset;
    uint32_t rank_size;
    uint32_t rank_count;
    uint32_t rank_offset;
} COR_ARRAY_LAYOUT;

typedef struct {
    COR_TYPEID parent_id;
    uint32_t object_size;
    uint32_t field_count;
    uint32_t box_offset;
    CorElementType type;
} COR_TYPE_LAYOUT;

typedef struct {
    uint32_t token;
    uint32_t offset;
    COR_TYPEID id;
    CorElementType type;
} COR_FIELD;

typedef struct {
    uint32_t start;
    uint32_t end;
} COR_DEBUG_STEP_RANGE;

typedef struct ICorDebug ICorDebugLibrary; /* ICorDebug itself */
typedef struct IStream ICorDebugStream;
typedef struct ICorDebugProcess ICorDebugProcess;
typedef struct ICorDebugProcess5 ICorDebugProcess5;
typedef struct ICorDebugProcess8 ICorDebugProcess8;
typedef struct ICorDebugProcess12 ICorDebugProcess12;
typedef struct ICorDebugAssembly ICorDebugAssembly;
typedef struct ICorDebugAppDomain2 ICorDebugAppDomain2;
typedef struct ICorDebugModule ICorDebugModule;
typedef struct ICorDebugModule2 ICorDebugModule2;
typedef struct ICorDebugFunction ICorDebugFunction;
typedef struct ICorDebugCode ICorDebugCode;
typedef struct ICorDebugFunctionBreakpoint ICorDebugFunctionBreakpoint;
typedef struct ICorDebugStepper ICorDebugStepper;
typedef struct ICorDebugStepper2 ICorDebugStepper2;
typedef struct ICorDebugThreadEnum ICorDebugThreadEnum;
typedef struct ICorDebugThread ICorDebugThread;
typedef struct ICorDebugThread3 ICorDebugThread3;
typedef struct ICorDebugStackWalk ICorDebugStackWalk;
typedef struct ICorDebugILFrame ICorDebugILFrame;
typedef struct ICorDebugILFrame2 ICorDebugILFrame2;
typedef struct ICorDebugILFrame4 ICorDebugILFrame4;
typedef struct ICorDebugILCode2 ICorDebugILCode2;
typedef struct ICorDebugNativeFrame ICorDebugNativeFrame;
typedef struct ICorDebugNativeFrame2 ICorDebugNativeFrame2;
typedef struct ICorDebugClass ICorDebugClass;
typedef struct ICorDebugClass2 ICorDebugClass2;
typedef struct ICorDebugTypeEnum ICorDebugTypeEnum;
typedef struct ICorDebugType ICorDebugType;
typedef struct ICorDebugType2 ICorDebugType2;
typedef struct ICorDebugValue ICorDebugValue;
typedef struct ICorDebugValue2 ICorDebugValue2;
typedef struct ICorDebugGenericValue ICorDebugGenericValue;
typedef struct ICorDebugReferenceValue ICorDebugReferenceValue;
typedef struct ICorDebugHeapValue2 ICorDebugHeapValue2;
typedef struct ICorDebugHandleValue ICorDebugHandleValue;
typedef struct ICorDebugAppDomain ICorDebugAppDomain;
typedef struct ICorDebugFrame ICorDebugFrame;

static const GUID IID_ICorDebugLibrary = {
    0x3D6F5F61, 0x7538, 0x11D3, {0x8D, 0x5B, 0x00, 0x10, 0x4B, 0x35, 0xE7, 0xEF}};
static const GUID IID_ICorDebugProcess5 = {
    0x21E9D9C0, 0xFCB8, 0x11DF, {0x8C, 0xFF, 0x08, 0x00, 0x20, 0x0C, 0x9A, 0x66}};
static const GUID IID_ICorDebugProcess8 = {
    0x2E6F28C1, 0x85EB, 0x4141, {0x80, 0xAD, 0x0A, 0x90, 0x94, 0x4B, 0x96, 0x39}};
static const GUID IID_ICorDebugProcess12 = {
    0x4DCD6FB9, 0x3CF0, 0x43F0, {0x9E, 0xDF, 0xE8, 0x33, 0x07, 0x0F, 0xE6, 0x44}};
static const GUID IID_ICorDebugAppDomain2 = {
    0x096E81D5, 0xECDA, 0x4202, {0x83, 0xF5, 0xC6, 0x59, 0x80, 0xA9, 0xEF, 0x75}};
static const GUID IID_ICorDebugModule2 = {
    0x7FCC5FB5, 0x49C0, 0x41DE, {0x99, 0x38, 0x3B, 0x88, 0xB5, 0xB9, 0xAD, 0xD7}};
static const GUID IID_ICorDebugFunctionBreakpoint = {
    0xCC7BCAE9, 0x8A68, 0x11D2, {0x98, 0x3C, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x2D}};
static const GUID IID_ICorDebugStepper2 = {
    0xC5B6E9C3, 0xE7D1, 0x4A8E, {0x87, 0x3B, 0x7F, 0x04, 0x7F, 0x07, 0x06, 0xF7}};
static const GUID IID_ICorDebugThread3 = {
    0xF8544EC3, 0x5E4E, 0x46C7, {0x8D, 0x3E, 0xA5, 0x2B, 0x84, 0x05, 0xB1, 0xF5}};
static const GUID IID_ICorDebugILFrame = {
    0x03E26311, 0x4F76, 0x11D3, {0x88, 0xC6, 0x00, 0x60, 0x97, 0x94, 0x54, 0x18}};
static const GUID IID_ICorDebugILFrame2 = {
    0x5D88A994, 0x6C30, 0x479B, {0x89, 0x0F, 0xBC, 0xEF, 0x88, 0xB1, 0x29, 0xA5}};
static const GUID IID_ICorDebugILFrame4 = {
    0xAD914A30, 0xC6D1, 0x4AC5, {0x9C, 0x5E, 0x57, 0x7F, 0x3B, 0xAA, 0x8A, 0x45}};
static const GUID IID_ICorDebugILCode2 = {
    0x46586093, 0xD3F5, 0x4DB6, {0xAC, 0xDB, 0x95, 0x5B, 0xCE, 0x22, 0x8C, 0x15}};
static const GUID IID_ICorDebugNativeFrame = {
    0x03E26314, 0x4F76, 0x11D3, {0x88, 0xC6, 0x00, 0x60, 0x97, 0x94, 0x54, 0x18}};
static const GUID IID_ICorDebugNativeFrame2 = {
    0x35389FF1, 0x3684, 0x4C55, {0xA2, 0xEE, 0x21, 0x0F, 0x26, 0xC6, 0x0E, 0x5E}};
static const GUID IID_ICorDebugClass2 = {
    0xB008EA8D, 0x7AB1, 0x43F7, {0xBB, 0x20, 0xFB, 0xB5, 0xA0, 0x40, 0x38, 0xAE}};
static const GUID IID_ICorDebugType2 = {
    0xE6E91D79, 0x693D, 0x48BC, {0xB4, 0x17, 0x82, 0x84, 0xB4, 0xF1, 0x0F, 0xB5}};
static const GUID IID_ICorDebugValue2 = {
    0x5E0B54E7, 0xD88A, 0x4626, {0x94, 0x20, 0xA6, 0x91, 0xE0, 0xA7, 0x8B, 0x49}};
static const GUID IID_ICorDebugGenericValue = {
    0xCC7BCAF8, 0x8A68, 0x11D2, {0x98, 0x3C, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x2D}};
static const GUID IID_ICorDebugReferenceValue = {
    0xCC7BCAF9, 0x8A68, 0x11D2, {0x98, 0x3C, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x2D}};
static const GUID IID_ICorDebugHeapValue2 = {
    0xE3AC4D6C, 0x9CB7, 0x43E6, {0x96, 0xCC, 0xB2, 0x15, 0x40, 0xE5, 0x08, 0x3C}};
static const GUID IID_ICorDebugManagedCallback = {
    0x3D6F5F60, 0x7538, 0x11D3, {0x8D, 0x5B, 0x00, 0x10, 0x4B, 0x35, 0xE7, 0xEF}};
static const GUID IID_ICorDebugManagedCallback2 = {
    0x250E5EEA, 0xDB5C, 0x4C76, {0xB6, 0xF3, 0x8C, 0x46, 0xF1, 0x2E, 0x32, 0x03}};

#define METHOD(interface, slot, method, ...)       \
    enum { interface##_##method##_slot = (slot) }; \
    typedef HRESULT interface##_##method(ICorDebug##interface *, ##__VA_ARGS__)

METHOD(Library, 3, Initialize);
METHOD(Library, 5, SetManagedHandler, void *);
METHOD(Library, 8, DebugActiveProcess, uint32_t pid, BOOL native, ICorDebugProcess **);

METHOD(Stream, 3, Read, void *to, uint32_t size, uint32_t *read);

METHOD(Process, 3, Stop, uint32_t ignored);
METHOD(Process, 4, Continue, BOOL out_of_band);
METHOD(Process, 6, HasQueuedCallbacks, ICorDebugThread *, BOOL *);
METHOD(Process, 7, EnumerateThreads, ICorDebugThreadEnum **);
METHOD(Process, 8, SetAllThreadsDebugState, uint32_t state, ICorDebugThread *except);
METHOD(Process, 15, GetThread, uint32_t id, ICorDebugThread **);
METHOD(Process, 19, GetThreadContext, uint32_t id, uint32_t size, void *);
METHOD(Process, 20, SetThreadContext, uint32_t id, uint32_t size, void *);
METHOD(Process, 21, ReadMemory, uint64_t address, uint32_t size, void *to, size_t *read);
METHOD(Process, 24, EnableLogMessages, BOOL);

METHOD(Process5, 6, GetObject, uint64_t address, ICorDebugValue **);
METHOD(Process5, 9, GetTypeID, uint64_t object, COR_TYPEID *);
METHOD(Process5, 10, GetTypeForTypeID, COR_TYPEID, ICorDebugType **);
METHOD(Process5, 11, GetArrayLayout, COR_TYPEID, COR_ARRAY_LAYOUT *);
METHOD(Process5, 12, GetTypeLayout, COR_TYPEID, COR_TYPE_LAYOUT *);
METHOD(Process5, 13, GetTypeFields, COR_TYPEID, uint32_t room, COR_FIELD *, uint32_t *count);

METHOD(Process8, 3, EnableExceptionCallbacksOutsideOfMyCode, BOOL);

METHOD(Process12, 3, GetAsyncStack, uint64_t continuation, ICorDebugStackWalk **);

METHOD(Assembly, 4, GetAppDomain, ICorDebugAppDomain **);

METHOD(AppDomain2, 3, GetArrayOrPointerType, CorElementType, uint32_t rank, ICorDebugType *element,
       ICorDebugType **);

METHOD(Module, 4, GetBaseAddress, uint64_t *);
METHOD(Module, 5, GetAssembly, ICorDebugAssembly **);
METHOD(Module, 6, GetName, uint32_t room, uint32_t *length, WCHAR *);
METHOD(Module, 9, GetFunctionFromToken, uint32_t, ICorDebugFunction **);
METHOD(Module, 11, GetClassFromToken, uint32_t, ICorDebugClass **);
METHOD(Module, 18, GetSize, uint32_t *);
METHOD(Module, 19, IsInMemory, BOOL *);

METHOD(Module2, 3, SetJMCStatus, BOOL, uint32_t count, uint32_t *exceptions);
METHOD(Module2, 5, SetJITCompilerFlags, uint32_t);
METHOD(Module2, 6, GetJITCompilerFlags, uint32_t *);

METHOD(Function, 3, GetModule, ICorDebugModule **);
METHOD(Function, 5, GetToken, uint32_t *);
METHOD(Function, 6, GetILCode, ICorDebugCode **);
METHOD(Function, 9, GetLocalVarSigToken, uint32_t *);

METHOD(Code, 6, GetSize, uint32_t *);
METHOD(Code, 7, CreateBreakpoint, uint32_t offset, ICorDebugFunctionBreakpoint **);
METHOD(Code, 10, GetILToNativeMapping, uint32_t room, uint32_t *count,
       COR_DEBUG_IL_TO_NATIVE_MAP *);

METHOD(FunctionBreakpoint, 3, Activate, BOOL);

METHOD(Stepper, 4, Deactivate);
METHOD(Stepper, 5, SetInterceptMask, uint32_t);
METHOD(Stepper, 6, SetUnmappedStopMask, uint32_t);
METHOD(Stepper, 8, StepRange, BOOL step_in, COR_DEBUG_STEP_RANGE *, uint32_t count);
METHOD(Stepper, 9, StepOut);

METHOD(Stepper2, 3, SetJMC, BOOL);

METHOD(ThreadEnum, 7, Next, uint32_t room, ICorDebugThread **, uint32_t *count);

METHOD(Thread, 4, GetID, uint32_t *);
METHOD(Thread, 7, SetDebugState, uint32_t);
METHOD(Thread, 9, GetUserState, uint32_t *);
METHOD(Thread, 10, GetCurrentException, ICorDebugValue **);
METHOD(Thread, 18, GetObject, ICorDebugValue **);

METHOD(Thread3, 3, CreateStackWalk, ICorDebugStackWalk **);

METHOD(StackWalk, 3, GetContext, uint32_t parts, uint32_t room, uint32_t *size, void *);
METHOD(StackWalk, 4, SetContext, uint32_t kind, uint32_t size, void *);
METHOD(StackWalk, 5, Next);
METHOD(StackWalk, 6, GetFrame, ICorDebugFrame **);

METHOD(ILFrame, 5, GetFunction, ICorDebugFunction **);
METHOD(ILFrame, 10, CreateStepper, ICorDebugStepper **);
METHOD(ILFrame, 11, GetIP, uint32_t *offset, uint32_t *mapping);
METHOD(ILFrame, 14, GetLocalVariable, uint32_t index, ICorDebugValue **);
METHOD(ILFrame, 16, GetArgument, uint32_t index, ICorDebugValue **);

METHOD(ILFrame2, 4, EnumerateTypeParameters, ICorDebugTypeEnum **);

METHOD(ILFrame4, 5, GetCodeEx, uint32_t kind, ICorDebugCode **);

METHOD(ILCode2, 3, GetLocalVarSigToken, uint32_t *);

METHOD(NativeFrame, 4, GetCode, ICorDebugCode **);
METHOD(NativeFrame, 11, GetIP, uint32_t *offset);

METHOD(NativeFrame2, 3, IsChild, BOOL *);
METHOD(NativeFrame2, 4, IsMatchingParentFrame, ICorDebugNativeFrame2 *parent, BOOL *);

METHOD(Class, 3, GetModule, ICorDebugModule **);
METHOD(Class, 4, GetToken, uint32_t *);

METHOD(Class2, 3, GetParameterizedType, CorElementType, uint32_t count, ICorDebugType **arguments,
       ICorDebugType **);

METHOD(TypeEnum, 7, Next, uint32_t room, ICorDebugType **, uint32_t *count);

METHOD(Type, 3, GetType, CorElementType *);
METHOD(Type, 4, GetClass, ICorDebugClass **);
METHOD(Type, 5, EnumerateTypeParameters, ICorDebugTypeEnum **);
METHOD(Type, 6, GetFirstTypeParameter, ICorDebugType **);
METHOD(Type, 7, GetBase, ICorDebugType **);
METHOD(Type, 8, GetStaticFieldValue, uint32_t field, ICorDebugILFrame *, ICorDebugValue **);
METHOD(Type, 9, GetRank, uint32_t *);

METHOD(Type2, 3, GetTypeID, COR_TYPEID *);

METHOD(Value, 3, GetType, CorElementType *);
METHOD(Value, 4, GetSize, uint32_t *);

METHOD(Value2, 3, GetExactType, ICorDebugType **);

METHOD(GenericValue, 7, GetValue, void *to);

METHOD(ReferenceValue, 8, GetValue, uint64_t *);

METHOD(HeapValue2, 3, CreateHandle, uint32_t kind, ICorDebugHandleValue **);

METHOD(HandleValue, 8, GetValue, uint64_t *);
METHOD(HandleValue, 13, Dispose);

#undef METHOD

#endif
