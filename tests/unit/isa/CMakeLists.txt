sonde_unit_tests(sonde_isa)

# The written cases need an x86-64 assembler. The sweeps make their own bytes and run anywhere.
foreach(test test_isa_cases test_isa_blocks)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
        target_sources(${test} PRIVATE ${test}.s)
    else()
        set_target_properties(${test} PROPERTIES EXCLUDE_FROM_ALL ON)
        set_tests_properties(${test} PROPERTIES DISABLED ON)
    endif()
endforeach()
