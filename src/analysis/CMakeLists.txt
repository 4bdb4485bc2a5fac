sonde_library(analysis sonde_stream sonde_isa sonde_symbols sonde_profile Threads::Threads)
