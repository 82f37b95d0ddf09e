/*
 * A signal does not say whether it was sent to us alone or to our whole process group. The detector
 * is an idle child in that group: if it got the signal too, so did the command.
 */
#ifndef CORSCOPE_CLI_TARGET_GROUP_SIGNAL_DETECTOR_H
#define CORSCOPE_CLI_TARGET_GROUP_SIGNAL_DETECTOR_H

#include <signal.h>
#include <stdbool.h>

struct group_signal_detector {
    pid_t pid;
    int socket;
};

/*
 * The caller must first block the signals that it will ask about. If the detector cannot start,
 * group_signal_detector_saw() always returns false.
 */
void group_signal_detector_start(struct group_signal_detector *detector);
bool group_signal_detector_saw(const struct group_signal_detector *detector, int signal);
void group_signal_detector_stop(struct group_signal_detector *detector);

#endif
