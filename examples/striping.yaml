# Two paths between two hosts. Open MPI spreads large messages over both.
hosts: vm[0-1]
switches:
  first: {hosts: "vm[0-1]"}
  second: {hosts: "vm[0-1]"}
