/* Small Gaussian problems, one for each sample or feature, solved side by side in vector lanes.
 *
 * A tile is COF_TILE consecutive lines. A symmetric matrix is packed: its lower triangle, row by
 * row. A tile's matrices are interleaved, so that entry p of lane i is at [p * COF_TILE + i]. */
#ifndef COF_KERNELS_TILES_H
#define COF_KERNELS_TILES_H

#include "kernels/dispatch.h"

enum {
    COF_TILE = 16
};

static inline int cof_packed_size(int width)
{
    return width * (width + 1) / 2;
}

static inline int cof_packed_index(int row, int column)
{
    return row >= column ? cof_packed_size(row) + column : cof_packed_size(column) + row;
}

/** Each line's posterior has the precision gram + diag(prior), and precision x mean = pull. */
typedef struct cof_tile {
    int width;
    int64_t stride;       /**< between the factors of `pulls`, `means` and `variances` */
    const double *grams;  /**< interleaved */
    const double *prior;  /**< one per factor */
    const double *scales; /**< per lane: the pull is this times `pulls`, and 0 marks an idle lane */
    const double *pulls;
    double *means, *variances;
} cof_tile;

/** The place of an entry in a matrix that is stored tile by tile of columns, and then row by row.
 */
static inline int64_t cof_tiled_index(int64_t rows, int64_t row, int64_t column)
{
    return (column / COF_TILE * rows + row) * COF_TILE + column % COF_TILE;
}

typedef struct cof_tile_kernels {
    /** out += vectors x one tile of a matrix that is so stored. The `count` vectors are `rows`
     * long, and those of `out` are `stride` apart. BLAS would spend as long on packing the matrix.
     */
    void (*multiply)(int count, const double *vectors, const double *matrix, int64_t rows,
                     double *out, int64_t stride);
    /** grams += weights (per lane) x one packed matrix. */
    void (*spread)(int size, const double *packed, const double *weights, double *grams);
    /** grams += weights x each lane's own packed matrix, which may be NULL, and is padded to a
     * multiple of 4. */
    void (*interleave)(int size, float *const rows[COF_TILE], const double *weights, double *grams);
    /** The reverse: each lane's own matrix = its weight x its moments. Its padding becomes 0. */
    void (*separate)(int size, const double *moments, const double *weights,
                     float *const rows[COF_TILE]);
    /** sums += weights (per lane) x moments, both interleaved. */
    void (*collect)(int size, const double *moments, const double *weights, double *sums);
    /** Update the factors in turn, as independent. With `log_odds`, each value is zero or not with
     *  those prior odds, and the posterior probabilities that it is not are added to `included`.
     *  Returns half the expected log variances, plus the entropy of that choice. */
    double (*sweep)(const cof_tile *tile, const double *log_odds, double *included);
    /** The interleaved covariances. Returns half the sum of their log determinants. */
    double (*invert)(const cof_tile *tile, double *covariances);
    /** Set the means and the variances from those covariances. */
    void (*solve)(const cof_tile *tile, const double *covariances);
    /** moments = mean mean' + covariances or, where those are NULL, the tile's variances if any. */
    void (*moments)(const cof_tile *tile, const double *covariances, double *moments);
    /** Per lane, the expected x' gram x - 2 x' pulls, with the tile's variances if it has any. */
    void (*misfit)(const cof_tile *tile, double *misfits);
} cof_tile_kernels;
COF_DECLARE_KERNELS(cof_tile_kernels);

#endif
