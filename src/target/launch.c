#include "target/launch.h"

#include "base/clock.h"
#include "support/memory.h"
#include "support/message.h"
#include "target/agent_environment.h"
#include "target/command.h"
#include "target/receiver.h"

#include <errno.h>
#include <inttypes.h>

static bool prepare_agents(const struct launch *launch, struct receiver *receiver,
                           struct writer *writer)
{
    int error = receiver_open(receiver, writer);
    if (error) {
        say("cannot listen for the agent: %s. corscope needs Unix sockets.", strerror(-error));
        return false;
    }
    char *settings = xformat("socket=%s,token=%s,cpu=%" PRIu64, receiver->socket_name,
                             receiver->token, launch->cpu_hz);
    bool ready = agent_environment_set(settings);
    free(settings);
    return ready;
}

static bool start(struct command *command, char *const *arguments)
{
    int error = command_start(command, arguments);
    if (error && strstr(arguments[0], ".dll"))
        say("cannot run %s: %s. An assembly is run as `dotnet %s`.", arguments[0], strerror(-error),
            arguments[0]);
    else if (error)
        say("cannot run %s: %s. Check %s.", arguments[0], strerror(-error),
            error == -ENOENT ? "its name and PATH" : "that it is an executable file");
    return !error;
}

int launch_and_record(const struct launch *launch, struct writer *writer)
{
    struct receiver receiver;
    struct command command;
    if (!prepare_agents(launch, &receiver, writer) || !start(&command, launch->command)) {
        receiver_close(&receiver, false);
        return -1;
    }
    uint64_t deadline = launch->duration ? now_ns() + launch->duration : UINT64_MAX;
    while (!command.exited && receiver_serve(&receiver, command.events, deadline))
        command_handle_event(&command);
    receiver_close(&receiver, command.status == 128 + SIGINT);
    writer_finish(writer);
    launch->on_recorded(launch->context, !command.exited);
    command_wait(&command);
    return command.status;
}
