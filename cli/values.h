/* Between the text of an option's value and its target. */
#ifndef COF_CLI_VALUES_H
#define COF_CLI_VALUES_H

#include "cli.h"

/** Store `text` in the option's target, or refuse the call. */
void cof_option_store(cof_cli *cli, const cof_option *option, const char *text);

/** What the target holds, for --help; NULL when a user could not have typed it. */
const char *cof_option_default(cof_pool *pool, const cof_option *option);

#endif
