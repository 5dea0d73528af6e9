/* Between the text of an option's value and its target. */
#ifndef COF_COMMANDS_VALUES_H
#define COF_COMMANDS_VALUES_H

#include "commands/call.h"

cof_status cof_option_store(const cof_option *option, const char *text, cof_pool *pool,
                            cof_error *error);

/** What the target holds, for --help; NULL when a user could not have typed it. */
const char *cof_option_default(cof_pool *pool, const cof_option *option);

/** The position of `word` among `choices`, in any letter case. Refuses any other word. */
cof_status cof_choose_word(const char *what, const char *word, const char *const *choices,
                           int *position, cof_error *error);

#endif
