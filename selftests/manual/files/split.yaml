hosts: vm[0-3]
switches:
  left: {hosts: "vm[0-1]"}
  right: {hosts: "vm[2-3]"}
