# Two clusters behind NAT, which cannot reach each other.
hosts: vm[0-5]
switches:
  left: {net: 192.168.5.0/24, hosts: "vm[0-2]"}
  right: {net: 192.168.6.0/24, hosts: "vm[3-5]"}
routers:
  gw: {left: nat, right: nat}
