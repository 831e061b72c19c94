# Whole folders, so that a new test needs no entry here.
EXTRA_DIST += %D%/conftest.py %D%/pytest.ini %D%/harness %D%/history %D%/e2e %D%/peers
EXTRA_DIST += %D%/README.md %D%/builds %D%/fixtures %D%/frameworks %D%/soak

PYTHON_IN_TREE = abs_top_builddir='$(abs_top_builddir)' PYTHONDONTWRITEBYTECODE=1 $(PYTHON)

if HAVE_TEST_TOOLS
include %D%/unit/local.mk
RUN_PYTEST = $(PYTHON_IN_TREE) -m pytest --numprocesses=auto --maxprocesses=8 $(PYTEST_FLAGS)
else
RUN_PYTEST = @echo 'To test, install these and rerun configure: $(MISSING_TEST_TOOLS)' >&2; false
endif

include %D%/bench/local.mk
include %D%/embedded/local.mk
include %D%/faults/local.mk
include %D%/fuzz/local.mk

check-local: check-e2e

# To choose among the tests: make check-e2e PYTEST_FLAGS='-k expiry'
check-e2e: all-am %D%/bench/respload
	$(RUN_PYTEST) $(srcdir)/%D%/e2e

# These need valkey-server, redis-server, redis-server-7, PostgreSQL and the npm clients, which .ci/run installs.
check-peers: all-am
	$(RUN_PYTEST) $(srcdir)/%D%/peers

# These need BullMQ, Celery and Sidekiq, which .ci/run installs.
check-frameworks: all-am
	$(RUN_PYTEST) $(srcdir)/%D%/frameworks

# These build anew from the release: the library, with each switch of configure that concerns it,
# and the Debian packages, which takes debhelper and lintian.
check-builds: distdir %D%/embedded/application
	RELEASE='$(abs_top_builddir)/$(distdir)' $(RUN_PYTEST) $(srcdir)/%D%/builds
	rm -rf '$(distdir)'

# Takes 20 minutes. For the options: make soak SOAK_FLAGS=--help
soak: all-am %D%/faults/libfaults.so
	PYTHONPATH=$(srcdir)/%D% $(PYTHON_IN_TREE) -m soak $(SOAK_FLAGS)

record-fixture: all-am
	PYTHONPATH=$(srcdir)/%D% $(PYTHON_IN_TREE) $(srcdir)/%D%/fixtures/record.py

.PHONY: check-builds check-embedded check-e2e check-frameworks check-peers record-fixture soak
