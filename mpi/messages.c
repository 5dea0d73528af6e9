#include "messages.h"

#include "base/job.h"
#include "base/numbers.h"

#include <mpi.h>
#include <unistd.h>

enum {
    PIECE = 1 << 30, /* MPI counts in int */
    MOST_PENDING = 256,
    NAP_MICROSECONDS = 50
};

static const double seconds_before_napping = 3e-4;

typedef struct outbox {
    MPI_Request requests[MOST_PENDING];
    int count;
} outbox;

static void finish_sending(outbox *pending)
{
    MPI_Waitall(pending->count, pending->requests, MPI_STATUSES_IGNORE);
    pending->count = 0;
}

static int piece_of(int64_t size, int64_t done)
{
    return (int)COF_MIN(PIECE, size - done);
}

static void send_bytes(void *context, int to, const void *bytes, int64_t size)
{
    outbox *pending = context;
    for (int64_t done = 0; done < size; done += PIECE) {
        if (pending->count == MOST_PENDING)
            finish_sending(pending);
        MPI_Isend((const char *)bytes + done, piece_of(size, done), MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &pending->requests[pending->count++]);
    }
}

static void receive_bytes(__attribute__((unused)) void *context, int from, void *bytes,
                          int64_t size)
{
    for (int64_t done = 0; done < size; done += PIECE)
        MPI_Recv((char *)bytes + done, piece_of(size, done), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void broadcast_bytes(__attribute__((unused)) void *context, int from, void *bytes,
                            int64_t size)
{
    for (int64_t done = 0; done < size; done += PIECE)
        MPI_Bcast((char *)bytes + done, piece_of(size, done), MPI_BYTE, from, MPI_COMM_WORLD);
}

/* Every long wait is here. MPI would spin through it, on a CPU that the awaited rank could use. */
static int find_lowest(void *context, int value)
{
    finish_sending(context);
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    double started = cof_seconds();
    for (int done = 0;
         MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        if (cof_seconds() - started > seconds_before_napping)
            usleep(NAP_MICROSECONDS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return value;
}

cof_team cof_mpi_team(void)
{
    static outbox pending;
    cof_team team = {.context = &pending,
                     .send = send_bytes,
                     .receive = receive_bytes,
                     .broadcast = broadcast_bytes,
                     .lowest = find_lowest};
    MPI_Comm_rank(MPI_COMM_WORLD, &team.member);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    return team;
}
