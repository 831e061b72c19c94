libkevy_libkevy_a_SOURCES += \
	%D%/index_advise.c \
	%D%/index_catalog.c \
	%D%/index_explain.c \
	%D%/index_extent.c \
	%D%/index_groups.c \
	%D%/index_inspection.c \
	%D%/index_inspection.h \
	%D%/index_list.c \
	%D%/index_match.h \
	%D%/index_offset.c \
	%D%/index_placed.c \
	%D%/index_query.c \
	%D%/index_query.h \
	%D%/index_vectors.h \
	%D%/index_verify.c \
	%D%/index_verify.h \
	%D%/index_vetting.c \
	%D%/index_vetting.h \
	%D%/table_catalog.c \
	%D%/table_verify.c \
	%D%/view_catalog.c \
	%D%/view_inspection.c \
	%D%/view_query.c \
	%D%/view_via.c \
	%D%/views.h

if SEARCH
libkevy_libkevy_a_SOURCES += %D%/index_hybrid.c %D%/index_knn.c %D%/index_match.c
else
libkevy_libkevy_a_SOURCES += %D%/no_search.c
endif
