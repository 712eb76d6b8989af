# These need a card.
heddle_add_opencl_test(gpu-tests gpu_test.cpp LABELS gpu)
set_property(TEST gpu-tests APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_DEVICE=gpu)
set_tests_properties(gpu-tests PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")

# This needs none. It takes the sources that the kernel tests built.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME ptx COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_ptx.py)
set_tests_properties(ptx PROPERTIES FIXTURES_REQUIRED kernel-sources
                     ENVIRONMENT HEDDLE_BUILD=${CMAKE_BINARY_DIR})
