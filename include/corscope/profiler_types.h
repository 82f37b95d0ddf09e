/*
 * Ids, flags, structures and status codes of the profiling API.
 *
 * Bit flags are unsigned macros rather than enumerators: some exceed INT_MAX, which C17 forbids in
 * an enum, and `mask &= ~FLAG` then needs no cast.
 */
#ifndef CORSCOPE_PROFILER_TYPES_H
#define CORSCOPE_PROFILER_TYPES_H

#include <corscope/metadata_types.h>

/* The runtime dereferences ids without checking them, and reuses an id once its owner is gone. */
typedef uintptr_t ProcessID;
typedef uintptr_t AppDomainID;
typedef uintptr_t AssemblyID;
typedef uintptr_t ModuleID;
typedef uintptr_t ClassID;
typedef uintptr_t FunctionID;
typedef uintptr_t ReJITID;
typedef uintptr_t ThreadID;
typedef uintptr_t ContextID;
typedef uintptr_t GCHandleID;

/* An object's address: stale after the next collection. */
typedef uintptr_t ObjectID;
typedef void **ObjectHandleID;

/* Both are valid only inside the hook or callback that received them. */
typedef uintptr_t COR_PRF_FRAME_INFO;
typedef uintptr_t COR_PRF_ELT_INFO;

typedef uintptr_t EVENTPIPE_PROVIDER;
typedef uintptr_t EVENTPIPE_EVENT;
typedef uint64_t EVENTPIPE_SESSION;

#define CORPROF_E_FUNCTION_NOT_COMPILED ((HRESULT)0x80131350)
#define CORPROF_E_DATAINCOMPLETE ((HRESULT)0x80131351)
#define CORPROF_E_FUNCTION_NOT_IL ((HRESULT)0x80131354)
#define CORPROF_E_NOT_MANAGED_THREAD ((HRESULT)0x80131355)
#define CORPROF_E_CALL_ONLY_FROM_INIT ((HRESULT)0x80131356)
#define CORPROF_E_NOT_YET_AVAILABLE ((HRESULT)0x8013135B)
#define CORPROF_E_TYPE_IS_PARAMETERIZED ((HRESULT)0x8013135C)
#define CORPROF_E_FUNCTION_IS_PARAMETERIZED ((HRESULT)0x8013135D)
#define CORPROF_E_STACKSNAPSHOT_INVALID_TGT_THREAD ((HRESULT)0x8013135E)
#define CORPROF_E_STACKSNAPSHOT_UNMANAGED_CTX ((HRESULT)0x8013135F)
#define CORPROF_E_STACKSNAPSHOT_UNSAFE ((HRESULT)0x80131360)
#define CORPROF_E_STACKSNAPSHOT_ABORTED ((HRESULT)0x80131361)
#define CORPROF_E_LITERALS_HAVE_NO_ADDRESS ((HRESULT)0x80131362)
#define CORPROF_E_UNSUPPORTED_CALL_SEQUENCE ((HRESULT)0x80131363)
#define CORPROF_E_ASYNCHRONOUS_UNSAFE ((HRESULT)0x80131364)
#define CORPROF_E_CLASSID_IS_ARRAY ((HRESULT)0x80131365)
#define CORPROF_E_CLASSID_IS_COMPOSITE ((HRESULT)0x80131366)
#define CORPROF_E_PROFILER_DETACHING ((HRESULT)0x80131367)
#define CORPROF_E_PROFILER_NOT_ATTACHABLE ((HRESULT)0x80131368)
#define CORPROF_E_UNRECOGNIZED_PIPE_MSG_FORMAT ((HRESULT)0x80131369)
#define CORPROF_E_PROFILER_ALREADY_ACTIVE ((HRESULT)0x8013136A)
#define CORPROF_E_PROFILEE_INCOMPATIBLE_WITH_TRIGGER ((HRESULT)0x8013136B)
#define CORPROF_E_IPC_FAILED ((HRESULT)0x8013136C)
#define CORPROF_E_PROFILEE_PROCESS_NOT_FOUND ((HRESULT)0x8013136D)
#define CORPROF_E_CALLBACK3_REQUIRED ((HRESULT)0x8013136E)
#define CORPROF_E_UNSUPPORTED_FOR_ATTACHING_PROFILER ((HRESULT)0x8013136F)
#define CORPROF_E_IRREVERSIBLE_INSTRUMENTATION_PRESENT ((HRESULT)0x80131370)
#define CORPROF_E_RUNTIME_UNINITIALIZED ((HRESULT)0x80131371)
#define CORPROF_E_IMMUTABLE_FLAGS_SET ((HRESULT)0x80131372)
#define CORPROF_E_PROFILER_NOT_YET_INITIALIZED ((HRESULT)0x80131373)
#define CORPROF_E_INCONSISTENT_WITH_FLAGS ((HRESULT)0x80131374)
#define CORPROF_E_PROFILER_CANCEL_ACTIVATION ((HRESULT)0x80131375)
#define CORPROF_E_CONCURRENT_GC_NOT_PROFILABLE ((HRESULT)0x80131376)
#define CORPROF_E_DEBUGGING_DISABLED ((HRESULT)0x80131378)
#define CORPROF_E_TIMEOUT_WAITING_FOR_CONCURRENT_GC ((HRESULT)0x80131379)
#define CORPROF_E_MODULE_IS_DYNAMIC ((HRESULT)0x8013137A)
#define CORPROF_E_CALLBACK4_REQUIRED ((HRESULT)0x8013137B)
#define CORPROF_E_REJIT_NOT_ENABLED ((HRESULT)0x8013137C)
#define CORPROF_E_FUNCTION_IS_COLLECTIBLE ((HRESULT)0x8013137E)
#define CORPROF_E_CALLBACK6_REQUIRED ((HRESULT)0x80131380)
#define CORPROF_E_CALLBACK7_REQUIRED ((HRESULT)0x80131382)
#define CORPROF_E_REJIT_INLINING_DISABLED ((HRESULT)0x80131383)
#define CORPROF_E_SUSPENSION_IN_PROGRESS ((HRESULT)0x80131388)
#define CORPROF_E_NOT_GC_OBJECT ((HRESULT)0x80131389)
#define CORPROF_E_MODULE_IS_ENC ((HRESULT)0x8013138A)

/* The low word of the event mask. */
typedef uint32_t COR_PRF_MONITOR;
#define COR_PRF_MONITOR_NONE 0x00000000U
#define COR_PRF_MONITOR_FUNCTION_UNLOADS 0x00000001U
#define COR_PRF_MONITOR_CLASS_LOADS 0x00000002U
#define COR_PRF_MONITOR_MODULE_LOADS 0x00000004U
#define COR_PRF_MONITOR_ASSEMBLY_LOADS 0x00000008U
#define COR_PRF_MONITOR_APPDOMAIN_LOADS 0x00000010U
#define COR_PRF_MONITOR_JIT_COMPILATION 0x00000020U
#define COR_PRF_MONITOR_EXCEPTIONS 0x00000040U
#define COR_PRF_MONITOR_GC 0x00000080U
#define COR_PRF_MONITOR_OBJECT_ALLOCATED 0x00000100U
#define COR_PRF_MONITOR_THREADS 0x00000200U
#define COR_PRF_MONITOR_REMOTING 0x00000400U
#define COR_PRF_MONITOR_CODE_TRANSITIONS 0x00000800U
#define COR_PRF_MONITOR_ENTERLEAVE 0x00001000U
#define COR_PRF_MONITOR_CCW 0x00002000U
#define COR_PRF_MONITOR_REMOTING_COOKIE 0x00004400U
#define COR_PRF_MONITOR_REMOTING_ASYNC 0x00008400U
#define COR_PRF_MONITOR_SUSPENDS 0x00010000U
#define COR_PRF_MONITOR_CACHE_SEARCHES 0x00020000U
#define COR_PRF_ENABLE_REJIT 0x00040000U
#define COR_PRF_ENABLE_INPROC_DEBUGGING 0x00080000U
#define COR_PRF_ENABLE_JIT_MAPS 0x00100000U
#define COR_PRF_DISABLE_INLINING 0x00200000U
#define COR_PRF_DISABLE_OPTIMIZATIONS 0x00400000U
#define COR_PRF_ENABLE_OBJECT_ALLOCATED 0x00800000U
#define COR_PRF_MONITOR_CLR_EXCEPTIONS 0x01000000U
#define COR_PRF_MONITOR_ALL 0x0107FFFFU
#define COR_PRF_ENABLE_FUNCTION_ARGS 0x02000000U
#define COR_PRF_ENABLE_FUNCTION_RETVAL 0x04000000U
#define COR_PRF_ENABLE_FRAME_INFO 0x08000000U
#define COR_PRF_ENABLE_STACK_SNAPSHOT 0x10000000U
#define COR_PRF_USE_PROFILE_IMAGES 0x20000000U
#define COR_PRF_DISABLE_TRANSPARENCY_CHECKS_UNDER_FULL_TRUST 0x40000000U
#define COR_PRF_DISABLE_ALL_NGEN_IMAGES 0x80000000U
#define COR_PRF_ALL 0x8FFFFFFFU
#define COR_PRF_REQUIRE_PROFILE_IMAGE 0x20001800U
#define COR_PRF_ALLOWABLE_AFTER_ATTACH 0x100502FEU
#define COR_PRF_ALLOWABLE_NOTIFICATION_PROFILER 0xB1E32B7FU
#define COR_PRF_MONITOR_IMMUTABLE 0xEEF8CC00U

/* The high word, which only SetEventMask2 can set. */
typedef uint32_t COR_PRF_HIGH_MONITOR;
#define COR_PRF_HIGH_MONITOR_NONE 0x00000000U
#define COR_PRF_HIGH_ADD_ASSEMBLY_REFERENCES 0x00000001U
#define COR_PRF_HIGH_IN_MEMORY_SYMBOLS_UPDATED 0x00000002U
#define COR_PRF_HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS 0x00000004U
#define COR_PRF_HIGH_DISABLE_TIERED_COMPILATION 0x00000008U
#define COR_PRF_HIGH_BASIC_GC 0x00000010U
#define COR_PRF_HIGH_MONITOR_GC_MOVED_OBJECTS 0x00000020U
#define COR_PRF_HIGH_REQUIRE_PROFILE_IMAGE 0x00000000U
#define COR_PRF_HIGH_MONITOR_LARGEOBJECT_ALLOCATED 0x00000040U
#define COR_PRF_HIGH_MONITOR_EVENT_PIPE 0x00000080U
#define COR_PRF_HIGH_MONITOR_PINNEDOBJECT_ALLOCATED 0x00000100U
#define COR_PRF_HIGH_ALLOWABLE_AFTER_ATTACH 0x000000F6U
#define COR_PRF_HIGH_ALLOWABLE_NOTIFICATION_PROFILER 0x000000FEU
#define COR_PRF_HIGH_MONITOR_IMMUTABLE 0x00000008U

typedef uint32_t COR_PRF_MISC;
#define PROFILER_PARENT_UNKNOWN 0xFFFFFFFDU
#define PROFILER_GLOBAL_CLASS 0xFFFFFFFEU
#define PROFILER_GLOBAL_MODULE 0xFFFFFFFFU

typedef uint32_t COR_PRF_MODULE_FLAGS;
#define COR_PRF_MODULE_DISK 0x01U
#define COR_PRF_MODULE_NGEN 0x02U
#define COR_PRF_MODULE_DYNAMIC 0x04U
#define COR_PRF_MODULE_COLLECTIBLE 0x08U
#define COR_PRF_MODULE_RESOURCE 0x10U
#define COR_PRF_MODULE_FLAT_LAYOUT 0x20U
#define COR_PRF_MODULE_WINDOWS_RUNTIME 0x40U

typedef uint32_t COR_PRF_SNAPSHOT_INFO;
#define COR_PRF_SNAPSHOT_DEFAULT 0x00U
#define COR_PRF_SNAPSHOT_REGISTER_CONTEXT 0x01U
#define COR_PRF_SNAPSHOT_X86_OPTIMIZED 0x02U

typedef uint32_t COR_PRF_STATIC_TYPE;
#define COR_PRF_FIELD_NOT_A_STATIC 0x00U
#define COR_PRF_FIELD_APP_DOMAIN_STATIC 0x01U
#define COR_PRF_FIELD_THREAD_STATIC 0x02U
#define COR_PRF_FIELD_CONTEXT_STATIC 0x04U
#define COR_PRF_FIELD_RVA_STATIC 0x08U

typedef uint32_t COR_PRF_REJIT_FLAGS;
#define COR_PRF_REJIT_BLOCK_INLINING 0x01U
#define COR_PRF_REJIT_INLINING_CALLBACKS 0x02U

typedef uint32_t COR_PRF_CODEGEN_FLAGS;
#define COR_PRF_CODEGEN_DISABLE_INLINING 0x01U
#define COR_PRF_CODEGEN_DISABLE_ALL_OPTIMIZATIONS 0x02U
#define COR_PRF_CODEGEN_DEBUG_INFO 0x03U

typedef uint32_t COR_PRF_GC_ROOT_FLAGS;
#define COR_PRF_GC_ROOT_PINNING 0x01U
#define COR_PRF_GC_ROOT_WEAKREF 0x02U
#define COR_PRF_GC_ROOT_INTERIOR 0x04U
#define COR_PRF_GC_ROOT_REFCOUNTED 0x08U

typedef uint32_t COR_PRF_FINALIZER_FLAGS;
#define COR_PRF_FINALIZER_CRITICAL 0x01U

typedef enum COR_PRF_RUNTIME_TYPE {
    COR_PRF_DESKTOP_CLR = 1,
    COR_PRF_CORE_CLR = 2,
} COR_PRF_RUNTIME_TYPE;

typedef enum COR_PRF_JIT_CACHE {
    COR_PRF_CACHED_FUNCTION_FOUND = 0,
    COR_PRF_CACHED_FUNCTION_NOT_FOUND = 1,
} COR_PRF_JIT_CACHE;

typedef enum COR_PRF_TRANSITION_REASON {
    COR_PRF_TRANSITION_CALL = 0,
    COR_PRF_TRANSITION_RETURN = 1,
} COR_PRF_TRANSITION_REASON;

typedef enum COR_PRF_SUSPEND_REASON {
    COR_PRF_SUSPEND_OTHER = 0,
    COR_PRF_SUSPEND_FOR_GC = 1,
    COR_PRF_SUSPEND_FOR_APPDOMAIN_SHUTDOWN = 2,
    COR_PRF_SUSPEND_FOR_CODE_PITCHING = 3,
    COR_PRF_SUSPEND_FOR_SHUTDOWN = 4,
    COR_PRF_SUSPEND_FOR_INPROC_DEBUGGER = 6,
    COR_PRF_SUSPEND_FOR_GC_PREP = 7,
    COR_PRF_SUSPEND_FOR_REJIT = 8,
    COR_PRF_SUSPEND_FOR_PROFILER = 9,
} COR_PRF_SUSPEND_REASON;

typedef enum COR_PRF_GC_REASON {
    COR_PRF_GC_OTHER = 0,
    COR_PRF_GC_INDUCED = 1,
} COR_PRF_GC_REASON;

typedef enum COR_PRF_GC_GENERATION {
    COR_PRF_GC_GEN_0 = 0,
    COR_PRF_GC_GEN_1 = 1,
    COR_PRF_GC_GEN_2 = 2,
    COR_PRF_GC_LARGE_OBJECT_HEAP = 3,
    COR_PRF_GC_PINNED_OBJECT_HEAP = 4,
} COR_PRF_GC_GENERATION;

typedef enum COR_PRF_GC_ROOT_KIND {
    COR_PRF_GC_ROOT_OTHER = 0,
    COR_PRF_GC_ROOT_STACK = 1,
    COR_PRF_GC_ROOT_FINALIZER = 2,
    COR_PRF_GC_ROOT_HANDLE = 3,
} COR_PRF_GC_ROOT_KIND;

typedef enum COR_PRF_HANDLE_TYPE {
    COR_PRF_HANDLE_TYPE_WEAK = 1,
    COR_PRF_HANDLE_TYPE_STRONG = 2,
    COR_PRF_HANDLE_TYPE_PINNED = 3,
} COR_PRF_HANDLE_TYPE;

typedef enum COR_PRF_CLAUSE_TYPE {
    COR_PRF_CLAUSE_NONE = 0,
    COR_PRF_CLAUSE_FILTER = 1,
    COR_PRF_CLAUSE_CATCH = 2,
    COR_PRF_CLAUSE_FINALLY = 3,
} COR_PRF_CLAUSE_TYPE;

typedef enum COR_PRF_EVENTPIPE_LEVEL {
    COR_PRF_EVENTPIPE_LOGALWAYS = 0,
    COR_PRF_EVENTPIPE_CRITICAL = 1,
    COR_PRF_EVENTPIPE_ERROR = 2,
    COR_PRF_EVENTPIPE_WARNING = 3,
    COR_PRF_EVENTPIPE_INFORMATIONAL = 4,
    COR_PRF_EVENTPIPE_VERBOSE = 5,
} COR_PRF_EVENTPIPE_LEVEL;

typedef enum COR_PRF_EVENTPIPE_PARAM_TYPE {
    COR_PRF_EVENTPIPE_OBJECT = 1,
    COR_PRF_EVENTPIPE_BOOLEAN = 3,
    COR_PRF_EVENTPIPE_CHAR = 4,
    COR_PRF_EVENTPIPE_SBYTE = 5,
    COR_PRF_EVENTPIPE_BYTE = 6,
    COR_PRF_EVENTPIPE_INT16 = 7,
    COR_PRF_EVENTPIPE_UINT16 = 8,
    COR_PRF_EVENTPIPE_INT32 = 9,
    COR_PRF_EVENTPIPE_UINT32 = 10,
    COR_PRF_EVENTPIPE_INT64 = 11,
    COR_PRF_EVENTPIPE_UINT64 = 12,
    COR_PRF_EVENTPIPE_SINGLE = 13,
    COR_PRF_EVENTPIPE_DOUBLE = 14,
    COR_PRF_EVENTPIPE_DECIMAL = 15,
    COR_PRF_EVENTPIPE_DATETIME = 16,
    COR_PRF_EVENTPIPE_GUID = 17,
    COR_PRF_EVENTPIPE_STRING = 18,
    COR_PRF_EVENTPIPE_ARRAY = 19,
} COR_PRF_EVENTPIPE_PARAM_TYPE;

typedef struct COR_PRF_CODE_INFO {
    uintptr_t start_address;
    size_t size;
} COR_PRF_CODE_INFO;

/* Values of il_offset for native code that stems from no IL instruction. */
#define NO_MAPPING 0xFFFFFFFFU
#define PROLOG 0xFFFFFFFEU
#define EPILOG 0xFFFFFFFDU

typedef struct COR_DEBUG_IL_TO_NATIVE_MAP {
    uint32_t il_offset;
    uint32_t native_start_offset;
    uint32_t native_end_offset;
} COR_DEBUG_IL_TO_NATIVE_MAP;

typedef struct COR_IL_MAP {
    uint32_t old_offset;
    uint32_t new_offset;
    BOOL accurate;
} COR_IL_MAP;

typedef struct COR_PRF_FUNCTION {
    FunctionID function_id;
    ReJITID rejit_id;
} COR_PRF_FUNCTION;

typedef struct COR_PRF_METHOD {
    ModuleID module_id;
    mdMethodDef method_id;
} COR_PRF_METHOD;

typedef struct COR_PRF_FUNCTION_ARGUMENT_RANGE {
    uintptr_t start_address;
    uint32_t length;
} COR_PRF_FUNCTION_ARGUMENT_RANGE;

typedef struct COR_PRF_FUNCTION_ARGUMENT_INFO {
    uint32_t range_count;
    uint32_t total_size;
    COR_PRF_FUNCTION_ARGUMENT_RANGE ranges[1]; /* Continues for range_count elements. */
} COR_PRF_FUNCTION_ARGUMENT_INFO;

typedef struct COR_PRF_GC_GENERATION_RANGE {
    COR_PRF_GC_GENERATION generation;
    ObjectID range_start;
    uintptr_t range_length;
    uintptr_t range_length_reserved;
} COR_PRF_GC_GENERATION_RANGE;

typedef struct COR_PRF_NONGC_HEAP_RANGE {
    ObjectID range_start;
    uintptr_t range_length;
    uintptr_t range_length_reserved;
} COR_PRF_NONGC_HEAP_RANGE;

typedef struct COR_PRF_EX_CLAUSE_INFO {
    COR_PRF_CLAUSE_TYPE clause_type;
    uintptr_t program_counter;
    uintptr_t frame_pointer;
    uintptr_t shadow_stack_pointer;
} COR_PRF_EX_CLAUSE_INFO;

typedef struct COR_PRF_ASSEMBLY_REFERENCE_INFO {
    const void *key;
    uint32_t key_size;
    const WCHAR *name;
    const ASSEMBLYMETADATA *details;
    const void *hash;
    uint32_t hash_size;
    uint32_t flags;
} COR_PRF_ASSEMBLY_REFERENCE_INFO;

typedef struct COR_PRF_EVENTPIPE_PROVIDER_CONFIG {
    const WCHAR *provider_name;
    uint64_t keywords;
    uint32_t logging_level;
    const WCHAR *filter_data;
} COR_PRF_EVENTPIPE_PROVIDER_CONFIG;

typedef struct COR_PRF_EVENTPIPE_PARAM_DESC {
    uint32_t type;
    uint32_t element_type;
    const WCHAR *name;
} COR_PRF_EVENTPIPE_PARAM_DESC;

typedef struct COR_PRF_EVENT_DATA {
    uint64_t ptr;
    uint32_t size;
    uint32_t reserved;
} COR_PRF_EVENT_DATA;

typedef struct COR_PRF_FILTER_DATA {
    uint64_t ptr;
    uint32_t size;
    uint32_t type;
} COR_PRF_FILTER_DATA;

typedef union FunctionIDOrClientID {
    FunctionID function_id;
    uintptr_t client_id;
} FunctionIDOrClientID;

typedef uintptr_t FunctionIDMapper(FunctionID function, BOOL *hook);
typedef uintptr_t FunctionIDMapper2(FunctionID function, void *user_data, BOOL *hook);

typedef void FunctionEnter(FunctionID function);
typedef void FunctionLeave(FunctionID function);
typedef void FunctionTailcall(FunctionID function);
typedef void FunctionEnter2(FunctionID function, uintptr_t client_id, COR_PRF_FRAME_INFO frame,
                            const COR_PRF_FUNCTION_ARGUMENT_INFO *arguments);
typedef void FunctionLeave2(FunctionID function, uintptr_t client_id, COR_PRF_FRAME_INFO frame,
                            const COR_PRF_FUNCTION_ARGUMENT_RANGE *return_value);
typedef void FunctionTailcall2(FunctionID function, uintptr_t client_id, COR_PRF_FRAME_INFO frame);

/* Jitted code calls these three without the C calling convention, so write them in assembly. */
typedef void FunctionEnter3(FunctionIDOrClientID function);
typedef void FunctionLeave3(FunctionIDOrClientID function);
typedef void FunctionTailcall3(FunctionIDOrClientID function);

typedef void FunctionEnter3WithInfo(FunctionIDOrClientID function, COR_PRF_ELT_INFO hook);
typedef void FunctionLeave3WithInfo(FunctionIDOrClientID function, COR_PRF_ELT_INFO hook);
typedef void FunctionTailcall3WithInfo(FunctionIDOrClientID function, COR_PRF_ELT_INFO hook);

/* Function 0 stands for a stretch of native frames. Anything but S_OK ends the walk. */
typedef HRESULT StackSnapshotCallback(FunctionID function, uintptr_t ip, COR_PRF_FRAME_INFO frame,
                                      uint32_t context_size, const uint8_t *context,
                                      void *user_data);

/* Both return TRUE to go on. `reference` is the address of the field that holds the target. */
typedef BOOL ObjectReferenceCallback(ObjectID object, const ObjectID *reference, void *user_data);
typedef BOOL ObjectCallback(ObjectID object, void *user_data);

typedef void EventPipeProviderCallback(const uint8_t *source, uint32_t enabled, uint8_t level,
                                       uint64_t any_keywords, uint64_t all_keywords,
                                       const COR_PRF_FILTER_DATA *filter, void *user_data);

#endif
