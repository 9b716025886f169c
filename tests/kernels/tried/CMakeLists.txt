# Marks the root of this operator project for `msdump try`. Nothing builds it.
