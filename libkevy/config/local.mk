libkevy_libkevy_a_SOURCES += \
	%D%/amount.c \
	%D%/amount.h \
	%D%/config_command.c \
	%D%/config_command.h \
	%D%/endpoint.c \
	%D%/endpoint.h \
	%D%/event_classes.c \
	%D%/event_classes.h \
	%D%/name.c \
	%D%/name.h \
	%D%/rewrite.c \
	%D%/rewrite.h \
	%D%/setting_description.c \
	%D%/setting_value.c \
	%D%/setting_value.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/settings_file.c \
	%D%/settings_file.h \
	%D%/table.c \
	%D%/table.h \
	%D%/toml.c \
	%D%/toml.h \
	%D%/toml_lexer.c \
	%D%/toml_lexer.h \
	%D%/tunings.c \
	%D%/tunings.h
