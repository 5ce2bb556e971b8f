"""The filter language and named sets."""
