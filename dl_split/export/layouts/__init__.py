"""One module for each layout. Each has a `lay_out`, which fills in a plan."""
