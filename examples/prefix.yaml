# One installation, under a different prefix on each host.
hosts:
  vm0: {mount: {/usr/local/openmpi: "/usr:ro"}}
  vm1: {mount: {/opt/openmpi: "/usr:ro"}}
switches:
  lan: {hosts: "vm[0-1]"}
