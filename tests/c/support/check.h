/* cmocka, with the assertions that numerical tests need. */
#ifndef COF_TESTS_CHECK_H
#define COF_TESTS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cofactor/base.h"

#define TEST(name) static void name(__attribute__((unused)) void **test_state)

/* cmocka's failure does not return, which static analysis cannot see without the abort. */
#define require(condition, ...)                                                                    \
    ((condition) ? (void)0 : (print_error(__VA_ARGS__), fail(), abort()))

/** `call` has `&error` as its last argument. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        cof_error error = {{0}};                                                                   \
        require((call) == COF_OK, "%s\n", error.message);                                          \
    } while (0)

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        cof_error error = {{0}};                                                                   \
        assert_int_equal(call, status);                                                            \
        require(strstr(error.message, words), "'%s' lacks '%s'\n", error.message, words);          \
    } while (0)

#define assert_close(actual, expected, tolerance)                                                  \
    do {                                                                                           \
        double got = (actual), wanted = (expected);                                                \
        require(fabs(got - wanted) <= (tolerance), "%.12g is not %.12g\n", got, wanted);           \
    } while (0)

#endif
