"""Object ids: given, or weighed from names, folders, tables and links. Start at `ids.py`."""
