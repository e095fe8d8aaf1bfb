"""The programs that run a group's translations, behind one interface."""
