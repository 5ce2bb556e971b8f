"""Links and the groups they form."""
