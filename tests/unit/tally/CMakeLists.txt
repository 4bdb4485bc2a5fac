# The tests of the reports use these profiles too.
add_library(profile_drafts STATIC draft/draft.c draft/example.c)
target_include_directories(profile_drafts PUBLIC .)
target_link_libraries(profile_drafts PUBLIC sonde_profile PkgConfig::CMOCKA)

sonde_unit_tests(sonde_tally profile_drafts)
