/* All ranks of the MPI job as a team. An MPI call that fails ends the job, as is MPI's default. */
#ifndef COF_MPI_MESSAGES_H
#define COF_MPI_MESSAGES_H

#include "factor/team.h"

cof_team cof_mpi_team(void);

#endif
