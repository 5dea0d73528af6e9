#include "help.h"

#include "commands/spelling.h"
#include "commands/values.h"

#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 88,
    HELP_COLUMN = 28
};

static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = printf("\n%*s", indent, "") - 1;
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_option(cof_pool *pool, const cof_option *option)
{
    int column = option->letter ? printf("  -%c, --%s", option->letter, option->name)
                                : printf("  --%s", option->name);
    if (option->value || option->choices)
        column += printf(" %s%s",
                         option->value ? option->value : cof_join_words(pool, option->choices, "|"),
                         option->count_or_auto || option->real_or_auto ? "|auto" : "");
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    const char *preset = cof_option_default(pool, option);
    const char *help =
        preset ? cof_pool_format(pool, "%s (default: %s)", option->help, preset) : NULL;
    print_wrapped(help ? help : option->help, HELP_COLUMN);
}

static bool starts_group(const cof_call *call, int option)
{
    for (int i = 0; i < option; i++)
        if (strcmp(call->options[i].group, call->options[option].group) == 0)
            return false;
    return true;
}

void cof_help_command(cof_call *call)
{
    const cof_command *command = call->command;
    printf("Usage: cofactor %s %s [options]\n\n", command->name, command->arguments);
    print_wrapped(command->description ? command->description : command->summary, 0);
    for (int first = 0; first < call->option_count; first++) {
        if (!starts_group(call, first))
            continue;
        printf("\n%s:\n", call->options[first].group);
        for (int i = first; i < call->option_count; i++)
            if (strcmp(call->options[i].group, call->options[first].group) == 0)
                print_option(&call->pool, &call->options[i]);
    }
    if (command->examples)
        printf("\nExamples:\n");
    for (const char *line = command->examples; line && *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}

void cof_help_program(void)
{
    printf("Usage: cofactor COMMAND [arguments] [options]\n\n"
           "Find structure in spatial and multi-view omics data.\n\nCommands:\n");
    for (const cof_command *const *commands = cof_commands; *commands; commands++)
        print_wrapped((*commands)->summary, printf("  %-12s", (*commands)->name));
    printf("\n'cofactor COMMAND --help' lists a command's options, with examples.\n"
           "'cofactor --version' prints the version.\n");
}
