find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL GLX)
find_package(X11 REQUIRED)
find_program(XVFB_RUN xvfb-run REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
heddle_add_opencl_test(gl-tests ${sources} GPU)
target_link_libraries(gl-tests PRIVATE OpenGL::OpenGL OpenGL::EGL OpenGL::GLX X11::X11)

# gl-tests itself uses OpenGL through EGL.
add_test(NAME gl-tests-es COMMAND ${CMAKE_COMMAND} -E env HEDDLE_TEST_GL=es $<TARGET_FILE:gl-tests>)
add_test(NAME gl-tests-glx COMMAND ${CMAKE_COMMAND} -E env HEDDLE_TEST_GL=glx ${XVFB_RUN} -a $<TARGET_FILE:gl-tests>)
# Checked mode copies buffers instead of mapping them.
add_test(NAME gl-tests-checked
         COMMAND ${CMAKE_COMMAND} -E env HEDDLE_CHECK=1 $<TARGET_FILE:gl-tests> --gtest_filter=Buffers.*:*.NotAcquired)
foreach(test IN ITEMS gl-tests-es gl-tests-glx gl-tests-checked)
  heddle_use_driver(${test})
endforeach()
