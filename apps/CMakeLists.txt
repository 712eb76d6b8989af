find_package(OpenCL REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(GIF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
option(HEDDLE_WITH_FFMPEG "Decode sounds with FFmpeg, and not with libsndfile" ON)
option(HEDDLE_WITH_MPI "Let the programs split their work under mpirun" ON)
option(HEDDLE_WITH_SDL "Let `heddle particles` open a window" ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/heddle)
set(CMAKE_C_STANDARD 11)

add_library(apps_common STATIC
  common/command_line.cpp common/compare.cpp common/compute.cpp common/image.cpp common/jpeg.cpp common/npy.cpp
  common/apng.cpp common/orientation.cpp common/output_file.cpp common/png_reader.cpp common/png_writer.cpp
  common/progress.cpp)
target_include_directories(apps_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(apps_common PUBLIC OpenCL::OpenCL PRIVATE PNG::PNG JPEG::JPEG ZLIB::ZLIB)

add_library(apps_ranks STATIC common/ranks.cpp)
target_link_libraries(apps_ranks PUBLIC apps_common)
if(HEDDLE_WITH_MPI)
  pkg_check_modules(MPI REQUIRED IMPORTED_TARGET mpi-c)
  target_link_libraries(apps_ranks PRIVATE PkgConfig::MPI)
  target_compile_definitions(apps_ranks PRIVATE WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

# A program is a folder. Its NAME.cl is built in as the string kKernelSource of "kernel_source.h".
function(add_app name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}/${name}.cl)
  file(READ ${name}/${name}.cl source)
  file(CONFIGURE OUTPUT ${name}/kernel_source.h @ONLY
       CONTENT "#pragma once\ninline constexpr const char* kKernelSource = R\"cl(@source@)cl\";\n")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cpp)
  add_executable(heddle-${name} ${sources})
  target_include_directories(heddle-${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(heddle-${name} PRIVATE apps_common ${ARGN})
  # Another platform's driver may need a newer libstdc++ than the system's, and must be free to load it.
  target_link_options(heddle-${name} PRIVATE -static-libstdc++ -static-libgcc)
  install(TARGETS heddle-${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle COMPONENT programs)
endfunction()

add_app(rotate)
add_app(fft apps_ranks)
if(HEDDLE_WITH_FFMPEG)
  pkg_check_modules(SOUND REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil>=57.24)
  target_sources(heddle-fft PRIVATE fft/decoders/ffmpeg.cpp)
else()
  pkg_check_modules(SOUND REQUIRED IMPORTED_TARGET sndfile)
  target_sources(heddle-fft PRIVATE fft/decoders/sndfile.cpp)
endif()
target_link_libraries(heddle-fft PRIVATE PkgConfig::SOUND)
add_app(particles apps_ranks GIF::GIF)
if(HEDDLE_WITH_SDL)
  find_package(SDL2 REQUIRED CONFIG)
  target_link_libraries(heddle-particles PRIVATE SDL2::SDL2)
  target_compile_definitions(heddle-particles PRIVATE WITH_SDL)
endif()
