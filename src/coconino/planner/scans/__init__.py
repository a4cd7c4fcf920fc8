"""Read less of a file, or read it on more threads."""
