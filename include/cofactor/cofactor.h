/** The whole public API of cofactor. */
#ifndef COFACTOR_H
#define COFACTOR_H

#include "cofactor/agreement.h"
#include "cofactor/base.h"
#include "cofactor/cocluster.h"
#include "cofactor/command.h"
#include "cofactor/evaluation.h"
#include "cofactor/folder.h"
#include "cofactor/ism.h"
#include "cofactor/latent.h"
#include "cofactor/matrix.h"
#include "cofactor/nmf.h"
#include "cofactor/ntf.h"
#include "cofactor/output.h"
#include "cofactor/preprocess.h"
#include "cofactor/read.h"
#include "cofactor/simulate.h"

#endif
