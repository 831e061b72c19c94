EXTRA_DIST += %D%/README.md
bin_PROGRAMS += %D%/kevy-shardd
kevy_shardd_kevy_shardd_LDADD = libshm/libshm.a $(LIBSCRIPTS) $(LIBKEVY)
kevy_shardd_kevy_shardd_SOURCES = \
	%D%/batch.c \
	%D%/batch.h \
	%D%/commit.c \
	%D%/commit.h \
	%D%/draft.c \
	%D%/draft.h \
	%D%/group.h \
	%D%/hold.c \
	%D%/hold.h \
	%D%/loop.c \
	%D%/loop.h \
	%D%/main.c \
	%D%/memory.c \
	%D%/memory.h \
	%D%/meter.c \
	%D%/meter.h \
	%D%/notices.c \
	%D%/notices.h \
	%D%/party.c \
	%D%/party.h \
	%D%/relay.c \
	%D%/relay.h \
	%D%/scripts.c \
	%D%/scripts.h \
	%D%/shard.c \
	%D%/shard.h \
	%D%/unread.c \
	%D%/unread.h
