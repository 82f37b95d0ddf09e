#include "agent/naming/tokens.h"

enum { MAX_NAME_UNITS = 1024, MAX_GENERIC_PARAMETERS = 64 };

static bool in_image(const struct module *module, mdToken token)
{
    return token >> 24 < TABLE_COUNT &&
           token_row(token) <= module->metadata.tables[token >> 24].count;
}

static IMetaDataImport *open_import(const struct module *module)
{
    IUnknown *import = NULL;
    HRESULT status = CLR(GetModuleMetaData, module->id, ofRead, &IID_IMetaDataImport2, &import);
    return status == S_OK ? (IMetaDataImport *)import : NULL;
}

static void close_import(IMetaDataImport *import, const WCHAR *name, struct buffer *out)
{
    buffer_add_utf16(out, name, MAX_NAME_UNITS);
    import->vtbl->Release(import);
}

mdTypeDef token_type_name(const struct module *module, mdTypeDef token, struct buffer *out)
{
    if (in_image(module, token)) {
        struct metadata_type type = metadata_type(&module->metadata, token);
        buffer_add_span(out, type.namespace);
        if (type.namespace.size)
            buffer_add_byte(out, '.');
        buffer_add_span(out, type.name);
        return type.enclosing;
    }
    IMetaDataImport *import = open_import(module);
    if (!import)
        return 0;
    WCHAR name[MAX_NAME_UNITS] = {0};
    mdTypeDef enclosing = 0;
    import->vtbl->GetTypeDefProps(import, token, name, MAX_NAME_UNITS, NULL, NULL, NULL);
    if (import->vtbl->GetNestedClassProps(import, token, &enclosing) != S_OK)
        enclosing = 0;
    close_import(import, name, out);
    return enclosing;
}

mdTypeDef token_method_name(const struct module *module, mdMethodDef token, struct buffer *out)
{
    if (in_image(module, token)) {
        buffer_add_span(out, metadata_method_name(&module->metadata, token));
        return metadata_method_owner(&module->metadata, token);
    }
    IMetaDataImport *import = open_import(module);
    if (!import)
        return 0;
    WCHAR name[MAX_NAME_UNITS] = {0};
    mdTypeDef owner = 0;
    import->vtbl->GetMethodProps(import, token, &owner, name, MAX_NAME_UNITS, NULL, NULL, NULL,
                                 NULL, NULL, NULL);
    close_import(import, name, out);
    return owner;
}

void token_generic_parameter(const struct module *module, mdToken owner, uint32_t number,
                             struct buffer *out)
{
    if (in_image(module, owner)) {
        buffer_add_span(out, metadata_generic_parameter(&module->metadata, owner, number));
        return;
    }
    IMetaDataImport *import = open_import(module);
    if (!import)
        return;
    WCHAR name[MAX_NAME_UNITS] = {0};
    mdGenericParam parameters[MAX_GENERIC_PARAMETERS];
    uint32_t count = 0;
    HCORENUM position = NULL;
    import->vtbl->EnumGenericParams(import, &position, owner, parameters, MAX_GENERIC_PARAMETERS,
                                    &count);
    if (number < count)
        import->vtbl->GetGenericParamProps(import, parameters[number], NULL, NULL, NULL, NULL, name,
                                           MAX_NAME_UNITS, NULL);
    import->vtbl->CloseEnum(import, position);
    close_import(import, name, out);
}
