add_executable(opencl_1_1_program opencl_1_1_program.c)
target_link_libraries(opencl_1_1_program PRIVATE OpenCL)

# Debian's own interpreter has NumPy, Pillow and pytest, whatever is first on the PATH.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  string(REPLACE test_ apps. name ${name})
  add_test(NAME ${name} COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT HEDDLE_BUILD=${CMAKE_BINARY_DIR})
endforeach()
