# The driver is one library: the entry points here, the runtime and the devices.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../runtime/*.cpp ../devices/*.cpp)
# The Vulkan device needs only headers. A glob notices when they are installed later.
file(GLOB vulkan_headers CONFIGURE_DEPENDS ${CMAKE_SYSROOT}/usr/include/vulkan/vulkan_core.h)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  list(FILTER sources EXCLUDE REGEX "/devices/(cuda|fpga|gpu)/[^/]*$")
endif()
if(NOT VULKAN_INCLUDE_DIR OR NOT SPIRV_INCLUDE_DIR OR CMAKE_SIZEOF_VOID_P EQUAL 4)
  list(FILTER sources EXCLUDE REGEX "/devices/vulkan/[^/]*$")
  set_source_files_properties(../devices/devices.cpp PROPERTIES COMPILE_DEFINITIONS HEDDLE_WITHOUT_VULKAN)
endif()
add_library(heddle_driver SHARED ${sources})
set_target_properties(heddle_driver PROPERTIES OUTPUT_NAME heddle LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(heddle_driver PRIVATE heddle_protocol ${CMAKE_DL_LIBS} pthread)
heddle_precompile_headers(heddle_driver <algorithm> <array> <atomic> <functional> <map> <memory> <mutex>
                          <optional> <shared_mutex> <span> <string> <unordered_map> <vector> <fmt/core.h>
                          ../runtime/base/opencl.h)

# It lives in other people's processes: it shares no symbol and no C++ library with them, and is never unloaded.
target_link_options(heddle_driver PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,--as-needed)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(heddle_driver PRIVATE -static-libstdc++ -static-libgcc -Wl,-z,defs)
endif()

file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/icd/heddle.icd CONTENT "$<TARGET_FILE:heddle_driver>\n")
