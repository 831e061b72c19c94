libkevy_libkevy_a_SOURCES += \
	%D%/stream_adding.c \
	%D%/stream_claims.c \
	%D%/stream_entries.c \
	%D%/stream_groups.c \
	%D%/stream_info.c \
	%D%/stream_pending.c \
	%D%/stream_reading.c \
	%D%/stream_reading.h \
	%D%/stream_reads.c \
	%D%/stream_text.c \
	%D%/stream_text.h
