"""What model format 3 adds, for features of any version: a correction to another model's vote."""
