libkevy_libkevy_a_SOURCES += \
	%D%/bit_offset.h \
	%D%/bitfield.c \
	%D%/bitmaps.c \
	%D%/bitop.c \
	%D%/counters.c \
	%D%/hyperloglogs.c \
	%D%/lcs.c \
	%D%/string_groups.c \
	%D%/string_ranges.c \
	%D%/string_reply.h \
	%D%/string_values.c
