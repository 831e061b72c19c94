libkevy_libkevy_a_SOURCES += \
	%D%/geo_members.c \
	%D%/geo_query.c \
	%D%/geo_query.h \
	%D%/geo_search.c \
	%D%/geo_text.c \
	%D%/geo_text.h
