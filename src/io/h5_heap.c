#include "io/h5_heap.h"

#include "base/error.h"

#include <string.h>

#define REFERENCE_TAG "cofactor heap reference"

enum {
    HEAD_BYTES = 16, /* of a collection, and of each object in it */
    SIZE_PLACE = 8
};

/* A part of the heap. Its objects are numbered from 1. */
typedef struct cof_h5_collection {
    struct cof_h5_collection *next;
    uint64_t address, slots;
    int64_t bytes_so_far; /* with those that were loaded before */
    cof_h5_span *objects;
} collection;

typedef struct geometry {
    size_t address_bytes, length_bytes;
    hsize_t base;
} geometry;

/* A conversion that changes nothing is the only way to get the references as they are stored. */
static herr_t pass_reference(hid_t from, hid_t to, H5T_cdata_t *call, size_t count, size_t stride,
                             size_t background_stride, void *values, void *background, hid_t rules)
{
    (void)count, (void)stride, (void)background_stride, (void)values, (void)background, (void)rules;
    if (call->command != H5T_CONV_INIT)
        return 0;
    char *tag = H5Tget_tag(to);
    bool is_ours = tag && strcmp(tag, REFERENCE_TAG) == 0 && H5Tget_size(from) == H5Tget_size(to);
    H5free_memory(tag);
    return is_ours ? 0 : -1;
}

static bool read_references(cof_h5 *file, const cof_h5_array *array, size_t bytes, char *target)
{
    hid_t type = cof_h5_keep(file, array->object, H5Tcreate(H5T_OPAQUE, bytes));
    cof_h5_check(file, array->object, H5Tset_tag(type, REFERENCE_TAG));
    cof_h5_check(file, array->object,
                 H5Tregister(H5T_PERS_SOFT, REFERENCE_TAG, array->type, type, pass_reference));
    bool read = cof_h5_read(file, array, type, target);
    H5Tunregister(H5T_PERS_SOFT, REFERENCE_TAG, -1, -1, pass_reference);
    return read;
}

static uint64_t number_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

static void list_objects(collection *part, const char *bytes, uint64_t size, const geometry *sizes)
{
    for (uint64_t at = HEAD_BYTES; at + HEAD_BYTES <= size;) {
        uint64_t index = number_at(bytes + at, 2);
        uint64_t length = number_at(bytes + at + SIZE_PLACE, sizes->length_bytes);
        at += HEAD_BYTES;
        if (index == 0 || length > size - at)
            return;
        if (index >= part->slots)
            part->slots = index + 1;
        if (part->objects)
            part->objects[index] = (cof_h5_span){bytes + at, length};
        at += (length + 7) / 8 * 8;
    }
}

static const collection *find_collection(cof_h5 *file, uint64_t address, const geometry *sizes)
{
    for (const collection *known = file->heap; known; known = known->next)
        if (known->address == address)
            return known;
    char head[HEAD_BYTES];
    int64_t start = (int64_t)(address + sizes->base),
            before = file->heap ? file->heap->bytes_so_far : 0;
    if (address > (uint64_t)file->bytes.size ||
        cof_binary_read(&file->bytes, start, HEAD_BYTES, head, NULL) != COF_OK ||
        memcmp(head, "GCOL\1", 5) != 0)
        return NULL;
    uint64_t size = number_at(head + SIZE_PLACE, sizes->length_bytes);
    if (size > (uint64_t)(file->bytes.size - before))
        return NULL;
    collection *part = COF_NEW(&file->scratch, collection, 1);
    char *bytes = COF_NEW(&file->scratch, char, (int64_t)size);
    if (!part || !bytes ||
        cof_binary_read(&file->bytes, start, (int64_t)size, bytes, NULL) != COF_OK)
        return NULL;
    *part = (collection){file->heap, address, .bytes_so_far = before + (int64_t)size};
    list_objects(part, bytes, size, sizes);
    part->objects = COF_NEW(&file->scratch, cof_h5_span, (int64_t)part->slots);
    if (!part->objects)
        return NULL;
    list_objects(part, bytes, size, sizes);
    return file->heap = part;
}

/* A reference is the string's length, its collection's address, and its number there. */
static bool follow(cof_h5 *file, const char *reference, const geometry *sizes,
                   const collection **latest, cof_h5_span *span)
{
    uint64_t length = number_at(reference, 4),
             address = number_at(reference + 4, sizes->address_bytes);
    uint64_t index = number_at(reference + 4 + sizes->address_bytes, 4);
    *span = (cof_h5_span){"", 0};
    if (length == 0 || address == 0)
        return true;
    if (!*latest || (*latest)->address != address)
        *latest = find_collection(file, address, sizes);
    if (*latest && index < (*latest)->slots)
        *span = (*latest)->objects[index];
    return span->length == length;
}

cof_h5_span *cof_h5_heap_strings(cof_h5 *file, const cof_h5_array *array)
{
    geometry sizes = {0};
    hid_t object = array->object,
          creation = cof_h5_keep(file, object, H5Fget_create_plist(file->root));
    cof_h5_check(file, object, H5Pget_sizes(creation, &sizes.address_bytes, &sizes.length_bytes));
    cof_h5_check(file, object, H5Pget_userblock(creation, &sizes.base));
    bool sound = sizes.address_bytes <= sizeof(uint64_t) && sizes.length_bytes <= sizeof(uint64_t);
    size_t step = 8 + sizes.address_bytes;
    char *references = cof_h5_allocate(file, array->rows, step);
    cof_h5_span *spans = cof_h5_allocate(file, array->rows, sizeof *spans);
    if (!references || !spans || !read_references(file, array, step, references))
        return NULL;
    const collection *latest = NULL;
    for (int64_t i = 0, total = 0; i < array->rows && sound; i++) {
        sound = follow(file, references + i * step, &sizes, &latest, &spans[i]);
        total += (int64_t)spans[i].length;
        sound &= total <= file->bytes.size;
    }
    cof_pool_release(file->strings->pool, references);
    if (file->scratch.failed)
        file->status = COF_FAIL_MEMORY(file->error);
    if (!sound)
        cof_h5_refuse(file, object, "has damaged text; copy or write the file again");
    return cof_h5_fine(file) ? spans : NULL;
}
