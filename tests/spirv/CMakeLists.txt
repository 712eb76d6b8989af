find_program(HEDDLE_CLANG clang-22 REQUIRED)
foreach(level IN ITEMS O0 O2)
  add_custom_command(
    OUTPUT ${level}.spv
    COMMAND ${HEDDLE_CLANG} --target=spirv64v1.4 -cl-std=CL2.0 -${level} -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -o ${level}.spv
    DEPENDS kernels.cl)
endforeach()

heddle_add_opencl_test(spirv-tests spirv_test.cpp ${CMAKE_CURRENT_BINARY_DIR}/O0.spv ${CMAKE_CURRENT_BINARY_DIR}/O2.spv GPU)
target_link_libraries(spirv-tests PRIVATE heddle_support -l:libSPIRV-Tools.a)
target_compile_definitions(spirv-tests PRIVATE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
                           BINARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
