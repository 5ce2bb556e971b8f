"""What train gets beyond its own images: repeats and variants."""
