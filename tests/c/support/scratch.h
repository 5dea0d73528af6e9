/* Tests that touch files run inside a temporary folder of their own. */
#ifndef COF_TESTS_SCRATCH_H
#define COF_TESTS_SCRATCH_H

#include <stdbool.h>

int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

void scratch_write(const char *path, const char *text);

/* The texts of these two last until the next call of either, or the end of the test. */

/** A file's content, also through gzip. */
const char *scratch_read(const char *path);

/** A folder's entries, hidden ones too, sorted and separated by spaces. */
const char *scratch_list(const char *folder);

#endif
