AC_INIT([wprof], [0.2.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability -Werror])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([wprof runs on Linux only, not on $host_os])])
AS_CASE([$host_cpu], [x86_64 | aarch64], [],
	[AC_MSG_ERROR([the $host_cpu processor is not supported: wprof runs on x86-64 and aarch64])])
AM_CONDITIONAL([ARM64], [test "$host_cpu" = aarch64])

AC_PROG_CC
AC_PROG_CPP
AC_USE_SYSTEM_EXTENSIONS
: "${ARFLAGS=cr}" "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])
dnl Cutting a name to fit its buffer is intended, and so is arithmetic with enum constants.
saved_cflags=$CFLAGS
for warning in format-truncation enum-enum-conversion enum-float-conversion; do
	AC_MSG_CHECKING([whether $CC has -W$warning])
	CFLAGS="$saved_cflags -Werror -W$warning"
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([extern int unused;])],
		[AC_MSG_RESULT([yes]); WARNINGS="$WARNINGS -Wno-$warning"], [AC_MSG_RESULT([no])])
done
CFLAGS=$saved_cflags
AC_SUBST([WARNINGS])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkg-config, then run autoreconf -i])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package of that name])])

dnl WPROF_MISSING(LIBRARY, DEBIAN PACKAGE, FEDORA PACKAGE): all that are missing are reported together.
AC_DEFUN([WPROF_MISSING], [missing="$missing $1" debian="$debian $2" fedora="$fedora $3"])

dnl WPROF_REQUIRE(PKG-CONFIG MODULES, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([WPROF_REQUIRE], [
	AC_MSG_CHECKING([for $1])
	PKG_CHECK_EXISTS([$1], [AC_MSG_RESULT([yes]); modules="$modules $1"],
		[AC_MSG_RESULT([no]); WPROF_MISSING([$1], [$2], [$3])])])

missing= debian= fedora= modules=
WPROF_REQUIRE([libunwind-ptrace libunwind-generic], [libunwind-dev], [libunwind-devel])
WPROF_REQUIRE([libdw], [libdw-dev], [elfutils-devel])
WPROF_REQUIRE([libelf], [libelf-dev], [elfutils-libelf-devel])
WPROF_REQUIRE([ncursesw], [libncurses-dev], [ncurses-devel])
WPROF_REQUIRE([zlib], [zlib1g-dev], [zlib-devel])
WPROF_REQUIRE([liblzma], [liblzma-dev], [xz-devel])
AC_SEARCH_LIBS([rust_demangle], [iberty], [], [WPROF_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
dnl Only the header: the library is loaded under --debuginfod, and brings dozens more with it.
AC_CHECK_HEADER([elfutils/debuginfod.h], [],
	[WPROF_MISSING([libdebuginfod], [libdebuginfod-dev], [elfutils-debuginfod-client-devel])])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([missing libraries:$missing
  On Debian and Ubuntu: apt-get install$debian
  On Fedora: dnf install$fedora])])
PKG_CHECK_MODULES([DEPS], [$modules])
dnl libunwind defines libgcc's _Unwind_ functions too.  If it came first, pthread_exit would skip cleanups.
AC_CHECK_LIB([gcc_s], [_Unwind_Resume], [DEPS_LIBS="-lgcc_s $DEPS_LIBS"])
AC_SEARCH_LIBS([llround], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([timer_create], [rt])

dnl Only the header again: the library is loaded under --push.
AC_ARG_WITH([libcurl], [AS_HELP_STRING([--without-libcurl], [leave out --push])])
AS_IF([test "$with_libcurl" != no], [AC_CHECK_HEADERS([curl/curl.h], [], [
	AS_IF([test "$with_libcurl" = yes], [AC_MSG_ERROR([libcurl's header is missing])])
	AC_MSG_WARN([only --push needs libcurl, which is missing: install libcurl4-openssl-dev or libcurl-devel])])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
	[AC_MSG_WARN([only `make check' needs cmocka, which is missing: install libcmocka-dev(el)])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
