# Two routers with a slow link between them: a device on which to try examples/gate.sh.
hosts: [left, right]
routers: {near: {}, far: {}}
cables:
  - {ends: [left, near], speed: 8M}
  - {ends: [near, far], speed: 4M}
  - {ends: [far, right], speed: 8M}
