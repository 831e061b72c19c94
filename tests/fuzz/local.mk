if HAVE_TEST_TOOLS
check_LIBRARIES += %D%/libtargets.a
tests_fuzz_libtargets_a_CPPFLAGS = $(AM_CPPFLAGS) $(EVENT_CFLAGS)
tests_fuzz_libtargets_a_SOURCES = \
	%D%/backup.c \
	%D%/commands.c \
	%D%/effects.c \
	%D%/lines.c \
	%D%/lines.h \
	%D%/lua.c \
	%D%/probe.c \
	%D%/probe.h \
	%D%/protocol.c \
	%D%/rdb.c \
	%D%/replication.c \
	%D%/rig.c \
	%D%/rig.h \
	%D%/ring.c \
	%D%/target.c \
	%D%/target.h \
	%D%/texts.c \
	kevy-router/replication/from_kevy.c
FUZZ_LDADD = %D%/libtargets.a cli/libcli.a libshm/libshm.a $(LIBSECURITY) $(LIBSCRIPTS)

check_PROGRAMS += %D%/replay_test
TESTS += %D%/replay_test
tests_fuzz_replay_test_LDADD = $(FUZZ_LDADD) $(LDADD)
endif

EXTRA_DIST += %D%/README.md %D%/inputs %D%/run

EXTRA_PROGRAMS += %D%/fuzzer
tests_fuzz_fuzzer_SOURCES = %D%/fuzzer.c %D%/mutator.c %D%/mutator.h
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = $(FUZZ_LDADD) $(LIBKEVY)

# It needs clang, so it has a copy of the sources and a build of its own.
FUZZ_CC = clang
FUZZ_SECONDS = 60
fuzz:
	$(MKDIR_P) fuzzing/build
	$(MAKE) $(AM_MAKEFLAGS) distdir distdir=fuzzing/source top_distdir=fuzzing/source
	cd fuzzing/build && { test -f Makefile || ../source/configure --quiet --enable-sanitizers \
		CC='$(FUZZ_CC)' CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link'; }
	$(MAKE) $(AM_MAKEFLAGS) -C fuzzing/build %D%/fuzzer
	cd fuzzing && source/%D%/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

.PHONY: fuzz
