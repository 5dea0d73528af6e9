/* Mutated bytes would test the parser inside libhdf5, not our readers. The input is therefore a
 * recipe: one byte picks a valid file, two pick the options, and each further three change one of
 * its objects. libhdf5 then writes the file. */
#include "harness.h"

#include "base/numbers.h"
#include "io/h5.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILES = 5,
    MOST_OBJECTS = 48,
    MOST_VALUES = 64
};

enum {
    FLOAT,
    DOUBLE,
    BYTE,
    INT,
    LONG,
    BIG_ENDIAN_INT,
    TEXT,
    FIXED,
    RECORDS,
    GROUP,
    LINK,
    ABSENT,
    TYPES
};

/* After an '@' in the path comes the name of an attribute. */
typedef struct object {
    const char *path;
    hsize_t rows, width;
    const char *words;
    int type, storage, changed, change;
} object;

#define OBJECT(path, type, rows, width, words)                                                     \
    {                                                                                              \
        path, rows, width, words, type, 0, 0, 0                                                    \
    }
#define LIST(path, type, rows, words) OBJECT(path, type, rows, 0, words)
#define TAG(path, words) LIST(path, TEXT, 1, words)
#define SPARSE(path)                                                                               \
    LIST(path "/data", FLOAT, 4, "1 2 3 4"), LIST(path "/indices", INT, 4, "1 0 2 1"),             \
        LIST(path "/indptr", LONG, 4, "0 2 2 4")
#define FRAME(path, columns)                                                                       \
    LIST(path "/i", TEXT, 3, "a b c"), TAG(path "@_index", "i"),                                   \
        LIST(path "@column-order", TEXT, 3, columns)
#define ANNDATA(at)                                                                                \
    FRAME(at "obs", "label x y"), FRAME(at "var", ""), OBJECT(at "X", DOUBLE, 3, 3, "1 2 3 4 5")

static const object current[MOST_OBJECTS] = {ANNDATA(""),
                                             LIST("obs/label/codes", BYTE, 3, "0 -1 1"),
                                             LIST("obs/label/categories", TEXT, 2, "p q"),
                                             LIST("obs/x/values", INT, 3, "1 2 3"),
                                             LIST("obs/x/mask", BYTE, 3, "0"),
                                             LIST("obs/y", FLOAT, 3, "1"),
                                             OBJECT("obsm/spatial", LONG, 3, 2, "1 2 3"),
                                             SPARSE("layers/a"),
                                             TAG("layers/a@encoding-type", "csc_matrix"),
                                             LIST("layers/a@shape", LONG, 2, "3"),
                                             OBJECT("raw/X", INT, 3, 3, "1 2"),
                                             FRAME("raw/var", "")};
static const object older[MOST_OBJECTS] = {FRAME("obs", "label section x"),
                                           FRAME("var", ""),
                                           SPARSE("X"),
                                           TAG("X@encoding-type", "csr_matrix"),
                                           LIST("X@shape", LONG, 2, "3"),
                                           LIST("obs/label", BYTE, 3, "0 1"),
                                           LIST("obs/__categories/label", TEXT, 2, "p q"),
                                           LIST("obs/section", INT, 3, "1 2"),
                                           FRAME("obsm/spatial", "u v u"),
                                           LIST("obsm/spatial/u", INT, 3, "1 2"),
                                           LIST("obsm/spatial/v", DOUBLE, 3, "3")};
static const object oldest[MOST_OBJECTS] = {
    LIST("obs", RECORDS, 3, "0 1 2"),    LIST("var", RECORDS, 3, "0 1 2"),
    LIST("obsm", RECORDS, 3, "1"),       LIST("uns/label_categories", FIXED, 3, "p q"),
    OBJECT("X", FLOAT, 3, 3, "1 2"),     SPARSE("raw.X"),
    TAG("raw.X@h5sparse_format", "csr"), LIST("raw.X@h5sparse_shape", LONG, 2, "3"),
    LIST("raw.var", RECORDS, 3, "0 1 2")};
static const object multimodal[MOST_OBJECTS] = {ANNDATA("mod/a/"),
                                                ANNDATA("mod/b/"),
                                                LIST("mod@mod-order", TEXT, 2, "b a"),
                                                FRAME("obs", "section"),
                                                LIST("obs/section", TEXT, 3, "p q"),
                                                LIST("mod/a/obs/label", TEXT, 3, "p q"),
                                                OBJECT("obsm/spatial", FLOAT, 3, 2, "1 2 3")};
static const object tenx[MOST_OBJECTS] = {SPARSE("matrix"),
                                          LIST("matrix/shape", INT, 2, "3"),
                                          LIST("matrix/barcodes", TEXT, 3, "s_008um_00301_00321-1"),
                                          LIST("matrix/features/name", FIXED, 3, "g h"),
                                          LIST("matrix/features/feature_type", FIXED, 3, "a"),
                                          SPARSE("a"),
                                          LIST("a/shape", INT, 2, "3"),
                                          LIST("a/barcodes", FIXED, 3, "a b c"),
                                          LIST("a/gene_names", FIXED, 3, "g")};

typedef struct record {
    char index[8];
    double label, spatial[2];
} record;

static hid_t make_type(int type)
{
    const hid_t plain[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_I8LE, H5T_STD_I32LE,
                           H5T_STD_I64LE,  H5T_STD_I32BE,  H5T_C_S1,     H5T_C_S1};
    hid_t made = type == RECORDS ? H5Tcreate(H5T_COMPOUND, sizeof(record)) : H5Tcopy(plain[type]);
    if (type == TEXT || type == FIXED)
        H5Tset_size(made, type == TEXT ? H5T_VARIABLE : sizeof(record));
    if (type == RECORDS) {
        hid_t text = H5Tcopy(H5T_C_S1),
              pair = H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, (hsize_t[]){2});
        H5Tset_size(text, 8);
        H5Tinsert(made, "index", 0, text);
        H5Tinsert(made, "label", offsetof(record, label), H5T_NATIVE_DOUBLE);
        H5Tinsert(made, "spatial", offsetof(record, spatial), pair);
        H5Tclose(text);
        H5Tclose(pair);
    }
    return made;
}

typedef struct content {
    double numbers[MOST_VALUES];
    char fixed[MOST_VALUES][sizeof(record)];
    const char *texts[MOST_VALUES];
    record records[MOST_VALUES];
} content;

/* The words are repeated as often as it takes. */
static const void *fill(const object *item, content *values)
{
    static const char *const changes[] = {"",     "-1",    "0",   "1",   "2",   "3",
                                          "5",    "1e-40", "nan", "inf", "3e9", "1e300",
                                          "\xFF", "label", "x",   "a/b"};
    const char *at = item->words;
    for (int i = 0; i < MOST_VALUES; i++) {
        int length = (int)strcspn(at, " ");
        char *word = values->fixed[i];
        if (item->changed == i + 1)
            snprintf(word, sizeof *values->fixed, "%s", changes[item->change]);
        else
            snprintf(word, sizeof *values->fixed, "%.*s", length, at);
        at = at[length] ? at + length + 1 : item->words;
        double number = values->numbers[i] = strtod(word, NULL);
        values->texts[i] = word;
        values->records[i] = (record){{*word}, number, {number, i}};
    }
    const void *forms[] = {values->texts, values->fixed, values->records};
    return item->type < TEXT ? values->numbers : forms[item->type - TEXT];
}

static hid_t make_layout(const object *item, int rank)
{
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    if (item->storage & 31)
        H5Pset_chunk(layout, rank, (hsize_t[]){1 + (item->storage & 1), 2, 1});
    if (item->storage & 2)
        H5Pset_shuffle(layout);
    if (item->storage & 4)
        H5Pset_deflate(layout, 1);
    if (item->storage & 8)
        H5Pset_filter(layout, item->storage & 64 ? 32015 : COF_H5_LZF, H5Z_FLAG_OPTIONAL, 0, NULL);
    if (item->storage & 16 && item->type != TEXT)
        H5Pset_fletcher32(layout);
    return layout;
}

static void write_array(hid_t file, hid_t parents, const object *item)
{
    content values = {0};
    const void *source = fill(item, &values);
    int rank = 1 + (item->width > 0) + (item->width == 7);
    bool is_small = (double)item->rows * (double)COF_MAX(item->width, 1) <= MOST_VALUES;
    hid_t space = H5Screate_simple(rank, (hsize_t[]){item->rows, item->width, 1}, NULL);
    hid_t type = make_type(item->type), held = item->type < TEXT ? H5T_NATIVE_DOUBLE : type;
    char owner[64];
    const char *name = strchr(item->path, '@');
    if (name && is_small) {
        snprintf(owner, sizeof owner, "%.*s", (int)(name - item->path), item->path);
        hid_t made = H5Acreate_by_name(file, owner, name + 1, type, space, 0, 0, 0);
        H5Awrite(made, held, source);
        H5Aclose(made);
    } else if (!name) {
        hid_t layout = make_layout(item, rank);
        hid_t made = H5Dcreate2(file, item->path, type, space, parents, layout, H5P_DEFAULT);
        if (is_small)
            H5Dwrite(made, held, H5S_ALL, H5S_ALL, H5P_DEFAULT, source);
        /* A damaged chunk. With other types or filters, libhdf5 itself would read past it. */
        if (is_small && item->rows > 0 && item->storage & 32 && item->storage & 12 &&
            !(item->storage & 16) && item->type < BIG_ENDIAN_INT)
            H5Dwrite_chunk(made, H5P_DEFAULT, item->change & 3, (hsize_t[3]){0}, 1 + item->changed,
                           values.fixed);
        H5Dclose(made);
        H5Pclose(layout);
    }
    H5Tclose(type);
    H5Sclose(space);
}

static void change(object *item, unsigned what, unsigned how)
{
    hsize_t size = how < 224 ? how % 9 : (hsize_t)1 << (how - 204);
    if (what == 0)
        item->type = (int)(how % TYPES);
    else if (what == 1)
        item->rows = size;
    else if (what == 2)
        item->width = size;
    else if (what == 3)
        item->storage = (int)how;
    else
        item->changed = (int)(1 + how / 16), item->change = (int)(how % 16);
}

static void write_file(const char *path, const object *items, int count)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t parents = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(parents, true);
    for (const object *item = items; item < items + count; item++)
        if (item->type == GROUP)
            H5Gclose(H5Gcreate2(file, item->path, parents, H5P_DEFAULT, H5P_DEFAULT));
        else if (item->type == LINK)
            H5Lcreate_soft(cof_ends_with(item->path, "s") ? "/" : items[item->change % count].path,
                           file, item->path, parents, H5P_DEFAULT);
        else if (item->type != ABSENT)
            write_array(file, parents, item);
    H5Pclose(parents);
    H5Fclose(file);
}

/* The heap of strings is the one structure that we parse ourselves. */
static void damage_heap(const char *path, const uint8_t *changes, size_t count)
{
    static uint8_t bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    uint8_t *heap = file && fclose(file) == 0 ? memmem(bytes, size, "GCOL", 4) : NULL;
    for (size_t i = 0; heap && i + 3 <= count; i += 3)
        heap[(changes[i] + 256 * changes[i + 1]) % 1024] = changes[i + 2];
    fuzz_file(basename(path), bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const object *const files[FILES] = {current, older, oldest, multimodal, tenx};
    static const char *const layers[] = {NULL, NULL, "raw", "a"};
    if (size < 3)
        return 0;
    object items[MOST_OBJECTS];
    memcpy(items, files[data[0] % FILES], sizeof items);
    int count = 1;
    while (items[count].path)
        count++;
    bool in_heap = data[0] >= 200;
    for (size_t i = 3; i + 3 <= size && !in_heap; i += 3)
        change(&items[data[i] % count], data[i + 1] % 5, data[i + 2]);
    const char *path = fuzz_file("data.h5", NULL, 0);
    write_file(path, items, count);
    if (in_heap)
        damage_heap(path, data + 3, size - 3);
    size_t choices = data[1] + 256 * data[2];
    cof_read_options options;
    cof_read_options_init(&options);
    options.view = "a";
    options.layer = layers[fuzz_choose(&choices, 4)];
    options.transpose = fuzz_choose(&choices, 4) == 3;
    options.section_column = fuzz_choose(&choices, 4) == 3 ? "section" : NULL;
    options.id_column = fuzz_choose(&choices, 4) == 3 ? "label" : NULL;
    for (cof_purpose purpose = COF_READ_DATA; purpose <= COF_READ_COORDINATES; purpose++)
        fuzz_read(purpose, path, &options);
    return 0;
}
