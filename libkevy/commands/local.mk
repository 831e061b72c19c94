libkevy_libkevy_a_SOURCES += \
	%D%/call.c \
	%D%/call.h \
	%D%/command.h \
	%D%/describe.h \
	%D%/groups.c \
	%D%/groups.h \
	%D%/registry.c \
	%D%/registry.h \
	%D%/split.c \
	%D%/split.h
