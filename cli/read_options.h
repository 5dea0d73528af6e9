/* The options of every command that reads input. */
#ifndef COF_CLI_READ_OPTIONS_H
#define COF_CLI_READ_OPTIONS_H

#include "cli.h"
#include "cofactor/read.h"

/** Initializes `options`, which cof_cli_parse() then fills. */
void cof_cli_read_options(cof_cli *cli, cof_read_options *options);

#endif
