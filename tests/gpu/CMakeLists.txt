# These need a card.
heddle_add_opencl_test(gpu-tests gpu_test.cpp LABELS gpu)
set_property(TEST gpu-tests APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_DEVICE=gpu)
set_tests_properties(gpu-tests PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
