/* A table that the caller has in memory, checked and held as its file would be. */
#ifndef COF_IO_SUPPLIED_H
#define COF_IO_SUPPLIED_H

#include "io/reading.h"

/** Fill the reading's dataset. Its feature names, if it has any, may then be changed. */
cof_status cof_take_supplied(cof_reading *reading, const cof_dataset *supplied, cof_error *error);

#endif
