#ifndef CORSCOPE_CLI_VERBS_H
#define CORSCOPE_CLI_VERBS_H

/* argv[0] is the verb. Each returns the exit status. */
int verb_ps(int argc, char **argv);
int verb_record(int argc, char **argv);
int verb_report(int argc, char **argv);
int verb_stack(int argc, char **argv);
int verb_top(int argc, char **argv);

#endif
