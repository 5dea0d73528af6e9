#include "arguments.h"

#include "help.h"
#include "terminal.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* What getopt_long returns for an argument that is no option, and for our first option. */
    PLAIN_ARGUMENT = 1,
    FIRST_OPTION = 256
};

static int option_of_code(const cof_call *call, int code)
{
    for (int i = 0; code != 0 && i < call->option_count; i++)
        if (code == FIRST_OPTION + i || code == call->options[i].letter)
            return i;
    return -1;
}

static cof_status refuse_option(cof_cli *cli, cof_error *error)
{
    cof_call *call = &cli->call;
    int known = option_of_code(call, optopt);
    if (known >= 0)
        return COF_FAIL(error, COF_BAD_CALL,
                        call->options[known].flag ? "--%s takes no value" : "--%s needs a value",
                        call->options[known].name);
    if (optopt != 0)
        return COF_FAIL(error, COF_BAD_CALL,
                        "unknown option '-%c'; long options start with two dashes", optopt);
    char *typed = cli->argv[optind - 1];
    typed[strcspn(typed, "=")] = '\0';
    return cof_call_find(call, typed + 2, &known, error);
}

static cof_status read_arguments(cof_cli *cli, const char **inputs, cof_error *error)
{
    cof_call *call = &cli->call;
    struct option table[COF_MAX_OPTIONS + 1] = {{0}};
    char letters[2 * COF_MAX_OPTIONS + 2] = "-", *letter = letters + 1;
    for (int i = 0; i < call->option_count; i++) {
        const cof_option *option = &call->options[i];
        table[i] = (struct option){option->name, !option->flag, NULL, FIRST_OPTION + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && !option->flag)
            *letter++ = ':';
    }
    opterr = 0;
    for (int code; (code = getopt_long(cli->argc, cli->argv, letters, table, NULL)) != -1;) {
        int i = option_of_code(call, code);
        if (code == PLAIN_ARGUMENT) {
            *inputs++ = optarg;
            continue;
        }
        if (i < 0)
            return refuse_option(cli, error);
        bool is_flag = call->options[i].flag;
        /* In `-o --force`, the folder was forgotten. `--output=--odd` is how to mean it. */
        if (!is_flag && optarg == cli->argv[optind - 1] && !strncmp(optarg, "--", 2))
            return COF_FAIL(error, COF_BAD_CALL, "--%s needs a value before '%s'",
                            call->options[i].name, optarg);
        cof_status status = cof_call_store(call, i, is_flag ? "true" : optarg, error);
        if (status != COF_OK)
            return status;
    }
    while (optind < cli->argc)
        *inputs++ = cli->argv[optind++];
    return COF_OK;
}

/* Looked for first, so that it works in a call that is otherwise wrong and shows the defaults. */
static bool asks_for_help(const cof_cli *cli)
{
    for (int i = 1; i < cli->argc && strcmp(cli->argv[i], "--") != 0; i++)
        if (strcmp(cli->argv[i], "--help") == 0 || strcmp(cli->argv[i], "-h") == 0)
            return true;
    return false;
}

cof_status cof_cli_fill(cof_call *call, cof_error *error)
{
    cof_cli *cli = (cof_cli *)call;
    static bool help;
    COF_CALL_OPTIONS(
        call, COF_COMMON_OPTIONS,
        {"seed", "N", "one seed gives one result, at any thread count", .seed = &call->run.seed},
        {"threads", "N", "threads to use (default: the CPUs that the process may use)",
         .integer = &call->run.threads, .min = 1, .max = 1024},
        {"quiet", NULL, "print only warnings and errors", .flag = &cli->quiet, .letter = 'q'},
        {"help", NULL, "show this text", .flag = &help, .letter = 'h'});
    const char **inputs = COF_NEW(&call->pool, const char *, cli->argc + 1);
    if (!(call->inputs = inputs))
        return COF_FAIL_MEMORY(error);
    help = asks_for_help(cli);
    cof_status status = help ? COF_OK : read_arguments(cli, inputs, error);
    if (help) {
        cof_help_command(call);
        exit(EXIT_SUCCESS);
    }
    cof_terminal_attach(&call->run, cli->quiet);
    return status;
}
