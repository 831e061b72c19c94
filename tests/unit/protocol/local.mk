UNIT_TESTS += %D%/request_test
