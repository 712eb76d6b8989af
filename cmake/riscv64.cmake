# 64-bit RISC-V. The driver needs no vectors, and asks the processor whether kernels may use them.
set(board riscv64)
set(CMAKE_SYSTEM_PROCESSOR riscv64)
set(CMAKE_LIBRARY_ARCHITECTURE riscv64-linux-gnu)
# Debian 13 has fmt 10, whose checks of format strings Clang 22 refuses.
set(CMAKE_C_FLAGS_INIT "-march=rv64gc -DFMT_CONSTEVAL=")
set(emulator qemu-riscv64)
include(${CMAKE_CURRENT_LIST_DIR}/cross.cmake)
