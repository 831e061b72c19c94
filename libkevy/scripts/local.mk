# An archive of its own, so that only the shards need Lua.
noinst_LIBRARIES += libkevy/libscripts.a
LIBSCRIPTS = libkevy/libscripts.a $(LUA_LIBS)
libkevy_libscripts_a_CPPFLAGS = $(AM_CPPFLAGS) $(LUA_CFLAGS)
libkevy_libscripts_a_SOURCES = \
	%D%/api.c \
	%D%/api.h \
	%D%/builtins.c \
	%D%/calls.c \
	%D%/convert.h \
	%D%/dialect.c \
	%D%/dialect.h \
	%D%/eval.c \
	%D%/fields.c \
	%D%/fields.h \
	%D%/format.c \
	%D%/format.h \
	%D%/from_reply.c \
	%D%/functions.c \
	%D%/handlers.h \
	%D%/invoke.c \
	%D%/invoke.h \
	%D%/json.c \
	%D%/json.h \
	%D%/json_decode.c \
	%D%/json_encode.c \
	%D%/libraries.c \
	%D%/libraries.h \
	%D%/msgpack.c \
	%D%/own_commands.c \
	%D%/own_commands.h \
	%D%/packing.h \
	%D%/parts.h \
	%D%/register.c \
	%D%/sandbox.c \
	%D%/sandbox.h \
	%D%/scripts.c \
	%D%/scripts.h \
	%D%/shebang.c \
	%D%/shebang.h \
	%D%/spares.h \
	%D%/store.c \
	%D%/store.h \
	%D%/struct.c \
	%D%/to_reply.c \
	%D%/vigil.c \
	%D%/vigil.h \
	%D%/vm.c \
	%D%/vm.h

EXTRA_DIST += %D%/README.md
