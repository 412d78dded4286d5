# SPDX-License-Identifier: GPL-2.0
ports:
- {name: a, location: "tester.invalid:5555"}
- {name: b, location: "tester.invalid:5556"}
layer1:
- {name: links, port_names: [a, b], speed: speed_1_gbps, mtu: 1500}
flows:
- name: tagged
  tx_rx: &forth
    port: {tx_name: a, rx_names: [b]}
  rate: {choice: pps, pps: "2000", mbps: 1000}
  size: {increment: {start: 100, end: 120, step: 10}}
  duration: {fixed_packets: {packets: "6"}}
  packet:
  - &ethernet
    ethernet:
      dst: {value: "02:00:00:00:00:0b"}
      src: {value: "02:00:00:00:00:0a"}
  - vlan: {id: {value: 100}, tpid: {value: 0x88a8}}
  - vlan: {id: {values: [10, 20]}, priority: {value: 3}}
  - ipv4:
      src: {decrement: {start: 198.18.1.1, step: 0.0.0.1, count: 3}}
      dst: {value: 198.19.1.2}
      priority: {dscp: {phb: {value: 46}, ecn: {value: 2}}}
      identification: {increment: {start: 65534, count: 4}}
  - udp: {src_port: {value: 5000}, dst_port: {value: 7}}
- name: tunnel
  tx_rx: *forth
  rate: {percentage: 0.1}
  size: {weight_pairs: {custom: [{size: 200, weight: 3}, {size: 320}]}}
  duration: {fixed_seconds: {seconds: 0.0155, delay: {microseconds: 10000}}}
  packet:
  - <<: *ethernet
  - ipv6:
      src: {increment: {start: "2001:2:0:ffff::1", step: "0:0:0:1::", count: 2}}
      dst: {increment: {start: "2001:2::ffff:ffff:ffff", count: 2}}
  - udp: {src_port: {value: 50000}}
  - vxlan: {vni: {value: 4242}}
  - *ethernet
  - ipv4: {src: {value: 198.18.1.2}, dst: {value: 198.19.1.2}}
  - tcp: {src_port: {value: 5001}, dst_port: {value: 7}, ctl_syn: {value: 1}}
- name: pause
  tx_rx: {port: {tx_name: b}}
  rate: {pps: 10000}
  duration:
    burst: {bursts: 2, packets: 2, inter_burst_gap: {microseconds: 50000}}
  packet:
  - pfcpause:
      src: {value: "02:00:00:00:00:0b"}
      class_enable_vector: {value: 8}
      pause_class_3: {values: [65535, 0]}
