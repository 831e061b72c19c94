AC_INIT([kevy], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g -flto=auto}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([ENGINE], [lmdb libxxhash libzstd])
PKG_CHECK_MODULES([EVENT], [libevent_core])
PKG_CHECK_MODULES([SYSTEMD], [libsystemd])
PKG_CHECK_MODULES([CHECK], [check])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
