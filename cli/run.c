#include "run.h"

#include "arguments.h"
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <hdf5.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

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

static void print_outcome(cof_cli *cli)
{
    cof_call *call = &cli->call;
    if (call->as_json) {
        json_dumpf(call->result->summary, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (call->is_answer) {
        print_fields(call->result->summary, 0, &call->pool);
    } else if (!cli->quiet && call->result) {
        printf("Wrote %s%s%s\n", call->result->path, call->outcome ? ": " : "",
               call->outcome ? call->outcome : "");
    }
}

int cof_cli_run(int argc, char **argv, cof_team *team, int threads)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    /* Its clean-up at exit has nothing to do here, and complains after a damaged file. */
    H5dont_atexit();
#ifdef __GLIBC__
    /* Each further arena reserves 64 MB. */
    if (isfinite(cof_memory_cap()))
        mallopt(M_ARENA_MAX, 1);
#endif
    static cof_cli cli = {.call = {.fill = cof_cli_fill, .output.folder = "cofactor-result"}};
    cli.call.team = team;
    cli.call.run.threads = threads;
    cli.argc = argc;
    cli.argv = argv;
    cof_error error = {{0}};
    cof_status status =
        argv[0][0] == '-'
            ? COF_FAIL(&error, COF_BAD_CALL, "a command comes before options such as '%s'", argv[0])
            : cof_call_run(&cli.call, argv[0], &error);
    cof_terminal_clear();
    if (status == COF_OK) {
        print_outcome(&cli);
        if (fflush(stdout) != 0 && errno != EPIPE)
            status = COF_FAIL(&error, COF_IO_ERROR, "standard output: %s", strerror(errno));
    }
    if (status != COF_OK) {
        cof_terminal_end_if_signalled();
        cof_terminal_message("cofactor: ", error.message);
    }
    char hint[80];
    snprintf(hint, sizeof hint, "See 'cofactor %s%s--help'.", cli.call.command ? argv[0] : "",
             cli.call.command ? " " : "");
    if (status == COF_BAD_CALL)
        cof_terminal_message("", hint);
    cof_call_free(&cli.call);
    return status == COF_OK         ? EXIT_SUCCESS
           : status == COF_BAD_CALL ? COF_EXIT_WRONG_CALL
                                    : EXIT_FAILURE;
}
