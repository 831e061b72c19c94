libkevy_libkevy_a_SOURCES += \
	%D%/edge_changes.c \
	%D%/edge_reading.c \
	%D%/edge_walk.c \
	%D%/edges.c \
	%D%/edges.h
