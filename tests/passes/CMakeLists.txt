if(NOT TARGET heddle-opt)
  return()
endif()
find_program(FILECHECK FileCheck HINTS /usr/lib/llvm-22/bin REQUIRED)

file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.ll */*.cl)
foreach(case IN LISTS cases)
  add_test(NAME passes/${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_SOURCE_DIR}/${case}
           $<TARGET_FILE:heddle-opt> ${FILECHECK})
endforeach()
