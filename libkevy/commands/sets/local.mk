libkevy_libkevy_a_SOURCES += \
	%D%/set_algebra.c \
	%D%/set_algebra.h \
	%D%/set_combining.c \
	%D%/set_errands.c \
	%D%/set_errands.h \
	%D%/set_members.c
