if(NOT TARGET heddle-opt)
  return()
endif()
find_program(LIT lit HINTS /usr/lib/llvm-22/bin REQUIRED)
cmake_path(GET LIT PARENT_PATH tools)

add_test(NAME passes COMMAND ${LIT} --verbose -Dopt=$<TARGET_FILE:heddle-opt> -Dtools=${tools}
         -Dscratch=${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
