"""`.env` files, and the providers that resolve the references in them."""
