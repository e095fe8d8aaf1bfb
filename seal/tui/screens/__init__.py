"""The five screens, and the dialogs over them."""
