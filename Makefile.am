AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -iquote $(srcdir)/libkevy $(ENGINE_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
TESTS =
EXTRA_DIST =

include libkevy/local.mk
include docs/local.mk
include tests/unit/local.mk
