#include "targets.h"

#include <jansson.h>

const struct fuzz_target fuzz_targets[] = {
    {"recording", fuzz_recording},
    {"nettrace", fuzz_nettrace},
    {"gcdump", fuzz_gcdump},
    {"messages", fuzz_messages},
    {"typed", fuzz_typed},
    {"elf", fuzz_elf},
    {"eh_frame", fuzz_eh_frame},
    {"pe", fuzz_pe},
    {"pdb", fuzz_pdb},
    {"il", fuzz_il},
    {"signature", fuzz_signature},
    {0},
};

FILE *nowhere(void)
{
    static FILE *stream;
    if (!stream)
        stream = fopen("/dev/null", "w");
    return stream;
}

void require_json(struct span text)
{
    json_error_t error;
    json_t *json = json_loadb((const char *)text.data, text.size,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    /* JSON allows a NUL in a key, but Jansson does not. */
    require(json || json_error_code(&error) == json_error_null_byte_in_key);
    json_decref(json);
}
