/** The whole public API of cofactor. */
#ifndef COFACTOR_H
#define COFACTOR_H

#include "cofactor/base.h"
#include "cofactor/matrix.h"
#include "cofactor/preprocess.h"
#include "cofactor/read.h"

#endif
