backend:
  image: shop/backend
  # Empty for the image's own.
  command: []
frontend:
  image: shop/frontend
postgres:
  image: postgres:17
  password: ""
  # The size of its volume. With none, the data goes when the pod does.
  storage: 1Gi
# Whether an empty database gets the sample products and accounts.
seed: false
terminationGracePeriodSeconds: 30
