"""The commands and their terminal output."""
