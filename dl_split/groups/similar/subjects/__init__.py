"""Close-ups of what an image is of, where a plain ground or a backdrop that many images share takes up the rest."""
