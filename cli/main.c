#include "cli.h"
#include "help.h"
#include "terminal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The build defines COF_COMMANDS as COMMAND(name) for each file in cli/commands. */
#define COMMAND(name) extern const cof_command cof_command_##name;
COF_COMMANDS
#undef COMMAND
#define COMMAND(name) &cof_command_##name,
static const cof_command *const commands[] = {COF_COMMANDS NULL};

static const cof_command *find_command(cof_cli *cli, const char *name)
{
    const char *names[sizeof commands / sizeof(void *)] = {0};
    for (int i = 0; commands[i]; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    if (name[0] == '-')
        cof_cli_refuse(cli, "a command comes before options such as '%s'", name);
    cof_cli_refuse(cli, "'%s' is not a command%s", name,
                   cof_help_suggest(&cli->pool, name, "", names));
}

static int run_command(int argc, char **argv)
{
    static cof_cli cli;
    cli.argc = argc;
    cli.argv = argv;
    cli.command = find_command(&cli, argv[0]);
    cof_error error = {{0}};
    cof_status status = cli.command->run(&cli, &error);
    cof_terminal_clear();
    if (status != COF_OK)
        cof_terminal_end_if_signalled();
    if (status == COF_BAD_CALL)
        cof_cli_refuse(&cli, "%s", error.message);
    if (status != COF_OK)
        cof_terminal_message("cofactor: ", error.message);
    else if (fflush(stdout) != 0 && errno != EPIPE) {
        perror("cofactor: standard output");
        status = COF_IO_ERROR;
    }
    cof_pool_free(&cli.pool);
    return status == COF_OK ? EXIT_SUCCESS : COF_EXIT_FAILED;
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--version") == 0) {
        printf("cofactor %s\n", cof_version());
        return EXIT_SUCCESS;
    }
    bool help = !strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h");
    if (help && argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (help || argc < 2) {
        cof_help_program(commands);
        return help ? EXIT_SUCCESS : COF_EXIT_WRONG_CALL;
    }
    return run_command(argc - 1, argv + 1);
}
