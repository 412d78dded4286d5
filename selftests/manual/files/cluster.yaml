hosts: vm[0-3]
switches:
  left: {hosts: "vm[0-3]"}
