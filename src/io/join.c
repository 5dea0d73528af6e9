#include "io/join.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "io/decimal.h"
#include "io/names.h"

#include <inttypes.h>
#include <stdio.h>

/* What identifies a row. */
typedef struct key_rule {
    cof_join_key key;
    int dimensions;
    bool sections;
} key_rule;

typedef struct entry {
    const cof_dataset *dataset; /* NULL is a free slot */
    int64_t row, place;
} entry;

typedef struct key_table {
    key_rule rule;
    entry *slots;
    uint64_t mask;
} key_table;

const char *cof_join_key_name(cof_join_key key)
{
    static const char *const names[] = {"id", "coordinates", "position"};
    return names[key];
}

static const char *section_of(const cof_dataset *dataset, int64_t row)
{
    return dataset->section_names[dataset->points.sections[row]];
}

static const double *point_of(const cof_dataset *dataset, int64_t row)
{
    return dataset->points.coordinates + row * dataset->points.dimensions;
}

static uint64_t hash_key(key_rule rule, const cof_dataset *dataset, int64_t row)
{
    uint64_t hash = rule.sections ? cof_hash_text(section_of(dataset, row)) : 0;
    if (rule.key == COF_JOIN_BY_ID)
        return cof_mix(hash) ^ cof_hash_text(dataset->ids[row]);
    for (int axis = 0; axis < rule.dimensions; axis++) {
        double value = point_of(dataset, row)[axis] + 0.0; /* -0 becomes 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = cof_mix(hash + bits + 1);
    }
    return hash;
}

static bool same_key(key_rule rule, const entry *known, const cof_dataset *dataset, int64_t row)
{
    if (rule.sections &&
        strcmp(section_of(known->dataset, known->row), section_of(dataset, row)) != 0)
        return false;
    if (rule.key == COF_JOIN_BY_ID)
        return strcmp(known->dataset->ids[known->row], dataset->ids[row]) == 0;
    for (int axis = 0; axis < rule.dimensions; axis++)
        if (point_of(known->dataset, known->row)[axis] != point_of(dataset, row)[axis])
            return false;
    return true;
}

static entry *find(const key_table *table, const cof_dataset *dataset, int64_t row)
{
    for (uint64_t probe = hash_key(table->rule, dataset, row);; probe++) {
        entry *slot = &table->slots[probe & table->mask];
        if (!slot->dataset || same_key(table->rule, slot, dataset, row))
            return slot;
    }
}

static bool has_points(const cof_dataset *dataset)
{
    return dataset->points.count > 0;
}

/* pandas numbers rows from 0 and R from 1, so such ids must not outrank a real key. */
static bool has_real_ids(const cof_dataset *dataset)
{
    double first, value;
    if (!dataset->ids)
        return false;
    if (!cof_parse_number(dataset->ids[0], &first) || (first != 0 && first != 1))
        return true;
    for (int64_t row = 1; row < dataset->matrix.rows; row++)
        if (!cof_parse_number(dataset->ids[row], &value) || value != first + (double)row)
            return true;
    return false;
}

static cof_status choose_rule(const cof_dataset *const *all, int count, key_rule *rule,
                              cof_error *error)
{
    bool ids = true, real_ids = true, points = true;
    const cof_dataset *keyless = NULL, *unequal = NULL;
    *rule = (key_rule){COF_JOIN_BY_POSITION, 3, true};
    for (int i = 0; i < count; i++) {
        ids &= all[i]->ids != NULL;
        real_ids &= has_real_ids(all[i]);
        points &= has_points(all[i]);
        rule->dimensions = COF_MIN(rule->dimensions, all[i]->points.dimensions);
        rule->sections &= all[i]->points.sections && all[i]->section_names;
        if (!has_real_ids(all[i]) && !has_points(all[i]))
            keyless = all[i];
        if (all[i]->matrix.rows != all[0]->matrix.rows)
            unequal = all[i];
    }
    if (ids || points) {
        rule->key = points && !real_ids ? COF_JOIN_BY_COORDINATES : COF_JOIN_BY_ID;
        return COF_OK;
    }
    const cof_dataset *with_ids = NULL, *without_ids = NULL, *also_keyed = NULL;
    for (int i = 0; i < count; i++) {
        if (has_real_ids(all[i]))
            also_keyed = with_ids, with_ids = all[i];
        else
            without_ids = all[i];
    }
    if (with_ids && without_ids && (!keyless || also_keyed))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s has ids and %s has none, so their rows cannot be paired; give both an "
                        "id column, or both the columns x and y",
                        with_ids->path, without_ids->path);
    if (unequal)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s has %" PRId64 " rows and %s has %" PRId64 ", and they share neither "
                        "ids nor coordinates; give both an id column, or the same rows",
                        all[0]->path, all[0]->matrix.rows, unequal->path, unequal->matrix.rows);
    return COF_OK;
}

static cof_examples key_examples(key_rule rule, const cof_dataset *dataset)
{
    if (rule.key == COF_JOIN_BY_ID)
        return cof_name_examples(dataset->ids, dataset->matrix.rows, 3);
    cof_examples list;
    snprintf(list.text, sizeof list.text, "x = %.10g, y = %.10g first", point_of(dataset, 0)[0],
             point_of(dataset, 0)[1]);
    return list;
}

bool cof_ids_are_features_of(const cof_dataset *dataset, const cof_dataset *other)
{
    for (int64_t row = 0; dataset->ids && row < COF_MIN(dataset->matrix.rows, 10); row++)
        for (int64_t column = 0; other->features && column < other->matrix.columns; column++)
            if (strcmp(dataset->ids[row], other->features[column]) == 0)
                return true;
    return false;
}

static bool have_one_header(const cof_dataset *one, const cof_dataset *other)
{
    for (int64_t j = 0;
         one->ids && other->ids && one->features && other->features && j < other->matrix.columns;
         j++)
        if (strcmp(one->features[0], other->features[j]) == 0)
            return true;
    return false;
}

static cof_status refuse_strangers(key_rule rule, const cof_dataset *one, const cof_dataset *other,
                                   cof_error *error)
{
    const char *remedy = rule.key == COF_JOIN_BY_ID
                             ? "spell them alike, or choose the column with --id-column"
                             : "give both in the same unit and with the same origin";
    if (cof_ids_are_features_of(one, other) || cof_ids_are_features_of(other, one))
        remedy = "one file's ids are the other's header, so one of them needs --transpose";
    else if (have_one_header(one, other))
        remedy = "they have the same header, so if that names the samples, add --transpose";
    return COF_FAIL(error, COF_BAD_INPUT, "%s and %s share no %s%s: one has %s, the other %s; %s",
                    one->path, other->path, rule.key == COF_JOIN_BY_ID ? "ids" : "coordinates",
                    rule.sections ? " within a section" : "", key_examples(rule, one).text,
                    key_examples(rule, other).text, remedy);
}

static cof_status refuse_repeat(const cof_dataset *dataset, int64_t first, int64_t second,
                                cof_error *error)
{
    return COF_FAIL(
        error, COF_BAD_INPUT,
        "%s: the id %s is repeated, in %s %" PRId64 " and %" PRId64 "; give each row its own id",
        dataset->path, cof_name_examples(&dataset->ids[first], 1, 1).text,
        dataset->lines ? "lines" : "rows", dataset->lines ? dataset->lines[first] : first + 1,
        dataset->lines ? dataset->lines[second] : second + 1);
}

/* One observation of the union. Those at a repeated point form a chain, and the n-th of them in
 * one file is the n-th in another. */
typedef struct member {
    int64_t next;   /* in the chain, or 0 */
    int64_t latest; /* for the chain's head: the member that `view` took last */
    int64_t row;    /* in `view` */
    int view;       /* the last that had it */
    bool shared;
} member;

static cof_status place_view(const key_table *table, const cof_dataset *dataset, int view,
                             member *members, cof_union *joined, cof_error *error)
{
    for (int64_t row = 0; row < dataset->matrix.rows; row++) {
        entry *slot = find(table, dataset, row);
        int64_t place = joined->count;
        if (!slot->dataset) {
            *slot = (entry){dataset, row, place};
        } else if (members[slot->place].view != view) {
            place = slot->place;
        } else if (table->rule.key == COF_JOIN_BY_ID) {
            return refuse_repeat(dataset, members[slot->place].row, row, error);
        } else {
            member *latest = &members[members[slot->place].latest];
            place = latest->next = latest->next ? latest->next : place;
        }
        members[place].shared = place < joined->count;
        members[place].view = view;
        members[place].row = row;
        members[slot->place].latest = joined->places[view][row] = place;
        if (place < joined->count)
            continue;
        if (joined->ids)
            joined->ids[place] = dataset->ids[row];
        joined->count++;
    }
    return COF_OK;
}

static cof_status join_by_key(const cof_dataset *const *views, int count, key_rule rule,
                              int64_t total, cof_union *joined, cof_error *error)
{
    cof_pool pool = {0};
    key_table table = {.rule = rule, .mask = 1};
    while (table.mask < (uint64_t)(total + total / 4))
        table.mask = 2 * table.mask + 1;
    table.slots = COF_NEW(&pool, entry, (int64_t)table.mask + 1);
    member *members = COF_NEW(&pool, member, total);
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int view = 0; view < count && status == COF_OK; view++)
        status = place_view(&table, views[view], view, members, joined, error);
    for (int view = count - 1; view >= 0 && count > 1 && status == COF_OK; view--) {
        bool shared = false;
        for (int64_t row = 0; row < views[view]->matrix.rows && !shared; row++)
            shared = members[joined->places[view][row]].shared;
        if (!shared)
            status = refuse_strangers(rule, views[view == 0], views[view], error);
    }
    cof_pool_free(&pool);
    return status;
}

cof_status cof_join_views(const cof_dataset *const *views, int count, cof_pool *pool,
                          cof_union *joined, cof_error *error)
{
    key_rule rule;
    cof_status status = choose_rule(views, count, &rule, error);
    if (status != COF_OK)
        return status;
    *joined = (cof_union){.key = rule.key, .places = COF_NEW(pool, int64_t *, count)};
    int64_t total = 0;
    for (int view = 0; view < count && joined->places; view++) {
        joined->places[view] = COF_NEW(pool, int64_t, views[view]->matrix.rows);
        total += views[view]->matrix.rows;
    }
    if (rule.key == COF_JOIN_BY_ID)
        joined->ids = COF_NEW(pool, const char *, total);
    if (pool->failed || !joined->places)
        return COF_FAIL_MEMORY(error);
    if (rule.key != COF_JOIN_BY_POSITION)
        return join_by_key(views, count, rule, total, joined, error);
    joined->count = views[0]->matrix.rows;
    for (int view = 0; view < count; view++)
        for (int64_t row = 0; row < joined->count; row++)
            joined->places[view][row] = row;
    return COF_OK;
}

cof_status cof_join_rows(const cof_dataset *data, const cof_dataset *other, int64_t *rows,
                         cof_join *join, cof_error *error)
{
    cof_pool pool = {0};
    cof_union joined;
    /* The rows of the first view are the first places of the union. */
    cof_status status =
        cof_join_views((const cof_dataset *[]){data, other}, 2, &pool, &joined, error);
    if (status == COF_OK) {
        *join = (cof_join){joined.key, data->matrix.rows + other->matrix.rows - joined.count};
        for (int64_t row = 0; row < data->matrix.rows; row++)
            rows[row] = -1;
        for (int64_t row = 0; row < other->matrix.rows; row++)
            if (joined.places[1][row] < data->matrix.rows)
                rows[joined.places[1][row]] = row;
    }
    cof_pool_free(&pool);
    return status;
}

/* One spelling for each number with a decimal point or none, or NULL for another name. A whole
 * number with leading zeros is a code. */
static const char *by_value(const char *name, cof_strings *strings)
{
    double value;
    char text[32];
    if ((name[0] == '0' && cof_is_digit(name[1])) || strpbrk(name, "eE") ||
        !cof_parse_number(name, &value))
        return NULL;
    return cof_strings_add(strings, text, snprintf(text, sizeof text, "%a", value));
}

static void match_pass(const char *const *wanted, int64_t wanted_count, const char *const *present,
                       int64_t present_count, bool numbers, bool *taken, int64_t *places,
                       cof_pool *pool)
{
    cof_strings strings = {.pool = pool};
    cof_name_set set = {.pool = pool};
    int64_t *owners = COF_NEW(pool, int64_t, present_count);
    for (int64_t i = 0; i < present_count && !pool->failed; i++) {
        const char *key = taken[i] ? NULL : numbers ? by_value(present[i], &strings) : present[i];
        int64_t before = set.count;
        if (key && cof_name_add(&set, key) == before)
            owners[before] = i;
    }
    for (int64_t i = 0; i < wanted_count && set.count > 0 && !pool->failed; i++) {
        const char *key = places[i] >= 0 ? NULL
                          : numbers      ? by_value(wanted[i], &strings)
                                         : wanted[i];
        int64_t number = key ? cof_name_find(&set, key) : -1;
        if (number >= 0 && !(numbers && taken[owners[number]])) {
            places[i] = owners[number];
            taken[places[i]] = true;
        }
    }
}

cof_status cof_match_names(const char *const *wanted, int64_t wanted_count,
                           const char *const *present, int64_t present_count, int64_t *places,
                           int64_t *matched, cof_error *error)
{
    cof_pool pool = {0};
    bool *taken = COF_NEW(&pool, bool, present_count);
    for (int64_t i = 0; i < wanted_count; i++)
        places[i] = -1;
    for (int pass = 0; pass < 2 && taken; pass++)
        match_pass(wanted, wanted_count, present, present_count, pass, taken, places, &pool);
    *matched = 0;
    for (int64_t i = 0; i < wanted_count; i++)
        *matched += places[i] >= 0;
    bool failed = pool.failed;
    cof_pool_free(&pool);
    return failed ? COF_FAIL_MEMORY(error) : COF_OK;
}
