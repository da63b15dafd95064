"""SavedModels, in and out."""
