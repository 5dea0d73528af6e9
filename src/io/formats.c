#include "io/formats.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/imzml.h"
#include "io/npy.h"
#include "io/tenx.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    PEEK_BYTES = 1024
};

enum {
    DATA = 1 << COF_READ_DATA,
    ANYTHING = 0xFF
};

static const cof_format table = {"table", cof_read_table, ANYTHING};
static const cof_format npy = {"npy", cof_read_npy, ANYTHING};
static const cof_format imzml = {"imzML", cof_read_imzml, DATA};
static const cof_format mtx = {"MatrixMarket", cof_read_mtx, DATA};
static const cof_format hdf5 = {"HDF5", cof_read_hdf5, ANYTHING & ~(1 << COF_READ_PEAK_LIST)};

#define SAVE_AS_CSV "save the sheet as CSV and pass that"
#define EXPORT_IMZML "export it as imzML and pass the .imzML file"
#define UNPACK "unpack it first (only gzip is read directly)"

static const struct {
    const char *endings, *kind, *advice;
} foreign_endings[] = {
    {"xlsx|xlsm|xlsb|xls|ods|numbers", "a spreadsheet", SAVE_AS_CSV},
    {"d|raw|wiff|baf|tdf|tsf|slx|sbd|mis|imdx|ita|itm", "an instrument's own format", EXPORT_IMZML},
    {"mzml|mzxml", "a file of spectra without positions", EXPORT_IMZML},
    {"ibd", "the binary half of an imzML pair", "pass the .imzML file that lies beside it"},
    {"rds|rdata|rda", "an R object", "write it with write.csv(), or as h5ad"},
    {"parquet|feather|arrow|pkl|pickle|mat|zarr|loom", "a format that cofactor does not read",
     "write it as CSV, .npy or h5ad"},
    {"npz", "a NumPy archive", "save one array with numpy.save(), or scipy.io.mmwrite() if sparse"},
    {"zip|tar|tgz|7z|bz2|xz|zst", "an archive", UNPACK}};

static const struct {
    const char *start, *kind, *advice;
} foreign_starts[] = {{"PK\3\4", "a spreadsheet or a zip archive", SAVE_AS_CSV ", or unpack it"},
                      {"\xD0\xCF\x11\xE0", "a spreadsheet", SAVE_AS_CSV},
                      {"\xFD"
                       "7zXZ",
                       "an xz archive", UNPACK},
                      {"\x28\xB5\x2F\xFD", "a zstd archive", UNPACK},
                      {"%PDF", "a PDF document", "pass the table as CSV"},
                      {"\x89PNG", "an image", "pass a table with the columns x and y"},
                      {"version https://git-lfs", "a Git LFS pointer", "run `git lfs pull`"}};

/* The length of `path` without the slashes that may end a folder's name. */
static size_t trimmed_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

static bool has_ending(const char *path, size_t length, const char *endings)
{
    const char *point = memrchr(path, '.', length);
    return point && cof_is_one_of(point + 1, path + length - point - 1, endings);
}

const char *cof_name_after_file(const char *path, cof_pool *pool)
{
    size_t length = trimmed_length(path);
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    length -= name - path;
    while (length > 1 && has_ending(name + 1, length - 1,
                                    "gz|csv|tsv|tab|txt|dat|npy|mtx|imzml|h5|hdf5|h5ad|h5mu"))
        length = (const char *)memrchr(name, '.', length) - name;
    return cof_pool_format(pool, "%.*s", (int)length, name);
}

static cof_status refuse(const char *kind, const char *advice, cof_error *error)
{
    return COF_FAIL(error, COF_BAD_INPUT, "this is %s; %s", kind, advice);
}

cof_status cof_find_format(const char *path, const cof_format **format, cof_error *error)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return COF_FAIL(error, COF_IO_ERROR, "cannot be opened: %s", strerror(errno));
    char start[PEEK_BYTES + 1] = {0};
    /* A pipe can be read only once, so it is taken for a table. */
    gzFile file = S_ISREG(facts.st_mode) ? gzopen(path, "rbe") : NULL;
    if (file) {
        gzread(file, start, PEEK_BYTES);
        gzclose(file);
    }
    for (int i = 0; i < COF_LENGTH(foreign_endings); i++)
        if (has_ending(path, trimmed_length(path), foreign_endings[i].endings))
            return refuse(foreign_endings[i].kind, foreign_endings[i].advice, error);
    for (int i = 0; i < COF_LENGTH(foreign_starts); i++)
        if (strncmp(start, foreign_starts[i].start, strlen(foreign_starts[i].start)) == 0)
            return refuse(foreign_starts[i].kind, foreign_starts[i].advice, error);
    if (S_ISDIR(facts.st_mode))
        return refuse("a folder without a 10x matrix", "pass the files in it", error);
    if (memcmp(start, "\x93NUMPY", 6) == 0 || cof_ends_with(path, ".npy"))
        *format = &npy;
    else if (strncasecmp(start, "%%MatrixMarket", 14) == 0 || cof_ends_with(path, ".mtx") ||
             cof_ends_with(path, ".mtx.gz"))
        *format = &mtx;
    else if (cof_ends_with(path, ".imzml"))
        *format = &imzml;
    else if (memcmp(start, "\x89HDF", 4) == 0 || memcmp(start, "MuData (", 8) == 0 ||
             has_ending(path, strlen(path), "h5ad|h5mu|h5|hdf5"))
        *format = &hdf5;
    else
        *format = &table;
    return COF_OK;
}

bool cof_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
