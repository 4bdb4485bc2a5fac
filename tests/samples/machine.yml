# A machine of round figures, so that verdicts do not depend on the host.
arch: SKL
clock: 2.5 GHz
threads: 8
flops: [40 GFLOP/s, 320 GFLOP/s]

L1:
  size: 32 KiB
  bandwidth: 240 GB/s
  latency: 1.6 ns

L2:
  size: 1 MiB
  bandwidth: 80 GB/s
  read_share: 80%
  latency: 5.6 ns
  random_line: 1.2 ns

L3:
  size: 8 MiB
  shared_by: 8
  bandwidth: [40 GB/s, 240 GB/s]
  latency: 20 ns
  random_line: 2.5 ns

memory:
  bandwidth: [16 GB/s, 40 GB/s]
  latency: [90 ns, 120 ns]
  random_line: 9 ns
