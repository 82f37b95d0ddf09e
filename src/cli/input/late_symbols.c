#include "cli/input/late_symbols.h"

#include "cli/input/symbol_servers.h"
#include "cli/recording/definitions.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/path.h"

/* The places in one build of a library that have no name, in any of the processes. */
struct nameless {
    struct place {
        struct recorded_code *library;
        uint32_t offset;
    } * places;
};

static struct nameless *find_nameless(const struct recording *recording)
{
    struct nameless *all = NULL;
    struct idmap indexes = {0};
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        const struct recorded_process *process = &recording->processes[i];
        for (size_t n = 0; n < arrlenu(process->nodes); n++) {
            struct place place = {&process->code[process->nodes[n].code - 1],
                                  process->nodes[n].offset};
            struct span id = buffer_span(&place.library->build_id);
            /* Our own agent and the kernel's vDSO are on no server. */
            if (place.library->kind != CODE_LIBRARY || !id.size || *place.library->name != '/' ||
                strstr(place.library->name, "corscope_agent") ||
                code_symbol_at(place.library, place.offset))
                continue;
            uint64_t key = hash_bytes(0, id.data, id.size) | 1;
            size_t number = idmap_get(&indexes, key);
            if (!number || number > arrlenu(all)) {
                arrput(all, ((struct nameless){0}));
                number = arrlenu(all);
                must(idmap_put(&indexes, key, number));
            }
            arrput(all[number - 1].places, place);
        }
    }
    idmap_free(&indexes);
    return all;
}

static void name_places(const struct place *places, const struct elf_symbols *symbols)
{
    for (size_t i = 0; i < arrlenu(places); i++) {
        const struct elf_symbol *symbol = elf_symbols_find(symbols, places[i].offset);
        if (!symbol || code_symbol_at(places[i].library, places[i].offset))
            continue;
        char *name = elf_symbol_name(symbols, symbol);
        code_add_symbol(places[i].library,
                        (struct recorded_symbol){symbol->address, symbol->size,
                                                 text_from_bytes(span_of_string(name))});
        free(name);
    }
}

void late_symbols_add(struct recording *recording, const char *ssqp_url)
{
    struct symbol_servers servers;
    symbol_servers_open(&servers, ssqp_url);
    struct nameless *all = find_nameless(recording);
    struct buffer missing = {0};
    for (size_t i = 0; i < arrlenu(all); i++) {
        const struct recorded_code *library = all[i].places->library;
        struct span id = buffer_span(&library->build_id);
        struct elf_symbols symbols = {0};
        elf_symbols_load(&symbols, -1, library->name, id);
        if (!symbols.has_full_table &&
            !symbol_servers_load(&servers, path_base(library->name), id, &symbols))
            buffer_add_format(&missing, "%s%s", missing.size ? ", " : "", path_base(library->name));
        name_places(all[i].places, &symbols);
        elf_symbols_free(&symbols);
        arrfree(all[i].places);
    }
    if (missing.size)
        say("found no symbols for %s. Set DEBUGINFOD_URLS to the server of the distribution that "
            "built them.",
            buffer_text(&missing));
    buffer_free(&missing);
    arrfree(all);
    symbol_servers_close(&servers);
}
