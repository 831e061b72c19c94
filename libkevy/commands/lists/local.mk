libkevy_libkevy_a_SOURCES += \
	%D%/list_elements.c \
	%D%/list_ends.c \
	%D%/list_moving.c \
	%D%/list_reply.h
