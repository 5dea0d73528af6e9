#include "commands/values.h"

#include "commands/spelling.h"
#include "io/decimal.h"
#include "io/names.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_whole(const cof_option *option)
{
    return option->integer || option->large || option->count_or_auto;
}

static double largest(const cof_option *option)
{
    if (option->max != 0)
        return option->max;
    return option->large ? 0x1p53 : is_whole(option) ? INT_MAX : INFINITY;
}

static bool accepts(const cof_option *option, double value)
{
    return isfinite(value) && (option->above_min ? value > option->min : value >= option->min) &&
           value <= largest(option) && (!is_whole(option) || value == floor(value));
}

static cof_status store_number(const cof_option *option, const char *text, cof_pool *pool,
                               cof_error *error)
{
    bool may_be_auto = option->count_or_auto || option->real_or_auto;
    double value = COF_AUTO;
    if (may_be_auto && strcasecmp(text, "auto") == 0) {
        if (option->real_or_auto)
            return COF_OK;
    } else if (!cof_parse_number(text, &value) || !accepts(option, value)) {
        const char *upper = option->max != 0 || (is_whole(option) && value > largest(option))
                                ? cof_pool_format(pool, " and at most %.16g", largest(option))
                                : NULL;
        return COF_FAIL(error, COF_BAD_CALL, "--%s needs a %snumber %s %.16g%s%s, not '%s'%s",
                        option->name, is_whole(option) ? "whole " : "",
                        option->above_min ? "above" : "of at least", option->min,
                        upper ? upper : "", may_be_auto ? ", or 'auto'" : "", text,
                        strchr(text, ',') && !is_whole(option) ? " (decimals follow a point)" : "");
    }
    if (option->large)
        *option->large = (int64_t)value;
    else if (is_whole(option))
        *(option->integer ? option->integer : option->count_or_auto) = (int)value;
    else if (option->real || option->real_or_auto)
        *(option->real ? option->real : option->real_or_auto) = value;
    return COF_OK;
}

static cof_status store_seed(const cof_option *option, const char *text, cof_error *error)
{
    char *end;
    errno = 0;
    *option->seed = strtoull(text, &end, 10);
    /* Signed 64 bits, so that summary.json can record it. */
    if (!isdigit((unsigned char)*text) || *end || errno || *option->seed > INT64_MAX)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--%s needs a whole number from 0 to %" PRId64 ", not '%s'", option->name,
                        INT64_MAX, text);
    return COF_OK;
}

/* Units are powers of 1024, as in job schedulers, with or without a B or iB. */
static cof_status store_bytes(const cof_option *option, const char *text, cof_error *error)
{
    static const char units[] = "KMGT";
    char padded[64] = {0};
    strncpy(padded, text, sizeof padded / 2);
    double bytes = 0;
    const char *end = cof_scan_number(padded, '.', &bytes);
    end = end ? end + (*end == ' ') : padded;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end++;
    }
    bool ends_well = !*end || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0;
    if (!ends_well || !(bytes >= 1 && bytes < 0x1p62))
        return COF_FAIL(error, COF_BAD_CALL, "--%s needs a size such as 500M or 2G, not '%s'",
                        option->name, text);
    *option->bytes = (int64_t)bytes;
    return COF_OK;
}

static cof_status append_text(const char *const **list, const char *text, cof_pool *pool,
                              cof_error *error)
{
    int count = cof_list_length(*list);
    const char **longer = COF_NEW(pool, const char *, count + 2);
    if (!longer)
        return COF_FAIL_MEMORY(error);
    for (int i = 0; i < count; i++)
        longer[i] = (*list)[i];
    longer[count] = text;
    *list = longer;
    return COF_OK;
}

cof_status cof_choose_word(const char *what, const char *word, const char *const *choices,
                           int *position, cof_error *error)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0) {
            *position = i;
            return COF_OK;
        }
    cof_pool pool = {0};
    cof_error_set(error, "%s is one of %s, not '%s'%s", what, cof_join_words(&pool, choices, ", "),
                  word, cof_suggest(&pool, word, "", choices));
    cof_pool_free(&pool);
    return COF_BAD_CALL;
}

cof_status cof_option_store(const cof_option *option, const char *text, cof_pool *pool,
                            cof_error *error)
{
    if (option->flag || option->choice) {
        static const char *const truths[] = {"false", "true", NULL};
        char what[64];
        snprintf(what, sizeof what, "--%s", option->name);
        int truth = 0;
        cof_status status = cof_choose_word(what, text, option->flag ? truths : option->choices,
                                            option->flag ? &truth : option->choice, error);
        if (option->flag)
            *option->flag = truth;
        return status;
    }
    if (option->text) {
        *option->text = text;
        return COF_OK;
    }
    return option->seed    ? store_seed(option, text, error)
           : option->bytes ? store_bytes(option, text, error)
           : option->texts ? append_text(option->texts, text, pool, error)
                           : store_number(option, text, pool, error);
}

const char *cof_option_default(cof_pool *pool, const cof_option *option)
{
    if (option->text)
        return *option->text;
    if (option->choice) {
        const char *name = option->choices[*(const int *)option->choice];
        return strcmp(name, "default") == 0 ? NULL : name;
    }
    if (option->seed)
        return cof_pool_format(pool, "%" PRIu64, *option->seed);
    if (option->real_or_auto || (option->count_or_auto && *option->count_or_auto == COF_AUTO))
        return "auto";
    double value = option->integer         ? *option->integer
                   : option->large         ? (double)*option->large
                   : option->count_or_auto ? *option->count_or_auto
                   : option->real          ? *option->real
                                           : NAN;
    return accepts(option, value) ? cof_pool_format(pool, "%.10g", value) : NULL;
}
