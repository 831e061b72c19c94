libkevy_libkevy_a_SOURCES += \
	%D%/digest.c \
	%D%/digest.h \
	%D%/members.c \
	%D%/members.h \
	%D%/merge.c \
	%D%/merge.h \
	%D%/node.h \
	%D%/parse.c \
	%D%/parse.h \
	%D%/path.c \
	%D%/path.h \
	%D%/quoting.c \
	%D%/quoting.h \
	%D%/render.c \
	%D%/render.h \
	%D%/screen.c \
	%D%/screen.h \
	%D%/sum.c \
	%D%/sum.h
