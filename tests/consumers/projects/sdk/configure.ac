AC_INIT([app], [1])
AC_PROG_CC
AC_CHECK_HEADERS([cuda.h nvml.h nvrtc.h], [], [AC_MSG_ERROR([a header is missing])])
AC_CHECK_LIB([cuda], [cuMemGetHandleForAddressRange], [], [AC_MSG_ERROR([no -lcuda])])
AC_CHECK_LIB([nvidia-ml], [nvmlInit], [], [AC_MSG_ERROR([no -lnvidia-ml])])
AC_SEARCH_LIBS([nvrtcVersion], [nvrtc], [], [AC_MSG_ERROR([no -lnvrtc])])
AC_CONFIG_FILES([configured.mk])
AC_OUTPUT
