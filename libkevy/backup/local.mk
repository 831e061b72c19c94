libkevy_libkevy_a_SOURCES += \
	%D%/archive.h \
	%D%/backup.c \
	%D%/backup.h \
	%D%/bookmarks.h \
	%D%/filling.h \
	%D%/move.h \
	%D%/move_logs.c \
	%D%/move_snapshots.c \
	%D%/pile.c \
	%D%/pile.h \
	%D%/pulse.h \
	%D%/rehome.c \
	%D%/rehome.h \
	%D%/restore.c \
	%D%/restore.h \
	%D%/screen.c \
	%D%/screen.h \
	%D%/sequel.c \
	%D%/sequel.h \
	%D%/source.c \
	%D%/source.h \
	%D%/tape.c \
	%D%/tape.h \
	%D%/tenancy.c \
	%D%/tenancy.h \
	%D%/trail.c \
	%D%/trail.h \
	%D%/unpack.c \
	%D%/unpack.h \
	%D%/until.c \
	%D%/until.h
EXTRA_DIST += %D%/README.md
