#include "cli/support/command_line.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/path.h"
#include "shared/base/pattern.h"

char *command_text(struct span arguments)
{
    struct buffer line = {0};
    for (size_t i = 0; i < arguments.size; i++) {
        if (arguments.data[i] || i + 1 < arguments.size)
            buffer_add_byte(&line, arguments.data[i] ? arguments.data[i] : ' ');
    }
    char *text = text_from_bytes(buffer_span(&line));
    buffer_free(&line);
    return text;
}

char *program_name(const char *command)
{
    char *words = xstrdup(command);
    char *rest = NULL;
    char *word = strtok_r(words, " ", &rest);
    const char *program = word ? path_base(word) : "";
    /* The host's options precede the assembly. But `dotnet test a.dll` runs the SDK, not a.dll. */
    bool hosted = strcmp(program, "dotnet") == 0;
    for (bool first = true; hosted && (word = strtok_r(NULL, " ", &rest)); first = false) {
        if (strcmp(path_extension(word), ".dll") == 0) {
            program = path_base(word);
            break;
        }
        hosted = !first || word[0] == '-' || strchr(word, '/') || strcmp(word, "exec") == 0;
    }
    const char *extension = path_extension(program);
    bool drop = strcmp(extension, ".dll") == 0 || strcmp(extension, ".sh") == 0;
    char *name =
        xformat("%.*s", (int)(drop ? (size_t)(extension - program) : strlen(program)), program);
    free(words);
    return name;
}

bool command_has_name(const char *command, const char *wanted)
{
    char *name = program_name(command);
    char *assembly = xformat("%s.dll", name);
    bool named = wildcard_matches(wanted, name) || wildcard_matches(wanted, assembly) ||
                 wildcard_matches(wanted, command);
    free(name);
    free(assembly);
    return named;
}
