/*
 * The latest version of each event, from the runtime's ClrEtwAll.man. A new version of an event
 * only adds fields at the end.
 */
#include "shared/format/runtime_layouts.h"

#include "shared/base/cursor.h"
#include "shared/format/runtime_facts.h"

#define CLR "2:ClrInstanceID "
#define BULK "4:Index 4:Count " CLR
#define NAMED(what) "s:" what "Namespace s:" what "Name s:" what "NameSignature "
#define METHOD_NAME "s:MethodNamespace s:MethodName s:MethodSignature "
#define METHOD_BODY \
    "x:MethodID x:ModuleID x:MethodStartAddress 4:MethodSize 4:MethodToken 4:MethodFlags "
#define METHOD METHOD_BODY CLR "8:ReJITID "
#define NAMED_METHOD METHOD_BODY METHOD_NAME CLR "8:ReJITID "
#define IL_MAP                                                                                \
    "x:MethodID 8:ReJITID 1:MethodExtent 2:CountOfMapEntries i:ILOffsets[CountOfMapEntries] " \
    "4:NativeOffsets[CountOfMapEntries] " CLR "8:ILVersionID "
#define MODULE_FILES "4:ModuleFlags 4:Reserved1 s:ModuleILPath s:ModuleNativePath " CLR
#define DOMAIN_MODULE "x:ModuleID x:AssemblyID x:AppDomainID " MODULE_FILES
#define MODULE                                                                        \
    "x:ModuleID x:AssemblyID " MODULE_FILES "g:ManagedPdbSignature 4:ManagedPdbAge "  \
    "s:ManagedPdbBuildPath g:NativePdbSignature 4:NativePdbAge s:NativePdbBuildPath " \
    "s:NativeBuildID "
#define MODULE_RANGE CLR "x:ModuleID 4:RangeBegin 4:RangeSize 1:RangeType "
#define ASSEMBLY \
    "x:AssemblyID x:AppDomainID x:BindingID 4:AssemblyFlags s:FullyQualifiedAssemblyName " CLR
#define DOMAIN "x:AppDomainID 4:AppDomainFlags s:AppDomainName 4:AppDomainIndex " CLR
#define THREAD "x:ManagedThreadID x:AppDomainID 4:Flags 4:ManagedThreadIndex 4:OSThreadID " CLR
#define RUNTIME_INFORMATION                                                               \
    CLR "2:Sku 2:BclMajorVersion 2:BclMinorVersion 2:BclBuildNumber 2:BclQfeNumber "      \
        "2:VMMajorVersion 2:VMMinorVersion 2:VMBuildNumber 2:VMQfeNumber 4:StartupFlags " \
        "1:StartupMode s:CommandLine g:ComObjectGuid s:RuntimeDllPath "
#define SAMPLED_OBJECT "p:Address p:TypeID 4:ObjectCountForTypeSample 8:TotalSizeForTypeSample " CLR
#define WORKERS "4:ActiveWorkerThreadCount 4:RetiredWorkerThreadCount " CLR
#define IO_THREADS "4:IOThreadCount 4:RetiredIOThreads " CLR
#define OVERLAPPED "p:NativeOverlapped p:Overlapped "
#define INTEROP_METHOD                                                                        \
    "4:ManagedInteropMethodToken s:ManagedInteropMethodNamespace s:ManagedInteropMethodName " \
    "s:ManagedInteropMethodSignature "
#define INLINING NAMED("MethodBeingCompiled") NAMED("Inliner") NAMED("Inlinee")
#define TAIL_CALL NAMED("MethodBeingCompiled") NAMED("Caller") NAMED("Callee") "b:TailPrefix "
#define HANDLER "x:EntryEIP x:MethodID s:MethodName " CLR
#define BINDING                                                                     \
    CLR "s:AssemblyName s:AssemblyPath s:RequestingAssembly s:AssemblyLoadContext " \
        "s:RequestingAssemblyLoadContext "
#define RESULT "s:ResultAssemblyName s:ResultAssemblyPath "
#define CHECKPOINT CLR "s:Name l:Timestamp "

const struct event_layout runtime_layouts[] = {
    {1, "GCStart", "4:Count 4:Depth 4:Reason 4:Type " CLR "8:ClientSequenceNumber "},
    {2, "GCEnd", "4:Count 4:Depth " CLR},
    {3, "GCRestartEEEnd", CLR},
    {4, "GCHeapStats",
     "8:GenerationSize0 8:TotalPromotedSize0 8:GenerationSize1 8:TotalPromotedSize1 "
     "8:GenerationSize2 8:TotalPromotedSize2 8:GenerationSize3 8:TotalPromotedSize3 "
     "8:FinalizationPromotedSize 8:FinalizationPromotedCount 4:PinnedObjectCount "
     "4:SinkBlockCount 4:GCHandleCount " CLR "8:GenerationSize4 8:TotalPromotedSize4 "},
    {5, "GCCreateSegment", "x:Address 8:Size 4:Type " CLR},
    {6, "GCFreeSegment", "x:Address " CLR},
    {7, "GCRestartEEBegin", CLR},
    {8, "GCSuspendEEEnd", CLR},
    {9, "GCSuspendEEBegin", "4:Reason 4:Count " CLR},
    {10, "GCAllocationTick",
     "4:AllocationAmount 4:AllocationKind " CLR
     "8:AllocationAmount64 p:TypeID s:TypeName 4:HeapIndex p:Address 8:ObjectSize "},
    {11, "GCCreateConcurrentThread", CLR},
    {12, "GCTerminateConcurrentThread", CLR},
    {13, "GCFinalizersEnd", "4:Count " CLR},
    {14, "GCFinalizersBegin", CLR},
    {15, "BulkType",
     "4:Count " CLR "{:Values[Count] x:TypeID x:ModuleID 4:TypeNameID 4:Flags 1:CorElementType "
     "s:Name 4:TypeParameterCount x:TypeParameters[TypeParameterCount] } "},
    {16, "GCBulkRootEdge",
     BULK "{:Values[Count] p:RootedNodeAddress 1:GCRootKind 4:GCRootFlag p:GCRootID } "},
    {17, "GCBulkRootConditionalWeakTableElementEdge",
     BULK "{:Values[Count] p:GCKeyNodeID p:GCValueNodeID p:GCRootID } "},
    {18, "GCBulkNode", BULK "{:Values[Count] p:Address 8:Size x:TypeID 8:EdgeCount } "},
    {19, "GCBulkEdge", BULK "{:Values[Count] p:Value 4:ReferencingFieldID } "},
    {20, "GCSampledObjectAllocationHigh", SAMPLED_OBJECT},
    {21, "GCBulkSurvivingObjectRanges", BULK "{:Values[Count] p:RangeBase 8:RangeLength } "},
    {22, "GCBulkMovedObjectRanges",
     BULK "{:Values[Count] p:OldRangeBase p:NewRangeBase 8:RangeLength } "},
    {23, "GCGenerationRange",
     "1:Generation p:RangeStart 8:RangeUsedLength 8:RangeReservedLength " CLR},
    {25, "GCMarkStackRoots", "4:HeapNum " CLR},
    {26, "GCMarkFinalizeQueueRoots", "4:HeapNum " CLR},
    {27, "GCMarkHandles", "4:HeapNum " CLR},
    {28, "GCMarkOlderGenerationRoots", "4:HeapNum " CLR},
    {29, "FinalizeObject", "p:TypeID p:ObjectID " CLR},
    {30, "SetGCHandle", "p:HandleID p:ObjectID 4:Kind 4:Generation x:AppDomainID " CLR},
    {31, "DestroyGCHandle", "p:HandleID " CLR},
    {32, "GCSampledObjectAllocationLow", SAMPLED_OBJECT},
    {33, "PinObjectAtGCTime", "p:HandleID p:ObjectID 8:ObjectSize s:TypeName " CLR},
    {35, "GCTriggered", "4:Reason " CLR},
    {36, "GCBulkRootCCW", "4:Count " CLR},
    {37, "GCBulkRCW", "4:Count " CLR},
    {38, "GCBulkRootStaticVar",
     "4:Count x:AppDomainID " CLR
     "{:Values[Count] x:GCRootID x:ObjectID x:TypeID 4:Flags s:FieldName } "},
    {39, "GCDynamicEvent", "s:Name 4:DataSize 1:Data[DataSize] " CLR},
    {44, "IOThreadCreate", IO_THREADS},
    {45, "IOThreadTerminate", IO_THREADS},
    {46, "IOThreadRetire", IO_THREADS},
    {47, "IOThreadUnretire", IO_THREADS},
    {50, "ThreadPoolWorkerThreadStart", WORKERS},
    {51, "ThreadPoolWorkerThreadStop", WORKERS},
    {52, "ThreadPoolWorkerThreadRetirementStart", WORKERS},
    {53, "ThreadPoolWorkerThreadRetirementStop", WORKERS},
    {54, "ThreadPoolWorkerThreadAdjustmentSample", "d:Throughput " CLR},
    {55, "ThreadPoolWorkerThreadAdjustmentAdjustment",
     "d:AverageThroughput 4:NewWorkerThreadCount 4:Reason " CLR},
    {56, "ThreadPoolWorkerThreadAdjustmentStats",
     "d:Duration d:Throughput d:ThreadWave d:ThroughputWave d:ThroughputErrorEstimate "
     "d:AverageThroughputErrorEstimate d:ThroughputRatio d:Confidence d:NewControlSetting "
     "2:NewThreadWaveMagnitude " CLR},
    {57, "ThreadPoolWorkerThreadWait", WORKERS},
    {58, "YieldProcessorMeasurement", CLR "d:NsPerYield d:EstablishedNsPerYield "},
    {59, "ThreadPoolMinMaxThreads",
     "2:MinWorkerThreads 2:MaxWorkerThreads 2:MinIOCompletionThreads "
     "2:MaxIOCompletionThreads " CLR},
    {60, "ThreadPoolWorkingThreadCount", "4:Count " CLR},
    {61, "ThreadPoolEnqueue", "p:WorkID " CLR},
    {62, "ThreadPoolDequeue", "p:WorkID " CLR},
    {63, "ThreadPoolIOEnqueue", OVERLAPPED "b:MultiDequeues " CLR},
    {64, "ThreadPoolIODequeue", OVERLAPPED CLR},
    {65, "ThreadPoolIOPack", OVERLAPPED CLR},
    {70, "ThreadCreating", "p:ID " CLR},
    {71, "ThreadRunning", "p:ID " CLR},
    {72, "MethodDetails",
     "x:MethodID x:TypeID 4:MethodToken 4:TypeParameterCount x:LoaderModuleID "
     "x:TypeParameters[TypeParameterCount] "},
    {73, "TypeLoadStart", "4:TypeLoadStartID " CLR},
    {74, "TypeLoadStop", "4:TypeLoadStartID " CLR "2:LoadLevel x:TypeID s:TypeName "},
    {80, "ExceptionThrown",
     "s:ExceptionType s:ExceptionMessage p:ExceptionEIP 4:ExceptionHRESULT 2:ExceptionFlags " CLR},
    {81, "ContentionStart",
     "1:ContentionFlags " CLR "p:LockID p:AssociatedObjectID 8:LockOwnerThreadID "},
    {83, "AppDomainMemAllocated", "x:AppDomainID 8:Allocated " CLR},
    {84, "AppDomainMemSurvived", "x:AppDomainID 8:Survived 8:ProcessSurvived " CLR},
    {85, "ThreadCreated", THREAD},
    {86, "ThreadTerminated", "x:ManagedThreadID x:AppDomainID " CLR},
    {87, "ThreadDomainEnter", "x:ManagedThreadID x:AppDomainID " CLR},
    {88, "ILStubGenerated",
     CLR "x:ModuleID x:StubMethodID 4:StubFlags " INTEROP_METHOD
         "s:NativeMethodSignature s:StubMethodSignature s:StubMethodILCode "},
    {89, "ILStubCacheHit", CLR "x:ModuleID x:StubMethodID " INTEROP_METHOD},
    {90, "ContentionLockCreated", "p:LockID p:AssociatedObjectID " CLR},
    {91, "ContentionStop", "1:ContentionFlags " CLR "d:DurationNs "},
    {141, "MethodLoad", METHOD},
    {142, "MethodUnload", METHOD},
    {143, "MethodLoadVerbose", NAMED_METHOD},
    {144, "MethodUnloadVerbose", NAMED_METHOD},
    {145, "MethodJittingStarted",
     "x:MethodID x:ModuleID 4:MethodToken 4:MethodILSize " METHOD_NAME CLR},
    {146, "MethodJitMemoryAllocatedForCode",
     "x:MethodID x:ModuleID 8:JitHotCodeRequestSize 8:JitRODataRequestSize "
     "8:AllocatedSizeForJitCode 4:JitAllocFlag " CLR},
    {151, "DomainModuleLoad", DOMAIN_MODULE},
    {152, "ModuleLoad", MODULE},
    {153, "ModuleUnload", MODULE},
    {154, "AssemblyLoad", ASSEMBLY},
    {155, "AssemblyUnload", ASSEMBLY},
    {156, "AppDomainLoad", DOMAIN},
    {157, "AppDomainUnload", DOMAIN},
    {158, "ModuleRangeLoad", MODULE_RANGE},
    {159, "R2RGetEntryPoint", "x:MethodID " METHOD_NAME "x:EntryPoint " CLR},
    {160, "R2RGetEntryPointStart", "x:MethodID " CLR},
    {185, "MethodJitInliningSucceeded", INLINING CLR},
    {186, "MethodJitInliningFailedAnsi", INLINING "b:FailAlways "},
    {187, "RuntimeInformationStart", RUNTIME_INFORMATION},
    {188, "MethodJitTailCallSucceeded", TAIL_CALL "4:TailCallType " CLR},
    {189, "MethodJitTailCallFailedAnsi", TAIL_CALL},
    {190, "MethodILToNativeMap", IL_MAP},
    {191, "MethodJitTailCallFailed", TAIL_CALL "s:FailReason " CLR},
    {192, "MethodJitInliningFailed", INLINING "b:FailAlways s:FailReason " CLR},
    {200, "IncreaseMemoryPressure", "8:BytesAllocated " CLR},
    {201, "DecreaseMemoryPressure", "8:BytesFreed " CLR},
    {202, "GCMarkWithType", "4:HeapNum " CLR "4:Type 8:Bytes "},
    {203, "GCJoin", "4:Heap 4:JoinTime 4:JoinType " CLR "4:JoinID "},
    {204, "GCPerHeapHistory",
     CLR "p:FreeListAllocated p:FreeListRejected p:EndOfSegAllocated p:CondemnedAllocated "
         "p:PinnedAllocated p:PinnedAllocatedAdvance 4:RunningFreeListEfficiency "
         "4:CondemnReasons0 4:CondemnReasons1 4:CompactMechanisms 4:ExpandMechanisms 4:HeapIndex "
         "p:ExtraGen0Commit 4:Count {:Values[Count] p:SizeBefore p:FreeListBefore p:FreeObjBefore "
         "p:SizeAfter p:FreeListAfter p:FreeObjAfter p:In p:PinnedSurv p:NonePinnedSurv "
         "p:NewAllocation } "},
    {205, "GCGlobalHeapHistory",
     "8:FinalYoungestDesired i:NumHeaps 4:CondemnedGeneration 4:Gen0ReductionCount 4:Reason "
     "4:GlobalMechanisms " CLR "4:PauseMode 4:MemoryPressure 4:CondemnReasons0 4:CondemnReasons1 "
     "4:Count 4:Values[Count] "},
    {206, "GenAwareBegin", "4:Count " CLR},
    {207, "GenAwareEnd", "4:Count " CLR},
    {208, "GCLOHCompact", CLR "2:Count "},
    {209, "GCFitBucketInfo", CLR "2:BucketKind 8:TotalSize 2:Count "},
    {240, "DebugIPCEventStart", ""},
    {241, "DebugIPCEventEnd", ""},
    {242, "DebugExceptionProcessingStart", ""},
    {243, "DebugExceptionProcessingEnd", ""},
    {250, "ExceptionCatchStart", HANDLER},
    {251, "ExceptionCatchStop", ""},
    {252, "ExceptionFinallyStart", HANDLER},
    {253, "ExceptionFinallyStop", ""},
    {254, "ExceptionFilterStart", HANDLER},
    {255, "ExceptionFilterStop", ""},
    {256, "ExceptionThrownStop", ""},
    {260, "CodeSymbols",
     "x:ModuleId 2:TotalChunks 2:ChunkNumber 4:ChunkLength 1:Chunk[ChunkLength] " CLR},
    {270, "EventSource", "i:EventID s:EventName s:EventSourceName s:Payload "},
    {280, "TieredCompilationSettings", CLR "4:Flags "},
    {281, "TieredCompilationPause", CLR},
    {282, "TieredCompilationResume", CLR "4:NewMethodCount "},
    {283, "TieredCompilationBackgroundJitStart", CLR "4:PendingMethodCount "},
    {284, "TieredCompilationBackgroundJitStop", CLR "4:PendingMethodCount 4:JittedMethodCount "},
    {290, "AssemblyLoadStart", BINDING},
    {291, "AssemblyLoadStop", BINDING "b:Success " RESULT "b:Cached "},
    {292, "ResolutionAttempted",
     CLR "s:AssemblyName 2:Stage s:AssemblyLoadContext 2:Result " RESULT "s:ErrorMessage "},
    {293, "AssemblyLoadContextResolvingHandlerInvoked",
     CLR "s:AssemblyName s:HandlerName s:AssemblyLoadContext " RESULT},
    {294, "AppDomainAssemblyResolveHandlerInvoked", CLR "s:AssemblyName s:HandlerName " RESULT},
    {295, "AssemblyLoadFromResolveHandlerInvoked",
     CLR "s:AssemblyName b:IsTrackedLoad s:RequestingAssemblyPath "
         "s:ComputedRequestedAssemblyPath "},
    {296, "KnownPathProbed", CLR "s:FilePath 2:Source i:Result "},
    {297, "JitInstrumentationData", CLR "4:MethodFlags 4:DataSize x:MethodID 1:Data[DataSize] "},
    {298, "JitInstrumentationDataVerbose",
     CLR "4:MethodFlags 4:DataSize x:MethodID x:ModuleID 4:MethodToken " METHOD_NAME
         "1:Data[DataSize] "},
    {299, "ProfilerMessage", CLR "s:Message "},
    {300, "ExecutionCheckpoint", CHECKPOINT},
    {301, "WaitHandleWaitStart", "1:WaitSource p:AssociatedObjectID " CLR},
    {302, "WaitHandleWaitStop", CLR},
    {303, "AllocationSampled",
     "4:AllocationKind " CLR "p:TypeID s:TypeName p:Address 8:ObjectSize 8:SampledByteOffset "},
    {0},
};

const char *runtime_fields_of(uint32_t id)
{
    for (size_t low = 0, high = COUNT_OF(runtime_layouts) - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (runtime_layouts[middle].id == id)
            return runtime_layouts[middle].fields;
        if (runtime_layouts[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const struct event_layout rundown_layouts[] = {
    {10, "GCSettingsRundown",
     "8:HardLimit 8:LOHThreshold 8:PhysicalMemoryConfig 8:Gen0MinBudgetConfig "
     "8:Gen0MaxBudgetConfig 4:HighMemPercentConfig 4:BitSettings " CLR},
    {141, "MethodDCStart", METHOD},
    {142, "MethodDCEnd", METHOD},
    {143, "MethodDCStartVerbose", NAMED_METHOD},
    {144, "MethodDCEndVerbose", NAMED_METHOD},
    {145, "DCStartComplete", CLR},
    {146, "DCEndComplete", CLR},
    {147, "DCStartInit", CLR},
    {148, "DCEndInit", CLR},
    {149, "MethodDCStartILToNativeMap", IL_MAP},
    {150, "MethodDCEndILToNativeMap", IL_MAP},
    {151, "DomainModuleDCStart", DOMAIN_MODULE},
    {152, "DomainModuleDCEnd", DOMAIN_MODULE},
    {153, "ModuleDCStart", MODULE},
    {154, "ModuleDCEnd", MODULE},
    {155, "AssemblyDCStart", ASSEMBLY},
    {156, "AssemblyDCEnd", ASSEMBLY},
    {157, "AppDomainDCStart", DOMAIN},
    {158, "AppDomainDCEnd", DOMAIN},
    {159, "ThreadDC", THREAD},
    {160, "ModuleRangeDCStart", MODULE_RANGE},
    {161, "ModuleRangeDCEnd", MODULE_RANGE},
    {187, "RuntimeInformationDCStart", RUNTIME_INFORMATION},
    {280, "TieredCompilationSettingsDCStart", CLR "4:Flags "},
    {300, "ExecutionCheckpointDCEnd", CHECKPOINT},
    {0},
};

#define GC_REASONS                                                                         \
    "AllocSmall|Induced|LowMemory|Empty|AllocLarge|OutOfSpaceSOH|OutOfSpaceLOH|"           \
    "InducedNotForced|Internal|InducedLowMemory|InducedCompacting|LowMemoryHost|PMFullGC|" \
    "LowMemoryHostBlocking"

const char *runtime_choices(uint32_t event, const char *field)
{
    static const struct {
        uint32_t event;
        const char *field;
        const char *choices;
    } all[] = {
        {EVENT_GC_START, "Reason", GC_REASONS},
        {EVENT_GC_START, "Type", "NonConcurrentGC|BackgroundGC|ForegroundGC"},
        {EVENT_GC_TRIGGERED, "Reason", GC_REASONS},
        {EVENT_SUSPEND_BEGIN, "Reason",
         "SuspendOther|SuspendForGC|SuspendForAppDomainShutdown|SuspendForReJIT|"
         "SuspendForShutdown|SuspendForDebugger|SuspendForGCPrep|SuspendForDebuggerSweep"},
        {EVENT_ALLOCATION_TICK, "AllocationKind", "Small|Large|Pinned"},
        {EVENT_ALLOCATION_SAMPLED, "AllocationKind", "Small|Large|Pinned"},
        {EVENT_CONTENTION_START, "ContentionFlags", "Managed|Native"},
        {EVENT_CONTENTION_STOP, "ContentionFlags", "Managed|Native"},
        {EVENT_WAIT_START, "WaitSource", "Unknown|MonitorWait"},
        {EVENT_POOL_ADJUSTED, "Reason",
         "Warmup|Initializing|RandomMove|ClimbingMove|ChangePoint|Stabilizing|Starvation|"
         "ThreadTimedOut|CooperativeBlocking"},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].event == event && strcmp(all[i].field, field) == 0)
            return all[i].choices;
    }
    return NULL;
}
