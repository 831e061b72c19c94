EXTRA_DIST += %D%/README.md
bin_PROGRAMS += %D%/kevyd
kevyd_kevyd_CPPFLAGS = $(AM_CPPFLAGS) $(SYSTEMD_CFLAGS)
kevyd_kevyd_LDADD = libshm/libshm.a $(LIBSECURITY) $(LIBKEVY) $(SYSTEMD_LIBS)
kevyd_kevyd_SOURCES = \
	%D%/children.c \
	%D%/children.h \
	%D%/damage.c \
	%D%/damage.h \
	%D%/main.c \
	%D%/rehome.c \
	%D%/rehome.h \
	%D%/reload.c \
	%D%/reload.h \
	%D%/rescue.c \
	%D%/rescue.h \
	%D%/role.c \
	%D%/role.h \
	%D%/sampling.c \
	%D%/sampling.h \
	%D%/server.h \
	%D%/sockets.c \
	%D%/sockets.h \
	%D%/spawn.c \
	%D%/spawn.h \
	%D%/supervise.c \
	%D%/supervise.h \
	%D%/users.c \
	%D%/users.h
