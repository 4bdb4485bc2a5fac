sonde_library(base)
