# The machine of docs/tutorial.md: one thread of a virtual AMD EPYC, rounded from 'sonde calibrate'.
arch: ZEN4
clock: 3.5 GHz
threads: 1
flops: 56 GFLOP/s
L1: {size: 32 KiB, bandwidth: 320 GB/s, latency: 1.15 ns}
L2: {size: 1 MiB, bandwidth: 180 GB/s, read_share: 62%, latency: 4 ns, random_line: 0.6 ns}
L3: {size: 8 MiB, bandwidth: 170 GB/s, read_share: 52%, latency: 16 ns, random_line: 1.1 ns}
memory: {bandwidth: 47 GB/s, read_share: 47%, latency: 250 ns, random_line: 11 ns}
