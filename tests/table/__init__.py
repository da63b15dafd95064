"""The op table: inputs for every op, run here and in TensorFlow."""
