sonde_library(isa sonde_base Zydis::Zydis)
