find_program(HEDDLE_CLANG clang-22 REQUIRED)
math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
foreach(level IN ITEMS O0 O2)
  add_custom_command(
    OUTPUT ${level}.spv
    COMMAND ${HEDDLE_CLANG} --target=spirv${bits}v1.4 -cl-std=CL2.0 -${level} -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -o ${level}.spv
    DEPENDS kernels.cl)
endforeach()

heddle_add_opencl_test(spirv-tests spirv_test.cpp specification_test.cpp
                       ${CMAKE_CURRENT_BINARY_DIR}/O0.spv ${CMAKE_CURRENT_BINARY_DIR}/O2.spv GPU)
if(bits EQUAL 64) # DPC++ makes no other modules.
  target_sources(spirv-tests PRIVATE dpcpp_test.cpp)
endif()
target_link_libraries(spirv-tests PRIVATE heddle_support -l:libSPIRV-Tools.a)
target_compile_definitions(spirv-tests PRIVATE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
                           BINARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

# The other tests' kernels again, by way of SPIR-V. Clang cannot put program-scope constructors in valid SPIR-V.
function(add_spirv_run program)
  add_test(NAME ${program}-as-spirv COMMAND ${program} ${ARGN})
  heddle_use_driver(${program}-as-spirv)
  set_property(TEST ${program}-as-spirv APPEND PROPERTY ENVIRONMENT
               HEDDLE_TEST_SPIRV=${CMAKE_CURRENT_SOURCE_DIR}/translate BITS=${bits})
endfunction()
add_spirv_run(kernel-tests --gtest_filter=-*ProgramScopeObjects*)
add_spirv_run(random-kernels --gtest_filter=RandomKernels.*)
