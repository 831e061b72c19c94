libkevy_libkevy_a_SOURCES += \
	%D%/digest.h \
	%D%/digest_value.c \
	%D%/digest_value.h \
	%D%/expiry.c \
	%D%/key_listing.c \
	%D%/key_moving.c \
	%D%/keys.c \
	%D%/object.c \
	%D%/prefixes.c \
	%D%/sort.c \
	%D%/sort_options.c \
	%D%/sort_options.h \
	%D%/sort_order.c \
	%D%/sort_order.h \
	%D%/sort_pattern.c \
	%D%/sort_pattern.h

if !SMALL
libkevy_libkevy_a_SOURCES += %D%/dump.c
endif
