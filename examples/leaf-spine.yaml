# dctest throughput --lab examples/leaf-spine.yaml --mesh full
hosts: vm[0-3]
fabric: {spines: 2, leaves: 2, hosts: "vm[0-3]", speed: 10M}
