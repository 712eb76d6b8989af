find_package(GTest REQUIRED)

add_subdirectory(support)

# Each other folder with a CMakeLists.txt is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/support/CMakeLists.txt$")
if(CMAKE_CROSSCOMPILING)
  # The others start further programs, which an emulator does not follow.
  list(FILTER suites INCLUDE REGEX "/(binaries|cross|kernels|random)/CMakeLists.txt$")
else()
  list(FILTER suites EXCLUDE REGEX "/cross/CMakeLists.txt$")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
