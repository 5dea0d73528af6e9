#include "io/names.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/decimal_writer.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    STRING_BLOCK = 1 << 16,
    LONGEST_QUOTE = 40,
    SUFFIX_BYTES = 24
};

static char *reserve(cof_strings *strings, int64_t bytes)
{
    if (bytes > strings->left) {
        int64_t block = COF_MAX(bytes, STRING_BLOCK);
        char *memory = COF_NEW(strings->pool, char, block);
        if (!memory)
            return NULL;
        strings->next = memory;
        strings->left = block;
    }
    strings->next += bytes;
    strings->left -= bytes;
    return strings->next - bytes;
}

char *cof_strings_add(cof_strings *strings, const char *text, int64_t length)
{
    char *copy = reserve(strings, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

uint64_t cof_hash_text(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return cof_mix(hash);
}

static int64_t *slot_of(const cof_name_set *set, const char *name)
{
    for (uint64_t probe = cof_hash_text(name);; probe++) {
        int64_t *slot = &set->slots[probe & (set->slot_count - 1)];
        if (*slot == 0 || strcmp(set->names[*slot - 1], name) == 0)
            return slot;
    }
}

int64_t cof_name_find(const cof_name_set *set, const char *name)
{
    return set->count > 0 ? *slot_of(set, name) - 1 : -1;
}

static bool grow(cof_name_set *set, int64_t expected)
{
    int64_t slot_count = COF_MAX(4 * set->slot_count, 64);
    while (slot_count <= 2 * expected)
        slot_count *= 2;
    int64_t *slots = COF_NEW(set->pool, int64_t, slot_count);
    const char **names =
        slots ? cof_pool_resize(set->pool, set->names, slot_count / 2, sizeof *names) : NULL;
    if (!names)
        return false;
    cof_pool_release(set->pool, set->slots);
    *set = (cof_name_set){set->pool, names, set->count, slots, slot_count};
    for (int64_t i = 0; i < set->count; i++)
        *slot_of(set, names[i]) = i + 1;
    return true;
}

int64_t cof_name_add(cof_name_set *set, const char *name)
{
    if (2 * set->count >= set->slot_count && !grow(set, 0))
        return -1;
    int64_t *slot = slot_of(set, name);
    if (*slot == 0) {
        set->names[set->count] = name;
        *slot = ++set->count;
    }
    return *slot - 1;
}

int64_t cof_names_make_distinct(const char **names, int64_t count, cof_strings *strings,
                                const char **first_repeat)
{
    cof_pool pool = {0};
    cof_name_set taken = {.pool = &pool};
    int64_t *next_suffix = COF_NEW(&pool, int64_t, count);
    int64_t repeats = 0;
    grow(&taken, count);
    for (int64_t i = 0; i < count && !pool.failed; i++)
        cof_name_add(&taken, names[i]);
    /* A suffix holds no point, so the new names of different originals cannot meet. */
    for (int64_t i = 0; i < count && taken.count < count && !pool.failed; i++) {
        int64_t *suffix = &next_suffix[cof_name_find(&taken, names[i])];
        if (*suffix == 0) {
            *suffix = 1;
            continue;
        }
        if (repeats++ == 0)
            *first_repeat = names[i];
        size_t bytes = strlen(names[i]) + SUFFIX_BYTES;
        char *renamed = reserve(strings, (int64_t)bytes);
        if (!renamed)
            break;
        do
            snprintf(renamed, bytes, "%s.%" PRId64, names[i], (*suffix)++);
        while (cof_name_find(&taken, renamed) >= 0);
        names[i] = renamed;
    }
    bool failed = pool.failed || strings->pool->failed;
    cof_pool_free(&pool);
    return failed ? -1 : repeats;
}

const char **cof_number_features(int64_t count, cof_strings *strings)
{
    const char **names = COF_NEW(strings->pool, const char *, count);
    char name[sizeof "feature" + COF_NUMBER_WIDTH] = "feature", *number = name + strlen(name);
    for (int64_t i = 0; i < count && !strings->pool->failed; i++)
        names[i] = cof_strings_add(strings, name, cof_put_integer(number, i + 1) - name);
    return names;
}

bool cof_is_utf8(const char *text, int64_t length)
{
    unsigned char bits = 0;
    for (int64_t i = 0; i < length; i++)
        bits |= (unsigned char)text[i];
    if (bits < 0x80)
        return true;
    json_t *checked = json_stringn(text, length);
    bool valid = checked != NULL;
    json_decref(checked);
    return valid;
}

bool cof_is_one_of(const char *text, int64_t length, const char *words)
{
    for (;;) {
        int64_t word = (int64_t)strcspn(words, "|");
        if (word == length && strncasecmp(text, words, word) == 0)
            return true;
        if (!words[word])
            return false;
        words += word + 1;
    }
}

bool cof_ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

int cof_quoted_length(const char *text, int64_t length)
{
    if (length <= LONGEST_QUOTE)
        return (int)length;
    int cut = LONGEST_QUOTE;
    while (cut > 0 && (text[cut] & 0xC0) == 0x80)
        cut--;
    return cut;
}

cof_examples cof_name_examples(const char *const *names, int64_t count, int shown)
{
    cof_examples list = {"none"};
    int64_t listed = 0;
    size_t used = 0;
    for (; listed < COF_MIN(count, shown) && used + (size_t)2 * LONGEST_QUOTE < sizeof list.text;
         listed++) {
        const char *name = names[listed];
        used += snprintf(list.text + used, sizeof list.text - used, "%s'%.*s'", listed ? ", " : "",
                         cof_quoted_length(name, (int64_t)strlen(name)), name);
    }
    if (listed < count)
        snprintf(list.text + used, sizeof list.text - used, " and %" PRId64 " more",
                 count - listed);
    return list;
}
