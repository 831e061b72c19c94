libkevy_libkevy_a_SOURCES += \
	%D%/document_changes.c \
	%D%/document_reads.c \
	%D%/documents.h
