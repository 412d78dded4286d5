# What does more CPU buy a user-space forwarder? It is offered more than it can take, under two limits.
#
#     sudo dctest run examples/forwarder.yaml -o forwarder.html
#
#   t/eth0 ---- eth0 [ dut ] eth1 ---- t/eth1
name: forwarder
vary:
  cpus: [0.05, 0.1]
deployments: 2
trials: 3

lab:
  hosts:
    t:
    dut: {cpus: $cpus}
  cables:
    - {ends: [t, dut], net: none}
    - {ends: [t, dut], net: none}

hooks:
  deploy:
    # A host's /run is its own, and ends with the lab.
    - {node: dut, command: cc -O2 -o /run/forwarder forwarder.c && /run/forwarder eth0 eth1}

probes:
  fwd:
    run: send
    ports: [t/eth0, t/eth1]
    rate: max
    duration: 1s
    metrics: [forwarding_fps, loss_percent]

monitors:
  dut: {run: cgroup, node: dut, every: 200ms}

expect:
  - fwd.forwarding_fps > 1000
