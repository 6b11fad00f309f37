"""Where an issue's paths, frames, links and quotations are in the code."""
