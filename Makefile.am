AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -iquote $(srcdir)/libkevy $(ENGINE_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
# The programs and the installed libraries are made of the same objects.
AM_CFLAGS += -fPIC -fvisibility=hidden
if WERROR
AM_CFLAGS += -Werror
endif
if SMALL
AM_CPPFLAGS += -DKEVY_SMALL
AM_CFLAGS += -ffunction-sections -fdata-sections -Wno-unused-const-variable
endif
if SANITIZERS
AM_CFLAGS += $(SANITIZER_FLAGS) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
# Across files, the optimiser cannot tell that a result is read only after success.
AM_LDFLAGS = -Wno-maybe-uninitialized
ARFLAGS = cr

.DELETE_ON_ERROR:

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md bootstrap

include libkevy/local.mk
if SERVER
include libshm/local.mk
include libsecurity/local.mk
include kevyd/local.mk
include kevy-router/local.mk
include kevy-shardd/local.mk
include cli/local.mk
include completion/local.mk
include debian/local.mk
include docs/local.mk
include man/local.mk
include systemd/local.mk
include tests/local.mk

install-exec-hook:
	cd '$(DESTDIR)$(bindir)' && rm -f kevy && $(LN_S) kevyd kevy
endif

install-data-hook: install-library

uninstall-hook: uninstall-library
if SERVER
	rm -f '$(DESTDIR)$(bindir)/kevy'
endif

# Some folders are distributed whole, with whatever running the tests by hand has left in them.
dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name node_modules \) -prune -exec rm -rf {} +

# These two need a git checkout that is configured in place.
lint: config.h
	$(srcdir)/.ci/lint check $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) \
		$(EVENT_CFLAGS) $(LUA_CFLAGS) $(OPENSSL_CFLAGS) $(SYSTEMD_CFLAGS) $(EDIT_CFLAGS) $(CHECK_CFLAGS)

format:
	$(srcdir)/.ci/lint format

# automake wants every such line under one condition.
if SERVER
.PHONY: install-library uninstall-library lint format
endif
