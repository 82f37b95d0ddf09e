/* The part of COM that CoreCLR keeps on Linux: status codes, GUIDs and two base interfaces. */
#ifndef CORSCOPE_COM_H
#define CORSCOPE_COM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef int32_t HRESULT;
typedef int32_t BOOL;

/* A UTF-16 code unit: write literals as u"...", since wchar_t is 32 bits wide here. */
typedef uint16_t WCHAR;

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

/* S_FALSE also counts as success, so compare with S_OK where "nothing found" matters. */
#define SUCCEEDED(status) ((HRESULT)(status) >= 0)
#define FAILED(status) ((HRESULT)(status) < 0)

#define S_OK ((HRESULT)0x00000000)
#define S_FALSE ((HRESULT)0x00000001)
#define E_NOTIMPL ((HRESULT)0x80004001)
#define E_NOINTERFACE ((HRESULT)0x80004002)
#define E_POINTER ((HRESULT)0x80004003)
#define E_ABORT ((HRESULT)0x80004004)
#define E_FAIL ((HRESULT)0x80004005)
#define E_UNEXPECTED ((HRESULT)0x8000FFFF)
#define E_ACCESSDENIED ((HRESULT)0x80070005)
#define E_OUTOFMEMORY ((HRESULT)0x8007000E)
#define E_INVALIDARG ((HRESULT)0x80070057)
#define E_NOT_SUFFICIENT_BUFFER ((HRESULT)0x8007007A)
#define CLASS_E_NOAGGREGATION ((HRESULT)0x80040110)
#define CLASS_E_CLASSNOTAVAILABLE ((HRESULT)0x80040111)

typedef struct GUID {
    uint32_t data1;
    uint16_t data2;
    uint16_t data3;
    uint8_t data4[8];
} GUID;

static inline bool corscope_guid_equal(const GUID *left, const GUID *right)
{
    return memcmp(left, right, sizeof(GUID)) == 0;
}

static const GUID IID_IUnknown = {
    0x00000000, 0x0000, 0x0000, {0xC0, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x46}};
static const GUID IID_IClassFactory = {
    0x00000001, 0x0000, 0x0000, {0xC0, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x46}};

typedef struct IUnknown IUnknown;
typedef struct IClassFactory IClassFactory;

typedef struct IUnknownVtbl {
    HRESULT (*QueryInterface)(IUnknown *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IUnknown *self);
    uint32_t (*Release)(IUnknown *self);
} IUnknownVtbl;

struct IUnknown {
    const IUnknownVtbl *vtbl;
};

typedef struct IClassFactoryVtbl {
    HRESULT (*QueryInterface)(IClassFactory *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IClassFactory *self);
    uint32_t (*Release)(IClassFactory *self);
    HRESULT (*CreateInstance)(IClassFactory *self, IUnknown *outer, const GUID *iid, void **object);
    HRESULT (*LockServer)(IClassFactory *self, BOOL lock);
} IClassFactoryVtbl;

struct IClassFactory {
    const IClassFactoryVtbl *vtbl;
};

#endif
