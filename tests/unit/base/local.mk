UNIT_TESTS += %D%/glob_test
UNIT_TESTS += %D%/heap_test
