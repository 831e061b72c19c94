libkevy_libkevy_a_SOURCES += \
	%D%/type.h
