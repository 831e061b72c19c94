UNIT_TESTS += %D%/engine_test
tests_unit_engine_engine_test_SOURCES = \
	%D%/engine_test.c \
	%D%/host.c \
	%D%/host.h \
	%D%/model.c \
	%D%/model.h \
	%D%/moves.c \
	%D%/moves.h
