# Three components: driver, compiler and programs. Each part finds the others relative to itself.
install(TARGETS heddle_driver LIBRARY COMPONENT driver)
if(HEDDLE_BUILD_COMPILER)
  install(TARGETS heddle-compiler DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/heddle COMPONENT compiler)
endif()
install(TARGETS heddle_command RUNTIME COMPONENT programs)

configure_file(heddle.1 heddle.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT programs)
install(FILES heddle.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME heddle
        COMPONENT programs)

# The .icd file names the library by its full path, which `cmake --install --prefix` decides.
configure_file(install_icd.cmake install_icd.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_icd.cmake COMPONENT driver)
