libkevy_libkevy_a_SOURCES += \
	%D%/series_defining.c \
	%D%/series_filter.c \
	%D%/series_filter.h \
	%D%/series_gathering.c \
	%D%/series_links.c \
	%D%/series_links.h \
	%D%/series_merge.c \
	%D%/series_merge.h \
	%D%/series_options.c \
	%D%/series_outline.c \
	%D%/series_outline.h \
	%D%/series_points.c \
	%D%/series_query.c \
	%D%/series_query.h \
	%D%/series_reading.c \
	%D%/series_text.c \
	%D%/series_text.h
