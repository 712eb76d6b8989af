file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_support STATIC ${sources})
target_include_directories(heddle_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
