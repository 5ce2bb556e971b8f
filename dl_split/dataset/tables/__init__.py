"""Tables whose rows name images: reading them, finding them, and joining them to the images."""
