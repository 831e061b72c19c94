libkevy_libkevy_a_SOURCES += \
	%D%/zset_algebra.c \
	%D%/zset_bounds.c \
	%D%/zset_bounds.h \
	%D%/zset_combine.c \
	%D%/zset_combine.h \
	%D%/zset_inputs.c \
	%D%/zset_inputs.h \
	%D%/zset_members.c \
	%D%/zset_pops.c \
	%D%/zset_ranges.c \
	%D%/zset_reply.c \
	%D%/zset_reply.h \
	%D%/zset_store.c \
	%D%/zset_store.h
