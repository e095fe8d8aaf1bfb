"""What can be learnt from results, the record and the tree without running anything."""
