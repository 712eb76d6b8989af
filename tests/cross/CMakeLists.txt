heddle_add_opencl_test(board-tests board_test.cpp)
foreach(setting IN ITEMS WIDTH REFERENCE)
  string(TOLOWER board-tests-${setting} name)
  add_test(NAME ${name} COMMAND board-tests)
  heddle_use_driver(${name})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT HEDDLE_${setting}=1)
endforeach()

# Compares this cross build's programs with those of the native build that HEDDLE_BUILD names.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME programs-agree COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_programs_agree.py)
set_property(TEST programs-agree PROPERTY ENVIRONMENT HEDDLE_CROSS_BUILD=${CMAKE_BINARY_DIR})
heddle_use_driver(programs-agree)
