#include "cli/target/agent_socket.h"

#include "cli/recording/elf_symbols.h"
#include "cli/support/memory.h"
#include "cli/target/agent_image.h"
#include "shared/platform/linux/socket_address.h"

#include <unistd.h>

struct agent_socket agent_socket_of(const struct diagnostics *diagnostics, enum agent_role role)
{
    const struct process *process = diagnostics->process;
    const struct process_identity identity = {process->own_pid, process->start_ticks,
                                              process_namespace(process->pid, "pid")};
    struct buffer name = {0};
    agent_socket_name(&name, &identity, elf_build_id(agent_image()), role);
    pid_t self = getpid();
    return (struct agent_socket){
        .diagnostics = diagnostics,
        .name = buffer_take(&name),
        /*
         * An abstract socket leaves no file, but works only if the process shares our network and
         * user namespaces.
         */
        .is_file = process_namespace(process->pid, "net") != process_namespace(self, "net") ||
                   process_namespace(process->pid, "user") != process_namespace(self, "user"),
    };
}

int agent_socket_connect(const struct agent_socket *socket)
{
    struct sockaddr_un address;
    socklen_t size = socket->is_file
                         ? address_in_folder(socket->diagnostics->folder, socket->name, &address)
                         : abstract_address(span_of_string(socket->name), &address);
    return connect_to_process(socket->diagnostics->process->pid, &address, size);
}
