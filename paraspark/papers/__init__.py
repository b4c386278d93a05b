"""The two papers. Only their commands, and the models that they wrote, import this."""
