#!/bin/sh
# Seal runs this with the kube context of the session, whichever one is current by now.
exec kubectl exec deploy/api -- python src/store.py reset
