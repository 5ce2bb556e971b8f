"""Walk folders, read each file once, and cache what was measured."""
