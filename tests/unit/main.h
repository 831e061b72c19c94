/* What every unit test program shares. */
#ifndef TESTS_UNIT_MAIN_H
#define TESTS_UNIT_MAIN_H
#include <check.h>

#include "base/bytes.h"

/* Each program defines this, and adds its tests to `tests`. */
void add_tests(TCase *tests);

#define ck_assert_bytes_eq(bytes, literal)                                                  \
    ck_assert_msg(kevy_bytes_equal(bytes, KEVY_BYTES(literal)), "got \"%.*s\", not \"%s\"", \
                  (int)(bytes).len, (bytes).data, literal)
#endif
