cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(APPEND prefix "@CMAKE_INSTALL_LIBDIR@" libheddle.so OUTPUT_VARIABLE library)
cmake_path(APPEND prefix "@CMAKE_INSTALL_SYSCONFDIR@" OUTPUT_VARIABLE etc)
if(etc MATCHES "^/usr(/local)?/etc$")
  set(etc /etc) # Loaders look nowhere else.
endif()
file(WRITE "@CMAKE_CURRENT_BINARY_DIR@/heddle.icd" "${library}\n")
file(REMOVE "$ENV{DESTDIR}${etc}/OpenCL/vendors/heddle.icd") # An install skips a file that looks as new.
file(INSTALL "@CMAKE_CURRENT_BINARY_DIR@/heddle.icd" DESTINATION "${etc}/OpenCL/vendors")
