libkevy_libkevy_a_SOURCES += \
	%D%/call.h \
	%D%/command.h \
	%D%/registry.h \
	%D%/split.h
