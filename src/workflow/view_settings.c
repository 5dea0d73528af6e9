/* Options whose values are given for all views or for one, such as --scale rna=shift,max. */
#include "workflow/view_set.h"

#include "base/error.h"
#include "io/decimal.h"
#include "io/names.h"

#include <string.h>

cof_status cof_view_set_find(const cof_view_set *set, const char *name, size_t length,
                             const char *option, int *view, cof_error *error)
{
    for (; length > 0 && *name == ' '; length--)
        name++;
    while (length > 0 && name[length - 1] == ' ')
        length--;
    const char *names[COF_MAX_VIEWS];
    for (*view = 0; *view < set->views.count; ++*view) {
        const char *own = names[*view] = set->items[*view].name, *path = set->datasets[*view]->path;
        if ((strlen(own) == length && memcmp(own, name, length) == 0) ||
            (strlen(path) == length && memcmp(path, name, length) == 0))
            return COF_OK;
    }
    return COF_FAIL(error, COF_BAD_CALL, "--%s: there is no view '%.*s'; the views are %s", option,
                    cof_quoted_length(name, (int64_t)length), name,
                    cof_name_examples(names, set->views.count, 8).text);
}

/* Each view's value as text, or NULL. A value for one view outranks one for all. */
static cof_status spread_values(cof_view_set *set, const char *option, const char *const *entries,
                                const char **values, cof_error *error)
{
    const char *unnamed[COF_MAX_VIEWS] = {0};
    int count = set->views.count, unnamed_count = 0;
    memset(values, 0, (size_t)count * sizeof *values);
    for (; entries && *entries; entries++) {
        char *rest = cof_pool_format(&set->pool, "%s", *entries);
        if (!rest)
            return COF_FAIL_MEMORY(error);
        for (char *item; (item = strsep(&rest, ","));) {
            char *equals = strrchr(item, '='), *value = equals ? equals + 1 : item;
            value += strspn(value, " ");
            int view;
            if (!equals) {
                unnamed[unnamed_count++ % COF_MAX_VIEWS] = value;
                continue;
            }
            cof_status status =
                cof_view_set_find(set, item, (size_t)(equals - item), option, &view, error);
            if (status != COF_OK)
                return status;
            values[view] = value;
        }
    }
    if (unnamed_count > 1 && unnamed_count != count)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--%s has %d values for %d views; give one for each in order, or name them "
                        "as in VIEW=VALUE",
                        option, unnamed_count, count);
    for (int view = 0; view < count; view++)
        values[view] = values[view] ? values[view] : unnamed[unnamed_count > 1 ? view : 0];
    return COF_OK;
}

cof_status cof_view_set_choose(cof_view_set *set, const char *option, const char *const *entries,
                               const char *const *names, bool raw, int *steps, cof_error *error)
{
    const char *values[COF_MAX_VIEWS];
    cof_status status = spread_values(set, option, entries, values, error);
    for (int view = 0; view < set->views.count && status == COF_OK; view++) {
        const char *value = values[view] ? values[view] : names[raw];
        int step = 0;
        while (names[step] && strcmp(names[step], value) != 0)
            step++;
        if (!names[steps[view] = step])
            status = COF_FAIL(error, COF_BAD_CALL, "--%s is one of %s, not '%s'", option,
                              cof_name_examples(names, step, step).text, value);
    }
    return status;
}

static cof_status choose_weights(cof_view_set *set, const char *const *entries, cof_error *error)
{
    const char *values[COF_MAX_VIEWS];
    cof_status status = spread_values(set, "view-weights", entries, values, error);
    for (int view = 0; view < set->views.count && status == COF_OK; view++) {
        double *weight = &set->items[view].weight;
        if (values[view] &&
            !(cof_parse_number(values[view], weight) && *weight >= 1e-6 && *weight <= 1e6))
            status = COF_FAIL(error, COF_BAD_CALL,
                              "--view-weights takes numbers from 1e-6 to 1e6, not '%s'; to give a "
                              "view no weight, leave it out",
                              values[view]);
    }
    return status;
}

cof_status cof_view_set_configure(cof_view_set *set, const cof_view_files *files, cof_error *error)
{
    int normalize[COF_MAX_VIEWS] = {0}, transform[COF_MAX_VIEWS] = {0}, scale[COF_MAX_VIEWS] = {0};
    cof_status status = cof_view_set_choose(set, "normalize", files->normalize,
                                            cof_normalize_names(), files->raw, normalize, error);
    if (status == COF_OK)
        status = cof_view_set_choose(set, "transform", files->transform, cof_transform_names(),
                                     files->raw, transform, error);
    if (status == COF_OK)
        status = cof_view_set_choose(set, "scale", files->scale, cof_scale_names(), files->raw,
                                     scale, error);
    for (int view = 0; view < set->views.count; view++)
        set->items[view].preprocessing =
            (cof_preprocessing){normalize[view], transform[view], scale[view]};
    return status == COF_OK ? choose_weights(set, files->weights, error) : status;
}
