"""What each command does, as a function with a typed result."""
