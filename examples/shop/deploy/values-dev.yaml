backend:
  command: [flask, --app, shop.app, run, --host, 0.0.0.0, --port, "8000", --reload]
postgres:
  password: only-for-development
  storage: ""
seed: true
terminationGracePeriodSeconds: 1
