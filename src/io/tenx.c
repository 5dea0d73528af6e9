#include "io/tenx.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/cells.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first of `names` that exists after the first `length` bytes of `start`, gzipped or not. */
static const char *first_present(const char *start, size_t length, const char *const *names,
                                 cof_pool *pool)
{
    for (; *names; names++)
        for (int gzipped = 0; gzipped < 2; gzipped++) {
            const char *path =
                cof_pool_format(pool, "%.*s%s%s", (int)length, start, *names, gzipped ? ".gz" : "");
            if (path && access(path, F_OK) == 0)
                return path;
            cof_pool_release(pool, path);
        }
    return NULL;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Downloads from 10x carry the sample's name in front. Gives the file if there is just one. */
static const char *find_download(const char *folder, cof_pool *pool)
{
    DIR *listing = opendir(folder);
    const char *found = NULL;
    int count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (*entry->d_name != '.' &&
            cof_ends_with(entry->d_name, "_filtered_feature_bc_matrix.h5")) {
            found = cof_pool_format(pool, "%s/%s", folder, entry->d_name);
            count++;
        }
    if (listing)
        closedir(listing);
    return count == 1 ? found : NULL;
}

const char *cof_tenx_find(const char *folder, cof_pool *pool, const char **positions)
{
    const char *outs = first_present(folder, strlen(folder), NAMES("/outs"), pool);
    if (outs)
        folder = outs;
    *positions =
        first_present(folder, strlen(folder),
                      NAMES("/spatial/tissue_positions.csv", "/spatial/tissue_positions_list.csv",
                            "/tissue_positions.csv", "/tissue_positions_list.csv"),
                      pool);
    const char *matrix =
        first_present(folder, strlen(folder),
                      NAMES("/matrix.mtx", "/filtered_feature_bc_matrix.h5",
                            "/filtered_feature_bc_matrix/matrix.mtx", "/raw_feature_bc_matrix.h5",
                            "/raw_feature_bc_matrix/matrix.mtx"),
                      pool);
    return matrix ? matrix : find_download(folder, pool);
}

/* Every slide has the same barcodes, so another sample's positions would fit without complaint. */
const char *cof_tenx_positions_beside(const char *path, cof_pool *pool)
{
    const char *name = basename(path);
    const char *folder = cof_pool_format(pool, "%.*s.", (int)(name - path), path);
    const char *download = folder ? find_download(folder, pool) : NULL;
    bool is_own = (download && strcmp(basename(download), name) == 0) ||
                  cof_is_one_of(name, (int64_t)strlen(name),
                                "filtered_feature_bc_matrix.h5|raw_feature_bc_matrix.h5|"
                                "raw_probe_bc_matrix.h5");
    return is_own ? first_present(
                        path, name - path,
                        NAMES("spatial/tissue_positions.csv", "spatial/tissue_positions_list.csv"),
                        pool)
                  : NULL;
}

/* s_008um_00301_00321-1 is the bin in row 301 and column 321 of a grid of 8 micrometres. */
static bool place_bin(const char *barcode, double *point)
{
    if (fnmatch("s_[0-9][0-9][0-9]um_[0-9][0-9][0-9][0-9][0-9]_[0-9][0-9][0-9][0-9][0-9]-*",
                barcode, 0) != 0)
        return false;
    double size = (double)strtol(barcode + strlen("s_"), NULL, 10);
    point[1] = size * (double)strtol(barcode + strlen("s_008um_"), NULL, 10);
    point[0] = size * (double)strtol(barcode + strlen("s_008um_00301_"), NULL, 10);
    return true;
}

cof_status cof_tenx_place_bins(cof_reading *reading, cof_error *error)
{
    cof_dataset *dataset = reading->dataset;
    int64_t count = dataset->matrix.rows;
    if (count == 0 || !place_bin(dataset->ids[0], (double[2]){0}))
        return COF_OK;
    double *coordinates = COF_NEW(reading->pool, double, 2 * count);
    if (!coordinates)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < count; row++)
        if (!place_bin(dataset->ids[row], coordinates + 2 * row))
            return COF_OK;
    dataset->points = (cof_points){count, 2, coordinates, NULL};
    cof_remark(reading, "coordinates from the names of the bins");
    return COF_OK;
}

/* One column of a list without a header. A line that lacks it gives its first. */
static cof_status read_list(cof_reading *reading, const char *path, int column, int64_t expected,
                            const char *const **result, cof_error *error)
{
    cof_text *text = NULL;
    cof_batch batch = {0};
    int64_t count = 0;
    char **names = COF_NEW(reading->pool, char *, expected);
    cof_status status = names ? cof_text_open(path, reading->options->encoding, &text, error)
                              : COF_FAIL_MEMORY(error);
    while (status == COF_OK && !batch.last && count <= expected) {
        status = cof_text_next(text, &batch, error);
        for (int64_t i = 0; status == COF_OK && i < batch.count; i++, count++) {
            cof_cell cell = cof_cell_at(&batch.records[i], '\t', column);
            if (cell.length == 0 && column < 2)
                cell = cof_cell_at(&batch.records[i], '\t', 0);
            if (count < expected)
                status = cof_cell_copy(cell, batch.records[i].line, &reading->strings,
                                       &names[count], error);
        }
    }
    if (status == COF_OK && count != expected)
        status = COF_FAIL(error, COF_BAD_INPUT,
                          "it has %s lines than the %" PRId64 " that the matrix needs; the files "
                          "must come from one run, and the lists have no header",
                          count < expected ? "fewer" : "more", expected);
    if (status != COF_OK)
        cof_error_prefix(error, basename(path));
    cof_text_close(text);
    *result = (const char *const *)names;
    return status;
}

cof_status cof_tenx_choose_type(cof_reading *reading, const char *const *types, cof_error *error)
{
    int64_t count = reading->dataset->matrix.columns;
    cof_name_set kinds = {.pool = reading->pool};
    for (int64_t i = 0; i < count && !reading->pool->failed; i++)
        cof_name_add(&kinds, types[i] ? types[i] : "");
    bool *wanted = COF_NEW(reading->pool, bool, count);
    if (reading->pool->failed)
        return COF_FAIL_MEMORY(error);
    if (kinds.count < 2)
        return COF_OK;
    int chosen = (int)cof_name_find(&kinds, "Gene Expression");
    cof_status status = cof_choose_view(reading, kinds.names, kinds.count, &chosen, error);
    if (status != COF_OK)
        return status;
    for (int64_t i = 0; i < count; i++)
        wanted[i] = cof_name_find(&kinds, types[i] ? types[i] : "") == chosen;
    return cof_keep_features(reading->dataset, wanted) ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_read_mtx(cof_reading *reading, cof_error *error)
{
    const char *path = reading->path, *stem = strstr(basename(path), "matrix.mtx");
    const char *barcodes = NULL, *features = NULL;
    if (stem) {
        barcodes = first_present(path, stem - path, NAMES("barcodes.tsv"), reading->pool);
        features =
            first_present(path, stem - path, NAMES("features.tsv", "genes.tsv"), reading->pool);
    }
    if (!barcodes != !features || (!barcodes && reading->in_folder))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "a 10x matrix needs %s.tsv (or .tsv.gz) beside it; add that file",
                        barcodes ? "features" : "barcodes");
    bool transpose = reading->options->transpose;
    cof_status status = cof_read_matrix_market(reading, (barcodes != NULL) != transpose, error);
    if (status != COF_OK || !barcodes)
        return status;
    cof_dataset *dataset = reading->dataset;
    const cof_matrix *matrix = &dataset->matrix;
    const char *const *types;
    status = read_list(reading, transpose ? features : barcodes, transpose, matrix->rows,
                       &dataset->ids, error);
    if (status == COF_OK)
        status = read_list(reading, transpose ? barcodes : features, !transpose, matrix->columns,
                           &dataset->features, error);
    if (status != COF_OK || transpose)
        return status;
    cof_remark(reading, "10x layout, with the barcodes as ids");
    status = cof_tenx_place_bins(reading, error);
    if (status == COF_OK)
        status = read_list(reading, features, 2, matrix->columns, &types, error);
    return status == COF_OK ? cof_tenx_choose_type(reading, types, error) : status;
}
