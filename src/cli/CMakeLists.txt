file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sonde ${sources})
target_link_libraries(sonde PRIVATE sonde_supervise sonde_import sonde_report sonde_profile
    sonde_throughput sonde_driver)
target_link_libraries(sonde PRIVATE sonde_selftest)
target_link_libraries(sonde PRIVATE sonde_calibrate)
