"""One module for each command. Each calls the layers below, and puts their answers into a typed result.

In results, paths of images are spelled as in the manifest, and shares are from 0 to 1.
"""
