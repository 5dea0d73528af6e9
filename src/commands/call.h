/* A command is a table of options and a job. The program, Python and R all call it by its name.
 * src/commands/NAME.c defines cof_command_NAME, and list.c lists it:
 *
 *     static cof_status run(cof_call *call, cof_error *error)
 *     {
 *         int rank = COF_AUTO;
 *         COF_CALL_OPTIONS(call, "Model",
 *             {"rank", "K", "number of factors", .count_or_auto = &rank, .min = 1, .max = 999});
 *         cof_call_output_options(call);
 *         cof_status status = cof_call_parse(call, error);
 *         if (status == COF_OK)
 *             status = cof_some_job(call->inputs[0], rank, &call->output, &call->run, error);
 *         return status;
 *     }
 *
 *     const cof_command cof_command_NAME = {.name = "NAME", .run = run, ...};
 */
#ifndef COF_COMMANDS_CALL_H
#define COF_COMMANDS_CALL_H

#include "base/error.h"
#include "cofactor/command.h"
#include "cofactor/preprocess.h"
#include "io/folder.h"
#include "report/markup.h"

enum {
    COF_MAX_OPTIONS = 96,
    COF_ANY_NUMBER = INT32_MAX
};

#define COF_COMMON_OPTIONS "Common options"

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
    const char *group; /**< set by cof_call_add() */
} cof_option;

typedef struct cof_call cof_call;

typedef struct cof_command {
    const char *name;
    const char *summary;     /**< one line, for the list of commands */
    const char *arguments;   /**< such as "INPUT..." */
    const char *description; /**< paragraphs, which --help wraps */
    const char *examples;    /**< one whole command per line */
    int min_inputs, max_inputs;
    /** The program exits with 2 after COF_BAD_CALL, and with 1 after any other failure. */
    cof_status (*run)(cof_call *call, cof_error *error);
} cof_command;

/** Ended by NULL. */
extern const cof_command *const cof_commands[];

/** All zero but `fill` and `request` at first. Must not move. */
struct cof_call {
    /** The front's part: set `inputs`, and pass each option to cof_call_store(). */
    cof_status (*fill)(cof_call *call, cof_error *error);
    cof_request request;   /**< what the caller has in memory */
    struct cof_team *team; /**< NULL, or the processes that all make this call */
    const cof_command *command;

    /* Ready after cof_call_parse(). */
    const char *const *inputs; /**< the arguments that are not options, ended by NULL */
    int input_count;
    cof_run run;
    cof_output_options output;

    /* What the command leaves. */
    cof_folder *result;  /**< through `output`, or cof_call_answer() */
    const char *outcome; /**< NULL, or a few words on the result for the program to print */
    bool is_answer, as_json;

    cof_pool pool; /**< freed after the command */
    cof_folder *opened;
    cof_option options[COF_MAX_OPTIONS];
    bool given[COF_MAX_OPTIONS];
    int option_count;
    cof_markup typed_options;
    cof_preprocessing *preprocessing;
    bool raw;
};

/* For the fronts. */

cof_status cof_call_run(cof_call *call, const char *command, cof_error *error);

/** The position of an option in `options`; an unknown name is refused. */
cof_status cof_call_find(cof_call *call, const char *name, int *option, cof_error *error);

cof_status cof_call_store(cof_call *call, int option, const char *text, cof_error *error);
void cof_call_free(cof_call *call);

/* For the commands. */

/** Add options under a heading of --help. The table is copied. */
void cof_call_add(cof_call *call, const char *group, const cof_option *options, size_t count);
#define COF_CALL_OPTIONS(call, group, ...)                                                         \
    cof_call_add(call, group, (const cof_option[]){__VA_ARGS__},                                   \
                 sizeof((const cof_option[]){__VA_ARGS__}) / sizeof(cof_option))

/** --output and --force, which fill call->output. */
void cof_call_output_options(cof_call *call);

/** --labels, which colours the report's map of the samples. */
void cof_call_labels_option(cof_call *call, const char *const **paths);

/** --json, for a command that ends with cof_call_answer(). */
void cof_call_answer_options(cof_call *call);

/** --normalize, --transform, --scale and --raw. */
void cof_call_preprocessing_options(cof_call *call, cof_preprocessing *preprocessing);

/** --transpose, --id-column and so on. Initializes `options`. */
void cof_call_read_options(cof_call *call, cof_read_options *options);

/** Fill the options' targets and check the number of inputs. */
cof_status cof_call_parse(cof_call *call, cof_error *error);

/** Whether the call held the option of this name. */
bool cof_call_given(const cof_call *call, const char *name);

/** Refuse the option if it was given and does not apply: "--NAME applies only to WHERE". Passes on
 *  an earlier failure, so that checks can follow each other. */
cof_status cof_call_only(const cof_call *call, cof_status earlier, bool applies, const char *name,
                         const char *where, cof_error *error);

/** The saved result that the first input names. The call owns it. */
cof_status cof_call_folder(cof_call *call, cof_folder **folder, cof_error *error);

/** End with facts in place of a result folder. Takes over `facts`, which is NULL when building it
 *  failed. */
cof_status cof_call_answer(cof_call *call, json_t *facts, cof_error *error);

/** A number of the result's summary, for the outcome. */
double cof_call_figure(const cof_call *call, const char *name);

#endif
