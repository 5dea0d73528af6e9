/* What the nmf and ntf commands share. */
#ifndef COF_COMMANDS_FACTOR_OPTIONS_H
#define COF_COMMANDS_FACTOR_OPTIONS_H

#include "cofactor/factorization.h"
#include "commands/call.h"

/** A penalty for every mode, and others that replace it for the scores or the loadings. */
typedef struct cof_penalties {
    double l1, l2, l1_scores, l2_scores, l1_loadings, l2_loadings;
} cof_penalties;

/** Initializes both structs. */
void cof_call_factor_options(cof_call *call, cof_factorization_options *options,
                             cof_penalties *penalties);

/** cof_call_parse(), and what follows from those options. */
cof_status cof_call_parse_factor_options(cof_call *call, const cof_penalties *penalties,
                                         cof_factorization_options *options, cof_error *error);

/** Set the outcome from the result. */
void cof_call_describe_factorization(cof_call *call);

#endif
