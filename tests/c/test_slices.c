#include "support/check.h"
#include "support/scratch.h"

#include "base/random.h"
#include "factor/slices.h"
#include "workflow/nmf.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_MEMBERS = 5,
    ROWS = 90,
    COLUMNS = 23,
    RANK = 3
};

/* A team of threads. Its messages are small enough for a socket pair to hold. */
typedef struct member {
    cof_team team;
    int (*links)[MOST_MEMBERS][2]; /* by sender and receiver */
    void (*work)(struct member *);
    const void *job;
    double result;
    cof_status status;
    cof_error error;
} member;

static void send_bytes(void *context, int to, const void *bytes, int64_t size)
{
    const member *self = context;
    if (write(self->links[self->team.member][to][1], bytes, (size_t)size) != size)
        abort();
}

static void receive_bytes(void *context, int from, void *bytes, int64_t size)
{
    const member *self = context;
    if (size > 0 &&
        recv(self->links[from][self->team.member][0], bytes, (size_t)size, MSG_WAITALL) != size)
        abort();
}

static void broadcast_bytes(void *context, int from, void *bytes, int64_t size)
{
    const cof_team *team = context;
    for (int to = 0; to < team->size && from == team->member; to++)
        if (to != from)
            send_bytes(context, to, bytes, size);
    if (from != team->member)
        receive_bytes(context, from, bytes, size);
}

static int find_lowest(void *context, int value)
{
    int lowest = value;
    for (int from = 0; from < ((cof_team *)context)->size; from++) {
        int theirs = value;
        broadcast_bytes(context, from, &theirs, sizeof theirs);
        lowest = theirs < lowest ? theirs : lowest;
    }
    return lowest;
}

static void *run_member(void *self)
{
    ((member *)self)->work(self);
    return NULL;
}

static void run_team(int size, void (*work)(member *), const void *job, member *members)
{
    int links[MOST_MEMBERS][MOST_MEMBERS][2];
    pthread_t threads[MOST_MEMBERS];
    for (int i = 0; i < size * size; i++)
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, links[i / size][i % size]), 0);
    for (int i = 0; i < size; i++) {
        members[i] = (member){{i, size, &members[i], send_bytes, receive_bytes, broadcast_bytes,
                               .lowest = find_lowest},
                              links,
                              work,
                              .job = job};
        assert_int_equal(pthread_create(&threads[i], NULL, run_member, &members[i]), 0);
    }
    for (int i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2 * size * size; i++)
        close(links[i / 2 / size][i / 2 % size][i % 2]);
}

/* Neither associative nor commutative, so any other tree or order shows. */
static uint64_t combine(uint64_t left, uint64_t right)
{
    return cof_mix(3 * left + right);
}

static uint64_t tree_of(int first, int count)
{
    int left = (count + 1) / 2;
    return count == 1 ? (uint64_t)first + 1
                      : combine(tree_of(first, left), tree_of(first + left, count - left));
}

static cof_status find_number(void *slices, int index, void *term, cof_job *job, cof_error *error)
{
    *(uint64_t *)term = tree_of(((cof_slices *)slices)->first + index, 1);
    return cof_job_status(job, error);
}

static void add_numbers(__attribute__((unused)) void *context, void *left, const void *right)
{
    *(uint64_t *)left = combine(*(uint64_t *)left, *(const uint64_t *)right);
}

static void sum_numbers(member *self)
{
    cof_job job;
    self->status = cof_job_start(&job, &(cof_run){.threads = 1 + self->team.member % 3}, NULL);
    for (int count = 1; count <= 33 && self->status == COF_OK; count++) {
        int first = cof_team_first(&self->team, self->team.member, count);
        cof_slices slices = {&self->team, .count = count, .first = first, .at_once = count,
                             .own =
                                 cof_team_first(&self->team, self->team.member + 1, count) - first};
        uint64_t total = 0;
        cof_slice_sum sum = {sizeof total, "", &slices, find_number, .add = add_numbers};
        self->status = cof_slices_total(&slices, sum, &total, &job, &self->error);
        self->result += total == tree_of(0, count);
    }
}

TEST(sums_follow_one_tree_in_any_team)
{
    member members[MOST_MEMBERS];
    for (int size = 1; size <= MOST_MEMBERS; size++) {
        run_team(size, sum_numbers, NULL, members);
        for (int i = 0; i < size; i++)
            assert_close(members[i].result, 33, 0);
    }
}

typedef struct sample {
    float dense[ROWS * COLUMNS], values[ROWS * COLUMNS];
    int32_t indices[ROWS * COLUMNS];
    int64_t starts[ROWS + 1];
    cof_dataset dataset;
    cof_nmf_request request;
    cof_slicing slicing;
} sample;

/* With zeros and gaps, as a supplied dataset and as data.npy. */
static void draw_sample(sample *made, uint64_t seed)
{
    cof_random random = cof_random_stream(seed, 0);
    int64_t count = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        double value = cof_random_uniform(&random);
        made->dense[i] = value < 0.02 ? NAN
                         : value < 0.4
                             ? 0
                             : (float)value + (float)(i % COLUMNS % RANK == i / COLUMNS % RANK);
        made->values[count] = made->dense[i];
        made->indices[count] = i % COLUMNS;
        made->starts[i / COLUMNS + 1] = count += made->dense[i] != 0;
    }
    made->starts[0] = 0;
    made->dataset =
        (cof_dataset){"supplied", .matrix = {ROWS, COLUMNS, COF_FLOAT32, .values = made->dense}};
    FILE *file = fopen("data.npy", "we");
    require(file, "cannot write\n");
    fprintf(file, "\x93NUMPY\x01%c%c%c%-118s", 0, 118, 0,
            "{'descr': '<f4', 'fortran_order': False, 'shape': (90, 23)}");
    assert_int_equal(fwrite(made->dense, sizeof made->dense, 1, file), 1);
    assert_int_equal(fclose(file), 0);
    made->request = (cof_nmf_request){0};
    cof_read_options_init(&made->request.read);
    cof_factorization_options_init(&made->request.options);
    made->request.options.rank = RANK;
    made->slicing = (cof_slicing){.path_count = 1, .count = 4, .refine = -1, .scratch = "."};
}

static void factorize(member *self)
{
    const sample *data = self->job;
    cof_nmf_request request = data->request;
    cof_slicing slicing = data->slicing;
    cof_folder *folder = NULL;
    request.read.supplied = (const cof_dataset *[]){&data->dataset, NULL};
    slicing.team = &self->team;
    self->status = cof_nmf_sliced(&request, &slicing, &(cof_output_options){.kept = &folder},
                                  &(cof_run){.threads = 1}, &self->error);
    if (folder)
        self->result = json_number_value(json_object_get(folder->summary, "relative_error"));
    cof_folder_free(folder);
}

static double error_of(sample *data, const char *path, int size)
{
    member members[MOST_MEMBERS];
    data->slicing.paths = (const char *[]){path};
    data->slicing.memory = strcmp(path, "supplied") == 0 ? 0 : 1 << 24;
    run_team(size, factorize, data, members);
    data->slicing.paths = NULL;
    require(members->status == COF_OK && members->result > 0, "%s\n", members->error.message);
    return members->result;
}

TEST(memory_disk_and_teams_agree)
{
    static sample data;
    for (int variant = 0; variant < 6; variant++) {
        draw_sample(&data, (uint64_t)variant);
        data.slicing.axis = variant % 2 ? COF_SLICE_FEATURES : COF_SLICE_OBSERVATIONS;
        data.slicing.refine = variant / 2 == 1 ? 0 : -1;
        if (variant / 2 == 2) {
            data.request.preprocessing =
                (cof_preprocessing){COF_NORMALIZE_TOTAL, COF_TRANSFORM_LOG, COF_SCALE_MAX};
            data.request.options.rank = COF_AUTO;
            data.request.options.max_rank = RANK;
        }
        double expected = error_of(&data, "supplied", 1);
        assert_close(error_of(&data, "data.npy", 1), expected, 0);
        assert_close(error_of(&data, "data.npy", 3), expected, 0);
        data.dataset.matrix = (cof_matrix){ROWS,
                                           COLUMNS,
                                           COF_FLOAT32,
                                           data.values,
                                           .row_starts = data.starts,
                                           .column_indices = data.indices};
        double sparse = error_of(&data, "supplied", 1);
        assert_close(error_of(&data, "supplied", 5), sparse, 0);
        assert_close(sparse, expected, data.slicing.refine == 0 ? 0.1 : 1e-3);
        assert_string_equal(scratch_list("."), "data.npy");
    }
}

TEST(one_members_failure_is_everyones)
{
    static sample data;
    member members[MOST_MEMBERS];
    draw_sample(&data, 0);
    data.slicing.paths = (const char *[]){"data.npy", "data.npy", "absent.npy", "data.npy"};
    data.slicing.path_count = 4;
    run_team(4, factorize, &data, members);
    data.slicing.paths = NULL;
    for (int i = 0; i < 4; i++) {
        assert_int_not_equal(members[i].status, COF_OK);
        assert_non_null(strstr(members[i].error.message, "rank 2: absent.npy"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_follow_one_tree_in_any_team),
        SCRATCH_TEST(memory_disk_and_teams_agree),
        SCRATCH_TEST(one_members_failure_is_everyones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
