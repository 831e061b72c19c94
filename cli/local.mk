EXTRA_DIST += %D%/README.md
# All that needs no terminal, so that unit tests can link it.
noinst_LIBRARIES += %D%/libcli.a
cli_libcli_a_SOURCES = \
	%D%/backup.c \
	%D%/completion.c \
	%D%/completion.h \
	%D%/connection.c \
	%D%/connection.h \
	%D%/doctor.c \
	%D%/doctor.h \
	%D%/doctor_catalog.c \
	%D%/doctor_processes.c \
	%D%/doctor_replication.c \
	%D%/doctor_report.c \
	%D%/feed.c \
	%D%/feed.h \
	%D%/feed_cursor.c \
	%D%/feed_merge.c \
	%D%/options.c \
	%D%/options.h \
	%D%/print.c \
	%D%/print.h \
	%D%/print_json.c \
	%D%/reply.c \
	%D%/reply.h \
	%D%/restore.c \
	%D%/script.c \
	%D%/script.h \
	%D%/session.c \
	%D%/session.h \
	%D%/subcommand.c \
	%D%/subcommand.h \
	%D%/target.c \
	%D%/target.h \
	%D%/until.c \
	%D%/until.h

include %D%/sql/local.mk

include %D%/migrate/local.mk

bin_PROGRAMS += %D%/kevy-cli
cli_kevy_cli_SOURCES = \
	%D%/history.c \
	%D%/history.h \
	%D%/main.c \
	%D%/repl.c \
	%D%/repl.h
cli_kevy_cli_CPPFLAGS = $(AM_CPPFLAGS) $(EDIT_CFLAGS)
cli_kevy_cli_LDADD = %D%/libcli.a $(LIBSECURITY) $(LIBKEVY) $(EDIT_LIBS) $(YAJL_LIBS) $(CSV_LIBS)
