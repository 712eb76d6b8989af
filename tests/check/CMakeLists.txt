heddle_add_opencl_test(checked-kernels checked_kernels_test.cpp)
set_property(TEST checked-kernels APPEND PROPERTY ENVIRONMENT HEDDLE_CHECK=1)
target_link_libraries(checked-kernels PRIVATE GTest::gmock)
