"""Does this test keep its promise? What a reviewer needs to decide."""
