"""Rankings and genotypes, and their file readers."""
