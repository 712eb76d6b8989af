# Black-box scenarios, each in a process, a folder and a cache of its own. `stress --list` names them.
add_executable(stress harness.cpp runner.cpp guest.cpp input.cpp load.cpp mistakes.cpp process.cpp)
add_executable(reload reload.cpp)
set_target_properties(stress reload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(stress PRIVATE -O0)
target_link_libraries(stress PRIVATE OpenCL pthread)
target_link_libraries(reload PRIVATE ${CMAKE_DL_LIBS} pthread)
add_dependencies(stress reload heddle_driver)

# Without one of these two, only the scenario that needs it fails, with "cannot test".
find_program(SPIRV_AS spirv-as)
if(SPIRV_AS)
  add_custom_command(TARGET stress POST_BUILD
                     COMMAND ${SPIRV_AS} --target-env spv1.0 ${CMAKE_CURRENT_SOURCE_DIR}/triple.spvasm -o triple.spv)
endif()
add_custom_command(TARGET stress POST_BUILD COMMAND localedef -i de_DE -f ISO-8859-1 ./comma || true)

function(add_stress_test name labels)
  add_test(NAME stress-${name} COMMAND stress --verbose ${ARGN})
  heddle_use_driver(stress-${name})
  set_property(TEST stress-${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION HEDDLE_CACHE_DIR=unset: STRESS_TIME_FACTOR=set:3)
  set_tests_properties(stress-${name} PROPERTIES LABELS "${labels}")
endfunction()

add_stress_test(load "" threads_ launches_ event_chain event_graphs user_events callbacks_ release_)
add_stress_test(churn "" churn_)
add_stress_test(process "" exit_ reload_ forks host_signal host_float host_settings cache_ changed_include)
add_stress_test(guest "" guest/)
add_stress_test(input "" source_ options_ damaged_binary damaged_spirv _sizes null_arguments wrong_handles)
add_stress_test(mistakes "" mistakes/)
# These take long, or judge by processor time.
add_stress_test(slow slow idle_cpu linear_ range_above host_owns_children deep_nesting exponential_macro)
