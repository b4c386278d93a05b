"""The two papers. Nothing in the product's own path imports them."""
