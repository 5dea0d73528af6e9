/* Each file of kernels/simd is compiled once per instruction set and defines one table of
 * functions, named by COF_KERNEL_TABLE(). Callers pick the table for their job. */
#ifndef COF_KERNELS_DISPATCH_H
#define COF_KERNELS_DISPATCH_H

#include "base/job.h"

#define COF_DECLARE_KERNELS(table) extern const table table##_baseline, table##_avx2, table##_avx512

#ifdef __x86_64__
#define COF_KERNELS(table, job)                                                                    \
    ((job)->isa == COF_ISA_AVX512 ? &table##_avx512                                                \
     : (job)->isa == COF_ISA_AVX2 ? &table##_avx2                                                  \
                                  : &table##_baseline)
#else
#define COF_KERNELS(table, job) ((void)(job), &table##_baseline)
#endif

#endif
