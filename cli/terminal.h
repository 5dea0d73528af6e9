/* Progress, messages and signals: the program's side of cof_run. */
#ifndef COF_CLI_TERMINAL_H
#define COF_CLI_TERMINAL_H

#include "cofactor/base.h"

/** Set the callbacks of `run`, and turn Ctrl-C, SIGTERM and SIGHUP into a cancellation. */
void cof_terminal_attach(cof_run *run, bool quiet);

/** For a process that another one speaks for: print nothing, and outlive a signal. */
void cof_terminal_mute(void);

/** Remove the progress line. Call it before printing anything. */
void cof_terminal_clear(void);

/** Print a line on standard error, with control characters from users' files made harmless. */
void cof_terminal_message(const char *prefix, const char *text);

/** After a signal, die of it, so that a calling shell loop stops too. */
void cof_terminal_end_if_signalled(void);

#endif
