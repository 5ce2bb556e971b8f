"""Find images that show the same picture or the same physical object."""
