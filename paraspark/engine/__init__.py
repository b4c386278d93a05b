"""Where the costly steps run: in this process, or on Spark."""
