/* What a command needs. cli/commands/NAME.c defines cof_command_NAME, and the build lists it:
 *
 *     static cof_status run(cof_cli *cli, cof_error *error)
 *     {
 *         int rank = COF_AUTO;
 *         cof_output_options output;
 *         COF_CLI_OPTIONS(cli, "Model",
 *             {"rank", "K", "number of factors", .count_or_auto = &rank, .min = 1, .max = 999});
 *         cof_cli_output_options(cli, &output);
 *         cof_cli_parse(cli);
 *         return cof_some_job(cli->inputs[0], rank, &output, &cli->run, error);
 *     }
 *
 *     const cof_command cof_command_NAME = {.name = "NAME", .run = run, ...};
 */
#ifndef COF_CLI_H
#define COF_CLI_H

#include "base/pool.h"
#include "cofactor/output.h"
#include "cofactor/preprocess.h"

enum {
    COF_EXIT_FAILED = 1,
    COF_EXIT_WRONG_CALL = 2,
    COF_CLI_MAX_OPTIONS = 96,
    COF_ANY_NUMBER = INT32_MAX
};

/** Exactly one target is set, and gives the option its type. What the target holds beforehand is
 *  the default, which --help shows when it is a value that the option accepts. */
typedef struct cof_option {
    const char *name;
    const char *value; /**< the value's name in --help; NULL for a flag, or to list the choices */
    const char *help;

    bool *flag;
    int *integer;
    int64_t *large;
    int *count_or_auto; /**< "auto" is COF_AUTO */
    uint64_t *seed;
    double *real;
    double *real_or_auto; /**< "auto" keeps the default */
    int64_t *bytes;       /**< such as 500M or 2GB */
    void *choice;         /**< an enum or int: the position in `choices` */
    const char **text;
    const char *const **texts; /**< one entry per use, ended by NULL; stays NULL without any */

    double min, max; /**< for numbers; a max of 0 is no limit */
    bool above_min;  /**< min itself is refused */
    const char *const *choices;
    char letter;
    const char *group; /**< set by cof_cli_add() */
} cof_option;

typedef struct cof_cli cof_cli;

typedef struct cof_command {
    const char *name;
    const char *summary;     /**< one line, for the list of commands */
    const char *arguments;   /**< such as "INPUT..." */
    const char *description; /**< paragraphs, which --help wraps */
    const char *examples;    /**< one whole command per line */
    int min_inputs, max_inputs;
    /** COF_BAD_CALL exits with 2 and any other failure with 1, after the message. */
    cof_status (*run)(cof_cli *cli, cof_error *error);
} cof_command;

struct cof_cli {
    /* Filled by cof_cli_parse(). */
    const char *const *inputs; /**< the arguments that are not options, ended by NULL */
    int input_count;
    cof_run run; /**< seed, threads, and callbacks for progress, messages and Ctrl-C */
    bool quiet;

    cof_pool pool; /**< freed after the command */

    const cof_command *command;
    int argc;
    char **argv;
    cof_option options[COF_CLI_MAX_OPTIONS];
    bool given[COF_CLI_MAX_OPTIONS];
    int option_count;
    cof_preprocessing *preprocessing;
    bool raw;
};

/** Add options under a heading of --help. The table is copied. */
void cof_cli_add(cof_cli *cli, const char *group, const cof_option *options, size_t count);
#define COF_CLI_OPTIONS(cli, group, ...)                                                           \
    cof_cli_add(cli, group, (const cof_option[]){__VA_ARGS__},                                     \
                sizeof((const cof_option[]){__VA_ARGS__}) / sizeof(cof_option))

/** -o and --force. Initializes `output`. */
void cof_cli_output_options(cof_cli *cli, cof_output_options *output);

/** --normalize, --transform, --scale and --raw. */
void cof_cli_preprocessing_options(cof_cli *cli, cof_preprocessing *preprocessing);

/** Add --seed, --threads, --quiet and --help, then fill the targets. Exits after --help and after
 *  a wrong call. */
void cof_cli_parse(cof_cli *cli);

/** Whether the call held the option of this name. */
bool cof_cli_given(const cof_cli *cli, const char *name);

/** Say what is wrong with the call, point to --help, and exit with 2. */
__attribute__((format(printf, 2, 3))) _Noreturn void cof_cli_refuse(const cof_cli *cli,
                                                                    const char *format, ...);

/** The position of `word` among `choices`, in any letter case. Refuses any other word. */
int cof_cli_choose(cof_cli *cli, const char *what, const char *word, const char *const *choices);

/** Print a line of results on standard output, unless --quiet was given. */
__attribute__((format(printf, 2, 3))) void cof_cli_say(const cof_cli *cli, const char *format, ...);

#endif
