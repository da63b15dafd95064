"""opwright against PyTorch on a GPU, in float32."""
