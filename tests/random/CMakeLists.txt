heddle_add_opencl_test(random-kernels random_test.cpp random_kernel.cpp expressions.cpp GPU)

# The same seeds at every width, and more at the width that the compiler chooses.
function(add_random_run name seeds)
  add_test(NAME random-kernels-${name} COMMAND random-kernels)
  heddle_use_driver(random-kernels-${name})
  set_property(TEST random-kernels-${name} APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_SEEDS=${seeds} ${ARGN})
endfunction()
foreach(width IN ITEMS 1 2 3 4 8 16 32 64)
  add_random_run(width-${width} 0:20 HEDDLE_WIDTH=${width})
endforeach()
add_random_run(more 20:100)
add_random_run(rival-plan 20:100 HEDDLE_PLAN=2)
set_property(TEST random-kernels-rival-plan PROPERTY DEPENDS random-kernels-more) # To find them in the cache.
add_random_run(debug 240:15 HEDDLE_TEST_OPTIONS=-g)
add_random_run(debug-optimised 260:15 "HEDDLE_TEST_OPTIONS=-g -O2")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_random_run(wide 220:20 HEDDLE_CPU_TARGET=host-wide)
  add_random_run(sse2 200:20 HEDDLE_CPU_TARGET=x86-64)
endif()
# They have no mistakes, so checked mode must neither report one nor change a result.
add_random_run(checked 300:15 HEDDLE_CHECK=1)
set_tests_properties(random-kernels-checked PROPERTIES FAIL_REGULAR_EXPRESSION ": error: ")
