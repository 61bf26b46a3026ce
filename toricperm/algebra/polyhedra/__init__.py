"""Faces, rays and Hilbert bases of cones."""
