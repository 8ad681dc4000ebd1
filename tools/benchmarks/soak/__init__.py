"""The soak test: serving while a model is saved and reloaded."""
