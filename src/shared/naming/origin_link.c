#include "shared/naming/origin_link.h"

#include "shared/image/signature.h"
#include "shared/image/state_machine.h"
#include "shared/naming/spelling.h"

bool link_read(const struct metadata *metadata, struct link *link)
{
    struct span type = metadata_type(metadata, link->type).name;
    struct span name = metadata_method_name(metadata, link->method);
    struct span binding = generated_fsharp_stem(type);
    if (binding.size || generated_basic_machine_stem(type).size) {
        link->kind = type_is_state_machine(metadata, link->type) ? LINK_MACHINE : LINK_LAMBDA;
    } else {
        binding = generated_fsharp_stem(name);
        link->kind = LINK_FUNCTION;
    }
    if (spelling_is_written_binding(binding) && !span_is(binding, "Invoke"))
        link->binding = binding;
    return link->kind != LINK_FUNCTION || binding.size || generated_is_basic_lambda(name);
}

static bool has_type_named(const struct metadata *metadata, struct span type, const char *name)
{
    return span_starts_with(metadata_any_type(metadata, signature_peek_type(type).token).name,
                            name);
}

bool link_is_step(const struct metadata *metadata, struct link link, bool is_in_step)
{
    struct method_signature signature;
    if (link.kind != LINK_LAMBDA ||
        !signature_read(metadata_signature(metadata, link.method), &signature))
        return false;
    if (has_type_named(metadata, signature.result, "AsyncReturn") ||
        has_type_named(metadata, signature.parameters, "ResumableStateMachine`"))
        return true;
    bool continues = has_type_named(metadata, signature.result, "FSharpAsync`") ||
                     has_type_named(metadata, signature.result, "ResumableCode`");
    return continues && (is_in_step || has_type_named(metadata, signature.parameters, "Unit"));
}
