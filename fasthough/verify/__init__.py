"""From proposals to scored boxes: pyramid HOG, the intersection-kernel SVM, local search."""
