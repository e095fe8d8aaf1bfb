"""The outcome tree: promises, their translations and the runners declared for them."""
