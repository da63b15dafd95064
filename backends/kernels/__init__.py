"""One module or package per op family, under the name that the family has in opdefs/ops/."""
