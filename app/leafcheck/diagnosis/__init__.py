"""From a photo to an answer: the pipeline, its replies, and series."""
