find_package(GTest REQUIRED)

add_subdirectory(support)

# Each other folder with a CMakeLists.txt is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/support/CMakeLists.txt$")
if(CMAKE_CROSSCOMPILING)
  # The others start further programs, which an emulator does not follow, or test other devices.
  list(FILTER suites INCLUDE REGEX "/(api|binaries|check|cross|kernels|random|spirv)/CMakeLists.txt$")
  if(CMAKE_SIZEOF_VOID_P EQUAL 8) # Only the width of addresses matters to it.
    list(FILTER suites EXCLUDE REGEX "/spirv/CMakeLists.txt$")
  endif()
else()
  list(FILTER suites EXCLUDE REGEX "/cross/CMakeLists.txt$")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
