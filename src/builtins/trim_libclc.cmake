# Takes from libclc the routines that are already accurate and nearly branch-free, under Heddle's names.
# Run with -DLIBCLC=, -DEXTRACT= (llvm-extract), -DOPT= (opt) and -DOUTPUT=.
cmake_minimum_required(VERSION 3.25)

set(unary acos acospi asin asinpi atan atanpi cospi sinpi tanpi)
set(binary atan2 atan2pi hypot)
set(codes f d)
set(suffixes f32 f64)

foreach(name IN LISTS unary binary)
  string(LENGTH ${name} length)
  foreach(code suffix IN ZIP_LISTS codes suffixes)
    if(name IN_LIST binary)
      string(APPEND code ${code})
    endif()
    list(APPEND mangled _Z${length}${name}${code})
    list(APPEND renamed heddle.${name}.${suffix})
  endforeach()
endforeach()

list(TRANSFORM mangled PREPEND --func= OUTPUT_VARIABLE selection)
execute_process(COMMAND ${EXTRACT} --recursive --keep-const-init ${selection} ${LIBCLC} -S -o -
                OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

foreach(from to IN ZIP_LISTS mangled renamed)
  string(REPLACE "@${from}(" "@${to}(" text "${text}")
endforeach()
string(REPLACE "addrspace(4)" "addrspace(2)" text "${text}")  # NVPTX's number for constant memory.
string(REPLACE " = hidden " " = internal " text "${text}")
string(REGEX REPLACE "\n@__CLC_[^\n]*" "" text "${text}")
string(REGEX REPLACE " \"(target-features|frame-pointer)\"=\"[^\"]*\"" "" text "${text}")
file(WRITE ${OUTPUT}.ll "${text}")
execute_process(COMMAND ${OPT} -passes=globaldce,strip-dead-prototypes ${OUTPUT}.ll -o ${OUTPUT}
                COMMAND_ERROR_IS_FATAL ANY)
