libkevy_libkevy_a_SOURCES += \
	%D%/hash_expiry.c \
	%D%/hash_fields.c \
	%D%/hash_listing.c
