cmake_minimum_required(VERSION 3.25)
project(Heddle VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

include(GNUInstallDirs)

option(HEDDLE_BUILD_COMPILER "Build heddle-compiler, which needs Clang and LLVM 22" ON)
option(HEDDLE_BUILD_TESTS "Build the tests" ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

# With no times in it, a precompiled header from ccache still serves after a system update has rewritten the same files.
function(heddle_precompile_headers target)
  target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror -ffunction-sections -fdata-sections)
add_compile_definitions(HEDDLE_VERSION="${PROJECT_VERSION}")
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64) # Else stat() and readdir() fail on a file system with large numbers.
endif()
add_link_options(-Wl,--gc-sections)

set(parts src/support src/protocol src/api src/tools apps packaging)
if(HEDDLE_BUILD_COMPILER)
  list(INSERT parts 2 src/builtins src/compiler)
endif()
if(HEDDLE_BUILD_TESTS)
  enable_testing()
  list(APPEND parts tests)
endif()
foreach(part IN LISTS parts)
  add_subdirectory(${part})
endforeach()

# `product` is everything but the tests.
add_custom_target(product)
list(REMOVE_ITEM parts tests)
foreach(part IN LISTS parts)
  get_directory_property(targets DIRECTORY ${part} BUILDSYSTEM_TARGETS)
  if(targets)
    add_dependencies(product ${targets})
  endif()
endforeach()
