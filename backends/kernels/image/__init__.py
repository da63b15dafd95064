"""Images, as [batch, height, width, channels]: resampling, colour, boxes and file formats."""
