libkevy_libkevy_a_SOURCES += \
	%D%/copy.c \
	%D%/copy.h \
	%D%/db.c \
	%D%/db.h \
	%D%/expiry.c \
	%D%/expiry.h \
	%D%/hash.c \
	%D%/hash.h \
	%D%/hint.h \
	%D%/key.c \
	%D%/key.h \
	%D%/keyspace.c \
	%D%/keyspace.h \
	%D%/load.c \
	%D%/load.h \
	%D%/replay.c \
	%D%/replay.h \
	%D%/space.c \
	%D%/space.h \
	%D%/string.c \
	%D%/string.h \
	%D%/write.c \
	%D%/write.h
