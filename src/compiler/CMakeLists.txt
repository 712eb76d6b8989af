find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# Linked statically, the compiler starts several times faster and needs no LLVM on the user's machine.
llvm_map_components_to_libnames(llvm_libraries x86codegen x86asmparser aarch64codegen aarch64asmparser armcodegen
  armasmparser riscvcodegen riscvasmparser nvptxcodegen passes linker irreader lto dtlto option coverage
  frontenddriver frontendhlsl frontendopenmp windowsdriver plugins)
set(clang_libraries clangCodeGen clangFrontend clangDriver clangOptions clangParse clangSerialization clangSema
  clangAPINotes clangAnalysisLifetimeSafety clangAnalysis clangASTMatchers clangEdit clangAST clangLex clangBasic
  clangSupport lldELF lldCommon)
list(TRANSFORM clang_libraries REPLACE "(.+)" "${LLVM_LIBRARY_DIR}/lib\\1.a")
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle -l:libz.a -l:libzstd.a)
foreach(library IN ITEMS LLVMExtensions LLVMWindowsManifest)
  set_property(TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES LLVMSupport)
endforeach()

set(opencl_header ${LLVM_LIBRARY_DIR}/clang/22/include/opencl-c-base.h)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/programs/")
add_library(heddle_compiler OBJECT ${sources})

# The names of SPIR-V's enumerators, for messages.
find_file(SPIRV_HEADER spirv/unified1/spirv.hpp REQUIRED)
set(enumerator "^ *(Op|BuiltIn|ExecutionMode|StorageClass)([A-Za-z0-9]+) = ([0-9]+),$")
file(STRINGS ${SPIRV_HEADER} spirv_names REGEX "${enumerator}")
list(TRANSFORM spirv_names REPLACE "${enumerator}" [[{"\1", \3, "\2"},]])
list(JOIN spirv_names "\n" spirv_names)
file(CONFIGURE OUTPUT spirv/spirv_names.inc CONTENT "${spirv_names}\n" @ONLY)
set_property(SOURCE spirv/names.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/spirv)

# The Verilog modules that every FPGA circuit shares, as a string.
set(fpga_parts ${CMAKE_CURRENT_SOURCE_DIR}/targets/fpga/verilog/parts.v)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fpga_parts})
file(READ ${fpga_parts} fpga_parts)
file(CONFIGURE OUTPUT fpga/fpga_parts.inc CONTENT "R\"verilog(@fpga_parts@)verilog\"\n" @ONLY)
set_property(SOURCE targets/fpga/verilog/parts.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/fpga)

target_include_directories(heddle_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(heddle_compiler PRIVATE HEDDLE_OPENCL_HEADER="${opencl_header}")
# Nearly all of its time is spent inside LLVM, so optimising our own part harder only slows the build.
target_compile_options(heddle_compiler PUBLIC -O1 -fno-exceptions -Wno-c23-extensions
  -fpch-instantiate-templates)
heddle_precompile_headers(heddle_compiler pch.h)
target_link_libraries(heddle_compiler PUBLIC heddle_protocol heddle_builtins ${clang_libraries} ${llvm_libraries})
target_link_options(heddle_compiler PUBLIC -static-libstdc++ -static-libgcc -no-pie -Wl,--build-id,--as-needed)

add_executable(heddle-compiler programs/heddle_compiler.cpp)
target_link_libraries(heddle-compiler PRIVATE heddle_compiler)
if(HEDDLE_BUILD_TESTS)
  add_executable(heddle-opt programs/heddle_opt.cpp)
  target_link_libraries(heddle-opt PRIVATE heddle_compiler)
endif()
