/* The text that names things in a file: its storage, lookup and checks. */
#ifndef COF_IO_NAMES_H
#define COF_IO_NAMES_H

#include "base/pool.h"

/** Packs many short strings into few allocations of `pool`. */
typedef struct cof_strings {
    cof_pool *pool;
    char *next;
    int64_t left;
} cof_strings;

/** A terminated copy of `length` bytes; NULL when memory is out. */
char *cof_strings_add(cof_strings *strings, const char *text, int64_t length);

/** Numbers names in the order of their first arrival. It borrows them. Start with {.pool = ...}. */
typedef struct cof_name_set {
    cof_pool *pool;
    const char **names;
    int64_t count;
    int64_t *slots; /* 1 + a name's number; 0 is free */
    int64_t slot_count;
} cof_name_set;

/** The name's number, or -1 if it is absent. */
int64_t cof_name_find(const cof_name_set *set, const char *name);

/** The name's number, which is the earlier `count` if it is new; -1 when memory is out. */
int64_t cof_name_add(cof_name_set *set, const char *name);

/** The length of a list that NULL ends, or 0 for no list. */
static inline int cof_list_length(const char *const *list)
{
    int count = 0;
    while (list && list[count])
        count++;
    return count;
}

uint64_t cof_hash_text(const char *text);

/** Rename the repeats of "a" to "a.1", "a.2", ... Gives their count, or -1 when memory is out. */
int64_t cof_names_make_distinct(const char **names, int64_t count, cof_strings *strings,
                                const char **first_repeat);

/** "feature1", "feature2", ... Check the pool for failure. */
const char **cof_number_features(int64_t count, cof_strings *strings);

bool cof_is_utf8(const char *text, int64_t length);

/** Whether `text` is one of the `words`, which '|' separates, in any letter case. */
bool cof_is_one_of(const char *text, int64_t length, const char *words);

/** Whether `text` ends with `ending`, in any letter case. */
bool cof_ends_with(const char *text, const char *ending);

/** "'a', 'b', 'c' and 4 more", for messages. */
typedef struct cof_examples {
    char text[300];
} cof_examples;
cof_examples cof_name_examples(const char *const *names, int64_t count, int shown);

/** How many of the first `length` bytes a message quotes: whole characters, and not too many. */
int cof_quoted_length(const char *text, int64_t length);

#endif
