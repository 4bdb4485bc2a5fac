sonde_library(stream sonde_base)
