check_PROGRAMS += %D%/respload
tests_bench_respload_SOURCES = \
	%D%/load.c \
	%D%/load.h \
	%D%/pattern.c \
	%D%/pattern.h \
	%D%/respload.c \
	%D%/tally.c \
	%D%/tally.h
tests_bench_respload_LDADD = $(LIBKEVY)

check_PROGRAMS += %D%/callload
tests_bench_callload_SOURCES = %D%/callload.c %D%/pattern.c %D%/pattern.h
tests_bench_callload_LDADD = libkevy/embed/libkevy.a $(LIBKEVY)

EXTRA_DIST += %D%/__main__.py %D%/breadth.py %D%/cases.ini %D%/contenders.py
EXTRA_DIST += %D%/__init__.py %D%/large_values.py %D%/measure.py %D%/stalls.py %D%/suites.py \
	%D%/imports.py %D%/indexes.py %D%/search.py %D%/tiering.py %D%/versus.py \
	%D%/documents.py %D%/jobs.py %D%/graph.py %D%/series.py %D%/replication.py %D%/rival.py \
	%D%/conditions.py %D%/recall.py

# Needs valkey-server and redis-server on PATH. For the options: make bench BENCH_FLAGS=--help
bench: all-am %D%/callload %D%/respload
	PYTHONPATH=$(srcdir)/tests $(PYTHON_IN_TREE) -m bench $(BENCH_FLAGS)

check-peers: %D%/callload %D%/respload

bench-graph bench-series bench-documents bench-jobs bench-replication bench-conditions \
bench-imports bench-indexes bench-recall bench-search bench-stalls bench-tiering: all-am %D%/respload
	PYTHONPATH=$(srcdir)/tests $(PYTHON_IN_TREE) -m bench.$(@:bench-%=%) $(BENCH_FLAGS)

.PHONY: bench-graph bench-series bench-documents bench-jobs bench-replication bench-conditions
.PHONY: bench bench-imports bench-indexes bench-recall bench-search bench-stalls bench-tiering

# Needs SQLite's headers. BENCH_FLAGS is the number of keys.
EXTRA_PROGRAMS = %D%/embedded
tests_bench_embedded_SOURCES = %D%/embedded.c %D%/embedded.h %D%/embedded_stores.c
tests_bench_embedded_LDADD = libkevy/embed/libkevy.a $(LIBKEVY_NEEDS) -lsqlite3
CLEANFILES += %D%/embedded

bench-embedded: %D%/embedded
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && %D%/embedded "$$folder" $(BENCH_FLAGS)

.PHONY: bench-embedded
