sonde_library(byfl sonde_base)
