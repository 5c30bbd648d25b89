"""`chalkgrad similar`: pairs of submissions that a person should compare. Nothing here changes a mark."""
