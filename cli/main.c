#include "help.h"
#include "run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--version") == 0) {
        printf("cofactor %s\n", cof_version());
        return EXIT_SUCCESS;
    }
    bool help = !strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h");
    if (help && argc > 2)
        return cof_cli_run(2, (char *[]){argv[2], "--help", NULL}, NULL, 0);
    if (help || argc < 2) {
        cof_help_program();
        return help ? EXIT_SUCCESS : COF_EXIT_WRONG_CALL;
    }
    return cof_cli_run(argc - 1, argv + 1, NULL, 0);
}
