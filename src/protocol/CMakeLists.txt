file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_protocol STATIC ${sources})
target_link_libraries(heddle_protocol PUBLIC heddle_support)
