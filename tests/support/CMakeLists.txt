find_package(OpenCL REQUIRED)

add_library(heddle_test_support STATIC opencl_test.cpp)
target_include_directories(heddle_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(heddle_test_support PUBLIC OpenCL::OpenCL GTest::gtest GTest::gtest_main)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL armv7l) # Clang and libgcc have different names for rounding a double to _Float16.
  target_link_options(heddle_test_support PUBLIC -Wl,--defsym=__aeabi_d2h=__gnu_d2h_ieee)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL riscv64)
  # GCC's exception tables in libgtest.a refer to duplicates that the link drops, which lld takes for an error.
  target_link_options(heddle_test_support PUBLIC -Wl,--noinhibit-exec,--no-warnings)
endif()

# heddle_use_driver(TEST): makes a CTest test see only this build's driver, with a cache of its own. A fault of
# the compiler then fails the test, where users would get slower code. Test launches are small, and drafts would
# hide the vectoriser from them.
function(heddle_use_driver test)
  set(vendors ${CMAKE_BINARY_DIR}/icd/)
  if(CMAKE_CROSSCOMPILING) # Under qemu, a 32-bit loader cannot list a folder.
    string(APPEND vendors heddle.icd)
  endif()
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=${vendors}
               HEDDLE_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache HEDDLE_FALLBACK=0 HEDDLE_DRAFTS=0)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT_MODIFICATION OCL_ICD_FILENAMES=unset:)
  if(CMAKE_CROSSCOMPILING_EMULATOR)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "|" emulator)
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_EMULATOR=${emulator})
  endif()
endfunction()

# heddle_add_opencl_test(NAME SOURCE... [GPU] [LABELS LABEL...]): a GoogleTest program on OpenClTest, as the target and
# test NAME. With GPU it also runs as NAME-gpu, which is reported as skipped where there is no card.
function(heddle_add_opencl_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "LABELS")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE heddle_test_support)
  target_compile_options(${name} PRIVATE -O0) # Test bodies are slow to optimise and quick to run.
  add_dependencies(${name} heddle_driver)
  add_test(NAME ${name} COMMAND ${name})
  heddle_use_driver(${name})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
  if(arg_GPU AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME ${name}-gpu COMMAND ${name})
    heddle_use_driver(${name}-gpu)
    set_property(TEST ${name}-gpu APPEND PROPERTY ENVIRONMENT HEDDLE_TEST_DEVICE=gpu)
    set_tests_properties(${name}-gpu PROPERTIES LABELS "gpu;${arg_LABELS}" SKIP_REGULAR_EXPRESSION "there is no GPU")
  endif()
endfunction()
