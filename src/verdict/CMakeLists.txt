sonde_library(verdict sonde_tally sonde_profile sonde_throughput m)
