# These need a card.
heddle_add_opencl_test(gpu-tests nvidia_test.cpp gpu_test.cpp LABELS gpu)
set_property(TEST gpu-tests APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_DEVICE=gpu)
set_tests_properties(gpu-tests PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")

# On the CPU this checks the tests' own expectations.
heddle_add_opencl_test(random-rewrites random_rewrites_test.cpp GPU)
set_property(TEST random-rewrites-gpu APPEND PROPERTY ENVIRONMENT HEDDLE_PLAN=2)

# The driver finds the stand-in by its name, since the test has already loaded it.
add_library(stand-in-cuda SHARED stand_in.cpp)
target_include_directories(stand-in-cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(stand-in-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
heddle_add_opencl_test(stand-in-tests stand_in_test.cpp plan_race_test.cpp
                       ${PROJECT_SOURCE_DIR}/src/devices/cuda/plan_race.cpp)
target_link_libraries(stand-in-tests PRIVATE stand-in-cuda)
set_property(TEST stand-in-tests APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_DEVICE=gpu OMPI_COMM_WORLD_LOCAL_RANK=1
             OMPI_COMM_WORLD_LOCAL_SIZE=2 HEDDLE_VULKAN=0)

# This needs none. It takes the sources that the kernel tests built.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME ptx COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_ptx.py)
set_tests_properties(ptx PROPERTIES FIXTURES_REQUIRED kernel-sources
                     ENVIRONMENT HEDDLE_BUILD=${CMAKE_BINARY_DIR})
