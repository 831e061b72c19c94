libkevy_libkevy_a_SOURCES += \
	%D%/settings.h
