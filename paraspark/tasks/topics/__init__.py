"""topics: what people ask most."""
