sonde_library(feed sonde_analysis)
