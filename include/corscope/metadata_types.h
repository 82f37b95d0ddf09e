/* Tokens, flags and structures of ECMA-335 metadata, as the metadata interfaces pass them. */
#ifndef CORSCOPE_METADATA_TYPES_H
#define CORSCOPE_METADATA_TYPES_H

#include <corscope/com.h>

/* The top byte of a token names its table; the rest is a row, counted from 1. */
typedef uint32_t mdToken;
typedef mdToken mdModule;
typedef mdToken mdTypeRef;
typedef mdToken mdTypeDef;
typedef mdToken mdFieldDef;
typedef mdToken mdMethodDef;
typedef mdToken mdParamDef;
typedef mdToken mdInterfaceImpl;
typedef mdToken mdMemberRef;
typedef mdToken mdCustomAttribute;
typedef mdToken mdPermission;
typedef mdToken mdSignature;
typedef mdToken mdEvent;
typedef mdToken mdProperty;
typedef mdToken mdModuleRef;
typedef mdToken mdTypeSpec;
typedef mdToken mdAssembly;
typedef mdToken mdAssemblyRef;
typedef mdToken mdFile;
typedef mdToken mdExportedType;
typedef mdToken mdManifestResource;
typedef mdToken mdGenericParam;
typedef mdToken mdMethodSpec;
typedef mdToken mdGenericParamConstraint;
typedef mdToken mdString;

typedef uint32_t CorTokenType;
#define mdtModule 0x00000000U
#define mdtTypeRef 0x01000000U
#define mdtTypeDef 0x02000000U
#define mdtFieldDef 0x04000000U
#define mdtMethodDef 0x06000000U
#define mdtParamDef 0x08000000U
#define mdtInterfaceImpl 0x09000000U
#define mdtMemberRef 0x0A000000U
#define mdtCustomAttribute 0x0C000000U
#define mdtPermission 0x0E000000U
#define mdtSignature 0x11000000U
#define mdtEvent 0x14000000U
#define mdtProperty 0x17000000U
#define mdtMethodImpl 0x19000000U
#define mdtModuleRef 0x1A000000U
#define mdtTypeSpec 0x1B000000U
#define mdtAssembly 0x20000000U
#define mdtAssemblyRef 0x23000000U
#define mdtFile 0x26000000U
#define mdtExportedType 0x27000000U
#define mdtManifestResource 0x28000000U
#define mdtNestedClass 0x29000000U
#define mdtGenericParam 0x2A000000U
#define mdtMethodSpec 0x2B000000U
#define mdtGenericParamConstraint 0x2C000000U
#define mdtString 0x70000000U
#define mdtName 0x71000000U
#define mdtBaseType 0x72000000U

#define TypeFromToken(token) ((mdToken)(token)&0xFF000000U)
#define RidFromToken(token) ((mdToken)(token)&0x00FFFFFFU)
#define TokenFromRid(row, table) ((mdToken)(row) | (mdToken)(table))

/* Row 0 of any table means "none", so a nil token need not equal zero. */
#define IsNilToken(token) (RidFromToken(token) == 0)
#define mdTokenNil 0U
#define mdTypeRefNil mdtTypeRef
#define mdTypeDefNil mdtTypeDef
#define mdFieldDefNil mdtFieldDef
#define mdMethodDefNil mdtMethodDef
#define mdSignatureNil mdtSignature

/* An enumeration's cursor. Start it at NULL and end it with CloseEnum. */
typedef void *HCORENUM;

#define CLDB_S_TRUNCATION ((HRESULT)0x00131106)
#define META_S_DUPLICATE ((HRESULT)0x00131197)
#define CLDB_E_INDEX_NOTFOUND ((HRESULT)0x80131124)
#define CLDB_E_RECORD_NOTFOUND ((HRESULT)0x80131130)
#define META_E_BAD_SIGNATURE ((HRESULT)0x80131192)

typedef uint32_t CorOpenFlags;
#define ofRead 0x0000U
#define ofWrite 0x0001U
#define ofReadWriteMask 0x0001U
#define ofCopyMemory 0x0002U
#define ofReadOnly 0x0010U
#define ofTakeOwnership 0x0020U
#define ofNoTypeLib 0x0080U
#define ofNoTransform 0x1000U

typedef enum CorSaveSize {
    cssAccurate = 0,
    cssQuick = 1,
    cssDiscardTransientCAs = 2,
} CorSaveSize;

typedef enum CorElementType {
    ELEMENT_TYPE_END = 0x00,
    ELEMENT_TYPE_VOID = 0x01,
    ELEMENT_TYPE_BOOLEAN = 0x02,
    ELEMENT_TYPE_CHAR = 0x03,
    ELEMENT_TYPE_I1 = 0x04,
    ELEMENT_TYPE_U1 = 0x05,
    ELEMENT_TYPE_I2 = 0x06,
    ELEMENT_TYPE_U2 = 0x07,
    ELEMENT_TYPE_I4 = 0x08,
    ELEMENT_TYPE_U4 = 0x09,
    ELEMENT_TYPE_I8 = 0x0A,
    ELEMENT_TYPE_U8 = 0x0B,
    ELEMENT_TYPE_R4 = 0x0C,
    ELEMENT_TYPE_R8 = 0x0D,
    ELEMENT_TYPE_STRING = 0x0E,
    ELEMENT_TYPE_PTR = 0x0F,
    ELEMENT_TYPE_BYREF = 0x10,
    ELEMENT_TYPE_VALUETYPE = 0x11,
    ELEMENT_TYPE_CLASS = 0x12,
    ELEMENT_TYPE_VAR = 0x13,
    ELEMENT_TYPE_ARRAY = 0x14,
    ELEMENT_TYPE_GENERICINST = 0x15,
    ELEMENT_TYPE_TYPEDBYREF = 0x16,
    ELEMENT_TYPE_I = 0x18,
    ELEMENT_TYPE_U = 0x19,
    ELEMENT_TYPE_FNPTR = 0x1B,
    ELEMENT_TYPE_OBJECT = 0x1C,
    ELEMENT_TYPE_SZARRAY = 0x1D,
    ELEMENT_TYPE_MVAR = 0x1E,
    ELEMENT_TYPE_CMOD_REQD = 0x1F,
    ELEMENT_TYPE_CMOD_OPT = 0x20,
    ELEMENT_TYPE_INTERNAL = 0x21,
    ELEMENT_TYPE_MAX = 0x22,
    ELEMENT_TYPE_MODIFIER = 0x40,
    ELEMENT_TYPE_SENTINEL = 0x41,
    ELEMENT_TYPE_PINNED = 0x45,
} CorElementType;

typedef uint32_t CorCallingConvention;
#define IMAGE_CEE_CS_CALLCONV_DEFAULT 0x00U
#define IMAGE_CEE_CS_CALLCONV_C 0x01U
#define IMAGE_CEE_CS_CALLCONV_STDCALL 0x02U
#define IMAGE_CEE_CS_CALLCONV_THISCALL 0x03U
#define IMAGE_CEE_CS_CALLCONV_FASTCALL 0x04U
#define IMAGE_CEE_CS_CALLCONV_VARARG 0x05U
#define IMAGE_CEE_CS_CALLCONV_FIELD 0x06U
#define IMAGE_CEE_CS_CALLCONV_LOCAL_SIG 0x07U
#define IMAGE_CEE_CS_CALLCONV_PROPERTY 0x08U
#define IMAGE_CEE_CS_CALLCONV_UNMANAGED 0x09U
#define IMAGE_CEE_CS_CALLCONV_GENERICINST 0x0AU
#define IMAGE_CEE_CS_CALLCONV_NATIVEVARARG 0x0BU
#define IMAGE_CEE_CS_CALLCONV_MAX 0x0CU
#define IMAGE_CEE_CS_CALLCONV_MASK 0x0FU
#define IMAGE_CEE_CS_CALLCONV_HASTHIS 0x20U
#define IMAGE_CEE_CS_CALLCONV_EXPLICITTHIS 0x40U
#define IMAGE_CEE_CS_CALLCONV_GENERIC 0x10U

typedef uint32_t CorTypeAttr;
#define tdVisibilityMask 0x00000007U
#define tdNotPublic 0x00000000U
#define tdPublic 0x00000001U
#define tdNestedPublic 0x00000002U
#define tdNestedPrivate 0x00000003U
#define tdNestedFamily 0x00000004U
#define tdNestedAssembly 0x00000005U
#define tdNestedFamANDAssem 0x00000006U
#define tdNestedFamORAssem 0x00000007U
#define tdLayoutMask 0x00000018U
#define tdAutoLayout 0x00000000U
#define tdSequentialLayout 0x00000008U
#define tdExplicitLayout 0x00000010U
#define tdClassSemanticsMask 0x00000020U
#define tdClass 0x00000000U
#define tdInterface 0x00000020U
#define tdAbstract 0x00000080U
#define tdSealed 0x00000100U
#define tdSpecialName 0x00000400U
#define tdImport 0x00001000U
#define tdSerializable 0x00002000U
#define tdWindowsRuntime 0x00004000U
#define tdStringFormatMask 0x00030000U
#define tdAnsiClass 0x00000000U
#define tdUnicodeClass 0x00010000U
#define tdAutoClass 0x00020000U
#define tdCustomFormatClass 0x00030000U
#define tdCustomFormatMask 0x00C00000U
#define tdBeforeFieldInit 0x00100000U
#define tdForwarder 0x00200000U
#define tdRTSpecialName 0x00000800U
#define tdHasSecurity 0x00040000U

typedef uint32_t CorMethodAttr;
#define mdMemberAccessMask 0x0007U
#define mdPrivateScope 0x0000U
#define mdPrivate 0x0001U
#define mdFamANDAssem 0x0002U
#define mdAssem 0x0003U
#define mdFamily 0x0004U
#define mdFamORAssem 0x0005U
#define mdPublic 0x0006U
#define mdStatic 0x0010U
#define mdFinal 0x0020U
#define mdVirtual 0x0040U
#define mdHideBySig 0x0080U
#define mdVtableLayoutMask 0x0100U
#define mdReuseSlot 0x0000U
#define mdNewSlot 0x0100U
#define mdCheckAccessOnOverride 0x0200U
#define mdAbstract 0x0400U
#define mdSpecialName 0x0800U
#define mdPinvokeImpl 0x2000U
#define mdUnmanagedExport 0x0008U
#define mdRTSpecialName 0x1000U
#define mdHasSecurity 0x4000U
#define mdRequireSecObject 0x8000U

typedef uint32_t CorMethodImpl;
#define miCodeTypeMask 0x0003U
#define miIL 0x0000U
#define miNative 0x0001U
#define miOPTIL 0x0002U
#define miRuntime 0x0003U
#define miManagedMask 0x0004U
#define miUnmanaged 0x0004U
#define miManaged 0x0000U
#define miForwardRef 0x0010U
#define miPreserveSig 0x0080U
#define miInternalCall 0x1000U
#define miSynchronized 0x0020U
#define miNoInlining 0x0008U
#define miAggressiveInlining 0x0100U
#define miNoOptimization 0x0040U
#define miAggressiveOptimization 0x0200U
#define miUserMask 0x13FCU
#define miMaxMethodImplVal 0xFFFFU

typedef uint32_t CorFieldAttr;
#define fdFieldAccessMask 0x0007U
#define fdPrivateScope 0x0000U
#define fdPrivate 0x0001U
#define fdFamANDAssem 0x0002U
#define fdAssembly 0x0003U
#define fdFamily 0x0004U
#define fdFamORAssem 0x0005U
#define fdPublic 0x0006U
#define fdStatic 0x0010U
#define fdInitOnly 0x0020U
#define fdLiteral 0x0040U
#define fdNotSerialized 0x0080U
#define fdSpecialName 0x0200U
#define fdPinvokeImpl 0x2000U
#define fdRTSpecialName 0x0400U
#define fdHasFieldMarshal 0x1000U
#define fdHasDefault 0x8000U
#define fdHasFieldRVA 0x0100U

typedef uint32_t CorParamAttr;
#define pdIn 0x0001U
#define pdOut 0x0002U
#define pdOptional 0x0010U
#define pdHasDefault 0x1000U
#define pdHasFieldMarshal 0x2000U

typedef uint32_t CorGenericParamAttr;
#define gpVarianceMask 0x03U
#define gpNonVariant 0x00U
#define gpCovariant 0x01U
#define gpContravariant 0x02U
#define gpSpecialConstraintMask 0x3CU
#define gpNoSpecialConstraint 0x00U
#define gpReferenceTypeConstraint 0x04U
#define gpNotNullableValueTypeConstraint 0x08U
#define gpDefaultConstructorConstraint 0x10U
#define gpAllowByRefLike 0x20U

typedef struct COR_FIELD_OFFSET {
    mdFieldDef field;
    uint32_t offset;
} COR_FIELD_OFFSET;

typedef struct COR_SECATTR {
    mdMemberRef constructor;
    const void *blob;
    uint32_t blob_size;
} COR_SECATTR;

typedef struct OSINFO {
    uint32_t platform_id;
    uint32_t major_version;
    uint32_t minor_version;
} OSINFO;

/* Zero it before a query: the runtime writes through whichever pointers are set. */
typedef struct ASSEMBLYMETADATA {
    uint16_t major_version;
    uint16_t minor_version;
    uint16_t build_number;
    uint16_t revision_number;
    WCHAR *locale;
    uint32_t locale_length;
    uint32_t *processors;
    uint32_t processor_count;
    OSINFO *systems;
    uint32_t system_count;
} ASSEMBLYMETADATA;

#endif
