# Tests of the driver's insides, which the library does not export.
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(runtime-tests ${sources} $<TARGET_OBJECTS:heddle_driver>)
set_target_properties(runtime-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(runtime-tests PRIVATE -O0)
target_link_libraries(runtime-tests PRIVATE heddle_protocol GTest::gtest_main OpenGL::OpenGL OpenGL::EGL
                      ${CMAKE_DL_LIBS})
add_test(NAME runtime-tests COMMAND runtime-tests)
