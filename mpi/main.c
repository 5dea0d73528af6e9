/* cofactor-mpi: the nmf command, with its slices dealt out to the ranks of an MPI job. */
#include "base/numbers.h"
#include "messages.h"
#include "run.h"
#include "terminal.h"

#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "Usage: mpirun -n N cofactor-mpi nmf INPUT... [OPTIONS]\n"
                            "The options are those of 'cofactor nmf --help'.\n";

/* Ranks that are not bound to CPUs of their own must share the machine's. */
static int count_threads(void)
{
    MPI_Comm machine;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    return (int)COF_MAX(1,
                        COF_MIN(omp_get_max_threads(), sysconf(_SC_NPROCESSORS_ONLN) / neighbours));
}

static bool is_given(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], word) == 0)
            return true;
    return false;
}

int main(int argc, char **argv)
{
    if (is_given(argc, argv, "--version")) {
        printf("cofactor-mpi %s\n", cof_version());
        return EXIT_SUCCESS;
    }
    if (is_given(argc, argv, "--help") || is_given(argc, argv, "-h")) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    int support;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    cof_team team = cof_mpi_team();
    int status = COF_EXIT_WRONG_CALL;
    if (team.member > 0)
        cof_terminal_mute();
    if (argc > 1 && strcmp(argv[1], "nmf") == 0)
        status = cof_cli_run(argc - 1, argv + 1, &team, count_threads());
    else if (team.member == 0)
        fputs(usage, stderr);
    MPI_Finalize();
    return status;
}
