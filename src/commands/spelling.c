#include "commands/spelling.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 40
};

/* Levenshtein distance, for words of up to LONGEST_WORD letters. */
static int edit_distance(const char *a, const char *b)
{
    int length = (int)strnlen(b, LONGEST_WORD), row[LONGEST_WORD + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (tolower((unsigned char)*a) != b[j - 1]);
            diagonal = row[j];
            row[j] = COF_MIN(replaced, 1 + COF_MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

const char *cof_suggest(cof_pool *pool, const char *typed, const char *prefix,
                        const char *const *words)
{
    const char *nearest = NULL;
    int least = strlen(typed) < 4 ? 2 : 3;
    for (; *words; words++) {
        bool is_part = strlen(typed) >= 3 && strstr(*words, typed);
        int distance = is_part ? 1 : edit_distance(typed, *words);
        if (distance < least)
            least = distance, nearest = *words;
    }
    const char *hint =
        nearest ? cof_pool_format(pool, "; did you mean '%s%s'?", prefix, nearest) : NULL;
    return hint ? hint : "";
}

const char *cof_join_words(cof_pool *pool, const char *const *words, const char *separator)
{
    const char *joined = words[0];
    for (int i = 1; joined && words[i]; i++)
        joined = cof_pool_format(pool, "%s%s%s", joined, separator, words[i]);
    return joined ? joined : "";
}
