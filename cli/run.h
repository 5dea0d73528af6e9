/* One command, from its arguments to what is printed. */
#ifndef COF_CLI_RUN_H
#define COF_CLI_RUN_H

#include "factor/team.h"

enum {
    COF_EXIT_WRONG_CALL = 2
};

/** Gives the exit status. `argv[0]` names the command, `team` may be NULL, and `threads` is 0 or
 * the default of --threads. */
int cof_cli_run(int argc, char **argv, cof_team *team, int threads);

#endif
