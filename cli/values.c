#include "values.h"

#include "base/numbers.h"
#include "help.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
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

static double parse_number(cof_cli *cli, const cof_option *option, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end != text && !*end && accepts(option, value))
        return value;
    const char *upper = option->max != 0 || (is_whole(option) && value > largest(option))
                            ? cof_pool_format(&cli->pool, " and at most %.16g", largest(option))
                            : NULL;
    cof_cli_refuse(cli, "--%s needs a %snumber %s %.16g%s%s, not '%s'%s", option->name,
                   is_whole(option) ? "whole " : "", option->above_min ? "above" : "of at least",
                   option->min, upper ? upper : "",
                   option->count_or_auto || option->real_or_auto ? ", or 'auto'" : "", text,
                   *end == ',' && !is_whole(option) ? " (decimals follow a point)" : "");
}

static uint64_t parse_seed(const cof_cli *cli, const cof_option *option, const char *text)
{
    char *end;
    errno = 0;
    uint64_t seed = strtoull(text, &end, 10);
    /* Signed 64 bits, so that summary.json can record it. */
    if (!isdigit((unsigned char)*text) || *end || errno || seed > INT64_MAX)
        cof_cli_refuse(cli, "--%s needs a whole number from 0 to %" PRId64 ", not '%s'",
                       option->name, INT64_MAX, text);
    return seed;
}

/* Units are powers of 1024, as in job schedulers, with or without a B or iB. */
static int64_t parse_bytes(const cof_cli *cli, const cof_option *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end++;
    }
    bool ends_well = !*end || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0;
    if (!ends_well || !(bytes >= 1 && bytes < 0x1p62))
        cof_cli_refuse(cli, "--%s needs a size such as 500M or 2G, not '%s'", option->name, text);
    return (int64_t)bytes;
}

static void append_text(cof_cli *cli, const char *const **list, const char *text)
{
    int count = 0;
    while (*list && (*list)[count])
        count++;
    const char **longer = COF_NEW(&cli->pool, const char *, count + 2);
    if (!longer)
        cof_cli_refuse(cli, "out of memory");
    for (int i = 0; i < count; i++)
        longer[i] = (*list)[i];
    longer[count] = text;
    *list = longer;
}

int cof_cli_choose(cof_cli *cli, const char *what, const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    cof_cli_refuse(cli, "%s is one of %s, not '%s'%s", what,
                   cof_help_join(&cli->pool, choices, ", "), word,
                   cof_help_suggest(&cli->pool, word, "", choices));
}

void cof_option_store(cof_cli *cli, const cof_option *option, const char *text)
{
    if (option->flag) {
        *option->flag = true;
        return;
    }
    bool is_auto = strcasecmp(text, "auto") == 0;
    if (option->integer)
        *option->integer = (int)parse_number(cli, option, text);
    else if (option->large)
        *option->large = (int64_t)parse_number(cli, option, text);
    else if (option->count_or_auto)
        *option->count_or_auto = is_auto ? COF_AUTO : (int)parse_number(cli, option, text);
    else if (option->seed)
        *option->seed = parse_seed(cli, option, text);
    else if (option->real)
        *option->real = parse_number(cli, option, text);
    else if (option->real_or_auto && !is_auto)
        *option->real_or_auto = parse_number(cli, option, text);
    else if (option->bytes)
        *option->bytes = parse_bytes(cli, option, text);
    else if (option->choice)
        *(int *)option->choice = cof_cli_choose(
            cli, cof_pool_format(&cli->pool, "--%s", option->name), text, option->choices);
    else if (option->text)
        *option->text = text;
    else if (option->texts)
        append_text(cli, option->texts, text);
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
