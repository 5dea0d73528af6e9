/* Help with misspelt words. */
#ifndef COF_COMMANDS_SPELLING_H
#define COF_COMMANDS_SPELLING_H

#include "base/pool.h"

/** "; did you mean '<prefix><word>'?" for the nearest of `words`, or "" when none is near. */
const char *cof_suggest(cof_pool *pool, const char *typed, const char *prefix,
                        const char *const *words);

/** `words`, which NULL ends, with `separator` between them. */
const char *cof_join_words(cof_pool *pool, const char *const *words, const char *separator);

#endif
