# These run on lavapipe, Mesa's software driver, under the validation layer. Only the layer notices a shader that asks
# for what the driver lacks.
find_file(LAVAPIPE_ICD lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json PATHS /usr/share/vulkan/icd.d)
find_file(RADV_ICD radeon_icd.${CMAKE_SYSTEM_PROCESSOR}.json PATHS /usr/share/vulkan/icd.d)
find_library(VULKAN_LOADER vulkan)
if(NOT LAVAPIPE_ICD OR NOT VULKAN_LOADER OR NOT VULKAN_INCLUDE_DIR)
  add_test(NAME vulkan COMMAND echo "skipped: libvulkan-dev or mesa-vulkan-drivers is not installed")
  set_tests_properties(vulkan PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# use_lavapipe(TEST [VARIABLE=VALUE...])
function(use_lavapipe test)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT VK_ICD_FILENAMES=${LAVAPIPE_ICD} HEDDLE_VULKAN=only
               HEDDLE_TEST_DEVICE=gpu VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
               MESA_SHADER_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache-mesa ${ARGN})
  set_tests_properties(${test} PROPERTIES LABELS vulkan
                       FAIL_REGULAR_EXPRESSION "Validation (Error|Warning);there is no GPU")
endfunction()

# add_lavapipe_run(NAME PROGRAM FILTER [VARIABLE=VALUE...])
function(add_lavapipe_run name program filter)
  add_test(NAME vulkan-${name} COMMAND ${program} --gtest_filter=${filter})
  heddle_use_driver(vulkan-${name})
  use_lavapipe(vulkan-${name} ${ARGN})
endfunction()

# Like a card with memory of its own and none of the optional features.
set(poor HEDDLE_VULKAN_WITHOUT=shared-memory,double,half,atomics64,narrow-access,local-views,division,roots,sub-groups,eager-loads)

# The driver finds the stand-in by its name, since the test has already loaded it.
add_library(stand-in-vulkan SHARED stand_in.cpp)
target_compile_definitions(stand-in-vulkan PRIVATE VULKAN_LOADER="${VULKAN_LOADER}")
set_target_properties(stand-in-vulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
heddle_add_opencl_test(vulkan-failures failure_test.cpp)
target_link_libraries(vulkan-failures PRIVATE stand-in-vulkan)
use_lavapipe(vulkan-failures HEDDLE_VULKAN_WITHOUT=shared-memory)

heddle_add_opencl_test(vulkan-tests language_test.cpp device_test.cpp)
use_lavapipe(vulkan-tests)
# With `fma` and division in software, lavapipe takes half a minute to compile the remainders.
add_lavapipe_run(tests-poor vulkan-tests -*Remainders* ${poor})
# Debian 12's lavapipe takes a fence for a barrier, and abandons the threads that meet more fences than their group's last.
add_lavapipe_run(kernels kernel-tests -*Math*:Conversion*:*Integer*:*.CompareExchangeReportsWhatItFound)
add_lavapipe_run(math kernel-tests *Bound/sin:*Bound/pow:*Bound/logb:*Bound/sqrt:*Bound/rsqrt:Conversion/1[03-5].*
                 HEDDLE_VULKAN_WITHOUT=division,division64,roots)
add_lavapipe_run(spirv spirv-tests *)
add_lavapipe_run(random random-kernels * HEDDLE_TEST_SEEDS=0:15)
add_lavapipe_run(random-poor random-kernels RandomKernels.* HEDDLE_TEST_SEEDS=15:10 HEDDLE_WIDTH=4 ${poor})

add_executable(compile-shaders compile_shaders.cpp)
set_target_properties(compile-shaders PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(compile-shaders PRIVATE heddle_protocol ${VULKAN_LOADER})
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME vulkan-command COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_vulkan.py)
heddle_use_driver(vulkan-command)
set_property(TEST vulkan-command APPEND PROPERTY ENVIRONMENT HEDDLE_BUILD=${CMAKE_BINARY_DIR}
             LAVAPIPE_ICD=${LAVAPIPE_ICD} RADV_ICD=${RADV_ICD})
set_tests_properties(vulkan-command PROPERTIES LABELS vulkan)
