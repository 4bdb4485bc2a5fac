find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js NO_CMAKE_FIND_ROOT_PATH
    DOC "Chart.js 3, which HTML reports embed")
if(NOT CHART_JS)
    message(FATAL_ERROR "Chart.js 3 is missing: install libjs-chart.js, or give -DCHART_JS=PATH")
endif()

file(GLOB page CONFIGURE_DEPENDS page/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page.c)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DCHART_JS=${CHART_JS}
        -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake LICENSE-chart.js ${page} ${CHART_JS}
    VERBATIM)
add_library(sonde_html_page STATIC ${embedded})
target_link_libraries(sonde_report PRIVATE sonde_html_page)
install(FILES LICENSE-chart.js TYPE DOC)
