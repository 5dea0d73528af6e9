#include "help.h"

#include "base/numbers.h"
#include "values.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 88,
    HELP_COLUMN = 28,
    LONGEST_WORD = 40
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
                         option->value ? option->value : cof_help_join(pool, option->choices, "|"),
                         option->count_or_auto || option->real_or_auto ? "|auto" : "");
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    const char *preset = cof_option_default(pool, option);
    const char *help =
        preset ? cof_pool_format(pool, "%s (default: %s)", option->help, preset) : NULL;
    print_wrapped(help ? help : option->help, HELP_COLUMN);
}

static bool starts_group(const cof_cli *cli, int option)
{
    for (int i = 0; i < option; i++)
        if (strcmp(cli->options[i].group, cli->options[option].group) == 0)
            return false;
    return true;
}

void cof_help_command(cof_cli *cli)
{
    const cof_command *command = cli->command;
    printf("Usage: cofactor %s %s [options]\n\n", command->name, command->arguments);
    print_wrapped(command->description ? command->description : command->summary, 0);
    for (int first = 0; first < cli->option_count; first++) {
        if (!starts_group(cli, first))
            continue;
        printf("\n%s:\n", cli->options[first].group);
        for (int i = first; i < cli->option_count; i++)
            if (strcmp(cli->options[i].group, cli->options[first].group) == 0)
                print_option(&cli->pool, &cli->options[i]);
    }
    if (command->examples)
        printf("\nExamples:\n");
    for (const char *line = command->examples; line && *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}

void cof_help_program(const cof_command *const *commands)
{
    printf("Usage: cofactor COMMAND [arguments] [options]\n\n"
           "Find structure in spatial and multi-view omics data.\n\nCommands:\n");
    for (; *commands; commands++)
        print_wrapped((*commands)->summary, printf("  %-12s", (*commands)->name));
    printf("\n'cofactor COMMAND --help' lists a command's options, with examples.\n"
           "'cofactor --version' prints the version.\n");
}

/* Levenshtein distance, for words of up to LONGEST_WORD letters. */
static int edit_distance(const char *a, const char *b)
{
    int length = (int)strnlen(b, LONGEST_WORD), row[LONGEST_WORD + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (tolower((unsigned char)*a) != b[j - 1]);
            diagonal = row[j];
            row[j] = COF_MIN(replaced, 1 + COF_MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

const char *cof_help_suggest(cof_pool *pool, const char *typed, const char *prefix,
                             const char *const *words)
{
    const char *nearest = NULL;
    int least = strlen(typed) < 4 ? 2 : 3;
    for (; *words; words++) {
        bool is_part = strlen(typed) >= 3 && strstr(*words, typed);
        int distance = is_part ? 1 : edit_distance(typed, *words);
        if (distance < least)
            least = distance, nearest = *words;
    }
    const char *hint =
        nearest ? cof_pool_format(pool, "; did you mean '%s%s'?", prefix, nearest) : NULL;
    return hint ? hint : "";
}

const char *cof_help_join(cof_pool *pool, const char *const *words, const char *separator)
{
    const char *joined = words[0];
    for (int i = 1; joined && words[i]; i++)
        joined = cof_pool_format(pool, "%s%s%s", joined, separator, words[i]);
    return joined ? joined : "";
}
