/* Which format an HDF5 file holds, and the simplest of them: the matrices of 10x Genomics. */
#include "io/anndata.h"

#include "io/tenx.h"

/* Before version 3, each genome has a group of its own. */
static hid_t find_genome(cof_h5 *file, cof_reading *reading)
{
    cof_h5_texts groups = cof_h5_members(file, file->root);
    int64_t count = 0;
    for (int64_t i = 0; i < groups.count; i++)
        if (cof_h5_find(file, cof_h5_find(file, file->root, groups.items[i]), "gene_names") >= 0)
            groups.items[count++] = groups.items[i];
    if (count == 0)
        cof_h5_refuse(file, -1,
                      "this HDF5 file is not h5ad, h5mu or a 10x matrix; write the data as h5ad, "
                      ".npy or CSV");
    int chosen = count == 1 ? 0 : -1;
    if (cof_h5_fine(file) && count > 1)
        file->status = cof_choose_view(reading, groups.items, count, &chosen, file->error);
    return cof_h5_fine(file) ? cof_h5_need(file, file->root, groups.items[chosen]) : -1;
}

static void read_tenx(cof_h5 *file, cof_reading *reading)
{
    cof_dataset *dataset = reading->dataset;
    bool transpose = reading->options->transpose;
    dataset->format = COF_TENX_H5;
    hid_t group = cof_h5_find(file, file->root, "matrix");
    hid_t features = cof_h5_find(file, group, "features");
    if (features < 0)
        group = find_genome(file, reading);
    if (reading->purpose != COF_READ_DATA)
        cof_h5_refuse(file, -1, "a 10x matrix holds no labels or coordinates; pass a CSV table");
    /* The probes of one gene share its name. */
    bool of_probes = cof_h5_find(file, features, "gene_id") >= 0;
    hid_t names = features < 0 ? cof_h5_need(file, group, "gene_names")
                               : cof_h5_need(file, features, of_probes ? "id" : "name");
    cof_h5_sparse_matrix(file, group, cof_h5_need(file, group, "shape"), true, !transpose, dataset);
    cof_h5_set_names(file,
                     cof_h5_strings(file, cof_h5_need(file, group, "barcodes"), NULL, reading),
                     cof_h5_strings(file, names, NULL, reading), reading);
    if (transpose || !cof_h5_fine(file))
        return;
    file->status = cof_tenx_place_bins(reading, file->error);
    cof_remark(reading, "10x layout, with the barcodes as ids");
    hid_t kinds = cof_h5_find(file, features, "feature_type");
    cof_h5_texts types = cof_h5_strings(file, kinds, NULL, reading);
    if (types.items && types.count != dataset->matrix.columns)
        cof_h5_refuse(file, kinds, "does not fit the matrix, so the file is damaged");
    if (types.items && cof_h5_fine(file))
        file->status = cof_tenx_choose_type(reading, types.items, file->error);
}

cof_status cof_read_hdf5(cof_reading *reading, cof_error *error)
{
    cof_h5 file;
    cof_h5_open(&file, reading->path, &reading->strings, reading->job, error);
    if (cof_h5_find(&file, file.root, "mod") >= 0)
        cof_read_h5mu(&file, reading);
    else if (cof_h5_find(&file, file.root, "obs") >= 0)
        cof_read_h5ad(&file, reading);
    else if (cof_h5_fine(&file))
        read_tenx(&file, reading);
    return cof_h5_close(&file);
}
