# Cross-builds for Linux with Clang. A toolchain file states the processor, the triple, the flags, `board` and
# `emulator`, and includes this. HEDDLE_SYSROOT is the board's root folder, with its -dev packages. scripts/cross-BOARD
# makes one from Debian's packages.
set(CMAKE_SYSTEM_NAME Linux)
set(HEDDLE_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/../build-${board}/sysroot CACHE PATH "The root folder of the board's system")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HEDDLE_SYSROOT)
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${HEDDLE_SYSROOT})

set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_C_COMPILER_TARGET ${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -fuse-ld=lld)
set(CMAKE_CROSSCOMPILING_EMULATOR ${emulator} -L ${CMAKE_SYSROOT})

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

# A board needs only the driver. These can be turned on if the sysroot has their libraries.
set(HEDDLE_BUILD_COMPILER OFF CACHE BOOL "")
set(HEDDLE_WITH_MPI OFF CACHE BOOL "")
set(HEDDLE_WITH_SDL OFF CACHE BOOL "")
