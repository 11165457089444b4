"""What a fit learns from: its inputs, the sample that it reads, views of the objects, and folds."""
