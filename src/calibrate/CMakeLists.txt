sonde_library(calibrate sonde_verdict sonde_supervise Threads::Threads m)

# These loops are what is measured, so no build type may change them.
set_source_files_properties(kernels.c PROPERTIES
    COMPILE_OPTIONS "-O2;-ffp-contract=fast;-fno-sanitize=all;-falign-loops=64")
