vary: {size: [64, 1518]}
trials: 2
probes:
  fwd: {run: throughput, ports: [eth1, eth2], size: $size, duration: 10ms}
