bin_PROGRAMS += %D%/kevy-shardd
kevy_shardd_kevy_shardd_LDADD = libshm/libshm.a $(LIBKEVY)
kevy_shardd_kevy_shardd_SOURCES = \
	%D%/batch.c \
	%D%/batch.h \
	%D%/commit.c \
	%D%/commit.h \
	%D%/loop.c \
	%D%/loop.h \
	%D%/main.c \
	%D%/shard.c \
	%D%/shard.h \
	%D%/unread.c \
	%D%/unread.h
