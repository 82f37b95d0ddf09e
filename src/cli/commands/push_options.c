#include "cli/commands/push_options.h"

#include "cli/push/uploads.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#define NAME_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool take_url(struct destination *destination)
{
    bool is_web = strncasecmp(optarg, "http://", 7) == 0 || strncasecmp(optarg, "https://", 8) == 0;
    const char *host = is_web ? strstr(optarg, "//") + 2 : optarg;
    size_t size = strlen(optarg);
    if (memchr(host, '@', strcspn(host, "/"))) {
        say("the server's address has a user or password in it, which any user can read in `ps`. "
            "Use --user, with " PASSWORD_VARIABLE " or --password-file.");
        return false;
    }
    if (!is_web || !strcspn(host, "/:") || strpbrk(optarg, "?# \t\r\n")) {
        say("the server's address is written http://HOST:4040 or https://HOST/PATH, not `%s`.",
            optarg);
        return false;
    }
    while (optarg[size - 1] == '/')
        size--;
    free(destination->url);
    destination->url = xformat("%.*s", (int)size, optarg);
    return true;
}

static bool is_one_line(const char *text)
{
    char *valid = text_from_bytes(span_of_string(text));
    bool is_valid = strcmp(valid, text) == 0 && !strpbrk(text, "\r\n");
    free(valid);
    return is_valid;
}

static bool take_text(const char *option, const char **text)
{
    *text = optarg;
    if (*optarg && strlen(optarg) <= LONGEST_LABEL_VALUE && is_one_line(optarg))
        return true;
    say("%s takes one line of UTF-8, of 1 to %d bytes.", option, LONGEST_LABEL_VALUE);
    return false;
}

static bool take_label(struct destination *destination)
{
    size_t size = strspn(optarg, NAME_START "0123456789.");
    if (optarg[size] != '=' || !strspn(optarg, NAME_START) || size > LONGEST_LABEL_NAME ||
        strlen(optarg + size + 1) > LONGEST_LABEL_VALUE || !is_one_line(optarg)) {
        say("--label takes NAME=VALUE, with letters, digits, `_` and `.` in the name and up to %d "
            "bytes in the value, not `%s`.",
            LONGEST_LABEL_VALUE, optarg);
        return false;
    }
    struct label label = {xformat("%.*s", (int)size, optarg), xstrdup(optarg + size + 1)};
    bool is_repeated = false;
    for (size_t i = 0; i < arrlenu(destination->labels); i++)
        is_repeated |= strcmp(destination->labels[i].name, label.name) == 0;
    arrput(destination->labels, label);
    if (is_repeated)
        say("the label %s is given twice. Keep one.", label.name);
    else if (strcmp(label.name, "service_name") == 0 || strncmp(label.name, "__", 2) == 0)
        say("the label %s is the server's own. Use another name, or --service.", label.name);
    else if (arrlenu(destination->labels) > MOST_LABELS)
        say("the server takes %d labels of yours at most. Leave some out.", MOST_LABELS);
    else
        return true;
    return false;
}

static bool read_secret(const char *option, char **secret)
{
    struct buffer text = {0};
    int error = file_read(optarg, &text);
    if (span_starts_with(buffer_span(&text), "\xef\xbb\xbf"))
        buffer_drop_front(&text, 3);
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        buffer_truncate(&text, text.size - 1);
    bool is_valid = text.size && strlen(buffer_text(&text)) == text.size &&
                    !strpbrk(buffer_text(&text), "\r\n");
    if (error)
        say("cannot read %s: %s. Give %s a file that has the secret.", optarg, strerror(-error),
            option);
    else if (!is_valid)
        say("%s must have the secret alone, on one line of UTF-8.", optarg);
    free(*secret);
    *secret = buffer_take(&text);
    return !error && is_valid;
}

bool push_take_option(struct push_choice *choice, int option)
{
    struct destination *destination = &choice->destination;
    choice->has_details |= option != OPTION_PUSH;
    if (option == OPTION_PASSWORD_FILE || option == OPTION_TOKEN_FILE || option == OPTION_CA_FILE)
        arrput(choice->files, optarg);
    switch (option) {
    case OPTION_PUSH:
        return take_url(destination);
    case OPTION_SERVICE:
        return take_text("--service", &destination->service);
    case OPTION_LABEL:
        return take_label(destination);
    case OPTION_TENANT:
        return take_text("--tenant", &destination->tenant);
    case OPTION_USER:
        return take_text("--user", &destination->user);
    case OPTION_PASSWORD_FILE:
        return read_secret("--password-file", &destination->password);
    case OPTION_TOKEN_FILE:
        return read_secret("--token-file", &destination->token);
    case OPTION_CA_FILE:
        destination->ca_file = optarg;
        if (access(optarg, R_OK) == 0)
            return true;
        say("cannot read %s: %s. Give --ca-file a file of PEM certificates.", optarg,
            strerror(errno));
        return false;
    default:
        destination->proxy = optarg;
        return true;
    }
}

static void take_variable(const char *name, bool is_wanted, char **secret)
{
    const char *value = getenv(name);
    if (is_wanted && !*secret && value && *value)
        *secret = xformat("%.*s", (int)strcspn(value, "\r\n"), value);
    unsetenv(name);
}

bool push_settle(struct push_choice *choice)
{
    struct destination *destination = &choice->destination;
    if (!destination->url) {
        if (choice->has_details)
            say("--service, --label and the like are for a server. Name it with --push URL.");
        return !choice->has_details;
    }
    take_variable(PASSWORD_VARIABLE, !destination->token, &destination->password);
    take_variable(TOKEN_VARIABLE, !destination->user, &destination->token);
    if (destination->user && destination->token)
        say("give either --user or a token, not both.");
    else if (destination->user && !destination->password)
        say("--user needs a password. Put it in " PASSWORD_VARIABLE ", or give --password-file.");
    else if (destination->password && !destination->user && !destination->token)
        say("a password needs its user. Add --user NAME.");
    else
        return true;
    return false;
}

void push_choice_free(struct push_choice *choice)
{
    struct destination *destination = &choice->destination;
    for (size_t i = 0; i < arrlenu(destination->labels); i++) {
        free(destination->labels[i].name);
        free(destination->labels[i].value);
    }
    arrfree(destination->labels);
    arrfree(choice->files);
    free(destination->url);
    free(destination->password);
    free(destination->token);
}
