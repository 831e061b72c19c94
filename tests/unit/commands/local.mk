UNIT_TESTS += \
	%D%/call_test \
	%D%/deadline_test \
	%D%/floats_test \
	%D%/registry_test \
	%D%/split_test
