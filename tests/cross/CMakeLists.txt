# Compares this cross build's programs with those of the native build that HEDDLE_BUILD names.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME programs-agree COMMAND ${SYSTEM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_programs_agree.py)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "|" emulator)
set_property(TEST programs-agree PROPERTY ENVIRONMENT HEDDLE_CROSS_BUILD=${CMAKE_BINARY_DIR} HEDDLE_EMULATOR=${emulator})
heddle_use_driver(programs-agree)
