#include "cli.h"

#include "help.h"
#include "terminal.h"
#include "values.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* What getopt_long returns for an argument that is no option, and for our first option. */
    PLAIN_ARGUMENT = 1,
    FIRST_OPTION = 256
};

static const char COMMON_GROUP[] = "Common options";

void cof_cli_add(cof_cli *cli, const char *group, const cof_option *options, size_t count)
{
    if (cli->option_count + count > COF_CLI_MAX_OPTIONS)
        abort();
    for (size_t i = 0; i < count; i++) {
        cli->options[cli->option_count] = options[i];
        cli->options[cli->option_count++].group = group;
    }
}

void cof_cli_output_options(cof_cli *cli, cof_output_options *output)
{
    cof_output_options_init(output);
    COF_CLI_OPTIONS(cli, COMMON_GROUP,
                    {"output", "DIR", "the result folder", .text = &output->folder, .letter = 'o'},
                    {"force", NULL, "replace an earlier result there", .flag = &output->force});
}

void cof_cli_preprocessing_options(cof_cli *cli, cof_preprocessing *preprocessing)
{
    cli->preprocessing = preprocessing;
    COF_CLI_OPTIONS(
        cli, "Preprocessing, in this order",
        {"normalize", NULL, "'total' scales each observation to the median total",
         .choice = &preprocessing->normalize, .choices = cof_normalize_names()},
        {"transform", NULL, "applied to every value; 'log' is log(1 + x)",
         .choice = &preprocessing->transform, .choices = cof_transform_names()},
        {"scale", NULL,
         "applied to each feature: 'standard' gives mean 0 and standard deviation 1, 'sd' and "
         "'max' divide by those, 'shift' subtracts the minimum, 'range' maps to [0, 1]",
         .choice = &preprocessing->scale, .choices = cof_scale_names()},
        {"raw", NULL, "turn off each of the three that is not given", .flag = &cli->raw});
}

static void apply_raw(const cof_cli *cli)
{
    if (!cof_cli_given(cli, "normalize"))
        cli->preprocessing->normalize = COF_NORMALIZE_NONE;
    if (!cof_cli_given(cli, "transform"))
        cli->preprocessing->transform = COF_TRANSFORM_NONE;
    if (!cof_cli_given(cli, "scale"))
        cli->preprocessing->scale = COF_SCALE_NONE;
}

bool cof_cli_given(const cof_cli *cli, const char *name)
{
    for (int i = 0; i < cli->option_count; i++)
        if (strcmp(cli->options[i].name, name) == 0)
            return cli->given[i];
    return false;
}

void cof_cli_refuse(const cof_cli *cli, const char *format, ...)
{
    cof_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    cof_terminal_message("cofactor: ", cause.message);
    fprintf(stderr, "See 'cofactor %s%s--help'.\n", cli->command ? cli->command->name : "",
            cli->command ? " " : "");
    exit(COF_EXIT_WRONG_CALL);
}

void cof_cli_say(const cof_cli *cli, const char *format, ...)
{
    if (cli->quiet)
        return;
    cof_terminal_clear();
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static int option_of_code(const cof_cli *cli, int code)
{
    for (int i = 0; code != 0 && i < cli->option_count; i++)
        if (code == FIRST_OPTION + i || code == cli->options[i].letter)
            return i;
    return -1;
}

_Noreturn static void refuse_option(cof_cli *cli)
{
    int known = option_of_code(cli, optopt);
    if (known >= 0)
        cof_cli_refuse(cli, cli->options[known].flag ? "--%s takes no value" : "--%s needs a value",
                       cli->options[known].name);
    if (optopt != 0)
        cof_cli_refuse(cli, "unknown option '-%c'; long options start with two dashes", optopt);
    const char *names[COF_CLI_MAX_OPTIONS + 1] = {0};
    for (int i = 0; i < cli->option_count; i++)
        names[i] = cli->options[i].name;
    char *typed = cli->argv[optind - 1];
    typed[strcspn(typed, "=")] = '\0';
    cof_cli_refuse(cli, "%s has no option '%s'%s", cli->command->name, typed,
                   cof_help_suggest(&cli->pool, typed + 2, "--", names));
}

static void read_arguments(cof_cli *cli, const char **inputs)
{
    struct option table[COF_CLI_MAX_OPTIONS + 1] = {{0}};
    char letters[2 * COF_CLI_MAX_OPTIONS + 2] = "-", *letter = letters + 1;
    for (int i = 0; i < cli->option_count; i++) {
        const cof_option *option = &cli->options[i];
        table[i] = (struct option){option->name, !option->flag, NULL, FIRST_OPTION + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && !option->flag)
            *letter++ = ':';
    }
    opterr = 0;
    for (int code; (code = getopt_long(cli->argc, cli->argv, letters, table, NULL)) != -1;) {
        int i = option_of_code(cli, code);
        if (code == PLAIN_ARGUMENT) {
            inputs[cli->input_count++] = optarg;
            continue;
        }
        if (i < 0)
            refuse_option(cli);
        /* In `-o --force`, the folder was forgotten. `--output=--odd` is how to mean it. */
        if (!cli->options[i].flag && optarg == cli->argv[optind - 1] && !strncmp(optarg, "--", 2))
            cof_cli_refuse(cli, "--%s needs a value before '%s'", cli->options[i].name, optarg);
        cof_option_store(cli, &cli->options[i], optarg);
        cli->given[i] = true;
    }
    while (optind < cli->argc)
        inputs[cli->input_count++] = cli->argv[optind++];
}

/* Looked for first, so that it works in a call that is otherwise wrong and shows the defaults. */
static bool asks_for_help(const cof_cli *cli)
{
    for (int i = 1; i < cli->argc && strcmp(cli->argv[i], "--") != 0; i++)
        if (strcmp(cli->argv[i], "--help") == 0 || strcmp(cli->argv[i], "-h") == 0)
            return true;
    return false;
}

void cof_cli_parse(cof_cli *cli)
{
    static bool help;
    COF_CLI_OPTIONS(
        cli, COMMON_GROUP,
        {"seed", "N", "one seed gives one result, at any thread count", .seed = &cli->run.seed},
        {"threads", "N", "threads to use (default: the CPUs that the process may use)",
         .integer = &cli->run.threads, .min = 1, .max = 1024},
        {"quiet", NULL, "print only warnings and errors", .flag = &cli->quiet, .letter = 'q'},
        {"help", NULL, "show this text", .flag = &help, .letter = 'h'});
    const char **inputs = COF_NEW(&cli->pool, const char *, cli->argc + 1);
    if (!inputs)
        cof_cli_refuse(cli, "out of memory");
    cli->inputs = inputs;
    help = asks_for_help(cli);
    if (!help)
        read_arguments(cli, inputs);
    if (help) {
        cof_help_command(cli);
        exit(EXIT_SUCCESS);
    }
    const cof_command *command = cli->command;
    if (cli->input_count < command->min_inputs)
        cof_cli_refuse(cli, "an argument is missing: cofactor %s %s", command->name,
                       command->arguments);
    if (cli->input_count > command->max_inputs)
        cof_cli_refuse(cli, "'%s' is one argument too many: cofactor %s %s",
                       inputs[command->max_inputs], command->name, command->arguments);
    if (cli->raw)
        apply_raw(cli);
    cof_terminal_attach(cli);
}
