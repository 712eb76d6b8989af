# 32-bit ARM with hardware floating point. The driver keeps to Debian's baseline, so that it can load, and say what is
# missing, on a processor without NEON.
set(board armhf)
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(CMAKE_LIBRARY_ARCHITECTURE arm-linux-gnueabihf)
set(CMAKE_C_FLAGS_INIT "-march=armv7-a -mfpu=vfpv3-d16 -mthumb")
set(emulator qemu-arm -cpu cortex-a9)
include(${CMAKE_CURRENT_LIST_DIR}/cross.cmake)
