"""Image files as arrays. Pillow decompresses; what the samples then mean follows TensorFlow."""
