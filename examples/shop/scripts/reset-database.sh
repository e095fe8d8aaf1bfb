#!/bin/sh
# Emptying the tables would not do: the migration Job skips what it has applied, so an edit of an
# applied migration would go untested until someone had a new database.
exec kubectl exec deploy/shop-backend -- python -m shop.manage drop migrate seed
