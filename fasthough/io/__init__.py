"""Reading and writing: images, annotations and model files."""
