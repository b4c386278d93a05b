"""What `mine --store` keeps between runs."""
