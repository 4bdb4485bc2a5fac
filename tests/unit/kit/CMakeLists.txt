add_library(test_kit STATIC build.c collect.c feed.c items.c random.c)
target_include_directories(test_kit PUBLIC ..)
target_link_libraries(test_kit PUBLIC sonde_analysis PkgConfig::CMOCKA)

add_executable(test_kit_streams test_kit_streams.c)
set_target_properties(test_kit_streams PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_kit_streams PRIVATE test_kit)
add_test(NAME test_kit_streams COMMAND test_kit_streams)
