#include "io/h5.h"

#include "base/error.h"
#include "base/numbers.h"

#include <errno.h>
#include <lzf.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    BEST_COMPRESSION = 1100,
    UNSTORED_BYTES = 1 << 22, /* chunks of zeros need not be written */
    LZF_BEST_COMPRESSION = 90,
    MOST_MEMBERS = 1 << 14
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* h5py's filter. Its third parameter is the size of a chunk, which old files lack. */
static size_t decode_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t bytes,
                         size_t *room, void **buffer)
{
    size_t most = COF_MIN(LZF_BEST_COMPRESSION * bytes, UINT32_MAX);
    size_t size = count > 2 && parameters[2] > 0 ? COF_MIN(parameters[2], most) : most;
    void *plain = flags & H5Z_FLAG_REVERSE ? H5allocate_memory(size, true) : NULL;
    size_t decoded = plain ? lzf_decompress(*buffer, (unsigned)bytes, plain, (unsigned)size) : 0;
    H5free_memory(decoded ? *buffer : plain);
    if (decoded) {
        *buffer = plain;
        *room = size;
    }
    return decoded;
}

static herr_t refuse_link(const char *file, const char *group, const char *other_file,
                          const char *other_object, unsigned *flags, hid_t access, void *context)
{
    (void)file, (void)group, (void)other_file, (void)other_object, (void)flags, (void)access;
    cof_h5_refuse(context, -1, "a part of it is a link to another file; write it as one file");
    return -1;
}

static herr_t copy_cause(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth == 0)
        cof_error_set(cause, "%.200s", entry->desc ? entry->desc : "");
    return 0;
}

static cof_error last_cause(void)
{
    cof_error cause = {"no cause is given"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_cause, &cause);
    cause.message[strcspn(cause.message, "\n")] = '\0';
    return cause;
}

static void enter(cof_h5 *file)
{
    pthread_mutex_lock(&library_lock);
    H5Eget_auto2(H5E_DEFAULT, &file->printer, &file->printer_context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void cof_h5_open(cof_h5 *file, const char *path, cof_strings *strings, cof_job *job,
                 cof_error *error)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, COF_H5_LZF, 0, 1, "lzf", NULL, NULL,
                                     decode_lzf};
    *file = (cof_h5){.root = -1, .error = error, .job = job, .strings = strings};
    enter(file);
    file->status = cof_binary_open(path, &file->bytes, error);
    if (H5Zfilter_avail(COF_H5_LZF) <= 0)
        cof_h5_check(file, -1, H5Zregister(&lzf));
    file->link_rules = cof_h5_keep(file, -1, H5Pcreate(H5P_LINK_ACCESS));
    if (!cof_h5_check(file, -1, H5Pset_elink_cb(file->link_rules, refuse_link, file)))
        return;
    file->root = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file->root >= 0)
        return;
    cof_error cause = last_cause();
    if (strstr(cause.message, "signature"))
        cof_h5_refuse(file, -1, "this is not an HDF5 file; if it is compressed, unpack it first");
    else if (strstr(cause.message, "truncated"))
        cof_h5_refuse(file, -1, "the file is cut short; copy or download it again");
    else if (strstr(cause.message, "lock"))
        cof_h5_refuse(file, -1,
                      "the file cannot be locked; close the program that is writing it, or set "
                      "HDF5_USE_FILE_LOCKING=FALSE");
    else
        cof_h5_refuse(file, -1, "the file is damaged (%s); copy or write it again", cause.message);
}

void cof_h5_create(cof_h5 *file, const char *path, cof_strings *strings, cof_error *error)
{
    *file = (cof_h5){.root = -1, .error = error, .strings = strings};
    enter(file);
    hid_t access = cof_h5_keep(file, -1, H5Pcreate(H5P_FILE_ACCESS));
    if (cof_h5_check(file, -1, H5Pset_fapl_core(access, 1 << 18, false)))
        file->root = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    cof_h5_check(file, -1, file->root);
}

void cof_h5_save(cof_h5 *file, const char *path)
{
    cof_h5_check(file, -1, H5Fflush(file->root, H5F_SCOPE_GLOBAL));
    ssize_t size = H5Fget_file_image(file->root, NULL, 0);
    void *image = cof_h5_check(file, -1, size) ? cof_h5_allocate(file, size, 1) : NULL;
    if (!image || !cof_h5_check(file, -1, H5Fget_file_image(file->root, image, size)))
        return;
    FILE *target = fopen(path, "we");
    bool written = target && fwrite(image, size, 1, target) == 1;
    if (!target || fclose(target) != 0 || !written)
        file->status = COF_FAIL(file->error, COF_IO_ERROR, "%s", strerror(errno));
}

cof_status cof_h5_close(cof_h5 *file)
{
    while (file->handle_count > 0)
        H5Idec_ref(file->handles[--file->handle_count]);
    if (file->root >= 0)
        cof_h5_check(file, -1, H5Fclose(file->root));
    H5Eset_auto2(H5E_DEFAULT, file->printer, file->printer_context);
    pthread_mutex_unlock(&library_lock);
    cof_binary_close(&file->bytes);
    cof_pool_free(&file->scratch);
    return file->status;
}

void cof_h5_refuse(cof_h5 *file, hid_t object, const char *format, ...)
{
    if (!cof_h5_fine(file))
        return;
    char name[128] = "", text[sizeof(cof_error)];
    if (object >= 0)
        H5Iget_name(object, name, sizeof name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    file->status = COF_FAIL(file->error, COF_BAD_INPUT, "%s%s%s", name, *name ? " " : "", text);
}

bool cof_h5_check(cof_h5 *file, hid_t object, int64_t returned)
{
    if (returned >= 0 || !cof_h5_fine(file))
        return cof_h5_fine(file);
    cof_error cause = last_cause();
    if (file->bytes.open)
        cof_h5_refuse(file, object,
                      "cannot be read (%s), so the file is damaged; copy or write it again",
                      cause.message);
    else
        file->status = COF_FAIL(file->error, COF_IO_ERROR, "%s", cause.message);
    return false;
}

hid_t cof_h5_keep(cof_h5 *file, hid_t object, hid_t handle)
{
    cof_h5_check(file, object, handle);
    if (handle < 0)
        return -1;
    hid_t *handles = cof_pool_resize(&file->scratch, file->handles,
                                     cof_round_up(file->handle_count + 1, 256), sizeof handle);
    if (!handles) {
        H5Idec_ref(handle);
        file->status = COF_FAIL_MEMORY(file->error);
        return -1;
    }
    file->handles = handles;
    handles[file->handle_count++] = handle;
    return cof_h5_fine(file) ? handle : -1;
}

void *cof_h5_allocate(cof_h5 *file, int64_t count, size_t size)
{
    if (cof_h5_fine(file) && count > UNSTORED_BYTES)
        file->status = cof_check_memory((double)count * (double)size, "one array",
                                        "use a part of the data, or a larger machine", file->error);
    if (!cof_h5_fine(file))
        return NULL;
    void *memory = cof_pool_allocate(file->strings->pool, count, size);
    if (!memory)
        file->status = COF_FAIL_MEMORY(file->error);
    return memory;
}

hid_t cof_h5_find(cof_h5 *file, hid_t group, const char *name)
{
    if (!cof_h5_fine(file) || !*name || (group != file->root && !cof_h5_is_group(group)))
        return -1;
    /* The call also fails where a group on the way is absent. */
    htri_t exists = H5Lexists(group, name, file->link_rules);
    if (exists == 0 || (exists < 0 && strchr(name, '/')) || !cof_h5_check(file, group, exists))
        return -1;
    return cof_h5_keep(file, group, H5Oopen(group, name, file->link_rules));
}

hid_t cof_h5_need(cof_h5 *file, hid_t group, const char *name)
{
    hid_t object = cof_h5_find(file, group, name);
    if (object < 0)
        cof_h5_refuse(file, group, "lacks '%s', so the file is incomplete; write it again", name);
    return object;
}

hid_t cof_h5_attribute(cof_h5 *file, hid_t object, const char *name)
{
    htri_t exists = object >= 0 && cof_h5_fine(file) ? H5Aexists(object, name) : 0;
    if (exists == 0 || !cof_h5_check(file, object, exists))
        return -1;
    return cof_h5_keep(file, object, H5Aopen(object, name, H5P_DEFAULT));
}

typedef struct listing {
    cof_h5 *file;
    cof_h5_texts names;
} listing;

static herr_t list_name(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group, (void)link;
    listing *list = context;
    char *copy = cof_strings_add(list->file->strings, name, (int64_t)strlen(name));
    if (copy && cof_is_utf8(name, (int64_t)strlen(name)))
        list->names.items[list->names.count++] = copy;
    return copy ? list->names.count == MOST_MEMBERS : -1;
}

cof_h5_texts cof_h5_members(cof_h5 *file, hid_t object)
{
    listing list = {.file = file};
    if (object >= 0)
        list.names.items = cof_h5_allocate(file, MOST_MEMBERS, sizeof(char *));
    if (!list.names.items)
        return list.names;
    if (H5Iget_type(object) != H5I_DATASET) {
        cof_h5_check(file, object,
                     H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, NULL, list_name, &list));
        return list.names;
    }
    hid_t type = cof_h5_keep(file, object, H5Dget_type(object));
    int count = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (int i = 0; i < COF_MIN(count, MOST_MEMBERS) && cof_h5_fine(file); i++) {
        char *name = H5Tget_member_name(type, (unsigned)i);
        cof_h5_check(file, object, name ? list_name(object, name, NULL, &list) : -1);
        H5free_memory(name);
    }
    return list.names;
}

/* Gives the most that the filters can shrink the data by. */
static double check_filters(cof_h5 *file, const cof_h5_array *array)
{
    int count = H5Pget_nfilters(array->layout);
    for (int i = 0; i < count; i++) {
        H5Z_filter_t id = H5Pget_filter2(array->layout, (unsigned)i, NULL, NULL, NULL, 0, 0, NULL);
        const char *name = id == 32015 ? " (zstd)" : id == 32001 ? " (Blosc)" : "";
        if (id > H5Z_FILTER_SZIP && id != COF_H5_LZF)
            cof_h5_refuse(file, array->object,
                          "is compressed with the HDF5 filter %d%s; write the file with "
                          "compression='gzip', 'lzf' or None",
                          id, name);
    }
    return count > 0 ? BEST_COMPRESSION : 1;
}

static void check_storage(cof_h5 *file, cof_h5_array *array, double count, double item_bytes)
{
    array->layout = cof_h5_keep(file, array->object, H5Dget_create_plist(array->object));
    H5D_layout_t layout = H5Pget_layout(array->layout);
    if (layout == H5D_VIRTUAL || H5Pget_external_count(array->layout) > 0)
        cof_h5_refuse(file, array->object, "is stored in other files; write it as one file");
    double gain = check_filters(file, array);
    if (!cof_h5_fine(file))
        return;
    hsize_t chunk[H5S_MAX_RANK] = {1, 1};
    if (layout == H5D_CHUNKED && H5Pget_chunk(array->layout, H5S_MAX_RANK, chunk) != array->rank)
        cof_h5_refuse(file, array->object, "has chunks of another rank, so the file is damaged");
    double stored = (double)H5Dget_storage_size(array->object);
    double declared = item_bytes * COF_MAX(count, (double)chunk[0] * (double)chunk[1]);
    if (stored > (double)file->bytes.size || declared > gain * stored + UNSTORED_BYTES ||
        (layout == H5D_COMPACT && declared > stored))
        cof_h5_refuse(file, array->object,
                      "declares %.3g bytes, which the file does not hold; it is damaged or was "
                      "never filled in",
                      COF_MAX(declared, stored));
}

/* libhdf5 converts numbers by the bits that the file declares, without checking them. */
static bool is_sound(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    size_t bits = 8 * H5Tget_size(type), sign, exponent, exponent_bits, fraction, fraction_bits;
    if (class == H5T_ENUM || class == H5T_ARRAY) {
        hid_t base = H5Tget_super(type);
        bool sound = is_sound(base) && (class == H5T_ARRAY || 8 * H5Tget_size(base) == bits);
        H5Tclose(base);
        return sound;
    }
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return bits > 0;
    if (bits == 0 || bits > 128 || H5Tget_offset(type) != 0 || H5Tget_precision(type) > bits ||
        H5Tget_precision(type) < 8)
        return false;
    return class == H5T_INTEGER ||
           (H5Tget_fields(type, &sign, &exponent, &exponent_bits, &fraction, &fraction_bits) >= 0 &&
            sign < bits && exponent + exponent_bits <= bits && fraction + fraction_bits <= bits &&
            exponent_bits > 0 && exponent_bits <= 15 && fraction_bits > 0);
}

static void take_field(cof_h5 *file, cof_h5_array *array)
{
    hid_t whole = array->type;
    int index = H5Tget_member_index(whole, array->field);
    array->type = cof_h5_keep(file, array->object, H5Tget_member_type(whole, (unsigned)index));
    if (!cof_h5_fine(file))
        return;
    hsize_t sizes[H5S_MAX_RANK];
    bool is_array = H5Tget_class(array->type) == H5T_ARRAY;
    if (array->rank != 1 || (is_array && H5Tget_array_dims2(array->type, sizes) != 1) ||
        H5Tget_member_offset(whole, (unsigned)index) + H5Tget_size(array->type) >
            H5Tget_size(whole) ||
        (is_array && sizes[0] > H5Tget_size(array->type)))
        cof_h5_refuse(file, array->object, "is not a table of records");
    else if (is_array)
        array->width = (int64_t)sizes[0];
}

bool cof_h5_inspect(cof_h5 *file, hid_t object, const char *field, cof_h5_array *array)
{
    *array = (cof_h5_array){.object = object, .layout = -1, .field = field};
    if (object < 0 || !cof_h5_fine(file))
        return false;
    bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    if (!is_dataset && H5Iget_type(object) != H5I_ATTR) {
        cof_h5_refuse(file, object, "is not an array");
        return false;
    }
    hid_t space = cof_h5_keep(file, object, (is_dataset ? H5Dget_space : H5Aget_space)(object));
    array->type = cof_h5_keep(file, object, (is_dataset ? H5Dget_type : H5Aget_type)(object));
    hsize_t shape[H5S_MAX_RANK] = {H5Sget_simple_extent_type(space) != H5S_NULL, 1};
    array->rank = H5Sget_simple_extent_dims(space, shape, NULL);
    double count = (double)COF_MAX(shape[0], 1) * (double)COF_MAX(shape[1], 1);
    if (array->rank > 2)
        cof_h5_refuse(file, object, "has %d axes, and a table has 2", array->rank);
    if (!cof_h5_check(file, object, array->rank))
        return false;
    double item_bytes = (double)H5Tget_size(array->type);
    if (is_dataset)
        check_storage(file, array, count, item_bytes);
    else if (count * item_bytes > (double)file->bytes.size)
        cof_h5_refuse(file, object, "has an attribute that is larger than the file");
    array->rows = (int64_t)shape[0];
    array->width = (int64_t)shape[1];
    if (field && cof_h5_fine(file))
        take_field(file, array);
    if (cof_h5_fine(file) && !is_sound(array->type))
        cof_h5_refuse(file, object, "has an impossible type, so the file is damaged");
    return cof_h5_fine(file);
}

bool cof_h5_read(cof_h5 *file, const cof_h5_array *array, hid_t type, void *target)
{
    hid_t object = array->object;
    if (!cof_h5_fine(file) || array->rows == 0 || array->width == 0)
        return cof_h5_fine(file);
    if (array->field) {
        hsize_t width = (hsize_t)array->width;
        hid_t member = H5Tget_class(array->type) == H5T_ARRAY
                           ? cof_h5_keep(file, object, H5Tarray_create2(type, 1, &width))
                           : type;
        type = cof_h5_keep(file, object, H5Tcreate(H5T_COMPOUND, H5Tget_size(member)));
        if (!cof_h5_check(file, object, H5Tinsert(type, array->field, 0, member)))
            return false;
    }
    return cof_h5_check(file, object,
                        array->layout < 0
                            ? H5Aread(object, type, target)
                            : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, target));
}
