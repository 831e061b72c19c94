UNIT_TESTS += %D%/heap_test
