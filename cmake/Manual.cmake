# The manual, the man page and the completion.
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES packaging/completion.bash RENAME sonde
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The man page is what `sonde help` says, so making it takes a `sonde` that can run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_custom_command(OUTPUT sonde.1
        COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/packaging/man_page.py sonde.1
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:sonde>
        DEPENDS sonde packaging/man_page.py VERBATIM)
    add_custom_target(man_page ALL DEPENDS sonde.1)
    install(FILES ${PROJECT_BINARY_DIR}/sonde.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
