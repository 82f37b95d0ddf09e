#include "agent/async/async_support.h"

#include "agent/async/deferred.h"
#include "agent/async/field_rules.h"
#include "agent/naming/instance.h"
#include "shared/format/record_encoder.h"
#include "shared/platform/pages.h"

static atomic_bool has_failed;
static client_set informed;

bool async_support_start(void)
{
    fact_cache = pages_reserve(FACT_CACHE_SIZE * sizeof(*fact_cache));
    deferred_pool = pages_reserve(sizeof(*deferred_pool));
    known_routes = pages_reserve(sizeof(*known_routes));
    return fact_cache && deferred_pool && known_routes;
}

void async_support_stop(void)
{
    async_is_ready = has_failed = false;
    frame_roles_forget();
    fact_cache_clear();
    pages_release(fact_cache, FACT_CACHE_SIZE * sizeof(*fact_cache));
    pages_release(deferred_pool, sizeof(*deferred_pool));
    pages_release(known_routes, sizeof(*known_routes));
    known_routes = NULL;
    fact_cache = NULL;
    deferred_pool = NULL;
}

static ClassID system_class(const struct module *core, const char *name)
{
    struct metadata_type type = {span_of_string("System"), span_of_string(name), 0};
    mdTypeDef token = metadata_find_type(&core->metadata, type);
    return token ? class_if_loaded(core, token) : 0;
}

/* We read a class that the runtime has described to us, and must get the same answers. */
static bool method_tables_fit(ClassID exception, ClassID object)
{
    struct heap_reader reader = {0};
    uint32_t count;
    uint32_t size;
    return SUCCEEDED(CLR(GetClassLayout, exception, NULL, 0, &count, &size)) &&
           method_table_is_genuine(&reader, exception) &&
           !method_table_is_genuine(&reader, exception + sizeof(uintptr_t)) &&
           method_table_parent(&reader, exception) == object &&
           method_table_object_size(&reader, exception) == size;
}

static bool strings_fit(void)
{
    uint32_t length;
    uint32_t characters;
    return SUCCEEDED(CLR(GetStringLayout2, &length, &characters)) && length == LENGTH_OFFSET &&
           characters == CHARACTERS_OFFSET;
}

void async_support_check(void)
{
    const struct module *core = async_is_ready || has_failed ? NULL : modules_core_library();
    ClassID exception = core ? system_class(core, "Exception") : 0;
    ClassID object = exception ? system_class(core, "Object") : 0;
    if (!object)
        return;
    if (method_tables_fit(exception, object) && strings_fit() && field_rules_fit(&core->metadata))
        async_is_ready = true;
    else
        has_failed = true;
}

bool async_support_has_failed(void)
{
    return has_failed;
}

void async_support_report(client_set set)
{
    async_support_check();
    if (!async_is_ready && !has_failed)
        return;
    FOR_EACH_CLIENT (client, set & ~informed) {
        if (async_is_ready)
            record_write_fields(&client->out, RECORD_ASYNC_FACTS,
                                &(struct number_record){ASYNC_HAS_CALLERS});
        else
            client_note(client, "Stacks have no async callers and no routes, because this runtime "
                                "lays out its objects in a way that corscope does not know. A "
                                "newer corscope may know it.");
    }
    informed |= set;
}

void async_support_forget(client_set set)
{
    informed &= ~set;
}
