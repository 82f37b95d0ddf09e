/*
 * A whole profiler: it prints each method that the runtime compiles.
 *
 *     cc -shared -fPIC $(pkg-config --cflags corscope) -o libjit_logger.so jit_logger.c
 *     CORECLR_ENABLE_PROFILING=1 CORECLR_PROFILER='{B1F0C6DE-5A0E-4C57-9D3B-7E2A41C8F605}' \
 *         CORECLR_PROFILER_PATH=$PWD/libjit_logger.so dotnet app.dll
 */
#include <corscope/clr.h>
#include <stdio.h>

enum { CAPACITY = 256 };

static const GUID CLSID_JitLogger = {
    0xB1F0C6DE, 0x5A0E, 0x4C57, {0x9D, 0x3B, 0x7E, 0x2A, 0x41, 0xC8, 0xF6, 0x05}};

static ICorProfilerInfo *info;

static HRESULT initialize(ICorProfilerCallback *self, IUnknown *runtime)
{
    (void)self;
    if (!corscope_query_info(runtime, &info))
        return E_FAIL;
    return info->vtbl->SetEventMask(info, COR_PRF_MONITOR_JIT_COMPILATION);
}

static const char *to_ascii(const WCHAR *units, char *text)
{
    for (int i = 0; i < CAPACITY; i++)
        text[i] = (char)(units[i] < 0x80 ? units[i] : '?');
    return text;
}

static HRESULT compiled(ICorProfilerCallback *self, FunctionID function, HRESULT status,
                        BOOL may_block)
{
    (void)self, (void)may_block;
    IMetaDataImport *import;
    mdMethodDef method;
    if (FAILED(status) || FAILED(info->vtbl->GetTokenAndMetaDataFromFunction(
                              info, function, &IID_IMetaDataImport, (IUnknown **)&import, &method)))
        return S_OK;

    mdTypeDef type = 0;
    WCHAR method_name[CAPACITY] = {0};
    WCHAR type_name[CAPACITY] = {0};
    import->vtbl->GetMethodProps(import, method, &type, method_name, CAPACITY, NULL, NULL, NULL,
                                 NULL, NULL, NULL);
    import->vtbl->GetTypeDefProps(import, type, type_name, CAPACITY, NULL, NULL, NULL);
    import->vtbl->Release(import);

    char left[CAPACITY];
    char right[CAPACITY];
    fprintf(stderr, "compiled %s.%s\n", to_ascii(type_name, left), to_ascii(method_name, right));
    return S_OK;
}

HRESULT DllGetClassObject(const GUID *class_id, const GUID *iid, void **object)
{
    static ICorProfilerCallbackVtbl vtbl;
    static ICorProfilerCallback profiler = {&vtbl};
    static corscope_factory factory;
    if (!corscope_guid_equal(class_id, &CLSID_JitLogger))
        return CLASS_E_CLASSNOTAVAILABLE;
    corscope_callback_defaults(&vtbl);
    vtbl.Initialize = initialize;
    vtbl.JITCompilationFinished = compiled;
    return corscope_factory_for(&factory, &profiler, iid, object);
}
