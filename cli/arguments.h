/* The program's front to a command: its options come from the command line. */
#ifndef COF_CLI_ARGUMENTS_H
#define COF_CLI_ARGUMENTS_H

#include "commands/call.h"

typedef struct cof_cli {
    cof_call call; /**< first, so that the call leads back here */
    int argc;
    char **argv;
    bool quiet;
} cof_cli;

/** The `fill` of a cof_cli's call. Adds --seed, --threads, --quiet and --help, and exits after
 *  --help. */
cof_status cof_cli_fill(cof_call *call, cof_error *error);

#endif
