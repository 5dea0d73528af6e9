/* The text of --help, and suggestions for misspelt words. */
#ifndef COF_CLI_HELP_H
#define COF_CLI_HELP_H

#include "cli.h"

void cof_help_command(cof_cli *cli);

/** `commands` is ended by NULL. */
void cof_help_program(const cof_command *const *commands);

/** "; did you mean '<prefix><word>'?" for the nearest of `words`, or "" when none is near. */
const char *cof_help_suggest(cof_pool *pool, const char *typed, const char *prefix,
                             const char *const *words);

/** `words`, which NULL ends, with `separator` between them. */
const char *cof_help_join(cof_pool *pool, const char *const *words, const char *separator);

#endif
