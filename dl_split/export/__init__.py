"""One module per consumer."""
