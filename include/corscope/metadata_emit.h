/*
 * Adding to a module's metadata. Ask GetModuleMetaData for these objects with ofWrite.
 *
 * Token and field arrays that come without a count end with a nil token. Streams and token maps
 * appear as IUnknown, since a profiler has no use for their methods.
 */
#ifndef CORSCOPE_METADATA_EMIT_H
#define CORSCOPE_METADATA_EMIT_H

#include <corscope/metadata_import.h>

static const GUID IID_IMetaDataEmit = {
    0xBA3FEE4C, 0xECB9, 0x4E41, {0x83, 0xB7, 0x18, 0x3F, 0xA4, 0x1C, 0xD8, 0x59}};
static const GUID IID_IMetaDataEmit2 = {
    0xF5DD9950, 0xF693, 0x42E6, {0x83, 0x0E, 0x7B, 0x83, 0x3E, 0x81, 0x46, 0xA9}};
static const GUID IID_IMetaDataAssemblyEmit = {
    0x211EF15B, 0x5317, 0x4438, {0xB1, 0x96, 0xDE, 0xC8, 0x7B, 0x88, 0x76, 0x93}};

typedef struct IMetaDataEmit IMetaDataEmit;
typedef struct IMetaDataAssemblyEmit IMetaDataAssemblyEmit;

typedef struct IMetaDataEmitVtbl {
    HRESULT (*QueryInterface)(IMetaDataEmit *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IMetaDataEmit *self);
    uint32_t (*Release)(IMetaDataEmit *self);

    /* IMetaDataEmit */
    HRESULT (*SetModuleProps)(IMetaDataEmit *self, const WCHAR *name);
    HRESULT (*Save)(IMetaDataEmit *self, const WCHAR *path, uint32_t flags);
    HRESULT (*SaveToStream)(IMetaDataEmit *self, IUnknown *stream, uint32_t flags);
    HRESULT (*GetSaveSize)(IMetaDataEmit *self, CorSaveSize accuracy, uint32_t *size);
    HRESULT(*DefineTypeDef)
    (IMetaDataEmit *self, const WCHAR *name, uint32_t flags, mdToken base,
     const mdToken *interfaces, mdTypeDef *type);
    HRESULT(*DefineNestedType)
    (IMetaDataEmit *self, const WCHAR *name, uint32_t flags, mdToken base,
     const mdToken *interfaces, mdTypeDef enclosing, mdTypeDef *type);
    HRESULT (*SetHandler)(IMetaDataEmit *self, IUnknown *handler);
    HRESULT(*DefineMethod)
    (IMetaDataEmit *self, mdTypeDef type, const WCHAR *name, uint32_t flags,
     const uint8_t *signature, uint32_t signature_size, uint32_t rva, uint32_t impl_flags,
     mdMethodDef *method);
    HRESULT(*DefineMethodImpl)
    (IMetaDataEmit *self, mdTypeDef type, mdToken body, mdToken declaration);
    HRESULT(*DefineTypeRefByName)
    (IMetaDataEmit *self, mdToken scope, const WCHAR *name, mdTypeRef *reference);
    HRESULT(*DefineImportType)
    (IMetaDataEmit *self, IMetaDataAssemblyImport *source_assembly, const void *hash,
     uint32_t hash_size, IMetaDataImport *source, mdTypeDef type,
     IMetaDataAssemblyEmit *target_assembly, mdTypeRef *reference);
    HRESULT(*DefineMemberRef)
    (IMetaDataEmit *self, mdToken owner, const WCHAR *name, const uint8_t *signature,
     uint32_t signature_size, mdMemberRef *reference);
    HRESULT(*DefineImportMember)
    (IMetaDataEmit *self, IMetaDataAssemblyImport *source_assembly, const void *hash,
     uint32_t hash_size, IMetaDataImport *source, mdToken member,
     IMetaDataAssemblyEmit *target_assembly, mdToken owner, mdMemberRef *reference);
    HRESULT(*DefineEvent)
    (IMetaDataEmit *self, mdTypeDef type, const WCHAR *name, uint32_t flags, mdToken handler_type,
     mdMethodDef adder, mdMethodDef remover, mdMethodDef raiser, const mdMethodDef *others,
     mdEvent *event);
    HRESULT(*SetClassLayout)
    (IMetaDataEmit *self, mdTypeDef type, uint32_t packing, const COR_FIELD_OFFSET *fields,
     uint32_t size);
    HRESULT (*DeleteClassLayout)(IMetaDataEmit *self, mdTypeDef type);
    HRESULT(*SetFieldMarshal)
    (IMetaDataEmit *self, mdToken owner, const uint8_t *descriptor, uint32_t size);
    HRESULT (*DeleteFieldMarshal)(IMetaDataEmit *self, mdToken owner);
    HRESULT(*DefinePermissionSet)
    (IMetaDataEmit *self, mdToken owner, uint32_t action, const void *blob, uint32_t size,
     mdPermission *permission);
    HRESULT (*SetRVA)(IMetaDataEmit *self, mdMethodDef method, uint32_t rva);
    HRESULT(*GetTokenFromSig)
    (IMetaDataEmit *self, const uint8_t *signature, uint32_t size, mdSignature *token);
    HRESULT (*DefineModuleRef)(IMetaDataEmit *self, const WCHAR *name, mdModuleRef *reference);
    HRESULT (*SetParent)(IMetaDataEmit *self, mdMemberRef reference, mdToken owner);
    HRESULT(*GetTokenFromTypeSpec)
    (IMetaDataEmit *self, const uint8_t *signature, uint32_t size, mdTypeSpec *token);
    HRESULT (*SaveToMemory)(IMetaDataEmit *self, void *buffer, uint32_t capacity);
    HRESULT(*DefineUserString)
    (IMetaDataEmit *self, const WCHAR *text, uint32_t length, mdString *token);
    HRESULT (*DeleteToken)(IMetaDataEmit *self, mdToken token);
    HRESULT(*SetMethodProps)
    (IMetaDataEmit *self, mdMethodDef method, uint32_t flags, uint32_t rva, uint32_t impl_flags);
    HRESULT(*SetTypeDefProps)
    (IMetaDataEmit *self, mdTypeDef type, uint32_t flags, mdToken base, const mdToken *interfaces);
    HRESULT(*SetEventProps)
    (IMetaDataEmit *self, mdEvent event, uint32_t flags, mdToken handler_type, mdMethodDef adder,
     mdMethodDef remover, mdMethodDef raiser, const mdMethodDef *others);
    HRESULT(*SetPermissionSetProps)
    (IMetaDataEmit *self, mdToken owner, uint32_t action, const void *blob, uint32_t size,
     mdPermission *permission);
    HRESULT(*DefinePinvokeMap)
    (IMetaDataEmit *self, mdToken method, uint32_t flags, const WCHAR *name, mdModuleRef library);
    HRESULT(*SetPinvokeMap)
    (IMetaDataEmit *self, mdToken method, uint32_t flags, const WCHAR *name, mdModuleRef library);
    HRESULT (*DeletePinvokeMap)(IMetaDataEmit *self, mdToken method);
    HRESULT(*DefineCustomAttribute)
    (IMetaDataEmit *self, mdToken owner, mdToken constructor, const void *blob, uint32_t size,
     mdCustomAttribute *attribute);
    HRESULT(*SetCustomAttributeValue)
    (IMetaDataEmit *self, mdCustomAttribute attribute, const void *blob, uint32_t size);
    HRESULT(*DefineField)
    (IMetaDataEmit *self, mdTypeDef type, const WCHAR *name, uint32_t flags,
     const uint8_t *signature, uint32_t signature_size, uint32_t value_kind, const void *value,
     uint32_t value_length, mdFieldDef *field);
    HRESULT(*DefineProperty)
    (IMetaDataEmit *self, mdTypeDef type, const WCHAR *name, uint32_t flags,
     const uint8_t *signature, uint32_t signature_size, uint32_t value_kind, const void *value,
     uint32_t value_length, mdMethodDef setter, mdMethodDef getter, const mdMethodDef *others,
     mdProperty *property);
    HRESULT(*DefineParam)
    (IMetaDataEmit *self, mdMethodDef method, uint32_t sequence, const WCHAR *name, uint32_t flags,
     uint32_t value_kind, const void *value, uint32_t value_length, mdParamDef *parameter);
    HRESULT(*SetFieldProps)
    (IMetaDataEmit *self, mdFieldDef field, uint32_t flags, uint32_t value_kind, const void *value,
     uint32_t value_length);
    HRESULT(*SetPropertyProps)
    (IMetaDataEmit *self, mdProperty property, uint32_t flags, uint32_t value_kind,
     const void *value, uint32_t value_length, mdMethodDef setter, mdMethodDef getter,
     const mdMethodDef *others);
    HRESULT(*SetParamProps)
    (IMetaDataEmit *self, mdParamDef parameter, const WCHAR *name, uint32_t flags,
     uint32_t value_kind, const void *value, uint32_t value_length);
    HRESULT(*DefineSecurityAttributeSet)
    (IMetaDataEmit *self, mdToken owner, const COR_SECATTR *attributes, uint32_t count,
     uint32_t *failed_index);
    HRESULT (*ApplyEditAndContinue)(IMetaDataEmit *self, IUnknown *delta);
    HRESULT(*TranslateSigWithScope)
    (IMetaDataEmit *self, IMetaDataAssemblyImport *source_assembly, const void *hash,
     uint32_t hash_size, IMetaDataImport *source, const uint8_t *signature, uint32_t signature_size,
     IMetaDataAssemblyEmit *target_assembly, IMetaDataEmit *target, uint8_t *translated,
     uint32_t capacity, uint32_t *size);
    HRESULT (*SetMethodImplFlags)(IMetaDataEmit *self, mdMethodDef method, uint32_t impl_flags);
    HRESULT (*SetFieldRVA)(IMetaDataEmit *self, mdFieldDef field, uint32_t rva);
    HRESULT(*Merge)
    (IMetaDataEmit *self, IMetaDataImport *source, IUnknown *token_map, IUnknown *handler);
    HRESULT (*MergeEnd)(IMetaDataEmit *self);

    /* IMetaDataEmit2 */
    HRESULT(*DefineMethodSpec)
    (IMetaDataEmit *self, mdToken method, const uint8_t *signature, uint32_t size,
     mdMethodSpec *token);
    HRESULT (*GetDeltaSaveSize)(IMetaDataEmit *self, CorSaveSize accuracy, uint32_t *size);
    HRESULT (*SaveDelta)(IMetaDataEmit *self, const WCHAR *path, uint32_t flags);
    HRESULT (*SaveDeltaToStream)(IMetaDataEmit *self, IUnknown *stream, uint32_t flags);
    HRESULT (*SaveDeltaToMemory)(IMetaDataEmit *self, void *buffer, uint32_t capacity);
    HRESULT(*DefineGenericParam)
    (IMetaDataEmit *self, mdToken owner, uint32_t index, uint32_t flags, const WCHAR *name,
     uint32_t reserved, const mdToken *constraints, mdGenericParam *parameter);
    HRESULT(*SetGenericParamProps)
    (IMetaDataEmit *self, mdGenericParam parameter, uint32_t flags, const WCHAR *name,
     uint32_t reserved, const mdToken *constraints);
    HRESULT (*ResetENCLog)(IMetaDataEmit *self);
} IMetaDataEmitVtbl;

struct IMetaDataEmit {
    const IMetaDataEmitVtbl *vtbl;
};

typedef struct IMetaDataAssemblyEmitVtbl {
    HRESULT (*QueryInterface)(IMetaDataAssemblyEmit *self, const GUID *iid, void **object);
    uint32_t (*AddRef)(IMetaDataAssemblyEmit *self);
    uint32_t (*Release)(IMetaDataAssemblyEmit *self);

    /* IMetaDataAssemblyEmit */
    HRESULT(*DefineAssembly)
    (IMetaDataAssemblyEmit *self, const void *key, uint32_t key_size, uint32_t hash_algorithm,
     const WCHAR *name, const ASSEMBLYMETADATA *details, uint32_t flags, mdAssembly *assembly);
    HRESULT(*DefineAssemblyRef)
    (IMetaDataAssemblyEmit *self, const void *key, uint32_t key_size, const WCHAR *name,
     const ASSEMBLYMETADATA *details, const void *hash, uint32_t hash_size, uint32_t flags,
     mdAssemblyRef *reference);
    HRESULT(*DefineFile)
    (IMetaDataAssemblyEmit *self, const WCHAR *name, const void *hash, uint32_t hash_size,
     uint32_t flags, mdFile *file);
    HRESULT(*DefineExportedType)
    (IMetaDataAssemblyEmit *self, const WCHAR *name, mdToken location, mdTypeDef type,
     uint32_t flags, mdExportedType *exported);
    HRESULT(*DefineManifestResource)
    (IMetaDataAssemblyEmit *self, const WCHAR *name, mdToken location, uint32_t offset,
     uint32_t flags, mdManifestResource *resource);
    HRESULT(*SetAssemblyProps)
    (IMetaDataAssemblyEmit *self, mdAssembly assembly, const void *key, uint32_t key_size,
     uint32_t hash_algorithm, const WCHAR *name, const ASSEMBLYMETADATA *details, uint32_t flags);
    HRESULT(*SetAssemblyRefProps)
    (IMetaDataAssemblyEmit *self, mdAssemblyRef reference, const void *key, uint32_t key_size,
     const WCHAR *name, const ASSEMBLYMETADATA *details, const void *hash, uint32_t hash_size,
     uint32_t flags);
    HRESULT(*SetFileProps)
    (IMetaDataAssemblyEmit *self, mdFile file, const void *hash, uint32_t hash_size,
     uint32_t flags);
    HRESULT(*SetExportedTypeProps)
    (IMetaDataAssemblyEmit *self, mdExportedType exported, mdToken location, mdTypeDef type,
     uint32_t flags);
    HRESULT(*SetManifestResourceProps)
    (IMetaDataAssemblyEmit *self, mdManifestResource resource, mdToken location, uint32_t offset,
     uint32_t flags);
} IMetaDataAssemblyEmitVtbl;

struct IMetaDataAssemblyEmit {
    const IMetaDataAssemblyEmitVtbl *vtbl;
};

#endif
