# Every host has IPv6, and all but vm1 have IPv4.
hosts: vm[0-2]
switches:
  lan: {net: [ipv4, ipv6], hosts: "vm[0-2]", except: {vm1: ipv4}}
