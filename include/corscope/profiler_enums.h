/*
 * The enumerators and other small objects that the profiling API hands out.
 *
 * Next returns S_FALSE when it fills less than the capacity. That last batch may still hold items.
 */
#ifndef CORSCOPE_PROFILER_ENUMS_H
#define CORSCOPE_PROFILER_ENUMS_H

#include <corscope/profiler_types.h>

static const GUID IID_ICorProfilerObjectEnum = {
    0x2C6269BD, 0x2D13, 0x4321, {0xAE, 0x12, 0x66, 0x86, 0x36, 0x5F, 0xD6, 0xAF}};
static const GUID IID_ICorProfilerFunctionEnum = {
    0xFF71301A, 0xB994, 0x429D, {0xA1, 0x0B, 0xB3, 0x45, 0xA6, 0x52, 0x80, 0xEF}};
static const GUID IID_ICorProfilerModuleEnum = {
    0xB0266D75, 0x2081, 0x4493, {0xAF, 0x7F, 0x02, 0x8B, 0xA3, 0x4D, 0xB8, 0x91}};
static const GUID IID_ICorProfilerMethodEnum = {
    0xFCCEE788, 0x0088, 0x454B, {0xA8, 0x11, 0xC9, 0x9F, 0x29, 0x8D, 0x19, 0x42}};
static const GUID IID_ICorProfilerThreadEnum = {
    0x571194F7, 0x25ED, 0x419F, {0xAA, 0x8B, 0x70, 0x16, 0xB3, 0x15, 0x97, 0x01}};
static const GUID IID_ICorProfilerFunctionControl = {
    0xF0963021, 0xE1EA, 0x4732, {0x85, 0x81, 0xE0, 0x1B, 0x0B, 0xD3, 0xC0, 0xC6}};
static const GUID IID_ICorProfilerAssemblyReferenceProvider = {
    0x66A78C24, 0x2EEF, 0x4F65, {0xB4, 0x5F, 0xDD, 0x1D, 0x80, 0x38, 0xBF, 0x3C}};
static const GUID IID_IMethodMalloc = {
    0xA0EFB28B, 0x6EE2, 0x4D7B, {0xB9, 0x83, 0xA7, 0x5E, 0xF7, 0xBE, 0xED, 0xB8}};

typedef struct ICorProfilerObjectEnum ICorProfilerObjectEnum;
typedef struct ICorProfilerFunctionEnum ICorProfilerFunctionEnum;
typedef struct ICorProfilerModuleEnum ICorProfilerModuleEnum;
typedef struct ICorProfilerMethodEnum ICorProfilerMethodEnum;
typedef struct ICorProfilerThreadEnum ICorProfilerThreadEnum;
typedef struct ICorProfilerFunctionControl ICorProfilerFunctionControl;
typedef struct ICorProfilerAssemblyReferenceProvider ICorProfilerAssemblyReferenceProvider;
typedef struct IMethodMalloc IMethodMalloc;

typedef struct ICorProfilerObjectEnumVtbl {
    HRESULT (*QueryInterface)(ICorProfilerObjectEnum *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerObjectEnum *self);
    uint32_t (*Release)(ICorProfilerObjectEnum *self);
    HRESULT (*Skip)(ICorProfilerObjectEnum *self, uint32_t count);
    HRESULT (*Reset)(ICorProfilerObjectEnum *self);
    HRESULT (*Clone)(ICorProfilerObjectEnum *self, ICorProfilerObjectEnum **copy);
    HRESULT (*GetCount)(ICorProfilerObjectEnum *self, uint32_t *count);
    HRESULT(*Next)
    (ICorProfilerObjectEnum *self, uint32_t capacity, ObjectID *items, uint32_t *count);
} ICorProfilerObjectEnumVtbl;

struct ICorProfilerObjectEnum {
    const ICorProfilerObjectEnumVtbl *vtbl;
};

typedef struct ICorProfilerFunctionEnumVtbl {
    HRESULT (*QueryInterface)(ICorProfilerFunctionEnum *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerFunctionEnum *self);
    uint32_t (*Release)(ICorProfilerFunctionEnum *self);
    HRESULT (*Skip)(ICorProfilerFunctionEnum *self, uint32_t count);
    HRESULT (*Reset)(ICorProfilerFunctionEnum *self);
    HRESULT (*Clone)(ICorProfilerFunctionEnum *self, ICorProfilerFunctionEnum **copy);
    HRESULT (*GetCount)(ICorProfilerFunctionEnum *self, uint32_t *count);
    HRESULT(*Next)
    (ICorProfilerFunctionEnum *self, uint32_t capacity, COR_PRF_FUNCTION *items, uint32_t *count);
} ICorProfilerFunctionEnumVtbl;

struct ICorProfilerFunctionEnum {
    const ICorProfilerFunctionEnumVtbl *vtbl;
};

typedef struct ICorProfilerModuleEnumVtbl {
    HRESULT (*QueryInterface)(ICorProfilerModuleEnum *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerModuleEnum *self);
    uint32_t (*Release)(ICorProfilerModuleEnum *self);
    HRESULT (*Skip)(ICorProfilerModuleEnum *self, uint32_t count);
    HRESULT (*Reset)(ICorProfilerModuleEnum *self);
    HRESULT (*Clone)(ICorProfilerModuleEnum *self, ICorProfilerModuleEnum **copy);
    HRESULT (*GetCount)(ICorProfilerModuleEnum *self, uint32_t *count);
    HRESULT(*Next)
    (ICorProfilerModuleEnum *self, uint32_t capacity, ModuleID *items, uint32_t *count);
} ICorProfilerModuleEnumVtbl;

struct ICorProfilerModuleEnum {
    const ICorProfilerModuleEnumVtbl *vtbl;
};

typedef struct ICorProfilerMethodEnumVtbl {
    HRESULT (*QueryInterface)(ICorProfilerMethodEnum *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerMethodEnum *self);
    uint32_t (*Release)(ICorProfilerMethodEnum *self);
    HRESULT (*Skip)(ICorProfilerMethodEnum *self, uint32_t count);
    HRESULT (*Reset)(ICorProfilerMethodEnum *self);
    HRESULT (*Clone)(ICorProfilerMethodEnum *self, ICorProfilerMethodEnum **copy);
    HRESULT (*GetCount)(ICorProfilerMethodEnum *self, uint32_t *count);
    HRESULT(*Next)
    (ICorProfilerMethodEnum *self, uint32_t capacity, COR_PRF_METHOD *items, uint32_t *count);
} ICorProfilerMethodEnumVtbl;

struct ICorProfilerMethodEnum {
    const ICorProfilerMethodEnumVtbl *vtbl;
};

typedef struct ICorProfilerThreadEnumVtbl {
    HRESULT (*QueryInterface)(ICorProfilerThreadEnum *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerThreadEnum *self);
    uint32_t (*Release)(ICorProfilerThreadEnum *self);
    HRESULT (*Skip)(ICorProfilerThreadEnum *self, uint32_t count);
    HRESULT (*Reset)(ICorProfilerThreadEnum *self);
    HRESULT (*Clone)(ICorProfilerThreadEnum *self, ICorProfilerThreadEnum **copy);
    HRESULT (*GetCount)(ICorProfilerThreadEnum *self, uint32_t *count);
    HRESULT(*Next)
    (ICorProfilerThreadEnum *self, uint32_t capacity, ThreadID *items, uint32_t *count);
} ICorProfilerThreadEnumVtbl;

struct ICorProfilerThreadEnum {
    const ICorProfilerThreadEnumVtbl *vtbl;
};

typedef struct ICorProfilerFunctionControlVtbl {
    HRESULT (*QueryInterface)(ICorProfilerFunctionControl *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerFunctionControl *self);
    uint32_t (*Release)(ICorProfilerFunctionControl *self);
    HRESULT (*SetCodegenFlags)(ICorProfilerFunctionControl *self, uint32_t flags);
    HRESULT(*SetILFunctionBody)
    (ICorProfilerFunctionControl *self, uint32_t size, const uint8_t *body);
    HRESULT(*SetILInstrumentedCodeMap)
    (ICorProfilerFunctionControl *self, uint32_t count, const COR_IL_MAP *map);
} ICorProfilerFunctionControlVtbl;

struct ICorProfilerFunctionControl {
    const ICorProfilerFunctionControlVtbl *vtbl;
};

typedef struct ICorProfilerAssemblyReferenceProviderVtbl {
    HRESULT(*QueryInterface)
    (ICorProfilerAssemblyReferenceProvider *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(ICorProfilerAssemblyReferenceProvider *self);
    uint32_t (*Release)(ICorProfilerAssemblyReferenceProvider *self);
    HRESULT(*AddAssemblyReference)
    (ICorProfilerAssemblyReferenceProvider *self, const COR_PRF_ASSEMBLY_REFERENCE_INFO *reference);
} ICorProfilerAssemblyReferenceProviderVtbl;

struct ICorProfilerAssemblyReferenceProvider {
    const ICorProfilerAssemblyReferenceProviderVtbl *vtbl;
};

typedef struct IMethodMallocVtbl {
    HRESULT (*QueryInterface)(IMethodMalloc *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IMethodMalloc *self);
    uint32_t (*Release)(IMethodMalloc *self);
    void *(*Alloc)(IMethodMalloc *self, uint32_t size);
} IMethodMallocVtbl;

struct IMethodMalloc {
    const IMethodMallocVtbl *vtbl;
};

#endif
