"""The annotation that a run looks for without loading the rest of this package."""

VALUES_DIGEST = "seal-test.dev/values-digest"
