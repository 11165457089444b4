"""From pixels to visual words: pyramid, edges, geometric blur, codebook."""
