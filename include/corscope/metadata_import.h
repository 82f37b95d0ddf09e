/*
 * Reading a module's metadata. ICorProfilerInfo's GetModuleMetaData hands out these objects.
 *
 * Capacities and lengths of names count WCHARs, terminator included. A name that does not fit is
 * cut and yields CLDB_S_TRUNCATION, a success code. Signatures and blobs point into the module.
 */
#ifndef CORSCOPE_METADATA_IMPORT_H
#define CORSCOPE_METADATA_IMPORT_H

#include <corscope/metadata_types.h>

static const GUID IID_IMetaDataImport = {
    0x7DAC8207, 0xD3AE, 0x4C75, {0x9B, 0x67, 0x92, 0x80, 0x1A, 0x49, 0x7D, 0x44}};
static const GUID IID_IMetaDataImport2 = {
    0xFCE5EFA0, 0x8BBA, 0x4F8E, {0xA0, 0x36, 0x8F, 0x20, 0x22, 0xB0, 0x84, 0x66}};
static const GUID IID_IMetaDataAssemblyImport = {
    0xEE62470B, 0xE94B, 0x424E, {0x9B, 0x7C, 0x2F, 0x00, 0xC9, 0x24, 0x9F, 0x93}};

typedef struct IMetaDataImport IMetaDataImport;
typedef struct IMetaDataAssemblyImport IMetaDataAssemblyImport;

typedef struct IMetaDataImportVtbl {
    HRESULT (*QueryInterface)(IMetaDataImport *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IMetaDataImport *self);
    uint32_t (*Release)(IMetaDataImport *self);

    /* IMetaDataImport */
    void (*CloseEnum)(IMetaDataImport *self, HCORENUM cursor);
    HRESULT (*CountEnum)(IMetaDataImport *self, HCORENUM cursor, uint32_t *count);
    HRESULT (*ResetEnum)(IMetaDataImport *self, HCORENUM cursor, uint32_t position);
    HRESULT(*EnumTypeDefs)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumInterfaceImpls)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdInterfaceImpl *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*EnumTypeRefs)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeRef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*FindTypeDefByName)
    (IMetaDataImport *self, const WCHAR *name, mdToken enclosing, mdTypeDef *type);
    HRESULT(*GetScopeProps)
    (IMetaDataImport *self, WCHAR *name, uint32_t capacity, uint32_t *length, GUID *mvid);
    HRESULT (*GetModuleFromScope)(IMetaDataImport *self, mdModule *module);
    /* A nested type's name lacks its enclosing type: see GetNestedClassProps. */
    HRESULT(*GetTypeDefProps)
    (IMetaDataImport *self, mdTypeDef type, WCHAR *name, uint32_t capacity, uint32_t *length,
     uint32_t *flags, mdToken *base);
    HRESULT(*GetInterfaceImplProps)
    (IMetaDataImport *self, mdInterfaceImpl implementation, mdTypeDef *type, mdToken *implemented);
    HRESULT(*GetTypeRefProps)
    (IMetaDataImport *self, mdTypeRef reference, mdToken *scope, WCHAR *name, uint32_t capacity,
     uint32_t *length);
    HRESULT(*ResolveTypeRef)
    (IMetaDataImport *self, mdTypeRef reference, const GUID *iid, IUnknown **metadata,
     mdTypeDef *type);
    HRESULT(*EnumMembers)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdToken *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumMembersWithName)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, const WCHAR *name, mdToken *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*EnumMethods)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdMethodDef *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*EnumMethodsWithName)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, const WCHAR *name,
     mdMethodDef *tokens, uint32_t capacity, uint32_t *count);
    HRESULT(*EnumFields)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdFieldDef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumFieldsWithName)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, const WCHAR *name, mdFieldDef *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*EnumParams)
    (IMetaDataImport *self, HCORENUM *cursor, mdMethodDef method, mdParamDef *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*EnumMemberRefs)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken owner, mdMemberRef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumMethodImpls)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdToken *bodies,
     mdToken *declarations, uint32_t capacity, uint32_t *count);
    HRESULT(*EnumPermissionSets)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken owner, uint32_t actions, mdPermission *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*FindMember)
    (IMetaDataImport *self, mdTypeDef type, const WCHAR *name, const uint8_t *signature,
     uint32_t signature_size, mdToken *token);
    HRESULT(*FindMethod)
    (IMetaDataImport *self, mdTypeDef type, const WCHAR *name, const uint8_t *signature,
     uint32_t signature_size, mdMethodDef *token);
    HRESULT(*FindField)
    (IMetaDataImport *self, mdTypeDef type, const WCHAR *name, const uint8_t *signature,
     uint32_t signature_size, mdFieldDef *token);
    HRESULT(*FindMemberRef)
    (IMetaDataImport *self, mdTypeRef type, const WCHAR *name, const uint8_t *signature,
     uint32_t signature_size, mdMemberRef *token);
    HRESULT(*GetMethodProps)
    (IMetaDataImport *self, mdMethodDef method, mdTypeDef *type, WCHAR *name, uint32_t capacity,
     uint32_t *length, uint32_t *flags, const uint8_t **signature, uint32_t *signature_size,
     uint32_t *rva, uint32_t *impl_flags);
    HRESULT(*GetMemberRefProps)
    (IMetaDataImport *self, mdMemberRef reference, mdToken *owner, WCHAR *name, uint32_t capacity,
     uint32_t *length, const uint8_t **signature, uint32_t *signature_size);
    HRESULT(*EnumProperties)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdProperty *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumEvents)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeDef type, mdEvent *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*GetEventProps)
    (IMetaDataImport *self, mdEvent event, mdTypeDef *type, WCHAR *name, uint32_t capacity,
     uint32_t *length, uint32_t *flags, mdToken *handler_type, mdMethodDef *adder,
     mdMethodDef *remover, mdMethodDef *raiser, mdMethodDef *others, uint32_t others_capacity,
     uint32_t *others_count);
    HRESULT(*EnumMethodSemantics)
    (IMetaDataImport *self, HCORENUM *cursor, mdMethodDef method, mdToken *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*GetMethodSemantics)
    (IMetaDataImport *self, mdMethodDef method, mdToken association, uint32_t *flags);
    HRESULT(*GetClassLayout)
    (IMetaDataImport *self, mdTypeDef type, uint32_t *packing, COR_FIELD_OFFSET *fields,
     uint32_t capacity, uint32_t *count, uint32_t *size);
    HRESULT(*GetFieldMarshal)
    (IMetaDataImport *self, mdToken owner, const uint8_t **descriptor, uint32_t *size);
    HRESULT (*GetRVA)(IMetaDataImport *self, mdToken token, uint32_t *rva, uint32_t *impl_flags);
    HRESULT(*GetPermissionSetProps)
    (IMetaDataImport *self, mdPermission permission, uint32_t *action, const void **blob,
     uint32_t *size);
    HRESULT(*GetSigFromToken)
    (IMetaDataImport *self, mdSignature token, const uint8_t **signature, uint32_t *size);
    HRESULT(*GetModuleRefProps)
    (IMetaDataImport *self, mdModuleRef reference, WCHAR *name, uint32_t capacity,
     uint32_t *length);
    HRESULT(*EnumModuleRefs)
    (IMetaDataImport *self, HCORENUM *cursor, mdModuleRef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*GetTypeSpecFromToken)
    (IMetaDataImport *self, mdTypeSpec token, const uint8_t **signature, uint32_t *size);
    HRESULT (*GetNameFromToken)(IMetaDataImport *self, mdToken token, const char **utf8_name);
    HRESULT(*EnumUnresolvedMethods)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken *tokens, uint32_t capacity, uint32_t *count);
    /* Unlike a name, the text has no terminator. */
    HRESULT(*GetUserString)
    (IMetaDataImport *self, mdString token, WCHAR *text, uint32_t capacity, uint32_t *length);
    HRESULT(*GetPinvokeMap)
    (IMetaDataImport *self, mdToken method, uint32_t *flags, WCHAR *name, uint32_t capacity,
     uint32_t *length, mdModuleRef *library);
    HRESULT(*EnumSignatures)
    (IMetaDataImport *self, HCORENUM *cursor, mdSignature *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumTypeSpecs)
    (IMetaDataImport *self, HCORENUM *cursor, mdTypeSpec *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumUserStrings)
    (IMetaDataImport *self, HCORENUM *cursor, mdString *tokens, uint32_t capacity, uint32_t *count);
    /* Sequence 0 is the return value; parameters start at 1. */
    HRESULT(*GetParamForMethodIndex)
    (IMetaDataImport *self, mdMethodDef method, uint32_t sequence, mdParamDef *parameter);
    HRESULT(*EnumCustomAttributes)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken owner, mdToken attribute_type,
     mdCustomAttribute *tokens, uint32_t capacity, uint32_t *count);
    HRESULT(*GetCustomAttributeProps)
    (IMetaDataImport *self, mdCustomAttribute attribute, mdToken *owner, mdToken *constructor,
     const void **blob, uint32_t *size);
    HRESULT(*FindTypeRef)
    (IMetaDataImport *self, mdToken scope, const WCHAR *name, mdTypeRef *reference);
    HRESULT(*GetMemberProps)
    (IMetaDataImport *self, mdToken member, mdTypeDef *type, WCHAR *name, uint32_t capacity,
     uint32_t *length, uint32_t *flags, const uint8_t **signature, uint32_t *signature_size,
     uint32_t *rva, uint32_t *impl_flags, uint32_t *value_kind, const void **value,
     uint32_t *value_length);
    HRESULT(*GetFieldProps)
    (IMetaDataImport *self, mdFieldDef field, mdTypeDef *type, WCHAR *name, uint32_t capacity,
     uint32_t *length, uint32_t *flags, const uint8_t **signature, uint32_t *signature_size,
     uint32_t *value_kind, const void **value, uint32_t *value_length);
    HRESULT(*GetPropertyProps)
    (IMetaDataImport *self, mdProperty property, mdTypeDef *type, WCHAR *name, uint32_t capacity,
     uint32_t *length, uint32_t *flags, const uint8_t **signature, uint32_t *signature_size,
     uint32_t *value_kind, const void **value, uint32_t *value_length, mdMethodDef *setter,
     mdMethodDef *getter, mdMethodDef *others, uint32_t others_capacity, uint32_t *others_count);
    HRESULT(*GetParamProps)
    (IMetaDataImport *self, mdParamDef parameter, mdMethodDef *method, uint32_t *sequence,
     WCHAR *name, uint32_t capacity, uint32_t *length, uint32_t *flags, uint32_t *value_kind,
     const void **value, uint32_t *value_length);
    /* An absent attribute yields S_FALSE. */
    HRESULT(*GetCustomAttributeByName)
    (IMetaDataImport *self, mdToken owner, const WCHAR *name, const void **blob, uint32_t *size);
    BOOL (*IsValidToken)(IMetaDataImport *self, mdToken token);
    HRESULT (*GetNestedClassProps)(IMetaDataImport *self, mdTypeDef type, mdTypeDef *enclosing);
    HRESULT(*GetNativeCallConvFromSig)
    (IMetaDataImport *self, const void *signature, uint32_t size, uint32_t *convention);
    HRESULT (*IsGlobal)(IMetaDataImport *self, mdToken token, int32_t *global);

    /* IMetaDataImport2 */
    HRESULT(*EnumGenericParams)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken owner, mdGenericParam *tokens,
     uint32_t capacity, uint32_t *count);
    HRESULT(*GetGenericParamProps)
    (IMetaDataImport *self, mdGenericParam parameter, uint32_t *index, uint32_t *flags,
     mdToken *owner, uint32_t *reserved, WCHAR *name, uint32_t capacity, uint32_t *length);
    HRESULT(*GetMethodSpecProps)
    (IMetaDataImport *self, mdMethodSpec token, mdToken *method, const uint8_t **signature,
     uint32_t *size);
    HRESULT(*EnumGenericParamConstraints)
    (IMetaDataImport *self, HCORENUM *cursor, mdGenericParam parameter,
     mdGenericParamConstraint *tokens, uint32_t capacity, uint32_t *count);
    HRESULT(*GetGenericParamConstraintProps)
    (IMetaDataImport *self, mdGenericParamConstraint constraint, mdGenericParam *parameter,
     mdToken *type);
    HRESULT (*GetPEKind)(IMetaDataImport *self, uint32_t *kind, uint32_t *machine);
    HRESULT(*GetVersionString)
    (IMetaDataImport *self, WCHAR *version, uint32_t capacity, uint32_t *length);
    HRESULT(*EnumMethodSpecs)
    (IMetaDataImport *self, HCORENUM *cursor, mdToken method, mdMethodSpec *tokens,
     uint32_t capacity, uint32_t *count);
} IMetaDataImportVtbl;

struct IMetaDataImport {
    const IMetaDataImportVtbl *vtbl;
};

typedef struct IMetaDataAssemblyImportVtbl {
    HRESULT (*QueryInterface)(IMetaDataAssemblyImport *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IMetaDataAssemblyImport *self);
    uint32_t (*Release)(IMetaDataAssemblyImport *self);

    /* IMetaDataAssemblyImport */
    HRESULT(*GetAssemblyProps)
    (IMetaDataAssemblyImport *self, mdAssembly assembly, const void **key, uint32_t *key_size,
     uint32_t *hash_algorithm, WCHAR *name, uint32_t capacity, uint32_t *length,
     ASSEMBLYMETADATA *details, uint32_t *flags);
    HRESULT(*GetAssemblyRefProps)
    (IMetaDataAssemblyImport *self, mdAssemblyRef reference, const void **key, uint32_t *key_size,
     WCHAR *name, uint32_t capacity, uint32_t *length, ASSEMBLYMETADATA *details, const void **hash,
     uint32_t *hash_size, uint32_t *flags);
    HRESULT(*GetFileProps)
    (IMetaDataAssemblyImport *self, mdFile file, WCHAR *name, uint32_t capacity, uint32_t *length,
     const void **hash, uint32_t *hash_size, uint32_t *flags);
    HRESULT(*GetExportedTypeProps)
    (IMetaDataAssemblyImport *self, mdExportedType exported, WCHAR *name, uint32_t capacity,
     uint32_t *length, mdToken *location, mdTypeDef *type, uint32_t *flags);
    HRESULT(*GetManifestResourceProps)
    (IMetaDataAssemblyImport *self, mdManifestResource resource, WCHAR *name, uint32_t capacity,
     uint32_t *length, mdToken *location, uint32_t *offset, uint32_t *flags);
    HRESULT(*EnumAssemblyRefs)
    (IMetaDataAssemblyImport *self, HCORENUM *cursor, mdAssemblyRef *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumFiles)
    (IMetaDataAssemblyImport *self, HCORENUM *cursor, mdFile *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumExportedTypes)
    (IMetaDataAssemblyImport *self, HCORENUM *cursor, mdExportedType *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT(*EnumManifestResources)
    (IMetaDataAssemblyImport *self, HCORENUM *cursor, mdManifestResource *tokens, uint32_t capacity,
     uint32_t *count);
    HRESULT (*GetAssemblyFromScope)(IMetaDataAssemblyImport *self, mdAssembly *assembly);
    HRESULT(*FindExportedTypeByName)
    (IMetaDataAssemblyImport *self, const WCHAR *name, mdToken enclosing, mdExportedType *exported);
    HRESULT(*FindManifestResourceByName)
    (IMetaDataAssemblyImport *self, const WCHAR *name, mdManifestResource *resource);
    void (*CloseEnum)(IMetaDataAssemblyImport *self, HCORENUM cursor);
    HRESULT(*FindAssembliesByName)
    (IMetaDataAssemblyImport *self, const WCHAR *base_directory, const WCHAR *private_path,
     const WCHAR *name, IUnknown **assemblies, uint32_t capacity, uint32_t *count);
} IMetaDataAssemblyImportVtbl;

struct IMetaDataAssemblyImport {
    const IMetaDataAssemblyImportVtbl *vtbl;
};

#endif
