"""One module for each command. Each calls the layers below, and puts their answers into a typed result."""
