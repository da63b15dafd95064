"""Array algorithms that kernels of several families share."""
