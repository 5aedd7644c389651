"""File access, and the readers and writers of file formats, with one format per module."""
