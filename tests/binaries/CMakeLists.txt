heddle_add_opencl_test(binary-tests binary_test.cpp GPU)
target_link_libraries(binary-tests PRIVATE heddle_support)
target_compile_definitions(binary-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}"
                           PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")

# As on a board that has only the driver.
add_test(NAME binary-tests-no-compiler COMMAND binary-tests)
heddle_use_driver(binary-tests-no-compiler)
set_property(TEST binary-tests-no-compiler APPEND PROPERTY ENVIRONMENT HEDDLE_COMPILER=/dev/null)
