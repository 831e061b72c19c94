libkevy_libkevy_a_SOURCES += \
	%D%/db.h \
	%D%/hash.h \
	%D%/key.h \
	%D%/string.h
