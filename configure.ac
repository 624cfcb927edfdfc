AC_INIT([wprof], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CPP
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK

PKG_CHECK_MODULES([DEPS], [libunwind-ptrace libunwind-generic libdw libelf ncursesw zlib liblzma])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
LIBS="-liberty -lm $LIBS"

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
