# CPack runs this on the files that it has laid out, before it packs them.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# CPack's own use of dpkg-shlibdeps would make the package depend on LLVM, for sonde-ir's sake.
function(add_library_packages)
    file(GLOB_RECURSE required ${usr}/sonde ${usr}/sonde-engine ${usr}/libsonde.so.*.*)
    file(GLOB_RECURSE optional ${usr}/sonde-ir)
    list(FILTER required EXCLUDE REGEX "/completions/sonde$")
    list(TRANSFORM required PREPEND -e)
    list(TRANSFORM optional PREPEND -e)
    set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
    file(WRITE ${scratch}/debian/control "")
    execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${required} -dRecommends ${optional}
        WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE fields
        RESULT_VARIABLE status ERROR_VARIABLE complaints)
    if(status OR NOT fields MATCHES "shlibs:Depends=([^\n]*)")
        message(FATAL_ERROR "dpkg-shlibdeps failed: ${status}\n${complaints}")
    endif()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS ${CMAKE_MATCH_1} PARENT_SCOPE)
    if(fields MATCHES "shlibs:Recommends=([^\n]*)")
        set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "${CPACK_DEBIAN_PACKAGE_RECOMMENDS}, ${CMAKE_MATCH_1}"
            PARENT_SCOPE)
    endif()
endfunction()

# Debian wants every licence in this one file, which is kept even where manuals are left out.
function(write_copyright)
    set(folder ${usr}/share/doc/sonde)
    file(READ ${folder}/LICENSE text)
    file(GLOB others RELATIVE ${folder} ${folder}/LICENSE-*)
    foreach(name ${others})
        file(READ ${folder}/${name} licence)
        string(REPLACE "LICENSE-" "" part ${name})
        string(APPEND text "\n\nSonde includes work of ${part}, under these terms:\n\n${licence}")
    endforeach()
    file(WRITE ${folder}/copyright "${text}")
    file(CHMOD ${folder}/copyright PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
endfunction()

add_library_packages()
write_copyright()
file(GLOB man_pages ${usr}/share/man/man1/*.1)
foreach(page ${man_pages})
    execute_process(COMMAND gzip -9n ${page} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
