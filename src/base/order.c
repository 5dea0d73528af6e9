#include "base/order.h"

#include "base/random.h"

#include <stdlib.h>

double cof_select(double *values, int64_t count, int64_t rank)
{
    cof_random random = {0};
    int64_t first = 0, last = count - 1;
    while (first < last) {
        double pivot = values[first + cof_random_below(&random, last - first + 1)];
        int64_t low = first, high = last;
        while (low <= high) {
            while (values[low] < pivot)
                low++;
            while (values[high] > pivot)
                high--;
            if (low <= high) {
                double kept = values[low];
                values[low++] = values[high];
                values[high--] = kept;
            }
        }
        if (rank <= high)
            last = high;
        else if (rank >= low)
            first = low;
        else
            break;
    }
    return values[rank];
}

double cof_median(double *values, int64_t count)
{
    return count > 0 ? cof_select(values, count, count / 2) : 0;
}

static int compare_keyed(const void *left, const void *right)
{
    const cof_keyed *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void cof_sort_keyed(cof_keyed *items, int64_t count)
{
    qsort(items, (size_t)count, sizeof *items, compare_keyed);
}
