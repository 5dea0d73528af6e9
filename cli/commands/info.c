#include "base/error.h"
#include "io/describe.h"
#include "read_options.h"
#include "terminal.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void print_fields(const json_t *object, int depth, cof_pool *pool)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        bool nested = strcmp(key, "views") == 0 || depth == 1;
        char *name = cof_pool_format(pool, "%s", key);
        for (char *at = name; at && *at; at++)
            *at = iscntrl((unsigned char)*at) ? '?' : *at;
        char *text = nested ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        printf("%*s%-*s%s\n", 2 * depth, "", text ? 20 - 2 * depth : 0, name ? name : "",
               text ? text : "");
        free(text);
        if (nested)
            print_fields(value, depth + 1, pool);
    }
}

static cof_status run(cof_cli *cli, cof_error *error)
{
    bool as_json = false;
    cof_read_options options;
    COF_CLI_OPTIONS(cli, "Output", {"json", NULL, "print one JSON object", .flag = &as_json});
    cof_cli_read_options(cli, &options);
    cof_cli_parse(cli);
    json_t *facts;
    cof_status status = cof_describe(cli->inputs[0], &options, &cli->run, &facts, error);
    if (status != COF_OK)
        return status;
    cof_terminal_clear();
    if (as_json) {
        json_dumpf(facts, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_fields(facts, 0, &cli->pool);
    }
    json_decref(facts);
    return COF_OK;
}

const cof_command cof_command_info = {
    .name = "info",
    .summary = "Show how a file is read",
    .arguments = "FILE",
    .description = "Read a file as the other commands would, and print its shape, the sum and "
                   "range of its values, and what was taken as names, ids and coordinates.",
    .examples = "cofactor info tissue.csv.gz\ncofactor info genes.tsv --transpose --json",
    .min_inputs = 1,
    .max_inputs = 1,
    .run = run};
