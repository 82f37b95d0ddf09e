#include "cli/commands/target_options.h"
#include "cli/commands/verbs.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "cli/target/attach.h"
#include "cli/target/checkup.h"

enum { FORMAT = 256 };

static const struct option_spec option_specs[] = {
    {'p', "pid", "PID", .help = "check this process"},
    {OPTION_NAME, "name", "NAME", .help = "check the one that runs this program"},
    {FORMAT, "format", "FORMAT", .help = "text or json", .choices = "text json"},
    {0},
};

const struct verb_spec doctor_spec = {
    .name = "doctor",
    .run = verb_doctor,
    .summary = "say what will and will not work, and the remedy",
    .usage = "[-p PID | --name NAME] [--format text|json]",
    .description = "Checks this machine, or one process, into which it loads nothing. It exits "
                   "with 3 if\n`record` cannot work.",
    .options = option_specs,
    .examples = {{"", "before launching a program here"}, {"-p 1234", "before attaching"}},
};

static void print_check(const struct check *check, size_t index, bool json)
{
    static const char *const words[] = {"ok", "limited", "no"};
    char *detail = text_from_bytes(span_of_string(check->detail));
    if (json) {
        json_put_element(stdout, index,
                         json_pack("{ss ss ss ss}", "check", check->key, "subject", check->subject,
                                   "status", words[check->health], "detail", detail));
    } else {
        printf("%-7s  %-*s", words[check->health], *detail ? 20 : 0, check->subject);
        text_print(stdout, detail);
        putchar('\n');
    }
    free(detail);
}

int verb_doctor(int argc, char **argv)
{
    struct target_choice choice = {0};
    bool json = false;
    for (int option; (option = options_next(argc, argv, &doctor_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == OPTION_POSITIONAL) {
            say("doctor takes no argument, but got `%s`. A process is written -p PID.", optarg);
            return STATUS_USAGE;
        }
        if (!(option == FORMAT ? options_text_or_json(optarg, &json)
                               : target_take_option(&choice, "doctor", option)))
            return STATUS_USAGE;
    }
    if (optind < argc || (choice.pid && choice.name)) {
        say("doctor takes one of -p and --name, or neither, and runs no command.");
        return STATUS_USAGE;
    }
    if (choice.name && !(choice.pid = attach_find_by_name(choice.name)))
        return STATUS_FAILURE;
    struct check *checks = choice.pid ? checkup_of_process(choice.pid) : checkup_of_machine();
    bool fails = false;
    fputs(json ? "[" : "", stdout);
    for (size_t i = 0; i < arrlenu(checks); i++) {
        print_check(&checks[i], i, json);
        fails |= checks[i].is_vital && checks[i].health == HEALTH_FAILS;
    }
    fputs(json ? "]\n" : "", stdout);
    checkup_free(checks);
    return fails ? STATUS_FAILURE : STATUS_OK;
}
